//! The grammar of expressions, from the comma down to postfix operators.

use std::ops::Range;

use super::parser::Parser;
use super::*;
use crate::support::limits;
use crate::text::operator::{binary_precedence, is_assignment};
use crate::text::{ItemPosition, ItemRange, Symbol, sym};

impl Parser<'_> {
    pub(super) fn add(
        &mut self,
        kind: ExprKind,
        start: ItemPosition,
        ty: Type,
        value: Option<Constant>,
    ) -> ExprId {
        let depth = self.tree.operands(&kind).map(|id| self.tree[id].depth + 1).max().unwrap_or(0);
        if depth == limits::EXPRESSION_DEPTH {
            self.exceed(format!("the expression chains more than {depth} operators"));
        }
        self.tree.exprs.push(Expr { kind, ty, range: self.range_from(start), value, depth });
        self.stop_if_cancelled();
        ExprId(self.tree.exprs.len() as u32 - 1)
    }

    pub(super) fn add_list(&mut self, list: &[ExprId]) -> Range<u32> {
        self.tree.lists.extend(list);
        (self.tree.lists.len() - list.len()) as u32..self.tree.lists.len() as u32
    }

    pub(super) fn expression(&mut self) -> ExprId {
        let start = self.position();
        let mut left = self.assignment();
        while self.eat(sym::COMMA) {
            let right = self.assignment();
            left = self.add(
                ExprKind::Binary(sym::COMMA, left, right),
                start,
                self.tree[right].ty.value(),
                None,
            );
        }
        left
    }

    /// Expressions between commas, up to a `)`.
    pub(super) fn arguments(&mut self) -> Vec<ExprId> {
        let mut arguments = Vec::new();
        while self.peek() != sym::R_PAREN || !arguments.is_empty() {
            arguments.push(self.assignment());
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        arguments
    }

    pub(super) fn assignment(&mut self) -> ExprId {
        let start = self.position();
        let target = self.conditional();
        let operator = self.peek();
        if !is_assignment(operator) {
            return target;
        }
        self.at += 1;
        self.mark_written(target);
        let value = self.nested(Self::assignment);
        self.add(
            ExprKind::Binary(operator, target, value),
            start,
            self.tree[target].ty.value(),
            None,
        )
    }

    pub(super) fn mark_written(&mut self, target: ExprId) {
        let target = &self.tree[self.tree.without_parentheses(target)];
        if let ExprKind::Name(..) | ExprKind::Member(_) = target.kind
            && let Some(reference) = self.reference_at(target.range.last())
        {
            reference.usage = Usage::Write;
        }
    }

    pub(super) fn conditional(&mut self) -> ExprId {
        // A chain of `? :` nests to the right without limit, so it is read flat and joined after.
        let mut chain = Vec::new();
        let mut decided = false;
        let mut last = self.binary(1);
        while self.eat(sym::QUESTION) {
            let holds = self.tree[last].value.map(Constant::is_true);
            let chosen = match self.peek() {
                sym::COLON => last,
                _ => self
                    .dead_if(decided || holds == Some(false), |this| this.nested(Self::expression)),
            };
            self.expect(sym::COLON);
            chain.push((last, chosen));
            decided |= holds == Some(true);
            last = self.dead_if(decided, |this| this.binary(1));
        }
        chain
            .into_iter()
            .rfold(last, |otherwise, (condition, chosen)| self.select(condition, chosen, otherwise))
    }

    fn binary(&mut self, least: u8) -> ExprId {
        let mut left = self.unary();
        while let Some(precedence) =
            binary_precedence(self.peek()).filter(|precedence| *precedence >= least)
        {
            let operator = self.peek();
            self.at += 1;
            let holds = self.tree[left].value.map(Constant::is_true);
            let is_skipped =
                matches!((operator, holds), (sym::AND, Some(false)) | (sym::OR, Some(true)));
            let right = self.dead_if(is_skipped, |this| this.binary(precedence + 1));
            left = self.combine(operator, left, right);
        }
        left
    }

    pub(super) fn unary(&mut self) -> ExprId {
        let (start, operator) = (self.position(), self.peek());
        match operator {
            sym::PLUS
            | sym::MINUS
            | sym::TILDE
            | sym::BANG
            | sym::STAR
            | sym::AMPERSAND
            | sym::INCREMENT
            | sym::DECREMENT
            | sym::EXTENSION
            | sym::REAL
            | sym::IMAG => {
                self.at += 1;
                let operand = self.nested(Self::unary);
                self.apply(operator, operand, start)
            }
            sym::SIZEOF | sym::VEC_STEP | sym::ALIGNOF | sym::ALIGNOF_ | sym::ALIGNOF__ => {
                self.at += 1;
                self.nested(|this| this.dead_if(true, |this| this.measure(operator, start)))
            }
            sym::L_PAREN if self.starts_cast() => self.nested(Self::cast),
            _ => {
                let primary = self.primary();
                self.postfix(primary)
            }
        }
    }

    fn starts_cast(&self) -> bool {
        // `(real)x`, with `real` missing: an operand cannot follow an operand.
        let precedes_operand = || {
            let after = self.ahead(3);
            let is_operand = after.is_name() || after.kind == crate::text::TokenKind::Number;
            self.ahead(2).symbol == sym::R_PAREN
                && is_operand
                && self.is_unknown_name(self.ahead(1))
        };
        self.starts_type(1) || self.starts_unknown_type(1) || precedes_operand()
    }

    fn measure(&mut self, operator: Symbol, start: ItemPosition) -> ExprId {
        let is_type = self.peek() == sym::L_PAREN && self.starts_type(1);
        let mut ty = match is_type {
            true => self.parenthesised(Self::type_name),
            false => {
                let operand = self.unary();
                self.tree[operand].ty
            }
        };
        if is_type && self.peek() == sym::L_BRACE {
            ty = self.braced_initialiser(ty);
        }
        let layout =
            self.scope().layout(ty.pointing_into(self.context.unstated_space(self.context.gpu())));
        let value = match operator {
            sym::SIZEOF => layout.map(|layout| layout.size),
            sym::VEC_STEP => {
                ty.element_and_width().map(|(_, width)| u64::from(width).next_power_of_two())
            }
            _ => layout.filter(|_| is_type).map(|layout| layout.alignment),
        };
        let value = value.map(|value| Constant::Integer(value as i64));
        self.add(ExprKind::Measure, start, self.builtin_type("size_t"), value)
    }

    /// A cast, a vector literal or a compound literal.
    fn cast(&mut self) -> ExprId {
        let start = self.position();
        let ty = self.parenthesised(Self::type_name);
        let is_list = self.peek() == sym::L_PAREN
            && !self.starts_type(1)
            && self.ahead(1).symbol != sym::L_BRACE;
        let literal = if self.peek() == sym::L_BRACE {
            let ty = self.braced_initialiser(ty);
            self.add(ExprKind::Other, start, ty, None)
        } else if is_list && matches!(ty.kind, TypeKind::Vector(..)) {
            let parts = self.parenthesised(Self::arguments);
            let parts = self.add_list(&parts);
            self.add(ExprKind::VectorLiteral(parts), start, ty.value(), None)
        } else {
            let operand = self.unary();
            let is_null =
                matches!(ty.kind, TypeKind::Pointer(to) if to.get().kind == TypeKind::Void);
            let null = self.tree[operand].value.filter(|value| is_null && !value.is_true());
            return self.add(
                ExprKind::Cast(operand),
                start,
                ty.value(),
                self.converted(operand, ty).or(null),
            );
        };
        self.postfix(literal)
    }

    fn postfix(&mut self, mut operand: ExprId) -> ExprId {
        let start = self.tree[operand].range.start;
        loop {
            operand = match self.peek() {
                sym::L_PAREN => self.nested(|this| this.call(operand)),
                sym::L_BRACKET => {
                    self.at += 1;
                    let index = self.nested(Self::expression);
                    self.expect(sym::R_BRACKET);
                    let (outer, inner) = (self.tree[operand].ty, self.tree[index].ty);
                    let ty = match outer.kind {
                        TypeKind::Vector(scalar, _) => {
                            Some(Type::from(scalar).qualified(outer.qualifiers, outer.space))
                        }
                        TypeKind::Unknown => None,
                        _ => outer.pointee().or(inner.pointee()),
                    };
                    self.add(
                        ExprKind::Index(operand, index),
                        start,
                        ty.unwrap_or(Type::UNKNOWN),
                        None,
                    )
                }
                sym::DOT | sym::ARROW => {
                    let ty = self.member(self.tree[operand].ty);
                    self.add(ExprKind::Member(operand), start, ty, None)
                }
                operator @ (sym::INCREMENT | sym::DECREMENT) => {
                    self.at += 1;
                    self.apply(operator, operand, start)
                }
                _ => return operand,
            };
        }
    }

    /// Reads `.name` or `->name`, and returns its type.
    fn member(&mut self, operand: Type) -> Type {
        let is_arrow = self.peek() == sym::ARROW;
        self.at += 1;
        let owner = match (is_arrow, operand.pointee()) {
            (true, Some(pointee)) => pointee,
            (false, None) => operand,
            _ => Type::UNKNOWN,
        };
        let ty = match owner.kind {
            TypeKind::Vector(scalar, width) if self.ahead(0).is_name() => {
                let (token, name) = (self.position(), self.peek());
                self.at += 1;
                self.refer(token, Referent::Swizzle);
                match swizzle::components(&name.text(), width) {
                    Ok(components) => Type::vector(scalar, components.len() as u8),
                    Err(reason) => {
                        let message =
                            format!("`.{name}` is not a swizzle of `{}`: {reason}", owner.value());
                        self.report(ItemRange::at(token), FaultKind::BadSwizzle(message));
                        Type::UNKNOWN
                    }
                }
            }
            _ => self.field_name(owner).map_or(Type::UNKNOWN, |id| self.decl(id).ty),
        };
        ty.qualified(owner.qualifiers, owner.space)
    }

    pub(super) fn field_name(&mut self, owner: Type) -> Option<DeclId> {
        let Some((token, name)) = self.eat_name() else {
            self.fail("the name of a member");
            return None;
        };
        let scope = self.scope();
        let field = scope.field(owner, name);
        let is_whole = scope.record(owner).is_some_and(|record| !record.is(DeclFlags::PARTIAL));
        if field.is_none() && (is_whole || owner.scalar().is_some()) {
            let names =
                scope.fields(owner).into_iter().filter_map(|id| scope.decl(id).name).collect();
            self.report(ItemRange::at(token), FaultKind::UnknownMember(owner.value(), names));
        }
        self.refer(token, field.map_or(Referent::Unknown, Referent::Decl));
        field
    }
}
