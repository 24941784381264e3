//! Tokens, and the places that they come from.

use bitflags::bitflags;

use crate::text::{Symbol, sym};

/// One inclusion of a file in a translation unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u16);

impl FileId {
    pub const MAIN: Self = Self(0);
}

/// Bytes of written text in one inclusion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span from this one to the end of `later`, if that is further on in the same file.
    pub fn to(self, later: Span) -> Span {
        match later.file == self.file {
            true => Span { end: self.end.max(later.end), ..self },
            false => self,
        }
    }

    /// Whether a cursor at `offset` is in or next to the span.
    pub fn touches(self, file: FileId, offset: u32) -> bool {
        self.file == file && (self.start..=self.end).contains(&offset)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator,
    /// A stray character, or a literal that its line ends in.
    Invalid,
    /// Inside the preprocessor: the end of a macro's replacement.
    EndOfMacro,
    End,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TokenFlags: u8 {
        const LINE_START = 1;
        const AFTER_SPACE = 1 << 1;
        /// Written with a line splice, a trigraph or a digraph, so longer than its spelling.
        const RESPELT = 1 << 2;
        /// Names a macro that was being expanded when it was read, and so never expands.
        const PAINTED = 1 << 3;
        /// Made by `#`, `##` or a built-in macro, so written nowhere.
        const SYNTHETIC = 1 << 4;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub symbol: Symbol,
    pub offset: u32,
    /// The expansion whose macro's body holds this token, plus one; 0 for text written in place.
    pub origin: u32,
    pub file: FileId,
    pub kind: TokenKind,
    pub flags: TokenFlags,
}

impl Token {
    pub const END: Self = Self {
        symbol: sym::EMPTY,
        offset: 0,
        origin: 0,
        file: FileId::MAIN,
        kind: TokenKind::End,
        flags: TokenFlags::LINE_START,
    };

    pub fn starts_line(&self) -> bool {
        self.flags.contains(TokenFlags::LINE_START)
    }

    pub fn follows_space(&self) -> bool {
        self.flags.contains(TokenFlags::AFTER_SPACE)
    }

    /// An identifier that is no keyword.
    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Identifier && !self.symbol.is_keyword()
    }
}

/// The tokens as text, with a space wherever one was written.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space() && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.symbol.text());
    }
    text
}

/// The index of the bracket that closes the one at `open`.
pub fn matching_close(tokens: &[Token], open: usize) -> Option<usize> {
    let opener = tokens[open].symbol;
    let closer = match opener {
        sym::L_PAREN => sym::R_PAREN,
        sym::L_BRACKET => sym::R_BRACKET,
        _ => sym::R_BRACE,
    };
    let mut depth = 0;
    let distance = tokens[open..].iter().position(|token| {
        depth += i32::from(token.symbol == opener) - i32::from(token.symbol == closer);
        depth == 0
    });
    distance.map(|distance| open + distance)
}
