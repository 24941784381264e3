//! The incremental tree-sitter tree of an open file's written text, for features that go by layout.
//!
//! It holds every branch of every conditional, which the expanded program does not.

use std::borrow::Cow;
use std::ops::Range;

use tree_sitter::{InputEdit, Node, Parser, Point, Tree};

use crate::text::{Line, SourceFile, sym};

/// A replacement, with each end as an offset and as a line and byte column.
pub struct TextEdit {
    pub start: (usize, (usize, usize)),
    pub old_end: (usize, (usize, usize)),
    pub new_end: (usize, (usize, usize)),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fold {
    pub first_line: Line,
    pub last_line: Line,
    pub is_comment: bool,
}

/// Edits are noted at once; the text is parsed again only when a feature asks.
#[derive(Clone, Default)]
pub struct SyntaxTree {
    tree: Option<Tree>,
    /// The hash of the text that `tree` was last parsed from.
    parsed: Option<u64>,
}

impl SyntaxTree {
    pub fn edit(&mut self, edit: &TextEdit) {
        let point = |(row, column)| Point { row, column };
        self.parsed = None;
        if let Some(tree) = &mut self.tree {
            tree.edit(&InputEdit {
                start_byte: edit.start.0,
                old_end_byte: edit.old_end.0,
                new_end_byte: edit.new_end.0,
                start_position: point(edit.start.1),
                old_end_position: point(edit.old_end.1),
                new_end_position: point(edit.new_end.1),
            });
        }
    }

    pub fn is_current(&self) -> bool {
        self.parsed.is_some()
    }

    fn root(&mut self, source: &SourceFile) -> Option<Node<'_>> {
        if self.parsed != Some(source.hash) {
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_opencl::LANGUAGE.into()).ok()?;
            // An edit of a raw string's delimiter changes text far from itself.
            let old = self.tree.take().filter(|_| self.parsed.is_none() && !source.is_wrapped());
            (self.tree, self.parsed) =
                (parser.parse(with_line_feeds(source.code()), old.as_ref()), Some(source.hash));
        }
        self.tree.as_ref().map(Tree::root_node)
    }

    pub fn folds(&mut self, source: &SourceFile) -> Vec<Fold> {
        let mut folds = conditional_folds(source);
        let Some(mut cursor) = self.root(source).map(|root| root.walk()) else { return folds };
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
    pub fn selections(&mut self, source: &SourceFile, offset: u32) -> Vec<Range<u32>> {
        let at = offset as usize;
        let Some(mut cursor) = self.root(source).map(|root| root.walk()) else { return Vec::new() };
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
}

/// To tree-sitter a lone carriage return ends neither a line nor a comment.
fn with_line_feeds(text: &str) -> Cow<'_, [u8]> {
    let mut bytes = Cow::Borrowed(text.as_bytes());
    for at in
        memchr::memchr_iter(b'\r', text.as_bytes()).filter(|at| !text[at + 1..].starts_with('\n'))
    {
        bytes.to_mut()[at] = b'\n';
    }
    bytes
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
        let mut tree = SyntaxTree::default();
        assert_eq!(lines(tree.folds(&SourceFile::new("a", text.into()))), [(0, 1), (2, 5), (3, 4)]);
        let at = (text.find("x;").unwrap(), (4, 2));
        tree.edit(&TextEdit { start: at, old_end: at, new_end: (at.0 + 3, (5, 0)) });
        assert_eq!(
            lines(tree.folds(&SourceFile::new("a", text.replace("x;", "y;\nx;")))),
            [(0, 1), (2, 6), (3, 5)]
        );
    }

    #[test]
    fn selections_grow_outwards() {
        let source = SourceFile::new("a", "int f(void) { return a + b * c; }".into());
        let ranges = SyntaxTree::default().selections(&source, 25);
        assert_eq!(
            ranges[..4].iter().map(|range| source.slice(range.clone())).collect::<Vec<_>>(),
            ["b", "b * c", "a + b * c", "return a + b * c;"]
        );
    }
}
