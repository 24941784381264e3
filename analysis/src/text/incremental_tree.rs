//! tree-sitter's trees, which each version of a text takes over from the one before.

use std::borrow::Cow;

use tree_sitter::{InputEdit, Language, Parser, Point, Tree};

use super::Shift;

/// `earlier` is what `edited` gave for this text.
pub fn parse(language: &Language, text: &str, earlier: Option<&Tree>) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(language).expect("the grammar is built with this tree-sitter");
    parser.parse(&*with_line_feeds(text), earlier).expect("nothing interrupts the parser")
}

/// The tree of `old`, with the change to `new` noted in it.
pub fn edited(tree: &Tree, old: &str, new: &str) -> Tree {
    let (old, new) = (with_line_feeds(old), with_line_feeds(new));
    let (shift, mut tree) = (Shift::between(&old, &new), tree.clone());
    let point = |text: &str, offset: u32| {
        let before = &text.as_bytes()[..offset as usize];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        Point::new(memchr::memchr_iter(b'\n', before).count(), before.len() - line_start)
    };
    tree.edit(&InputEdit {
        start_byte: shift.start as usize,
        old_end_byte: shift.old_end as usize,
        new_end_byte: shift.new_end as usize,
        start_position: point(&old, shift.start),
        old_end_position: point(&old, shift.old_end),
        new_end_position: point(&new, shift.new_end),
    });
    tree
}

/// To tree-sitter a lone carriage return ends neither a line nor a comment.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut fed = Cow::Borrowed(text);
    for at in
        memchr::memchr_iter(b'\r', text.as_bytes()).filter(|at| !text[at + 1..].starts_with('\n'))
    {
        fed.to_mut().replace_range(at..=at, "\n");
    }
    fed
}
