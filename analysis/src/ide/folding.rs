//! Folds and selections, which go by the layout of the written text.

use std::ops::Range;

use tree_sitter::Node;

use crate::text::{Line, SourceFile, sym};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fold {
    pub first_line: Line,
    pub last_line: Line,
    pub is_comment: bool,
}

pub fn folds(source: &SourceFile) -> Vec<Fold> {
    let mut folds = conditional_folds(source);
    let mut cursor = source.tree().walk();
    let lines = |node: &Node| {
        (
            source.line_of(node.start_byte() as u32),
            source.line_of(node.end_byte().saturating_sub(1) as u32),
        )
    };
    let mut comment: Option<usize> = None;
    loop {
        let node = cursor.node();
        let spans_lines = node.start_position().row != node.end_position().row;
        match node.kind() {
            "comment" if source.line_before(node.start_byte() as u32).trim().is_empty() => {
                let (first_line, last_line) = lines(&node);
                match comment
                    .map(|index| &mut folds[index])
                    .filter(|run| run.last_line + 1 == first_line && !spans_lines)
                {
                    Some(run) => run.last_line = last_line,
                    None => {
                        comment = Some(folds.len());
                        folds.push(Fold { first_line, last_line, is_comment: true });
                    }
                }
            }
            // The closing brace stays in sight.
            "compound_statement"
            | "field_declaration_list"
            | "enumerator_list"
            | "initializer_list"
                if spans_lines =>
            {
                let (first_line, last_line) = lines(&node);
                folds.push(Fold {
                    first_line,
                    last_line: last_line.previous().unwrap_or_default(),
                    is_comment: false,
                });
            }
            "parameter_list"
            | "argument_list"
            | "case_statement"
            | "preproc_function_def"
            | "preproc_def"
                if spans_lines =>
            {
                let (first_line, last_line) = lines(&node);
                folds.push(Fold { first_line, last_line, is_comment: false });
            }
            _ => {}
        }
        if !(spans_lines && cursor.goto_first_child()) {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    folds.retain(|fold| fold.first_line < fold.last_line);
                    folds.sort();
                    return folds;
                }
            }
        }
    }
}

/// The ranges around `offset`, from the smallest to the whole file.
pub fn selections(source: &SourceFile, offset: u32) -> Vec<Range<u32>> {
    let at = offset as usize;
    let mut cursor = source.tree().walk();
    let mut ranges = Vec::new();
    while cursor.node().start_byte() <= at || ranges.is_empty() {
        ranges.push(
            cursor.node().start_byte().min(at) as u32..cursor.node().end_byte().max(at) as u32,
        );
        if cursor.goto_first_child_for_byte(at).is_none() {
            break;
        }
    }
    ranges.dedup();
    ranges.reverse();
    ranges
}

/// From the tokens, since a conditional may split anything that the grammar knows.
fn conditional_folds(source: &SourceFile) -> Vec<Fold> {
    let (mut folds, mut open) = (Vec::new(), Vec::new());
    for pair in source
        .lexed()
        .tokens
        .windows(2)
        .filter(|pair| pair[0].symbol == sym::HASH && pair[0].starts_line())
    {
        let (directive, line) = (pair[1].symbol, source.line_of(pair[0].offset));
        if matches!(directive, sym::ELIF | sym::ELSE | sym::ENDIF) {
            folds.extend(open.pop().map(|first_line| Fold {
                first_line,
                last_line: line.previous().unwrap_or_default(),
                is_comment: false,
            }));
        }
        if matches!(directive, sym::IF | sym::IFDEF | sym::IFNDEF | sym::ELIF | sym::ELSE) {
            open.push(line);
        }
    }
    folds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_follow_an_edit() {
        let lines = |folds: Vec<Fold>| {
            folds
                .iter()
                .map(|fold| (fold.first_line.get(), fold.last_line.get()))
                .collect::<Vec<_>>()
        };
        let text = "// a\n// b\n#if 0\nFQ void k(void) {\n  x;\n}\n#endif\n";
        let source = SourceFile::new("a", text.into());
        assert_eq!(lines(folds(&source)), [(0, 1), (2, 5), (3, 4)]);
        let edited = source.edited(text.replace("x;", "y;\nx;"));
        assert_eq!(lines(folds(&edited)), [(0, 1), (2, 6), (3, 5)]);
    }

    #[test]
    fn selections_grow_outwards() {
        let source = SourceFile::new("a", "int f(void) { return a + b * c; }".into());
        let ranges = selections(&source, 25);
        assert_eq!(
            ranges[..4].iter().map(|range| source.slice(range.clone())).collect::<Vec<_>>(),
            ["b", "b * c", "a + b * c", "return a + b * c;"]
        );
    }
}
