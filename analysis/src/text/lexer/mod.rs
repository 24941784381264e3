//! Splits written text into preprocessing tokens.

mod relex;

use std::borrow::Cow;

pub use relex::relex;
use rustc_hash::FxHashMap;

use crate::text::{FileId, Symbol, SymbolHolder, Token, TokenFlags, TokenKind, sym};

#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    /// Where each token that is longer than its spelling ends, by its offset.
    respelt_ends: FxHashMap<u32, u32>,
    pub unterminated_comment: Option<u32>,
    /// Keeps the symbols of `tokens` alive.
    symbols: SymbolHolder,
}

impl Lexed {
    pub fn end_of(&self, token: &Token) -> u32 {
        let respelt = token.flags.contains(TokenFlags::RESPELT);
        let end = respelt.then(|| self.respelt_ends.get(&token.offset)).flatten();
        end.copied().unwrap_or_else(|| token.offset + token.symbol.text().len() as u32)
    }
}

pub fn lex(written: &str) -> Lexed {
    let (text, removals) = join_lines(written);
    let bytes = text.as_bytes();
    let mut lexed = Lexed { tokens: Vec::with_capacity(bytes.len() / 4), ..Lexed::default() };
    let mut removals = Removals { pending: &removals, removed: 0 };
    let mut flags = TokenFlags::LINE_START;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        let next = bytes.get(at + 1).copied().unwrap_or(0);
        let (kind, symbol) = match byte {
            b' ' | b'\t' | 0x0b | 0x0c | 0 => {
                at += 1;
                flags |= TokenFlags::AFTER_SPACE;
                continue;
            }
            b'\n' | b'\r' => {
                at += 1;
                flags |= TokenFlags::LINE_START | TokenFlags::AFTER_SPACE;
                continue;
            }
            b'/' if next == b'/' => {
                at = line_end(bytes, at);
                continue;
            }
            b'/' if next == b'*' => {
                let length = memchr::memmem::find(&bytes[at + 2..], b"*/");
                if length.is_none() {
                    lexed.unterminated_comment = Some(removals.written(start, true));
                }
                at = length.map_or(bytes.len(), |length| at + length + 4);
                flags |= TokenFlags::AFTER_SPACE;
                continue;
            }
            b'"' | b'\'' | b'L' if byte != b'L' || matches!(next, b'"' | b'\'') => {
                let kind;
                (kind, at) = quoted(bytes, at + usize::from(byte == b'L'));
                (kind, lexed.symbols.intern(&text[start..at]))
            }
            b'0'..=b'9' | b'.' if byte != b'.' || next.is_ascii_digit() => {
                at = number_end(bytes, at);
                (TokenKind::Number, lexed.symbols.intern(&text[start..at]))
            }
            _ => match punctuator(&bytes[at..]) {
                Some((symbol, length)) => {
                    at += length;
                    flags.set(TokenFlags::RESPELT, length > 1 && length != symbol.text().len());
                    (TokenKind::Punctuator, symbol)
                }
                None => {
                    at = word_end(&text, at);
                    let mut kind = TokenKind::Identifier;
                    if at == start {
                        let stray = text[at..].chars().next().unwrap_or_default();
                        at += stray.len_utf8();
                        if stray.is_whitespace() || stray == '\u{feff}' {
                            flags |= TokenFlags::AFTER_SPACE;
                            continue;
                        }
                        kind = TokenKind::Invalid;
                    }
                    (kind, lexed.symbols.intern(&text[start..at]))
                }
            },
        };
        let offset = removals.written(start, true);
        let end = removals.written(at, false);
        if flags.contains(TokenFlags::RESPELT) || (end - offset) as usize != at - start {
            flags |= TokenFlags::RESPELT;
            lexed.respelt_ends.insert(offset, end);
        }
        lexed.tokens.push(Token { symbol, offset, origin: 0, file: FileId::MAIN, kind, flags });
        flags = TokenFlags::empty();
    }
    lexed.tokens.shrink_to_fit();
    lexed
}

