//! `#define`, and the form in which a macro is kept.

use std::sync::Arc;

use super::builtin_macros::BuiltinMacro;
use super::{Binding, Preprocessor};
use crate::support::limits;
use crate::text::{Symbol, Token, TokenKind, matching_close, spell, sym};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MacroId(pub(super) u32);

pub struct Macro {
    pub name: Token,
    /// `None` for an object-like macro.
    pub parameters: Option<Vec<Token>>,
    pub variadic: bool,
    pub body: Vec<Token>,
    pub(super) pieces: Vec<Piece>,
    pub(super) builtin: Option<BuiltinMacro>,
}

#[derive(Clone)]
pub(super) enum Piece {
    Token(Token),
    Parameter(usize, Token),
    Stringify(Box<Piece>, Token),
    Paste,
    /// `__VA_OPT__(...)`.
    Optional(Vec<Piece>, Token),
}

impl Macro {
    /// The name, and the parameters of a function-like macro.
    pub fn heading(&self) -> String {
        let Some(parameters) = &self.parameters else { return self.name.symbol.to_string() };
        let mut names: Vec<String> = parameters.iter().map(|p| p.symbol.to_string()).collect();
        if let Some(last) = names.last_mut().filter(|_| self.variadic) {
            *last = format!("{}...", last.trim_start_matches("__VA_ARGS__"));
        }
        format!("{}({})", self.name.symbol, names.join(", "))
    }

    pub fn body_text(&self) -> String {
        spell(&self.body)
    }

    pub fn is_builtin(&self) -> bool {
        self.builtin.is_some()
    }

    pub fn parameter(&self, name: Symbol) -> Option<&Token> {
        self.parameters.iter().flatten().find(|parameter| parameter.symbol == name)
    }
}

type Malformed = (Token, &'static str);

impl Preprocessor<'_> {
    pub(super) fn define(&mut self, directive: &Token, line: &[Token]) {
        let has_list =
            line.get(1).is_some_and(|open| open.symbol == sym::L_PAREN && !open.follows_space());
        let list = line.iter().take_while(|token| has_list && token.symbol != sym::R_PAREN);
        if list.filter(|token| token.symbol == sym::COMMA).count() >= limits::MEMBERS {
            return self.abandon(
                &line[0],
                format!("the macro has more than {} parameters", limits::MEMBERS),
            );
        }
        match parse(directive, line) {
            Ok(definition) => self.add_macro(definition),
            Err((token, message)) => self.malformed(&token, message),
        }
    }

    pub(super) fn add_macro(&mut self, definition: Macro) {
        let name = definition.name.symbol;
        let id = MacroId(self.state.expanded.macros.push(Arc::new(definition)));
        self.bind(name, Binding { definition: Some(id), varies: 0 });
    }
}

fn parse(directive: &Token, line: &[Token]) -> Result<Macro, Malformed> {
    let (name, mut body) = line.split_first().ok_or((*directive, "`#define` needs a name"))?;
    if name.kind != TokenKind::Identifier || name.symbol == sym::DEFINED {
        return Err((*name, "this cannot be the name of a macro"));
    }
    let (mut parameters, mut variadic) = (None, false);
    if body.first().is_some_and(|open| open.symbol == sym::L_PAREN && !open.follows_space()) {
        let close = matching_close(body, 0).ok_or((body[0], "the parameter list has no `)`"))?;
        let mut names = Vec::new();
        for parameter in body[1..close].split(|token| token.symbol == sym::COMMA) {
            let is_word = |token: &Token| token.kind == TokenKind::Identifier;
            let is_dots = |token: &Token| token.symbol == sym::ELLIPSIS;
            match parameter {
                _ if variadic => return Err((body[close], "`...` must be the last parameter")),
                [] if close == 1 => continue,
                [name] if is_word(name) => names.push(*name),
                [dots] if is_dots(dots) => names.push(Token { symbol: sym::VA_ARGS, ..*dots }),
                [name, dots] if is_word(name) && is_dots(dots) => names.push(*name),
                _ => {
                    return Err((
                        *parameter.last().unwrap_or(&body[0]),
                        "expected a parameter's name",
                    ));
                }
            }
            variadic = parameter.last().is_some_and(is_dots);
        }
        parameters = Some(names);
        body = &body[close + 1..];
    }
    let pieces = pieces(body, parameters.as_deref(), variadic)?;
    Ok(Macro { name: *name, parameters, variadic, body: body.to_vec(), pieces, builtin: None })
}

fn pieces(
    body: &[Token],
    parameters: Option<&[Token]>,
    optionals: bool,
) -> Result<Vec<Piece>, Malformed> {
    let mut found = Vec::with_capacity(body.len());
    let mut hash = None;
    let mut at = 0;
    while let Some(&token) = body.get(at) {
        let index = parameters.and_then(|all| all.iter().position(|p| p.symbol == token.symbol));
        let piece = match (token.symbol, index) {
            (_, Some(index)) => Piece::Parameter(index, token),
            (sym::VA_OPT, _) if optionals => {
                let opens = body.get(at + 1).is_some_and(|open| open.symbol == sym::L_PAREN);
                let close = opens.then(|| matching_close(body, at + 1)).flatten();
                let close = close.ok_or((token, "`__VA_OPT__` needs parentheses"))?;
                let inner = pieces(&body[at + 2..close], parameters, false)?;
                at = close;
                Piece::Optional(inner, token)
            }
            _ if hash.is_some() => break,
            (sym::HASH, _) if parameters.is_some() => {
                hash = Some(token);
                at += 1;
                continue;
            }
            (sym::HASH_HASH, _) if at == 0 || at + 1 == body.len() => {
                return Err((token, "`##` cannot be at either end of a macro"));
            }
            (sym::HASH_HASH, _) => Piece::Paste,
            _ => Piece::Token(token),
        };
        found.push(match hash.take() {
            Some(hash) => Piece::Stringify(Box::new(piece), hash),
            None => piece,
        });
        at += 1;
    }
    hash.map_or(Ok(found), |hash| Err((hash, "`#` must be followed by a parameter of the macro")))
}
