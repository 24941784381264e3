//! An open file's text as it is edited, with the syntax tree that follows it.

use std::sync::Arc;

use parking_lot::Mutex;
use ropey::Rope;
use tower_lsp_server::ls_types::TextDocumentContentChangeEvent;
use wavelens_analysis::ide::{SyntaxTree, TextEdit};
use wavelens_analysis::text::SourceFile;

use super::protocol::convert::Encoding;

pub struct Buffer {
    rope: Mutex<Rope>,
    /// The tree, and the hash of the text that its edits have brought it to.
    syntax: Mutex<(SyntaxTree, u64)>,
}

impl Buffer {
    pub fn new(source: &SourceFile) -> Self {
        Self {
            rope: Mutex::new(Rope::from_str(&source.text)),
            syntax: Mutex::new((SyntaxTree::default(), source.hash)),
        }
    }

    /// Applies the editor's changes in order, and returns the new text.
    pub fn edit(
        &self,
        old: &Arc<SourceFile>,
        changes: Vec<TextDocumentContentChangeEvent>,
        encoding: Encoding,
    ) -> Arc<SourceFile> {
        let (mut rope, mut syntax) = (self.rope.lock(), self.syntax.lock());
        for change in changes {
            let offsets = change.range.map(|range| {
                (
                    encoding.offset_in_rope(&rope, range.start),
                    encoding.offset_in_rope(&rope, range.end),
                )
            });
            let (start, end) = offsets
                .map_or((0, rope.len_bytes()), |(start, end)| (start.min(end), start.max(end)));
            let point = |rope: &Rope, offset: usize| {
                (
                    offset,
                    (
                        rope.byte_to_line(offset),
                        offset - rope.line_to_byte(rope.byte_to_line(offset)),
                    ),
                )
            };
            let (from, old_end) = (point(&rope, start), point(&rope, end));
            let characters = rope.byte_to_char(start)..rope.byte_to_char(end);
            rope.remove(characters.clone());
            rope.insert(characters.start, &change.text);
            syntax.0.edit(&TextEdit {
                start: from,
                old_end,
                new_end: point(&rope, start + change.text.len()),
            });
        }
        let source = old.edited(String::from(&*rope));
        syntax.1 = source.hash;
        source
    }

    pub fn is_parsed(&self) -> bool {
        self.syntax.lock().0.is_current()
    }

    /// Parses outside the lock, since an edit must not wait for that.
    pub fn with_syntax<T>(
        &self,
        source: &SourceFile,
        read: impl FnOnce(&mut SyntaxTree) -> T,
    ) -> T {
        let current = Some(self.syntax.lock())
            .filter(|syntax| syntax.1 == source.hash)
            .map(|syntax| syntax.0.clone());
        let mut tree = current.unwrap_or_default();
        let result = read(&mut tree);
        if let Some(mut syntax) = Some(self.syntax.lock()).filter(|syntax| syntax.1 == source.hash)
        {
            syntax.0 = tree;
        }
        result
    }
}
