//! Builds a macro's replacement from its body and arguments, with `#` and `##`.

use super::define::Piece;
use super::expand::Arguments;
use super::{Macro, Preprocessor};
use crate::support::limits;
use crate::text::{Token, TokenFlags, TokenKind, lex, sym};

impl Preprocessor<'_> {
    pub(super) fn substitute(
        &mut self,
        definition: &Macro,
        pieces: &[Piece],
        origin: u32,
        arguments: &mut Arguments,
        output: &mut Vec<Token>,
    ) {
        // An empty argument beside `##` is a placemarker: the other side passes unchanged.
        let (mut pasting, mut left_is_empty, mut owes_space) = (false, true, false);
        let variadic_index = arguments.written.len().checked_sub(1).filter(|_| definition.variadic);
        for (at, piece) in pieces.iter().enumerate() {
            let start = output.len();
            let written = match piece {
                Piece::Paste => {
                    pasting = true;
                    continue;
                }
                Piece::Token(token) => {
                    output.push(Token { origin, ..*token });
                    token
                }
                Piece::Parameter(index, token) => {
                    let range = match pasting || matches!(pieces.get(at + 1), Some(Piece::Paste)) {
                        true => arguments.written[*index].clone(),
                        false => self.expanded_argument(arguments, *index),
                    };
                    if !self.spend(range.len(), &Token { origin, ..*token }) {
                        return;
                    }
                    output.extend(&arguments.tokens[range]);
                    token
                }
                Piece::Optional(inner, token) => {
                    if variadic_index
                        .is_some_and(|i| !self.expanded_argument(arguments, i).is_empty())
                    {
                        self.substitute(definition, inner, origin, arguments, output);
                    }
                    token
                }
                Piece::Stringify(operand, hash) => {
                    let mut tokens = Vec::new();
                    match &**operand {
                        Piece::Parameter(index, _) => {
                            tokens.extend(&arguments.tokens[arguments.written[*index].clone()]);
                        }
                        other => {
                            let other = std::slice::from_ref(other);
                            self.substitute(definition, other, origin, arguments, &mut tokens);
                        }
                    }
                    let at = Token { origin, ..*hash };
                    output.push(self.synthesise(at, TokenKind::String, &stringify(&tokens)));
                    hash
                }
            };
            let is_empty = output.len() == start;
            owes_space |= written.follows_space() && !pasting;
            if let Some(first) = output.get_mut(start) {
                first.flags.set(TokenFlags::AFTER_SPACE, std::mem::take(&mut owes_space));
            }
            if pasting && !left_is_empty {
                let is_variadic =
                    matches!(piece, Piece::Parameter(i, _) if Some(*i) == variadic_index);
                if is_variadic && output[start - 1].symbol == sym::COMMA {
                    // GNU's `, ## __VA_ARGS__`. Strict C keeps the comma if no parameter is named.
                    if arguments.omits_variadic {
                        output.pop();
                        (pasting, left_is_empty) = (false, true);
                        continue;
                    }
                } else if !is_empty {
                    self.paste(output, start, origin);
                }
            }
            left_is_empty = is_empty && (left_is_empty || !pasting);
            pasting = false;
        }
    }

    fn expanded_argument(
        &mut self,
        arguments: &mut Arguments,
        index: usize,
    ) -> std::ops::Range<usize> {
        if let Some(range) = &arguments.expanded[index] {
            return range.clone();
        }
        let mut range = arguments.written[index].clone();
        let written = &arguments.tokens[range.clone()];
        let may_expand = |token: &Token| {
            token.kind == TokenKind::Identifier && self.state.bindings.contains_key(&token.symbol)
        };
        if written.iter().any(may_expand) {
            let mut expanded = self.buffer();
            let in_condition = std::mem::take(&mut self.in_condition);
            self.expand_list(written, &mut expanded);
            (self.in_condition, self.owes_space) = (in_condition, false);
            range = arguments.tokens.len()..arguments.tokens.len() + expanded.len();
            arguments.tokens.extend(&expanded);
            self.spare_buffers.push(expanded);
        }
        arguments.expanded[index] = Some(range.clone());
        range
    }

    /// Joins the token at `right` to the one before it.
    fn paste(&mut self, output: &mut Vec<Token>, right: usize, origin: u32) {
        let (first, second) = (output[right - 1], output[right]);
        let at = Token { origin, ..first };
        let text = [first.symbol.text(), second.symbol.text()].concat();
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let kind = match first.kind {
            TokenKind::Identifier if second.symbol.text().bytes().all(is_word) => Some(first.kind),
            _ => match lex(&text).tokens[..] {
                [single] if single.kind != TokenKind::Invalid => Some(single.kind),
                _ => None,
            },
        };
        match kind {
            Some(kind) => {
                output[right - 1] = self.synthesise(at, kind, &text);
                output.remove(right);
            }
            None => self.malformed(&at, format!("`##` makes `{text}`, which is not one token")),
        }
    }

    /// A token that is written nowhere, standing where `at` does.
    pub(super) fn synthesise(&mut self, at: Token, kind: TokenKind, text: &str) -> Token {
        if text.len() > limits::TOKEN_BYTES {
            let limit = limits::TOKEN_BYTES;
            self.abandon(&at, format!("a macro makes a token of more than {limit} bytes"));
        }
        let symbol = if self.spend(text.len(), &at) {
            self.state.expanded.made_symbols.intern(text)
        } else {
            sym::EMPTY
        };
        Token {
            symbol,
            kind,
            flags: at.flags & TokenFlags::AFTER_SPACE | TokenFlags::SYNTHETIC,
            ..at
        }
    }
}

fn stringify(tokens: &[Token]) -> String {
    let mut text = String::from('"');
    for (index, token) in tokens.iter().enumerate() {
        if text.len() > limits::TOKEN_BYTES {
            break;
        }
        if index > 0 && token.follows_space() {
            text.push(' ');
        }
        match token.kind {
            TokenKind::String | TokenKind::Character => {
                text.push_str(&escape(&token.symbol.text()))
            }
            _ => text.push_str(&token.symbol.text()),
        }
    }
    text + "\""
}

pub(super) fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