/// Maps rising offsets in the joined text back to the written one.
struct Removals<'a> {
    /// Where in the joined text bytes were dropped, and how many.
    pending: &'a [(usize, usize)],
    removed: usize,
}

impl Removals<'_> {
    fn written(&mut self, at: usize, is_start: bool) -> u32 {
        while let [(position, length), rest @ ..] = self.pending
            && *position < at + usize::from(is_start)
        {
            self.removed += length;
            self.pending = rest;
        }
        (at + self.removed) as u32
    }
}

/// Replaces trigraphs and removes line splices, as the first two phases of translation do.
fn join_lines(written: &str) -> (Cow<'_, str>, Vec<(usize, usize)>) {
    let bytes = written.as_bytes();
    let (mut joined, mut removals, mut copied) = (String::new(), Vec::new(), 0);
    for at in memchr::memchr2_iter(b'\\', b'?', bytes) {
        let (character, length) = match bytes[at..] {
            _ if at < copied => continue,
            [b'\\', ..] => ('\\', 1),
            [b'?', b'?', third, ..] => match b"=/'()!<>-".iter().position(|byte| *byte == third) {
                Some(index) => (char::from(b"#\\^[]|{}~"[index]), 3),
                None => continue,
            },
            _ => continue,
        };
        let after = written[at + length..].trim_start_matches([' ', '\t', '\x0b', '\x0c']);
        let next_line = after.strip_prefix("\r\n").or_else(|| after.strip_prefix(['\n', '\r']));
        match next_line.filter(|_| character == '\\') {
            Some(rest) => {
                joined.push_str(&written[copied..at]);
                copied = written.len() - rest.len();
                removals.push((joined.len(), copied - at));
            }
            None if length == 3 => {
                joined.push_str(&written[copied..at]);
                joined.push(character);
                copied = at + 3;
                removals.push((joined.len(), 2));
            }
            None => {}
        }
    }
    match copied {
        0 => (Cow::Borrowed(written), removals),
        _ => (Cow::Owned(joined + &written[copied..]), removals),
    }
}

fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length)
}

fn quoted(bytes: &[u8], open: usize) -> (TokenKind, usize) {
    let kind = if bytes[open] == b'"' { TokenKind::String } else { TokenKind::Character };
    let mut at = open + 1;
    loop {
        match bytes[at..] {
            [] | [b'\n' | b'\r', ..] => return (TokenKind::Invalid, at),
            [byte, ..] if byte == bytes[open] => return (kind, at + 1),
            [b'\\', escaped, ..] if !matches!(escaped, b'\n' | b'\r') => at += 2,
            _ => at += 1,
        }
    }
}

fn number_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes[at..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => at += 2,
            [b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.', ..] => at += 1,
            _ => return at,
        }
    }
}

