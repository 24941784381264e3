//! Writes a barrier, or its flag, into the source as its author would.

use wavelens_analysis::diagnostic::Edit;
use wavelens_analysis::text::{FileRange, Line, SourceFile};

#[derive(Clone, PartialEq)]
pub struct Repair {
    /// Such as "a barrier before line 5".
    pub title: String,
    pub edit: Edit,
}

/// `None` unless the call is written out.
pub fn with_flag(call: &FileRange, flag: &str) -> Option<Repair> {
    let (name, rest) = call.text().split_once('(')?;
    let flags = rest.strip_suffix(')')?.split(',').next()?;
    let start = call.start + (name.len() + 1 + flags.len() - flags.trim_start().len()) as u32;
    let text = match flags.trim() {
        "0" => flag.into(),
        old if old.contains(['?', '&']) => format!("({old}) | {flag}"),
        old => format!("{old} | {flag}"),
    };
    matches!(name.trim(), "barrier" | "work_group_barrier").then(|| Repair {
        title: format!("{flag} to the barrier on line {}", call.line().number()),
        edit: Edit { range: call.file.range(start..start + flags.trim().len() as u32), text },
    })
}

pub fn barrier_before(statement: &FileRange, flag: &str) -> Repair {
    let (file, indent) = (&statement.file, statement.file.line_before(statement.start));
    let (line, edit) = match indent.trim().is_empty() {
        true => {
            let line = above_directives(file, statement.line());
            (line, whole_line(statement, line, flag))
        }
        false => {
            let range = file.range(statement.start..statement.start);
            (statement.line(), Edit { range, text: format!("barrier({flag}); ") })
        }
    };
    Repair { title: format!("a barrier before line {}", line.number()), edit }
}

/// `None` unless the statement ends its line, but for a comment.
pub fn barrier_after(statement: &FileRange, flag: &str) -> Option<Repair> {
    let (file, line) = (&statement.file, statement.file.line_of(statement.end));
    let rest = file.slice(statement.end..file.line_range(line).end.max(statement.end)).trim();
    (rest.is_empty() || rest.starts_with("//")).then(|| Repair {
        title: format!("a barrier after line {}", line.number()),
        edit: whole_line(statement, line + 1, flag),
    })
}

/// A barrier before `line`, indented as `statement` is.
fn whole_line(statement: &FileRange, line: Line, flag: &str) -> Edit {
    let (file, text) = (&statement.file, statement.file.line_text(statement.line()));
    let (indent, start) =
        (&text[..text.len() - text.trim_start().len()], file.line_range(line).start);
    let line_end = if file.slice(0..start).ends_with("\r\n") { "\r\n" } else { "\n" };
    Edit { range: file.range(start..start), text: format!("{indent}barrier({flag});{line_end}") }
}

/// A loop's pragma must stay next to it, and every branch of an `#if` that starts here needs the barrier.
fn above_directives(file: &SourceFile, statement: Line) -> Line {
    // The conditionals whose earlier branches are being passed.
    let (mut top, mut depth) = (statement, 0);
    for line in std::iter::successors(statement.previous(), |line| line.previous()) {
        let text = file.line_text(line).trim_start();
        let is =
            |name| text.strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with(name));
        match depth {
            0 if is("if") || is("pragma") => top = line,
            0 if is("el") => depth = 1,
            0 if !text.is_empty() && !text.starts_with("//") => break,
            1 if is("if") => (top, depth) = (line, 0),
            2.. if is("if") => depth -= 1,
            1.. if is("endif") => depth += 1,
            _ => {}
        }
    }
    top
}
