//! The names of parameters, before the arguments of a call.

use std::ops::Range;

use super::FileView;
use crate::builtins;
use crate::semantic::*;
use crate::text::SymbolText;

pub struct ParameterHint {
    pub offset: u32,
    pub name: SymbolText,
}

impl FileView<'_> {
    pub fn parameter_hints(&self, range: Range<u32>) -> Vec<ParameterHint> {
        let unit = self.unit;
        let mut hints = Vec::new();
        let overlaps = |item: &ItemId| {
            Some(unit.item_span(*item))
                .is_some_and(|span| span.start < range.end && span.end > range.start)
        };
        for item in unit.items_in(self.file).filter(overlaps) {
            let (facts, tree) = unit.parse_body(item);
            let scope = unit.scope(&facts);
            // One argument needs no name, and a call that a macro makes has no place for them.
            for call in tree.calls().filter(|call| {
                call.arguments.len() > 1 && unit.token(item, call.callee.range.end).origin == 0
            }) {
                let names = match call.referent {
                    Referent::Decl(id) => scope
                        .decl(id)
                        .members
                        .iter()
                        .map(|id| scope.decl(*id).name_text())
                        .collect(),
                    Referent::Function(_) => {
                        builtin_names(&call).into_iter().map(SymbolText::from).collect()
                    }
                    _ => Vec::new(),
                };
                for (argument, name) in call
                    .arguments
                    .iter()
                    .map(|id| &tree[*id])
                    .zip(names)
                    .filter(|(_, name)| !name.is_empty())
                {
                    let (span, last) =
                        (unit.span(item, argument.range), unit.token(item, argument.range.last()));
                    let repeats_name = last.symbol.text().eq_ignore_ascii_case(&name);
                    let is_written = unit.token(item, argument.range.start - 1).origin == 0
                        && argument.range.end > argument.range.start;
                    if span.file == self.file
                        && range.contains(&span.start)
                        && is_written
                        && !repeats_name
                    {
                        hints.push(ParameterHint { offset: span.start, name });
                    }
                }
            }
        }
        hints.sort_by_key(|hint| hint.offset);
        hints.dedup_by_key(|hint| hint.offset);
        hints
    }
}

/// Names such as `x` and `y` say nothing that the order does not.
fn builtin_names(call: &Call) -> Vec<&'static str> {
    let forms =
        builtins::documentation(&call.name.text()).into_iter().flat_map(|entry| entry.forms());
    let names =
        forms.filter(|names| names.len() <= call.arguments.len()).last().unwrap_or_default();
    if names.iter().all(|name| name.len() <= 2) { Vec::new() } else { names }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    #[test]
    fn arguments_that_say_their_name_get_no_hint() {
        let text = "int area(int width, int height);\n#define A area(1, 2)\nint f(int width) { return area(width, 3) + clamp(width, 0, A) + min(1, 2); }";
        let names: Vec<_> = Fixture::new("", text)
            .view()
            .parameter_hints(0..u32::MAX)
            .into_iter()
            .map(|hint| hint.name)
            .collect();
        assert_eq!(names, ["height", "x", "minval", "maxval"]);
    }
}
