//! The fix that lengthens a local array's rows, so that its columns lie in different banks.

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Change, Edit, Fix};
use wavelens_analysis::gpu::MemorySystem;
use wavelens_analysis::text::{Token, TokenKind, sym};
use wavelens_analysis::{Function, Unit};
use wavelens_codegen::dry_run::Sample;

const MOST_ELEMENTS: i64 = 8;

/// `None` unless it at least halves the worst conflict among all of the array's accesses.
pub fn fix(
    unit: &Unit,
    kernel: Function,
    system: MemorySystem,
    access: &Sample,
    all: &[Sample],
) -> Option<Fix> {
    let (row, outer) = access.lengths.split_last().filter(|(_, outer)| !outer.is_empty())?;
    let element = i64::try_from(access.element_bytes?).ok()?;
    let row_bytes = i64::try_from(*row).ok()?.checked_mul(element).filter(|bytes| *bytes > 0)?;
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
    let (before, added) = (worst(0), (1..=MOST_ELEMENTS).min_by_key(|added| worst(*added))?);
    let after = Some(worst(added)).filter(|after| 2 * after <= before)?;
    let gain = if after == 1 { "no conflict".into() } else { format!("{after}-way") };
    let bytes = outer.iter().product::<u64>() * (added * element) as u64;
    let end = unit.expanded.resolve(unit.expanded.site(last_bracket(unit, kernel, access)?));
    let edit = Edit { range: end.file.range(end.start..end.start), text: format!(" + {added}") };
    (end.text() == "]").then(|| Fix {
        title: format!("Pad the rows of `{}` by {added}: from {before}-way to {gain}, for {bytes} more bytes of LDS", access.name),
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
