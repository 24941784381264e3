//! Writes a quick fix into wavelens.toml, and keeps every other byte.

use std::ops::Range;
use std::path::Path;

use toml_edit::{Array, Document, Value};
use wavelens_analysis::diagnostic::SettingChange;

/// `None` if the text is not TOML, or the key is not a list.
pub fn apply(text: &str, folder: &Path, change: &SettingChange) -> Option<String> {
    let (mark, text) = text.split_at(if text.starts_with('\u{feff}') { 3 } else { 0 });
    // toml_edit panics on some malformed text that toml refuses.
    text.parse::<toml::Table>().ok()?;
    let relative = |path: &Path| {
        let path = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.into());
        Some(path.to_string_lossy().replace('\\', "/"))
            .filter(|path| !path.is_empty())
            .unwrap_or(".".into())
    };
    let (key, value) = match change {
        SettingChange::Standard(standard) => ("options", format!("-cl-std={standard}")),
        SettingChange::Define(name) => ("defines", format!("{name}=1")),
        SettingChange::IncludeFolder(path) => ("include_paths", relative(path)),
        SettingChange::IgnoreInclude(name) => ("ignore_includes", name.clone()),
        SettingChange::Prelude { prelude, program } => {
            let text = add_prelude(text, &pattern_of(&relative(program)), &relative(prelude))?;
            return Some(format!("{mark}{text}"));
        }
    };
    let text = match change {
        SettingChange::Define(name) => add(text, "guessed", name)?,
        _ => text.into(),
    };
    Some(format!("{mark}{}", add(&text, key, &value)?))
}

/// Splices the text, since a document that is printed again changes its line ends and key order.
fn add(text: &str, key: &str, element: &str) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let splices = match document.get(key) {
        Some(list) => extend_list(text, list.as_array()?, element)?,
        None => {
            let values = document.iter().filter_map(|(_, item)| item.as_value()?.span());
            let at = match values.map(|span| span.end).max() {
                Some(end) => next_line(text, end),
                None => end_of_heading(text),
            };
            let line_end = line_end(text, at);
            let lead = if at == 0 || text[..at].ends_with('\n') { "" } else { line_end };
            vec![(at..at, format!("{lead}{key} = [{}]{line_end}", Value::from(element)))]
        }
    };
    spliced(text, splices)
}

/// The pattern that matches one file, whose path starts at the settings' folder.
pub fn pattern_of(path: &str) -> String {
    format!("./{}", globset::escape(path))
}

/// In the `files` section that is for `pattern` alone, which is added if there is none.
fn add_prelude(text: &str, pattern: &str, prelude: &str) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let files = document.get("files");
    let is_for_it = |patterns: &Array| patterns.iter().map(Value::as_str).eq([Some(pattern)]);
    let sections = files.and_then(|files| files.as_array_of_tables()).into_iter().flatten();
    let known = sections
        .filter(|section| {
            section.get("match").and_then(|list| list.as_array()).is_some_and(is_for_it)
        })
        .find_map(|section| section.get("preludes")?.as_array());
    let (patterns, preludes) = (
        format!("match = [{}]", Value::from(pattern)),
        format!("preludes = [{}]", Value::from(prelude)),
    );
    let splices = match (known, files.and_then(|files| files.as_array())) {
        (Some(list), _) => extend_list(text, list, prelude)?,
        (None, Some(inline)) => insert(text, inline, format!("{{ {patterns}, {preludes} }}"))?,
        (None, None) => {
            let (end, line_end) = (text.len(), line_end(text, text.len()));
            let breaks = if text.is_empty() { 0 } else { 1 + usize::from(!text.ends_with('\n')) };
            let lines = ["[[files]]", &patterns, &preludes, ""].join(line_end);
            vec![(end..end, line_end.repeat(breaks) + &lines)]
        }
    };
    spliced(text, splices)
}

fn spliced(text: &str, splices: Vec<(Range<usize>, String)>) -> Option<String> {
    let mut text = text.to_owned();
    splices.into_iter().rev().for_each(|(range, new)| text.replace_range(range, &new));
    text.parse::<toml::Table>().is_ok().then_some(text)
}

/// The replacements, in order, that put `element` into `list`.
fn extend_list(text: &str, list: &Array, element: &str) -> Option<Vec<(Range<usize>, String)>> {
    let quoted = Value::from(element).to_string();
    let is_standard = |option: &str| option.starts_with("-cl-std=");
    // Of several standards, the last one holds.
    let standard = list.iter().filter(|old| old.as_str().is_some_and(is_standard)).last();
    if let Some(old) = standard.filter(|_| is_standard(element)) {
        return Some(vec![(old.span()?, quoted)]);
    }
    if list.iter().any(|old| old.as_str() == Some(element)) {
        return Some(Vec::new());
    }
    insert(text, list, quoted)
}

