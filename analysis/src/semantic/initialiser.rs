//! Initialisers, with their braces and designators.

use super::parser::Parser;
use super::*;
use crate::text::{TokenKind, sym};

impl Parser<'_> {
    /// Reads what follows the `=` of a declaration.
    pub(super) fn initialise(&mut self, id: DeclId, is_inferred: bool) {
        let ty = self.decl(id).ty;
        if self.peek() == sym::L_BRACE {
            self.decl_mut(id).ty = self.braced_initialiser(ty);
            return;
        }
        let value = self.assignment();
        self.tree.initialisers.push((id, value));
        let given = self.tree[value].ty;
        let is_constant = ty.qualifiers.contains(Qualifiers::CONST) || ty.space == Space::Constant;
        let is_constant = is_constant && !ty.qualifiers.contains(Qualifiers::VOLATILE);
        let constant = self.converted(value, ty).filter(|_| is_constant);
        let decl = self.decl_mut(id);
        decl.value = constant;
        decl.ty = match (ty.kind, given.kind) {
            _ if is_inferred => given.value(),
            (TypeKind::Array(element, Length::UNKNOWN), TypeKind::Array(_, length)) => {
                TypeKind::Array(element, length).into()
            }
            _ => ty,
        };
    }

    /// Reads `{ ... }`, and returns `ty` with the length that an open array gets from it.
    pub(super) fn braced_initialiser(&mut self, ty: Type) -> Type {
        self.expect(sym::L_BRACE);
        self.open_braces += 1;
        // The next element; unknown once braces have been left out.
        let (mut index, mut length) = (Some(0), 0);
        while !self.at_end() && self.peek() != sym::R_BRACE {
            let element = match self.peek() {
                sym::DOT | sym::L_BRACKET => self.designators(ty, &mut index),
                _ => self.element(ty, index),
            };
            let is_whole = self.element_value(element);
            index = index.filter(|_| is_whole).map(|index| index.saturating_add(1));
            length = length.max(index.unwrap_or(i64::MAX));
            self.stop_if_cancelled();
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        self.expect(sym::R_BRACE);
        self.open_braces -= u32::from(!self.lost);
        match ty.kind {
            TypeKind::Array(element, Length::UNKNOWN) => {
                TypeKind::Array(element, Length::new(length)).into()
            }
            _ => ty,
        }
    }

    fn element(&self, ty: Type, index: Option<i64>) -> Type {
        let field = || {
            Some(
                self.decl(*self.scope().record(ty)?.members.get(usize::try_from(index?).ok()?)?).ty,
            )
        };
        match ty.kind {
            TypeKind::Array(element, _) if index.is_some() => element.get(),
            _ => field().unwrap_or(Type::UNKNOWN),
        }
    }

    /// Reads one value, and returns whether it fills `element` by itself.
    fn element_value(&mut self, element: Type) -> bool {
        if self.peek() == sym::L_BRACE {
            self.nested(|this| this.braced_initialiser(element));
            return true;
        }
        let is_simple = element.scalar().is_some() || matches!(element.kind, TypeKind::Pointer(_));
        // Cipher tables hold thousands of integers, about which there is nothing to know.
        let is_integer =
            || self.ahead(0).kind == TokenKind::Number && !self.peek().text().contains('.');
        if self.ahead(1).symbol == sym::COMMA && is_integer() {
            self.at += 1;
            return is_simple;
        }
        let value = self.assignment();
        is_simple || !element.is_unknown() && self.tree[value].ty.is_same(element)
    }

    /// Reads `.a[2].b =`, sets `index` to the first step, and returns the type at the last.
    pub(super) fn designators(&mut self, mut ty: Type, index: &mut Option<i64>) -> Type {
        let mut steps = Vec::new();
        loop {
            if self.eat(sym::DOT) {
                self.tree.designators.push((self.position() - 1, ty));
                let field = self.field_name(ty);
                let members =
                    self.scope().record(ty).map(|record| &record.members[..]).unwrap_or_default();
                steps.push(members.iter().position(|id| Some(*id) == field).map(|at| at as i64));
                ty = field.map_or(Type::UNKNOWN, |id| self.decl(id).ty);
            } else if self.eat(sym::L_BRACKET) {
                let mut last = self.assignment();
                if self.eat(sym::ELLIPSIS) {
                    last = self.assignment();
                }
                self.expect(sym::R_BRACKET);
                steps.push(self.tree[last].value.and_then(Constant::integer));
                ty = ty.pointee().unwrap_or(Type::UNKNOWN);
            } else {
                break;
            }
        }
        *index = if let [only] = steps[..] { only } else { None };
        self.eat(sym::ASSIGN);
        ty
    }
}
