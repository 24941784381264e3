//! Between the protocol's positions and byte offsets.

use ropey::Rope;
use tower_lsp_server::ls_types::{Position, Range, TextEdit};
use wavelens_analysis::diagnostic::Edit;
use wavelens_analysis::text::{FileRange, Line, SourceFile};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub fn length(self, text: &str) -> u32 {
        (if self == Self::Utf8 || text.is_ascii() {
            text.len()
        } else {
            text.encode_utf16().count()
        }) as u32
    }

    pub fn measure(self) -> fn(&str) -> u32 {
        match self {
            Self::Utf8 => |text| Self::Utf8.length(text),
            Self::Utf16 => |text| Self::Utf16.length(text),
        }
    }

    /// The bytes in the first `units` of a line; a position inside a character is at its start.
    fn bytes(self, line: impl Iterator<Item = char>, units: u32) -> usize {
        let mut left = units as usize;
        let fits = |character: &char| {
            let length =
                if self == Self::Utf8 { character.len_utf8() } else { character.len_utf16() };
            !matches!(character, '\n' | '\r')
                && left.checked_sub(length).inspect(|rest| left = *rest).is_some()
        };
        line.take_while(fits).map(char::len_utf8).sum()
    }

    /// For a program in strings the position is its host's, and one outside them is at the line's code.
    pub fn offset(self, source: &SourceFile, position: Position) -> u32 {
        let line = Line::new(position.line);
        if let Some(origin) = source.origin() {
            let inside = origin.code_offset(self.offset(&origin.host, position));
            return inside.or_else(|| Some(origin.code_on(line)?.start)).unwrap_or(0);
        }
        source.line_range(line).start
            + self.bytes(source.line_text(line).chars(), position.character) as u32
    }

    pub fn offsets(self, source: &SourceFile, range: Range) -> std::ops::Range<u32> {
        self.offset(source, range.start)..self.offset(source, range.end)
    }

    pub fn offset_in_rope(self, rope: &Rope, position: Position) -> usize {
        let line = position.line as usize;
        rope.get_line(line).map_or(rope.len_bytes(), |text| {
            rope.line_to_byte(line) + self.bytes(text.chars(), position.character)
        })
    }

    pub fn position(self, source: &SourceFile, offset: u32) -> Position {
        if let Some(origin) = source.origin() {
            return self.position(&origin.host, origin.written(offset..offset).start);
        }
        Position::new(source.line_of(offset).get(), self.length(source.line_before(offset)))
    }

    pub fn range(self, range: &FileRange) -> Range {
        let range = range.written();
        Range::new(self.position(&range.file, range.start), self.position(&range.file, range.end))
    }

    pub fn edit(self, edit: &Edit) -> TextEdit {
        TextEdit::new(self.range(&edit.range), edit.text.clone())
    }
}
