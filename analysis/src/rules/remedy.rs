//! Quick fixes, from the tokens that a rule names to edits of written text.

use super::part::PartView;
use crate::diagnostic::{Change, Diagnostic, Edit, Fix, SettingChange};
use crate::options::Standard;
use crate::program::Unit;
use crate::semantic::{ItemId, Referent};
use crate::text::nodes::whole_statements;
use crate::text::{FileRange, ItemPosition, ItemRange, sym};

pub(super) enum Remedy {
    Replace { token: ItemPosition, text: String, title: String },
    EnablePragma(&'static str),
    Guard { condition: String, around: ItemRange },
    Standard(Standard),
}

impl Remedy {
    /// Widens a guard to whole statements, and to every later use of what they declare.
    pub fn settle(&mut self, part: &PartView) {
        let Self::Guard { around, .. } = self else { return };
        let stands_alone = |statement: &&ItemRange| {
            matches!(&*part.text(statement.start - 1), ";" | "{" | "}")
                && part.text(statement.end) != "else"
        };
        let statements = || part.tree.statements.iter().filter(stands_alone);
        let Some(innermost) = statements().find(|statement| statement.contains(around.start))
        else {
            *around = part.item.extent();
            return;
        };
        *around = *innermost;
        for reference in part.references() {
            if let Referent::Decl(id) = reference.referent
                && reference.token >= around.end
                && id >= part.scope.facts.base
                && around.contains(part.scope.decl(id).token)
                && let Some(user) = statements().rfind(|statement| {
                    statement.start >= around.end && statement.contains(reference.token)
                })
            {
                around.end = user.end;
            }
        }
    }