fn word_end(text: &str, mut at: usize) -> usize {
    loop {
        match text.as_bytes().get(at) {
            Some(b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$') => at += 1,
            Some(0x80..) => match text[at..].chars().next().filter(|c| c.is_alphanumeric()) {
                Some(letter) => at += letter.len_utf8(),
                None => return at,
            },
            _ => return at,
        }
    }
}

fn punctuator(bytes: &[u8]) -> Option<(Symbol, usize)> {
    Some(match bytes {
        [b'(', ..] => (sym::L_PAREN, 1),
        [b')', ..] => (sym::R_PAREN, 1),
        [b'[', ..] => (sym::L_BRACKET, 1),
        [b']', ..] => (sym::R_BRACKET, 1),
        [b'{', ..] => (sym::L_BRACE, 1),
        [b'}', ..] => (sym::R_BRACE, 1),
        [b',', ..] => (sym::COMMA, 1),
        [b';', ..] => (sym::SEMICOLON, 1),
        [b'?', ..] => (sym::QUESTION, 1),
        [b'~', ..] => (sym::TILDE, 1),
        [b':', b'>', ..] => (sym::R_BRACKET, 2),
        [b':', ..] => (sym::COLON, 1),
        [b'.', b'.', b'.', ..] => (sym::ELLIPSIS, 3),
        [b'.', ..] => (sym::DOT, 1),
        [b'+', b'+', ..] => (sym::INCREMENT, 2),
        [b'+', b'=', ..] => (sym::PLUS_ASSIGN, 2),
        [b'+', ..] => (sym::PLUS, 1),
        [b'-', b'-', ..] => (sym::DECREMENT, 2),
        [b'-', b'=', ..] => (sym::MINUS_ASSIGN, 2),
        [b'-', b'>', ..] => (sym::ARROW, 2),
        [b'-', ..] => (sym::MINUS, 1),
        [b'*', b'=', ..] => (sym::STAR_ASSIGN, 2),
        [b'*', ..] => (sym::STAR, 1),
        [b'/', b'=', ..] => (sym::SLASH_ASSIGN, 2),
        [b'/', ..] => (sym::SLASH, 1),
        [b'%', b':', b'%', b':', ..] => (sym::HASH_HASH, 4),
        [b'%', b':', ..] => (sym::HASH, 2),
        [b'%', b'>', ..] => (sym::R_BRACE, 2),
        [b'%', b'=', ..] => (sym::PERCENT_ASSIGN, 2),
        [b'%', ..] => (sym::PERCENT, 1),
        [b'&', b'&', ..] => (sym::AND, 2),
        [b'&', b'=', ..] => (sym::AMPERSAND_ASSIGN, 2),
        [b'&', ..] => (sym::AMPERSAND, 1),
        [b'|', b'|', ..] => (sym::OR, 2),
        [b'|', b'=', ..] => (sym::BAR_ASSIGN, 2),
        [b'|', ..] => (sym::BAR, 1),
        [b'^', b'=', ..] => (sym::CARET_ASSIGN, 2),
        [b'^', ..] => (sym::CARET, 1),
        [b'!', b'=', ..] => (sym::NOT_EQUAL, 2),
        [b'!', ..] => (sym::BANG, 1),
        [b'=', b'=', ..] => (sym::EQUAL, 2),
        [b'=', ..] => (sym::ASSIGN, 1),
        [b'<', b'<', b'=', ..] => (sym::SHIFT_LEFT_ASSIGN, 3),
        [b'<', b'<', ..] => (sym::SHIFT_LEFT, 2),
        [b'<', b'=', ..] => (sym::LESS_EQUAL, 2),
        [b'<', b':', ..] => (sym::L_BRACKET, 2),
        [b'<', b'%', ..] => (sym::L_BRACE, 2),
        [b'<', ..] => (sym::LESS, 1),
        [b'>', b'>', b'=', ..] => (sym::SHIFT_RIGHT_ASSIGN, 3),
        [b'>', b'>', ..] => (sym::SHIFT_RIGHT, 2),
        [b'>', b'=', ..] => (sym::GREATER_EQUAL, 2),
        [b'>', ..] => (sym::GREATER, 1),
        [b'#', b'#', ..] => (sym::HASH_HASH, 2),
        [b'#', ..] => (sym::HASH, 1),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::SymbolText;

    /// Each token's spelling, and the text that it was written as.
    fn tokens(text: &str) -> Vec<(SymbolText, &str)> {
        let lexed = lex(text);
        let written = |token: &Token| &text[token.offset as usize..lexed.end_of(token) as usize];
        lexed.tokens.iter().map(|token| (token.symbol.text(), written(token))).collect()
    }

    fn spelt((spelling, written): (&'static str, &'static str)) -> (SymbolText, &'static str) {
        (spelling.into(), written)
    }

    #[test]
    fn spliced_tokens_map_back_to_their_text() {
        assert_eq!(
            tokens("fl\\\r\noat\\\n x<:1.0e+3f/* a */ // b \\\n c\n;"),
            [("float", "fl\\\r\noat"), ("x", "x"), ("[", "<:"), ("1.0e+3f", "1.0e+3f"), (";", ";")]
                .map(spelt)
        );
    }

    #[test]
    fn an_open_quote_ends_with_its_line() {
        assert_eq!(
            tokens("don't\n\"é\\\"\"")[1..],
            [("'t", "'t"), ("\"é\\\"\"", "\"é\\\"\"")].map(spelt)
        );
    }
}
