//! Statements, and recovery from an error within one.

use super::parser::Parser;
use super::specifiers::Attributes;
use super::*;
use crate::text::{TokenKind, sym};

impl Parser<'_> {
    /// Reads `{ ... }` in the current scope, and returns the value of its last statement.
    pub(super) fn block(&mut self) -> Option<ExprId> {
        self.expect(sym::L_BRACE);
        let outer_braces = std::mem::take(&mut self.open_braces);
        let mut last = None;
        while !self.at_end() && self.peek() != sym::R_BRACE {
            let start = self.at;
            last = self.statement();
            if self.lost {
                self.recover(start);
            }
            self.stop_if_cancelled();
        }
        self.open_braces = outer_braces;
        self.expect(sym::R_BRACE);
        last
    }

    /// Skips to where the next statement probably starts.
    fn recover(&mut self, start: usize) {
        let mut braces = std::mem::take(&mut self.open_braces);
        let mut end = self.at;
        while let Some(token) = self.tokens.get(end) {
            let opens_statement =
                token.starts_line() && (sym::VOID..=sym::GOTO).contains(&token.symbol);
            match token.symbol {
                sym::R_BRACE if braces == 0 => break,
                sym::R_BRACE => braces -= 1,
                _ if braces == 0
                    && end > start
                    && (opens_statement || token.symbol == sym::L_BRACE) =>
                {
                    break;
                }
                sym::L_BRACE => braces += 1,
                sym::SEMICOLON if braces == 0 => {
                    end += 1;
                    break;
                }
                _ => {}
            }
            end += 1;
        }
        self.skip_to(end);
    }

    fn statement(&mut self) -> Option<ExprId> {
        while self.label() {}
        let start = self.position();
        let mut value = None;
        match self.peek() {
            sym::L_BRACE => drop(self.nested(|this| this.scoped(Self::block))),
            sym::IF => self.if_chain(),
            sym::WHILE | sym::SWITCH => {
                self.at += 1;
                self.parenthesised(Self::expression);
                self.substatement(false);
            }
            sym::DO => {
                self.at += 1;
                self.substatement(false);
                self.expect(sym::WHILE);
                self.parenthesised(Self::expression);
                self.expect(sym::SEMICOLON);
            }
            sym::FOR => self.scoped(Self::for_loop),
            sym::ASM | sym::ASM_ => self.assembly(),
            // A label may end a block.
            sym::R_BRACE if self.tokens[self.at - 1].symbol == sym::COLON => {}
            _ if self.starts_declaration() => self.local_declaration(),
            _ => value = self.simple_statement(),
        }
        self.tree.statements.push(self.range_from(start));
        value
    }

    fn simple_statement(&mut self) -> Option<ExprId> {
        let mut value = None;
        match self.peek() {
            sym::SEMICOLON => {}
            sym::BREAK | sym::CONTINUE => self.at += 1,
            sym::GOTO | sym::LABEL => {
                let is_jump = self.peek() == sym::GOTO;
                self.at += 1;
                while let Some((token, _)) = self.eat_name() {
                    if is_jump {
                        self.refer(token, Referent::Unknown);
                    }
                    if !self.eat(sym::COMMA) {
                        break;
                    }
                }
            }
            sym::RETURN => {
                self.at += 1;
                if self.peek() != sym::SEMICOLON {
                    let result = self.expression();
                    self.tree.returned.push(result);
                    self.block_result.get_or_insert(self.tree[result].ty.value());
                }
            }
            _ => value = Some(self.expression()),
        }
        // An unknown macro may bring its own semicolon, or open a loop.
        let is_unknown = |id| {
            let callee = self.tree.call(&self.tree[id]).map_or(&self.tree[id], |call| call.callee);
            matches!(callee.kind, ExprKind::Name(_, Referent::Unknown))
        };
        if self.peek() != sym::SEMICOLON && !self.lost && value.is_some_and(is_unknown) {
            return None;
        }
        self.expect(sym::SEMICOLON);
        value
    }

    /// Reads one label or run of attributes before a statement.
    fn label(&mut self) -> bool {
        match self.peek() {
            sym::CASE => {
                self.at += 1;
                self.conditional();
                if self.eat(sym::ELLIPSIS) {
                    self.conditional();
                }
            }
            sym::DEFAULT => self.at += 1,
            sym::ATTRIBUTE | sym::ATTRIBUTE_ | sym::L_BRACKET => {
                let start = self.at;
                self.attributes(&mut Attributes::default());
                return self.at > start;
            }
            name if self.ahead(1).symbol == sym::COLON && self.ahead(0).is_name() => {
                self.record_decl(Some(name), self.position(), DeclKind::Label, Type::UNKNOWN);
                self.at += 1;
            }
            _ => return false,
        }
        self.expect(sym::COLON);
        true
    }

    fn starts_declaration(&self) -> bool {
        let is_pointer = || {
            let declares =
                matches!(self.ahead(3).symbol, sym::ASSIGN | sym::SEMICOLON | sym::COMMA);
            self.ahead(1).symbol == sym::STAR
                && self.ahead(2).is_name()
                && declares
                && self.is_unknown_name(self.ahead(0))
        };
        let extension = usize::from(self.peek() == sym::EXTENSION);
        self.ahead(0).kind == TokenKind::Identifier
            && (self.starts_type(extension)
                || self.peek() == sym::STATIC_ASSERT
                || self.starts_unknown_type(0)
                || is_pointer())
    }

    fn local_declaration(&mut self) {
        if let Some(function) = self.declaration() {
            self.at = self.decl(function).token.index();
            self.fail("`}` before this function");
            self.at = self.tokens.len();
        }
    }

    fn substatement(&mut self, is_dead: bool) {
        self.dead_if(is_dead, |this| match this.peek() {
            sym::L_BRACE => this.statement(),
            _ => this.nested(|this| this.scoped(Self::statement)),
        });
    }

    /// `if` with all its `else if`, which may be thousands.
    fn if_chain(&mut self) {
        let mut decided = false;
        loop {
            self.at += 1;
            let condition = self.dead_if(decided, |this| this.parenthesised(Self::expression));
            let holds = self.tree[condition].value.map(Constant::is_true);
            self.substatement(decided || holds == Some(false));
            decided |= holds == Some(true);
            if !self.eat(sym::ELSE) {
                return;
            }
            if self.peek() != sym::IF {
                return self.substatement(decided);
            }
        }
    }

    fn for_loop(&mut self) {
        self.at += 1;
        self.parenthesised(|this| {
            if this.starts_declaration() {
                this.local_declaration();
            } else {
                this.simple_statement();
            }
            if this.peek() != sym::SEMICOLON {
                this.expression();
            }
            this.expect(sym::SEMICOLON);
            if this.peek() != sym::R_PAREN {
                this.expression();
            }
        });
        self.substatement(false);
    }

    /// Only the operands' expressions mean anything here; clang checks the rest.
    fn assembly(&mut self) {
        self.at += 1;
        while self.ahead(0).kind == TokenKind::Identifier {
            self.at += 1;
        }
        self.parenthesised(|this| {
            let mut colons = 0;
            while !this.at_end() && !matches!(this.peek(), sym::R_PAREN | sym::SEMICOLON) {
                colons += u32::from(this.peek() == sym::COLON);
                if this.peek() != sym::L_PAREN {
                    this.at += 1;
                    continue;
                }
                let operand = this.parenthesised(Self::expression);
                if colons == 1 {
                    this.mark_written(operand);
                }
            }
        });
        self.expect(sym::SEMICOLON);
    }
}
