//! An open file's text as it is edited.

use std::sync::Arc;

use parking_lot::Mutex;
use ropey::Rope;
use tower_lsp_server::ls_types::TextDocumentContentChangeEvent;
use wavelens_analysis::text::SourceFile;

use super::protocol::convert::Encoding;

pub struct Buffer(Mutex<Rope>);

impl Buffer {
    pub fn new(source: &SourceFile) -> Self {
        Self(Mutex::new(Rope::from_str(&source.text)))
    }

    /// Applies the editor's changes in order, and returns the new text.
    pub fn edit(
        &self,
        old: &Arc<SourceFile>,
        changes: Vec<TextDocumentContentChangeEvent>,
        encoding: Encoding,
    ) -> Arc<SourceFile> {
        let mut rope = self.0.lock();
        for change in changes {
            let offsets = change.range.map(|range| {
                (
                    encoding.offset_in_rope(&rope, range.start),
                    encoding.offset_in_rope(&rope, range.end),
                )
            });
            let (start, end) = offsets
                .map_or((0, rope.len_bytes()), |(start, end)| (start.min(end), start.max(end)));
            let characters = rope.byte_to_char(start)..rope.byte_to_char(end);
            rope.remove(characters.clone());
            rope.insert(characters.start, &change.text);
        }
        old.edited(String::from(&*rope))
    }
}