    pub fn fix(&self, unit: &Unit, item: ItemId) -> Option<Fix> {
        let (title, edits) = match self {
            Self::Standard(standard) => {
                let title = format!("Set -cl-std={standard} in wavelens.toml");
                return Some(Fix {
                    title,
                    change: Change::Setting(SettingChange::Standard(*standard)),
                });
            }
            Self::Replace { token, text, title } => {
                return Some(replacement(title.clone(), written(unit, item, *token)?, text));
            }
            Self::EnablePragma(extension) => {
                let file = unit.item_span(item).file;
                let first = unit.items_in(file).next().map_or(item, |first| first.min(item));
                let before = outside_conditionals(unit.expanded.resolve(unit.item_span(first)));
                (
                    format!("Enable {extension}"),
                    vec![line_before(
                        &before,
                        &format!("#pragma OPENCL EXTENSION {extension} : enable"),
                    )],
                )
            }
            Self::Guard { condition, around } => {
                let mut range = unit.range(item, *around);
                if may_split_written_text(unit, item, &range) {
                    range = whole_statements(&range)?;
                }
                (
                    format!("Guard with `{condition}`"),
                    vec![line_before(&range, condition), line_after(&range, "#endif")],
                )
            }
        };
        Some(Fix { title, change: Change::Edits(edits) })
    }
}

/// Whether statements of the program may not be whole ones of the text, as they cross a conditional or stand in
/// a macro's arguments. Only then is the text worth parsing.
fn may_split_written_text(unit: &Unit, item: ItemId, range: &FileRange) -> bool {
    let (tokens, start) = (&range.file.lexed().tokens, unit.item_span(item).start);
    let index = |offset| tokens.partition_point(|token| token.offset < offset);
    let depth = |end| -> i32 {
        let before = tokens.get(index(start)..index(end)).unwrap_or_default().iter();
        before
            .map(|token| {
                i32::from(token.symbol == sym::L_PAREN) - i32::from(token.symbol == sym::R_PAREN)
            })
            .sum()
    };
    let directives = tokens[index(range.start)..index(range.end)]
        .windows(2)
        .filter(|pair| pair[0].symbol == sym::HASH);
    let nesting = directives.scan(0, |depth, pair| {
        match pair[1].symbol {
            sym::IF | sym::IFDEF | sym::IFNDEF => *depth += 1,
            sym::ENDIF => *depth -= 1,
            sym::ELSE | sym::ELIF if *depth == 0 => return Some(-1),
            _ => {}
        }
        Some(*depth)
    });
    let nesting: Vec<i32> = nesting.collect();
    nesting.iter().any(|depth| *depth < 0)
        || nesting.last().is_some_and(|depth| *depth != 0)
        || depth(range.start) != 0
        || depth(range.end) != 0
}

pub(super) fn replacement(title: String, range: FileRange, text: &str) -> Fix {
    Fix { title, change: Change::Edits(vec![Edit { range, text: text.into() }]) }
}

/// Advises the first of `intended`, and offers to write any of the first few at `written`.
pub(super) fn suggest_spelling(
    diagnostic: &mut Diagnostic,
    intended: &[&str],
    written: Option<FileRange>,
) {
    if let Some(best) = intended.first() {
        diagnostic.message.advice = format!("did you mean `{best}`?");
    }
    let fix =
        |name: &&str| Some(replacement(format!("Change to `{name}`"), written.clone()?, name));
    diagnostic.fixes.extend(intended.iter().take(3).filter_map(fix));
}

/// Where a token of an item can be edited, in a macro's body if need be.
pub(super) fn written(unit: &Unit, item: ItemId, token: ItemPosition) -> Option<FileRange> {
    let span = unit.expanded.spelling(unit.token(item, token))?;
    Some(unit.expanded.resolve(span)).filter(|range| !range.file.is_virtual())
}

/// The start of the outermost conditional that `range` is in, unless that is an include guard.
fn outside_conditionals(range: FileRange) -> FileRange {
    let mut open = Vec::new();
    let tokens = &range.file.lexed().tokens;
    for (index, pair) in
        tokens.windows(2).enumerate().take_while(|(_, pair)| pair[0].offset < range.start)
    {
        match (pair[0].symbol, pair[1].symbol) {
            (sym::HASH, sym::IFNDEF) if index == 0 => {}
            (sym::HASH, sym::IF | sym::IFDEF | sym::IFNDEF) => open.push(pair[0].offset),
            (sym::HASH, sym::ENDIF) => drop(open.pop()),
            _ => {}
        }
    }
    open.first().map_or(range.clone(), |start| range.file.range(*start..range.end))
}

fn line_break(range: &FileRange) -> &'static str {
    if range.file.text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn line_before(range: &FileRange, line: &str) -> Edit {
    let (before, newline) = (range.file.line_before(range.start), line_break(range));
    let (at, text) = match before.trim().is_empty() {
        true => (range.start - before.len() as u32, format!("{line}{newline}")),
        false => (range.start, format!("{newline}{line}{newline}")),
    };
    Edit { range: range.file.range(at..at), text }
}

fn line_after(range: &FileRange, line: &str) -> Edit {
    let (end, newline) =
        (range.file.line_range(range.file.line_of(range.end)).end, line_break(range));
    let after = range.file.slice(range.end..end).trim();
    let (at, text) = match after.is_empty() || after.starts_with("//") {
        true => (end, format!("{newline}{line}")),
        false => (range.end, format!("{newline}{line}{newline}")),
    };
    Edit { range: range.file.range(at..at), text }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::check_fix;

    #[test]
    fn a_guard_goes_round_whole_nodes_of_the_written_text() {
        let crossing = "kernel void k(global float *p) {\n#if 1\n  double d = *p;\n#else\n  float d = *p;\n#endif\n  *p = d;\n}";
        check_fix(
            "cayman",
            crossing,
            "Guard",
            expect![[r#"
            kernel void k(global float *p) {
            #ifdef cl_khr_fp64
            #if 1
              double d = *p;
            #else
              float d = *p;
            #endif
              *p = d;
            #endif
            }"#]],
        );
        let argument = "#define TWICE(body) body body\nkernel void k(global float *p) {\n  TWICE({ double d = *p; });\n}";
        check_fix(
            "cayman",
            argument,
            "Guard",
            expect![[r#"
            #define TWICE(body) body body
            kernel void k(global float *p) {
            #ifdef cl_khr_fp64
              TWICE({ double d = *p; });
            #endif
            }"#]],
        );
    }
}
