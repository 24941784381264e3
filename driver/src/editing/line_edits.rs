//! The difference between two texts, as edits.

use std::sync::Arc;
use std::time::Duration;

use similar::{DiffTag, TextDiff};
use wavelens_analysis::diagnostic::Edit;
use wavelens_analysis::text::{Line, SourceFile};

/// Whole-line edits that turn `old` into `new`.
pub fn line_edits(old: &Arc<SourceFile>, new: &str) -> Vec<Edit> {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*old.text, new);
    let start_of = |line: usize| old.line_range(Line::new(line as u32)).start;
    let mut edits: Vec<Edit> = Vec::new();
    // Edits that touch are joined, so that their order cannot matter.
    let mut line = 0;
    for change in diff.ops() {
        let range = start_of(line)..start_of(line + change.old_range().len());
        line += change.old_range().len();
        if change.tag() == DiffTag::Equal {
            continue;
        }
        let text = diff.new_slices()[change.new_range()].concat();
        match edits.last_mut().filter(|last| last.range.end == range.start) {
            Some(last) => {
                last.range.end = range.end;
                last.text.push_str(&text);
            }
            None => edits.push(Edit { range: old.range(range), text }),
        }
    }
    // Neovim adds an empty line after an insertion past the last one, so that line is replaced.
    if let Some(last) = edits.last_mut().filter(|last| last.range.start as usize == old.text.len())
    {
        last.range.start = start_of(line.saturating_sub(1));
        last.text.insert_str(0, last.range.text());
    }
    edits
}
