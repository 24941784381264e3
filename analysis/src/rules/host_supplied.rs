//! Keeps quiet about what follows from text and options that a host supplies at run time.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::unknown_name::{UnknownName, define_fix, has_near_name, looks_like_macro};
use super::{Rule, directives, half, syntax};
use crate::diagnostic::{Diagnostic, Missing, Severity};
use crate::program::Unit;
use crate::semantic::{ItemId, NameRole};
use crate::support::suggest;
use crate::text::{
    Certainty, FileId, HOLE, Origin, PieceKind, Sources, Symbol, Token, TokenKind, sym,
};

/// No fault, and never shown as one: it is why a program in strings is not compiled.
pub static HOST_SUPPLIED: Rule = Rule { code: "host-supplied", severity: Severity::Hint, page: "" };

/// More unknown names than this mean that the host joins the text to another.
const MOST_SLIPS: usize = 2;

/// What is not known of a program in strings.
pub(super) struct Gaps<'a> {
    unit: &'a Unit,
    origin: Arc<Origin>,
    /// The names that the host is taken to define.
    names: Vec<Symbol>,
    /// The statements that hold a hole or such a name.
    statements: Vec<Range<u32>>,
    /// The items in which one may stand for any tokens.
    items: Vec<Range<u32>>,
    /// From here on, a hole may have declared anything.
    open_from: u32,
}

fn is_hole(symbol: Symbol) -> bool {
    symbol.text().contains(HOLE)
}

impl<'a> Gaps<'a> {
    /// `None` for a program that is a file. This takes the names that are excused out of `unknown`.
    pub fn find(
        unit: &'a Unit,
        unknown: &mut Vec<UnknownName>,
        sources: &dyn Sources,
    ) -> Option<Self> {
        let origin = unit.expanded.main.origin()?;
        let name = |unknown: &UnknownName| unit.token(unknown.item, unknown.token).symbol;
        let names = unknown.iter().map(name).filter(|name| !is_hole(*name)).unique().collect_vec();
        let is_fragment = origin.certainty == Certainty::Text && names.len() > MOST_SLIPS;
        let is_unlike_any_type = |wanted: &Symbol| {
            let first = unknown
                .iter()
                .find(|unknown| name(unknown) == *wanted && unknown.role == NameRole::Type);
            origin.certainty == Certainty::Text
                && first.is_some_and(|first| !has_near_name(unit, first))
        };
        let is_supplied = |name: &Symbol| {
            let (text, mut skipped) = (name.text(), unit.expanded.inactive.iter());
            let is_ours = crate::gpu::macro_availability(&text) != Default::default()
                || text.starts_with("CLK_");
            !is_ours
                && origin.certainty < Certainty::Options
                && (is_fragment
                    || looks_like_macro(&text)
                    || is_unlike_any_type(name)
                    || text.len() > 2
                        && skipped.any(|span| unit.expanded.resolve(*span).text().contains(&*text))
                    || sources.project_defines(&unit.expanded.main.path, &text))
        };
        let names = names.into_iter().filter(is_supplied).collect();
        let mut gaps = Self {
            unit,
            origin,
            names,
            statements: Vec::new(),
            items: Vec::new(),
            open_from: u32::MAX,
        };
        unit.items_in(FileId::MAIN).for_each(|item| gaps.look_at(item));
        unknown.retain(|unknown| {
            let site = unit.expanded.site(unit.token(unknown.item, unknown.token));
            !is_hole(name(unknown))
                && !gaps.names.contains(&name(unknown))
                && site.start < gaps.open_from
                && !gaps.statements.iter().any(|range| {
                    range.contains(&site.start)
                        && gaps.items.iter().any(|item| item.contains(&site.start))
                })
        });
        Some(gaps)
    }

