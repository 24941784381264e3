//! The text that a compiler gets for each file: what the analysis saw, with every line in its place.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;

use crate::preprocess::IncludeOutcome;
use crate::program::Unit;
use crate::semantic::{ItemId, ItemSet};
use crate::text::raw_string::blanked;
use crate::text::{FileId, ItemPosition, Line, SourceFile, Span, sym};

pub struct InputFile<'a> {
    /// Each path that an include finds it under.
    pub paths: Vec<&'a Path>,
    pub text: Cow<'a, str>,
}

/// The program's files. A function whose item is not in `kept` becomes a prototype.
/// `gives_places` says whether the compiler is asked for places in the source, as against exact code.
pub fn files<'a>(unit: &'a Unit, kept: Option<&ItemSet>, gives_places: bool) -> Vec<InputFile<'a>> {
    let expanded = &unit.expanded;
    let mut patches: Vec<(Span, String)> = Vec::new();
    let blank = |span: Span| {
        (span, blanked(expanded.source(span.file).slice(span.start..span.end)).collect())
    };
    for include in expanded.includes.iter() {
        if let IncludeOutcome::Ignored = include.outcome {
            patches.push(blank(include.directive));
        } else if include.name.contains('\\') {
            patches.push((
                include.name_span,
                expanded.resolve(include.name_span).text().replace('\\', "/"),
            ));
        }
    }
    // Debug locations, and comgr's messages, follow `#line`, and would then point at the wrong text.
    if gives_places
        && !expanded.line_markers.is_empty()
        && !expanded.expansions.iter().any(|expansion| expansion.name.symbol.text() == "__LINE__")
    {
        patches.extend(expanded.line_markers.iter().map(|marker| blank(marker.directive)));
    }

    let real = expanded
        .file_ids()
        .filter(|file| *file == FileId::MAIN || !expanded.source(*file).is_virtual());
    let inclusions = real.into_group_map_by(|file| &expanded.source(*file).path);
    // A file that gives code at two inclusions may mean something else by the same text.
    let with_items: Vec<FileId> = unit
        .globals
        .items
        .ids()
        .iter()
        .map(|item| expanded.site(unit.token(item, ItemPosition::FIRST)).file)
        .unique()
        .collect();
    let is_read_once = |span: &Span| {
        let path = &expanded.source(span.file).path;
        with_items.iter().filter(|file| expanded.source(**file).path == *path).count() == 1
    };
    let dropped =
        unit.globals.items.ids().iter().filter(|item| kept.is_some_and(|kept| !kept[*item]));
    for body in dropped.filter_map(|item| written_body(unit, item)).filter(is_read_once) {
        patches.extend(
            as_prototype(expanded.source(body.file), body.start..body.end).map(|text| (body, text)),
        );
    }
    patches.sort_by_key(|(span, _)| span.start);

    let file = |ids: Vec<FileId>| {
        let source = expanded.source(ids[0]);
        let in_file = patches.iter().filter(|(span, _)| ids.contains(&span.file));
        InputFile {
            paths: ids.iter().map(|id| expanded.path(*id)).unique().collect(),
            text: patched(source.code(), in_file),
        }
    };
    inclusions.into_values().sorted().map(file).collect()
}

fn patched<'a, 'b>(
    code: &'a str,
    patches: impl Iterator<Item = &'b (Span, String)>,
) -> Cow<'a, str> {
    let (mut text, mut copied) = (String::new(), 0);
    for (span, replacement) in patches {
        if span.start as usize >= copied {
            text.extend([&code[copied..span.start as usize], replacement]);
            copied = span.end as usize;
        }
    }
    if copied == 0 { code.into() } else { (text + &code[copied..]).into() }
}

/// A function's body, if both its braces are written out in one file.
fn written_body(unit: &Unit, index: ItemId) -> Option<Span> {
    let item = unit.item(index);
    let (open, close) =
        (unit.token(index, item.function?.1), unit.token(index, item.extent().last()));
    let is_written = open.origin == 0
        && close.origin == 0
        && open.file == close.file
        && close.symbol == sym::R_BRACE;
    let span = unit.expanded.site(open).to(unit.expanded.site(close));
    // A macro may take the body as its argument, and use it twice.
    let (expansions, at) =
        (&unit.expanded.expansions, item.function?.1.in_program(item.tokens.start));
    let before = &unit.expanded.tokens[at - 1];
    let is_argument = before.origin.checked_sub(1).is_some_and(|expansion| {
        expansions[expansion].site.end > span.start && expansions[expansion].site.file == span.file
    });
    (is_written && !is_argument && open.offset < close.offset).then_some(span)
}

/// `;` and the line breaks of a body. `None` if it has directives that matter outside it.
fn as_prototype(source: &SourceFile, body: Range<u32>) -> Option<String> {
    let tokens = &source.lexed().tokens;
    let inside = &tokens[tokens.partition_point(|token| token.offset < body.start)
        ..tokens.partition_point(|token| token.offset < body.end)];
    let mut text = String::from(";");
    let (mut line, mut depth) = (source.line_of(body.start), 0);
    let mut go_to = |text: &mut String, to: Line, last: Line| {
        text.extend(std::iter::repeat_n('\n', (to - line) as usize));
        line = last;
    };
    for at in inside.iter().positions(|token| token.symbol == sym::HASH && token.starts_line()) {
        let length = 1 + inside[at + 1..].iter().take_while(|token| !token.starts_line()).count();
        let directive = &inside[at..at + length];
        match directive.get(1)?.symbol {
            sym::IF | sym::IFDEF | sym::IFNDEF => depth += 1,
            sym::ENDIF | sym::ELSE | sym::ELIF if depth == 0 => return None,
            sym::ENDIF => depth -= 1,
            sym::ELSE | sym::ELIF | sym::DEFINE | sym::UNDEF => {}
            sym::PRAGMA if directive.get(2)?.symbol.text().ends_with("unroll") => continue,
            _ => return None,
        }
        let range = directive[0].offset..source.lexed().end_of(directive.last()?);
        go_to(&mut text, source.line_of(range.start), source.line_of(range.end));
        text.push_str(&source.code()[range.start as usize..range.end as usize]);
    }
    go_to(&mut text, source.line_of(body.end), Line::FIRST);
    // What follows on the last line keeps its column.
    let last_line = source.line_before(body.end).len().min(body.len() - 1);
    text.extend(std::iter::repeat_n(' ', last_line));
    (depth == 0).then_some(text)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::Fixture;

    #[test]
    fn dropped_bodies_keep_lines_columns_and_definitions() {
        let text = "int a(void) { return 1; } int b(void) {\n#ifdef X\n#define Y 1\n#endif\n#pragma unroll\n  for (;;); } int c;\n\
            #define TWICE(body) void d(void) body void e(void) body\nTWICE({ })\nvoid f(void) {\n#pragma pack(1)\n}";
        let program = Fixture::new("", text).program;
        let none_kept = super::ItemSet::new(program.active().globals.items.end());
        let files = super::files(program.active(), Some(&none_kept), true);
        expect![[r#"
            int·a(void)·;·············int·b(void)·;
            #ifdef·X
            #define·Y·1
            #endif

            ··············int·c;
            #define·TWICE(body)·void·d(void)·body·void·e(void)·body
            TWICE({·})
            void·f(void)·{
            #pragma·pack(1)
            }"#]]
        .assert_eq(&files[0].text.replace(' ', "·"));
    }
}
