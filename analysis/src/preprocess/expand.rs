//! Finds macro uses, collects their arguments, and rescans their replacements.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Expansion, Macro, MacroId, Preprocessor};
use crate::support::limits;
use crate::text::{Token, TokenFlags, TokenKind, sym};
/// The arguments of one use, as written and, on demand, expanded.
#[derive(Default)]
pub(super) struct Arguments {
    /// The variadic arguments are left out, comma and all.
    pub omits_variadic: bool,
    pub tokens: Vec<Token>,
    pub written: SmallVec<[Range<usize>; 8]>,
    pub expanded: SmallVec<[Option<Range<usize>>; 8]>,
}

impl Preprocessor<'_> {
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_raw();
            if std::mem::take(&mut self.owes_space) {
                token.flags |= TokenFlags::AFTER_SPACE;
            }
            if token.kind != TokenKind::Identifier || token.flags.contains(TokenFlags::PAINTED) {
                return token;
            }
            if self.in_condition && token.symbol == sym::DEFINED {
                return self.defined_operator(token);
            }
            let Some(id) = self.lookup(token.symbol) else { return token };
            if self.active.contains(&id) {
                token.flags |= TokenFlags::PAINTED;
                return token;
            }
            if self.state.expanded.abandoned || !self.expand(token, id) {
                return token;
            }
        }
    }

    /// Appends the full expansion of `tokens`, read apart from whatever follows them.
    pub(super) fn expand_list(&mut self, tokens: &[Token], output: &mut Vec<Token>) {
        let Some(first) = tokens.first() else { return };
        if self.nesting >= limits::NESTING {
            let limit = limits::NESTING;
            return self
                .abandon(first, format!("macro arguments are nested more than {limit} deep"));
        }
        self.nesting += 1;
        self.pending.push(Token::END);
        self.pending.extend(tokens.iter().rev());
        stacker::maybe_grow(64 << 10, 1 << 20, || {
            loop {
                match self.next_expanded() {
                    Token { kind: TokenKind::End, .. } => break,
                    token => output.push(token),
                }
            }
        });
        self.pending.pop();
        self.nesting -= 1;
    }

    /// Queues the replacement of a macro. Returns false where the name is not a use of it.
    fn expand(&mut self, name: Token, id: MacroId) -> bool {
        let definition = self.state.expanded.macros[id.0].clone();
        if definition.parameters.is_some() && !self.parenthesis_follows() {
            return false;
        }
        let mut site = self.state.expanded.site(&name);
        let mut arguments = Arguments { tokens: self.buffer(), ..Arguments::default() };
        if definition.parameters.is_some() {
            let Some(close) = self.collect_arguments(&name, &definition, &mut arguments) else {
                return false;
            };
            site = site.to(self.state.expanded.site(&close));
        }
        let epoch = self.state.expanded.history.len();
        let origin = 1 + self.state.expanded.expansions.push(Expansion {
            definition: id,
            name,
            site,
            epoch,
        });
        if origin > limits::MACRO_EXPANSIONS {
            let limit = limits::MACRO_EXPANSIONS;
            self.abandon(&name, format!("the program expands more than {limit} macros"));
        }

        let mut replacement = self.buffer();
        match definition.builtin {
            Some(builtin) => {
                let at = Token { origin, ..name };
                replacement.extend(self.builtin_macro(builtin, at, &arguments.tokens));
            }
            None => self.substitute(
                &definition,
                &definition.pieces,
                origin,
                &mut arguments,
                &mut replacement,
            ),
        }
        match replacement.first_mut() {
            Some(first) => first.flags.set(TokenFlags::AFTER_SPACE, name.follows_space()),
            None => self.owes_space = name.follows_space(),
        }
        if self.spend(1 + self.active.len() + arguments.tokens.len() + replacement.len(), &name) {
            self.active.push(id);
            self.pending.push(Token { kind: TokenKind::EndOfMacro, ..name });
            self.pending.extend(replacement.iter().rev());
        }
        self.spare_buffers.extend([replacement, arguments.tokens]);
        true
    }

    pub(super) fn buffer(&mut self) -> Vec<Token> {
        let mut buffer = self.spare_buffers.pop().unwrap_or_default();
        buffer.clear();
        buffer
    }

    fn parenthesis_follows(&self) -> bool {
        let queued = self.pending.iter().rev().find(|token| token.kind != TokenKind::EndOfMacro);
        let in_file = || self.frames.last().and_then(|f| f.source.lexed().tokens.get(f.position));
        queued.or_else(in_file).is_some_and(|token| token.symbol == sym::L_PAREN)
    }

    /// Reads from `(` to `)`, and returns the latter if the arguments fit the macro.
    fn collect_arguments(
        &mut self,
        name: &Token,
        definition: &Macro,
        into: &mut Arguments,
    ) -> Option<Token> {
        let expected = definition.parameters.as_ref().map_or(0, Vec::len);
        let (mut depth, mut start) = (0, 0);
        self.next_raw();
        let close = loop {
            let mut token = self.next_raw();
            let takes_commas = definition.variadic && into.written.len() + 1 == expected;
            match token.symbol {
                _ if token.kind == TokenKind::End => {
                    self.malformed(name, format!("the arguments of `{}` have no `)`", name.symbol));
                    return None;
                }
                sym::R_PAREN if depth == 0 => break token,
                sym::COMMA if depth == 0 && !takes_commas => {
                    into.written.push(start..into.tokens.len());
                    start = into.tokens.len();
                    continue;
                }
                sym::L_PAREN => depth += 1,
                sym::R_PAREN => depth -= 1,
                // Reading on may end the macro's expansion, after which it would expand again.
                _ if token.kind == TokenKind::Identifier && !self.active.is_empty() => {
                    let id = self.state.bindings.get(&token.symbol).and_then(|b| b.definition);
                    if id.is_some_and(|id| self.active.contains(&id)) {
                        token.flags |= TokenFlags::PAINTED;
                    }
                }
                _ => {}
            }
            into.tokens.push(token);
        };
        if expected > 0 || !into.tokens.is_empty() || !into.written.is_empty() {
            into.written.push(start..into.tokens.len());
        }
        into.omits_variadic = definition.variadic && into.written.len() + 1 == expected;
        if into.omits_variadic {
            into.written.push(0..0);
        }
        if into.written.len() != expected {
            let (plural, given) = (if expected == 1 { "" } else { "s" }, into.written.len());
            let name_text = name.symbol;
            self.malformed(
                name,
                format!("the macro `{name_text}` takes {expected} argument{plural}, not {given}"),
            );
            return None;
        }
        into.expanded.resize(expected, None);
        Some(close)
    }
}