    fn look_at(&mut self, item: ItemId) {
        let (unit, tokens) = (self.unit, self.unit.tokens(item));
        let is_break =
            |token: &Token| matches!(token.symbol, sym::SEMICOLON | sym::L_BRACE | sym::R_BRACE);
        let body = unit.item(item).function.map_or(0, |(_, body)| body.index());
        for (index, token) in tokens.iter().enumerate() {
            if !self.names.contains(&token.symbol) && !is_hole(token.symbol) {
                continue;
            }
            let first = tokens[..index].iter().rposition(is_break).map_or(0, |at| at + 1);
            let last = tokens[index..].iter().find(|token| is_break(token)).unwrap_or(token);
            self.statements
                .push(unit.expanded.site(&tokens[first]).start..unit.expanded.site(last).end);
            let before = index.checked_sub(1).map_or(Token::END, |at| tokens[at]);
            let after = tokens.get(index + 1).unwrap_or(&Token::END);
            let is_operand = before.symbol == sym::RETURN
                || token.kind != TokenKind::Identifier
                || before.kind == TokenKind::Punctuator
                    && !is_break(&before)
                    && before.symbol != sym::R_PAREN
                    && after.symbol != sym::ASSIGN
                    && (index > body || before.symbol == sym::L_BRACKET);
            let is_type = (after.symbol == sym::STAR || after.is_name())
                && !after.starts_line()
                && !is_hole(after.symbol);
            let names_function = before.symbol == sym::VOID && after.symbol == sym::L_PAREN;
            if !is_operand && !names_function {
                let span = unit.item_span(item);
                self.items.push(span.start..span.end + 1);
                if !is_type && is_hole(token.symbol) {
                    self.open_from = self.open_from.min(unit.expanded.site(token).start);
                }
            }
        }
    }

    /// Leaves out what may follow from a gap, and adds the one diagnostic that says what is not known.
    pub fn excuse(&self, diagnostics: &mut Vec<Diagnostic>) {
        let (expanded, main) = (&self.unit.expanded, &self.unit.expanded.main);
        let lacks_options = self.origin.certainty < Certainty::Options;
        let holes = main.lexed().tokens.iter().filter(|token| is_hole(token.symbol)).collect_vec();
        let picks_branch = expanded.tests.iter().any(|test| is_hole(test.name.symbol));
        let is_from_options = |found: &Diagnostic| match &found.missing {
            Some(Missing::Include(name)) => {
                lacks_options || name.starts_with("pyopencl-") || name.contains(HOLE)
            }
            _ => {
                found.code == directives::ERROR_DIRECTIVE.code
                    && (lacks_options || self.open_from < found.range.start)
            }
        };
        let unmet =
            diagnostics.iter().find(|found| is_from_options(found)).map(|found| {
                match &found.missing {
                    Some(Missing::Include(name)) => {
                        format!("the host supplies the include `{name}`")
                    }
                    _ => "it stops at an `#error`, without the host's options".into(),
                }
            });
        diagnostics.retain(|found| {
            let is = |rules: &[&Rule]| rules.iter().any(|rule| rule.code == found.code);
            let (at, line) = (found.range.start, found.range.line());
            let is_in = |ranges: &[Range<u32>]| ranges.iter().any(|range| range.contains(&at));
            let is_in_directive = || {
                main.line_text(line).trim_start().starts_with('#')
                    && main.line_text(line).contains(HOLE)
            };
            let follows = || {
                picks_branch
                    || is_in(&self.statements)
                    || is_in_directive()
                    || is(&[&syntax::SYNTAX])
                        && (is_in(&self.items) || at >= self.open_from || unmet.is_some())
                    || is(&[&syntax::UNKNOWN_MEMBER, &half::NEEDS_PRAGMA]) && at >= self.open_from
            };
            is(&[&directives::LIMIT])
                || !is_from_options(found) && (found.range.file.path != main.path || !follows())
        });
        let cause = holes
            .first()
            .map(|hole| self.describe_hole(hole))
            .or_else(|| self.describe_names())
            .or(unmet);
        diagnostics.extend(cause.map(|cause| {
            Diagnostic {
                fixes: self
                    .names
                    .iter()
                    .filter(|_| holes.is_empty())
                    .map(|name| define_fix(&name.text()))
                    .collect(),
                ..HOST_SUPPLIED.at(main.range(0..0), expanded.class, cause)
            }
        }));
    }

    fn describe_hole(&self, hole: &Token) -> String {
        const MOST_CHARACTERS: usize = 40;
        let mut pieces = self.origin.pieces.iter();
        let piece =
            pieces.find(|piece| piece.kind == PieceKind::Hole && piece.code.end > hole.offset);
        match piece.map(|piece| self.origin.host.slice(piece.written.clone()).trim()) {
            Some(text) if (1..=MOST_CHARACTERS).contains(&text.len()) && !text.contains('\n') => {
                format!("the value of `{text}` is not known until the host runs")
            }
            _ => "the host makes a part of the text when it runs".into(),
        }
    }

    fn describe_names(&self) -> Option<String> {
        const MOST_NAMED: usize = 3;
        let mut listed =
            self.names.iter().take(MOST_NAMED).map(|name| format!("`{name}`")).collect_vec();
        listed.extend(
            (self.names.len() > MOST_NAMED)
                .then(|| format!("{} more", self.names.len() - MOST_NAMED)),
        );
        (!listed.is_empty()).then(|| format!("the host defines {}", suggest::list(&listed, "and")))
    }
}