fn insert(text: &str, list: &Array, quoted: String) -> Option<Vec<(Range<usize>, String)>> {
    let brackets = list.span()?;
    let Some(last) = list.iter().last() else {
        return Some(vec![(brackets.start + 1..brackets.start + 1, quoted)]);
    };
    let Range { start, end } = last.span()?;
    let (indent, below) = (text[..start].rsplit('\n').next()?, next_line(text, end));
    let has_comma = text[end..below].trim_start().starts_with(',');
    if !indent.trim().is_empty() || below >= brackets.end || has_comma != list.trailing_comma() {
        return Some(vec![(end..end, format!(", {quoted}"))]);
    }
    let (before, after) = if has_comma { ("", ",") } else { (",", "") };
    let line = format!("{indent}{quoted}{after}{}", line_end(text, below));
    Some(vec![(end..end, before.into()), (below..below, line)])
}

fn next_line(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |length| offset + length + 1)
}

/// That of the last line before `offset`, or else of the first.
fn line_end(text: &str, offset: usize) -> &'static str {
    let nearest = text[..offset].rfind('\n').or_else(|| text.find('\n'));
    if nearest.is_some_and(|at| text[..at].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// Where the opening comments end. Those just above a table belong to it.
fn end_of_heading(text: &str) -> usize {
    let (mut offset, mut end) = (0, 0);
    for line in text.split_inclusive('\n') {
        offset += line.len();
        match line.trim() {
            line if line.is_empty() || line.starts_with("#:") => end = offset,
            line if !line.starts_with('#') => return end,
            _ => {}
        }
    }
    offset
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use wavelens_analysis::options::Standard;

    use super::*;

    #[test]
    fn malformed_text_is_refused() {
        let change = SettingChange::Define("B".into());
        assert_eq!(apply("a.k = = 63 }\na.k.w = 1\n", Path::new("/"), &change), None);
    }

    #[test]
    fn every_other_byte_stays() {
        let change = SettingChange::IgnoreInclude("x".into());
        for marked in [
            "\u{feff}a.b = 1\r\nc = 2 # c\n«ignore_includes = [\"x\"]\n»a.d = 3\r\n[t]",
            "a = 1«\nignore_includes = [\"x\"]\n»",
            "# Ours.\n\n«ignore_includes = [\"x\"]\n»# Rules.\n[rules]\n",
            "ignore_includes=[«\"x\"» # none\n]",
            "ignore_includes = [ 'a'«, \"x\"», ]",
            "ignore_includes = [\r\n\t'a'«,» # a\r\n«\t\"x\"\r\n»]\n",
            "ignore_includes = [\n 'a'«, \"x\"»]",
            "ignore_includes = ['x']",
        ] {
            let old: String = marked.split(['«', '»']).step_by(2).collect();
            assert_eq!(apply(&old, Path::new("/"), &change), Some(marked.replace(['«', '»'], "")));
        }
    }

    #[test]
    fn comments_and_layout_survive() {
        let text = "# Ours.\noptions = [\"-cl-std=CL1.2\"] # why\ndefines = [\n  \"A=1\", # first\n]\n\n[rules]\nslow-fma = \"off\"\n";
        let changes = [
            SettingChange::Standard(Standard::Cl20),
            SettingChange::Define("B".into()),
            SettingChange::Prelude { prelude: "/p/inc/a.h".into(), program: "/p/k.cl".into() },
            SettingChange::Prelude { prelude: "/p/b.h".into(), program: "/p/k.cl".into() },
        ];
        let changed = changes
            .iter()
            .fold(text.to_owned(), |text, change| apply(&text, Path::new("/p"), change).unwrap());
        expect![[r##"
            # Ours.
            options = ["-cl-std=CL2.0"] # why
            defines = [
              "A=1", # first
              "B=1",
            ]
            guessed = ["B"]

            [rules]
            slow-fma = "off"

            [[files]]
            match = ["./k.cl"]
            preludes = ["inc/a.h", "b.h"]
        "##]]
        .assert_eq(&changed);
        assert_eq!(
            apply("# Ours.\r\n", Path::new("/p"), &SettingChange::IncludeFolder("/p".into()))
                .unwrap(),
            "# Ours.\r\ninclude_paths = [\".\"]\r\n"
        );
    }
}
