//! Reads clang's diagnostics, with their ranges, notes and fix-its.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use wavelens_analysis::Unit;
use wavelens_analysis::diagnostic::{Change, Diagnostic, Edit, Fix, Note, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::rules::compiler::CLANG;
use wavelens_analysis::text::{FileRange, Line, SourceFile, literal};

static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    let place = r"(?<file>.*?):(?<line>[0-9]+):(?<column>[0-9]+):(?<ranges>(?:\{[0-9:-]+\})*):? ";
    let body = r"(?:fatal )?(?<level>error|warning|note): (?<text>.*?)(?: \[(?:-Werror,)?(?<flag>-W[^\] ,]+)\])?";
    Regex::new(&format!(r"^(?:{place}|[^ :]*clang[^ :]*: )?{body}$")).unwrap()
});
static RANGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([0-9]+):([0-9]+)-([0-9]+):([0-9]+)\}").unwrap());
static FIX_IT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^fix-it:(".*"):(\{[0-9:-]+\}):(".*")$"#).unwrap());

/// clang bounds its errors, but not its warnings, its notes or their length.
const MOST_WARNINGS: usize = 1000;
const MOST_NOTES: usize = 20;
const MOST_LINE_BYTES: usize = 4000;

pub(super) fn parse(output: &str, unit: &Unit, gpus: GpuSet) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    // The fix-its after one message are one fix; those after a note are an alternative.
    let mut fix_title: Option<String> = None;
    let (mut warnings, mut is_skipping) = (0, false);
    // The output may hold a dump of the machine code too, which no pattern should be tried on.
    let is_message = |line: &&str| {
        !line.starts_with("  ")
            && ["error: ", "warning: ", "note: ", "fix-it:"].iter().any(|sign| line.contains(sign))
            && !line.contains("too many errors emitted")
    };
    for line in output.lines().filter(is_message) {
        let line = &line[..line.floor_char_boundary(MOST_LINE_BYTES)];
        if line.contains("error: ") {
            is_skipping = false;
        } else if line.contains("warning: ") {
            warnings += 1;
            is_skipping = warnings > MOST_WARNINGS;
        }
        if is_skipping {
            continue;
        }
        if let Some(hit) = FIX_IT.captures(line) {
            let Some((diagnostic, edit)) = diagnostics.last_mut().zip(edit(unit, &hit)) else {
                continue;
            };
            match (fix_title.take(), diagnostic.fixes.last_mut()) {
                (None, Some(Fix { change: Change::Edits(edits), .. })) => edits.push(edit),
                (title, _) => {
                    let title =
                        title.filter(|title| !title.is_empty()).unwrap_or_else(|| describe(&edit));
                    diagnostic.fixes.push(Fix { title, change: Change::Edits(vec![edit]) });
                }
            }
        } else if let Some(hit) = DIAGNOSTIC.captures(line) {
            let (range, text) = (range(unit, &hit), hit["text"].to_owned());
            if &hit["level"] == "note" {
                fix_title = Some(text.clone());
                let Some(diagnostic) = diagnostics.last_mut() else { continue };
                // A builtin's many overloads are all noted at the call itself, and say nothing.
                let is_noise = |range: &FileRange| {
                    text.starts_with("candidate function") && diagnostic.range.contains(range)
                };
                let range =
                    range.filter(|range| !is_noise(range) && diagnostic.notes.len() < MOST_NOTES);
                diagnostic.notes.extend(range.map(|range| Note { message: text, range }));
                continue;
            }
            fix_title = Some(String::new());
            let severity =
                if &hit["level"] == "error" { Severity::Error } else { Severity::Warning };
            let code = hit.name("flag").map_or(CLANG.code.into(), |flag| flag.as_str().to_owned());
            let range = range.unwrap_or_else(|| unit.expanded.main.range(0..0));
            diagnostics.push(Diagnostic::new(code, severity, text, range, gpus));
        }
    }
    if warnings > MOST_WARNINGS {
        let message = format!(
            "clang gave {} more warnings, past the limit of {MOST_WARNINGS}",
            warnings - MOST_WARNINGS
        );
        let range = unit.expanded.main.range(0..0);
        diagnostics.push(Diagnostic::new(CLANG.code, Severity::Warning, message, range, gpus));
    }
    diagnostics
}

fn source<'a>(unit: &'a Unit, path: &str) -> Option<&'a Arc<SourceFile>> {
    let expanded = &unit.expanded;
    expanded
        .file_ids()
        .find(|file| expanded.path(*file) == Path::new(path))
        .map(|file| expanded.source(file))
}

fn offset(file: &SourceFile, line: &str, column: &str) -> Option<u32> {
    Some(file.offset_at(
        Line::numbered(line.parse().ok()?)?,
        column.parse::<u32>().ok()?.saturating_sub(1),
    ))
}

fn ranges<'a>(file: &'a Arc<SourceFile>, text: &'a str) -> impl Iterator<Item = FileRange> + 'a {
    RANGE.captures_iter(text).filter_map(|hit| {
        Some(file.range(offset(file, &hit[1], &hit[2])?..offset(file, &hit[3], &hit[4])?))
    })
}

/// The token at the caret, widened to a range that starts there or lies on the caret's line.
fn range(unit: &Unit, hit: &Captures) -> Option<FileRange> {
    let file = source(unit, hit.name("file")?.as_str()).filter(|file| !file.is_virtual())?;
    let caret = file.token_at(offset(file, &hit["line"], &hit["column"])?);
    let around = ranges(file, &hit["ranges"])
        .find(|range| range.contains(&caret) && range.line() == caret.line());
    Some(around.unwrap_or(caret))
}

fn edit(unit: &Unit, hit: &Captures) -> Option<Edit> {
    let unquote = |text: &str| String::from_utf8_lossy(&literal::contents(text)).into_owned();
    let range = ranges(source(unit, &unquote(&hit[1]))?, &hit[2]).next()?;
    Some(Edit { range, text: unquote(&hit[3]) })
}

fn describe(edit: &Edit) -> String {
    match (edit.range.text(), edit.text.trim()) {
        ("", new) => format!("Insert `{new}`"),
        (old, "") => format!("Remove `{}`", old.trim()),
        (_, new) => format!("Change to `{new}`"),
    }
}
