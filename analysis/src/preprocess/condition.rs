//! Evaluates the expression of `#if` and `#elif`.

use super::{MacroTest, Preprocessor};
use crate::support::limits;
use crate::text::literal::{self, Number};
use crate::text::operator::{binary_precedence, fold_integers};
use crate::text::{Token, TokenKind, sym};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, directive: &Token, line: &[Token]) -> bool {
        let mut tokens = Vec::new();
        self.in_condition = true;
        self.expand_list(line, &mut tokens);
        self.in_condition = false;
        for name in tokens.iter().filter(|token| token.is_name()) {
            self.state.expanded.tests.push(MacroTest {
                name: *name,
                definition: None,
                is_undef: false,
            });
        }
        let last = *tokens.last().unwrap_or(directive);
        let mut evaluator =
            Evaluator { rest: &tokens, last, depth: 0, live: true, is_too_deep: false };
        let outcome = evaluator.expression().and_then(|value| match evaluator.rest.first() {
            Some(extra) => Err((*extra, format!("unexpected `{}` in the condition", extra.symbol))),
            None => Ok(value.bits != 0),
        });
        outcome.unwrap_or_else(|(token, message)| {
            match evaluator.is_too_deep {
                true => self.abandon(&token, message),
                false => self.malformed(&token, message),
            }
            false
        })
    }

    pub(super) fn defined_operator(&mut self, operator: Token) -> Token {
        let mut name = self.next_raw();
        let parenthesised = name.symbol == sym::L_PAREN;
        if parenthesised {
            name = self.next_raw();
        }
        if name.kind != TokenKind::Identifier
            || parenthesised && self.next_raw().symbol != sym::R_PAREN
        {
            self.malformed(&operator, "`defined` takes the name of one macro");
        }
        let defined = name.kind == TokenKind::Identifier && self.test(name);
        self.synthesise(operator, TokenKind::Number, if defined { "1" } else { "0" })
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

fn signed(bits: impl Into<i64>) -> Value {
    Value { bits: bits.into(), unsigned: false }
}

type Outcome = Result<Value, (Token, String)>;

struct Evaluator<'a> {
    rest: &'a [Token],
    last: Token,
    depth: u32,
    is_too_deep: bool,
    /// False on the side of `&&`, `||` or `?:` that is not evaluated.
    live: bool,
}

impl Evaluator<'_> {
    fn eat(&mut self, symbol: crate::text::Symbol) -> bool {
        let found = self.rest.first().is_some_and(|token| token.symbol == symbol);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn fail(&self, message: &str) -> Outcome {
        Err((*self.rest.first().unwrap_or(&self.last), message.into()))
    }

    fn nested(&mut self, live: bool, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.depth >= limits::NESTING {
            self.is_too_deep = true;
            return self
                .fail(&format!("the condition is nested more than {} deep", limits::NESTING));
        }
        let outer = (self.depth, self.live);
        (self.depth, self.live) = (self.depth + 1, self.live && live);
        let outcome = stacker::maybe_grow(64 << 10, 1 << 20, || read(self));
        (self.depth, self.live) = outer;
        outcome
    }

    fn expression(&mut self) -> Outcome {
        let mut value = self.conditional()?;
        while self.eat(sym::COMMA) {
            value = self.conditional()?;
        }
        Ok(value)
    }

    fn conditional(&mut self) -> Outcome {
        let condition = self.binary(1)?;
        if !self.eat(sym::QUESTION) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let first = self.nested(holds, Self::expression)?;
        if !self.eat(sym::COLON) {
            return self.fail("expected `:` in the condition");
        }
        let second = self.nested(!holds, Self::conditional)?;
        let bits = if holds { first.bits } else { second.bits };
        Ok(Value { bits, unsigned: first.unsigned || second.unsigned })
    }

    fn binary(&mut self, least: u8) -> Outcome {
        let mut left = self.unary()?;
        while let Some(&operator) = self.rest.first()
            && let Some(precedence) =
                binary_precedence(operator.symbol).filter(|precedence| *precedence >= least)
        {
            self.rest = &self.rest[1..];
            let live = match operator.symbol {
                sym::AND => left.bits != 0,
                sym::OR => left.bits == 0,
                _ => true,
            };
            let right = self.nested(live, |this| this.binary(precedence + 1))?;
            let is_shift = matches!(operator.symbol, sym::SHIFT_LEFT | sym::SHIFT_RIGHT);
            let unsigned = left.unsigned || right.unsigned && !is_shift;
            let bits = match fold_integers(operator.symbol, left.bits, right.bits, unsigned) {
                None if self.live => {
                    return Err((operator, "the condition divides by zero".into()));
                }
                bits => bits.unwrap_or(0),
            };
            left = Value {
                bits,
                unsigned: unsigned && !crate::text::operator::is_test(operator.symbol),
            };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Outcome {
        let Some((token, rest)) = self.rest.split_first() else {
            return self.fail("the condition ends where a value should be");
        };
        self.rest = rest;
        match (token.kind, token.symbol) {
            (_, sym::L_PAREN) => {
                let value = self.nested(true, Self::expression)?;
                if self.eat(sym::R_PAREN) {
                    Ok(value)
                } else {
                    self.fail("expected `)` in the condition")
                }
            }
            (_, sym::PLUS | sym::MINUS | sym::TILDE | sym::BANG) => {
                let value = self.nested(true, Self::unary)?;
                Ok(match token.symbol {
                    sym::MINUS => Value { bits: value.bits.wrapping_neg(), ..value },
                    sym::TILDE => Value { bits: !value.bits, ..value },
                    sym::BANG => signed(value.bits == 0),
                    _ => value,
                })
            }
            (TokenKind::Identifier, name)
                if rest.first().is_some_and(|t| t.symbol == sym::L_PAREN) =>
            {
                Err((*token, format!("`{name}` is not defined as a function-like macro")))
            }
            (TokenKind::Identifier, name) => Ok(signed(name == sym::TRUE)),
            (TokenKind::Character, text) => Ok(signed(literal::character(&text.text()))),
            (TokenKind::Number, text) => match literal::number(&text.text()) {
                Some(Number::Integer { value, unsigned, .. }) => {
                    Ok(Value { bits: value as i64, unsigned: unsigned || value > i64::MAX as u64 })
                }
                _ => Err((*token, format!("`{text}` is not an integer, as a condition needs"))),
            },
            (_, text) => Err((*token, format!("unexpected `{text}` in the condition"))),
        }
    }
}
