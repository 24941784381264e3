//! The fix that lengthens a local array's rows, so that its columns lie in different banks.

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Change, Edit, Fix};
use wavelens_analysis::gpu::MemorySystem;
use wavelens_analysis::text::{Token, TokenKind, sym};
use wavelens_analysis::{Function, Unit};
use wavelens_codegen::dry_run::Sample;

const MOST_ELEMENTS: i64 = 8;

pub struct Padding {
    elements: i64,
    /// The worst conflict among all of the array's accesses, before and after.
    ways: (usize, usize),
    pub bytes: u64,
    /// Those that the LDS has room for, before and after, if they fall.
    pub waves: Option<(u32, u32)>,
}

impl Padding {
    /// `None` unless it at least halves the worst conflict.
    pub fn best(system: MemorySystem, access: &Sample, all: &[Sample]) -> Option<Self> {
        let (row, outer) = access.lengths.split_last().filter(|(_, outer)| !outer.is_empty())?;
        let element = i64::try_from(access.element_bytes?).ok()?;
        let row_bytes =
            i64::try_from(*row).ok()?.checked_mul(element).filter(|bytes| *bytes > 0)?;
        let worst = |added: i64| {
            let ways = |sample: &Sample| {
                let moved = sample
                    .offsets
                    .iter()
                    .map(|(lane, at)| (*lane, at.saturating_add(at / row_bytes * added * element)));
                system.ways(&moved.collect_vec(), sample.bytes, sample.is_write)
            };
            all.iter().filter(|sample| sample.name == access.name).map(ways).max().unwrap_or(1)
        };
        let elements = (1..=MOST_ELEMENTS).min_by_key(|added| worst(*added))?;
        let (ways, bytes) = (
            (worst(0), worst(elements)),
            outer.iter().product::<u64>() * (elements * element) as u64,
        );
        (2 * ways.1 <= ways.0).then_some(Self { elements, ways, bytes, waves: None })
    }
}

pub fn fix(unit: &Unit, kernel: Function, array: &Sample, padding: Padding) -> Option<Fix> {
    let Padding { elements, ways: (before, after), bytes, waves } = padding;
    let gain = if after == 1 { "no conflict".into() } else { format!("{after}-way") };
    let cost = waves
        .map(|(before, after)| format!(", which then has room for {after} waves, not {before}"))
        .unwrap_or_default();
    let end = unit.expanded.resolve(unit.expanded.site(last_bracket(unit, kernel, array)?));
    let edit = Edit { range: end.file.range(end.start..end.start), text: format!(" + {elements}") };
    // In another build a macro may be a shift, which a sum would go into.
    let length = end.file.text[..end.start as usize].rsplit('[').next()?;
    let is_settled = length
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .all(|word| {
            let skipped = unit.expanded.inactive.iter().map(|span| unit.expanded.resolve(*span));
            !{ skipped }.any(|range| {
                range.text().lines().any(|line| {
                    line.contains(word)
                        && line.contains("define")
                        && line.contains(['<', '>', '|', '&', '?', '^'])
                })
            })
        });
    (end.text() == "]" && is_settled).then(|| Fix {
        title: format!("Pad the rows of `{}` by {elements}: from {before}-way at worst to {gain}, for {bytes} more bytes of LDS{cost}", array.name),
        change: Change::Edits(vec![edit]),
    })
}

/// The tokens within each pair of brackets that `tokens` start with, and the closing one.
fn subscripts(mut tokens: &[Token]) -> Vec<&[Token]> {
    let mut found = Vec::new();
    while tokens.first().is_some_and(|token| token.symbol == sym::L_BRACKET) {
        let mut depth = 0;
        let closes = |token: &Token| {
            depth += i32::from(token.symbol == sym::L_BRACKET)
                - i32::from(token.symbol == sym::R_BRACKET);
            depth == 0
        };
        let Some(end) = tokens.iter().position(closes) else { break };
        found.push(&tokens[1..=end]);
        tokens = &tokens[end + 1..];
    }
    found
}

/// That of the array's declaration. `None` if any code may count on the rows' lying end to end.
fn last_bracket<'a>(unit: &'a Unit, kernel: Function, array: &Sample) -> Option<&'a Token> {
    let tokens = unit.tokens(kernel.item);
    let uses = tokens.iter().positions(|token| token.symbol.text() == *array.name).collect_vec();
    let is_element = |at: &usize| {
        let indices = subscripts(&tokens[at + 1..]);
        let before = tokens[..*at].iter().rfind(|token| token.symbol != sym::L_PAREN);
        // `tile[0][i]` is a common way to walk all of it.
        let may_overrun =
            matches!(indices.iter().rev().nth(1), Some([only, _]) if only.symbol.text() == "0");
        indices.len() == array.lengths.len()
            && !may_overrun
            && before.is_none_or(|token| token.symbol.text() != "&")
    };
    let written = unit.expanded.resolve(unit.item_span(kernel.item));
    let is_hidden = |span: &_| {
        let skipped = unit.expanded.resolve(*span);
        written.contains(&skipped) && skipped.text().contains(&array.name)
    };
    let (closing, length) = subscripts(&tokens[uses.first()? + 1..]).pop()?.split_last()?;
    // A sum must not bind more tightly than what it is added to.
    let is_arithmetic = |token: &Token| {
        token.kind != TokenKind::Punctuator || "+-*/()".contains(&*token.symbol.text())
    };
    let is_safe = uses.iter().all(is_element)
        && length.iter().all(is_arithmetic)
        && !unit.expanded.inactive.iter().any(is_hidden);
    is_safe.then_some(closing)
}
