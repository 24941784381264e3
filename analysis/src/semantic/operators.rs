//! The types and values that operators give.

use super::parser::Parser;
use super::*;
use crate::text::operator::is_test;
use crate::text::{ItemPosition, Symbol, sym};

/// The usual arithmetic conversions. A typedef survives where it names the result.
fn common_type(left: Type, right: Type) -> Option<Type> {
    let kind = match (left.element_and_width()?, right.element_and_width()?) {
        ((a, 1), (b, 1)) => TypeKind::Scalar(a.max(b).promoted()),
        (_, (_, 1)) => left.kind,
        ((_, 1), _) => right.kind,
        (a, b) => (a == b).then_some(left.kind)?,
    };
    Some([left, right].into_iter().find(|ty| ty.kind == kind).map_or(kind.into(), Type::value))
}

/// The type of a comparison of values of type `compared`.
fn truth_type(compared: Type) -> Type {
    match compared.kind {
        TypeKind::Vector(scalar, width) => Type::vector(scalar.signed_twin(), width),
        TypeKind::Unknown => Type::UNKNOWN,
        _ => Scalar::Int.into(),
    }
}

impl Parser<'_> {
    /// The constant value of `id` as a `ty`.
    pub(super) fn converted(&self, id: ExprId, ty: Type) -> Option<Constant> {
        self.tree[id].value?.convert(self.tree[id].ty.scalar()?, ty.scalar()?)
    }

    pub(super) fn combine(&mut self, operator: Symbol, left: ExprId, right: ExprId) -> ExprId {
        let (a, b) = (self.tree[left].ty, self.tree[right].ty);
        let is_shift = matches!(operator, sym::SHIFT_LEFT | sym::SHIFT_RIGHT);
        let common = match (a.pointee(), b.pointee()) {
            _ if a.is_unknown() || b.is_unknown() => None,
            (Some(_), Some(_)) if operator == sym::MINUS => Some(self.builtin_type("ptrdiff_t")),
            (Some(_), _) => Some(a.value()),
            (_, Some(_)) => Some(b.value()),
            _ if is_shift => common_type(a, a),
            _ => common_type(a, b),
        };
        let common = common.unwrap_or(Type::UNKNOWN);
        let value = match (operator, self.tree[left].value.map(Constant::is_true)) {
            (sym::AND, Some(holds @ false)) | (sym::OR, Some(holds @ true))
                if common.scalar().is_some() =>
            {
                Some(Constant::Integer(holds.into()))
            }
            (_, Some(_)) => (|| {
                self.converted(left, common)?.binary(
                    operator,
                    self.converted(right, common)?,
                    common.scalar()?,
                )
            })(),
            _ => None,
        };
        let ty = if is_test(operator) { truth_type(common) } else { common };
        self.add(ExprKind::Binary(operator, left, right), self.tree[left].range.start, ty, value)
    }

    pub(super) fn apply(
        &mut self,
        operator: Symbol,
        operand: ExprId,
        start: ItemPosition,
    ) -> ExprId {
        let operand_type = self.tree[operand].ty;
        let ty = match operator {
            _ if operand_type.is_unknown() => None,
            sym::STAR => operand_type.pointee(),
            sym::AMPERSAND if self.tree.named(operand).is_some() => {
                Some(operand_type.located().pointer_to())
            }
            sym::AMPERSAND => Some(operand_type.pointer_to()),
            sym::BANG => Some(truth_type(operand_type)),
            sym::PLUS | sym::MINUS | sym::TILDE => common_type(operand_type, operand_type),
            _ => Some(operand_type.value()),
        };
        if let sym::INCREMENT | sym::DECREMENT = operator {
            self.mark_written(operand);
        }
        let ty = ty.unwrap_or(Type::UNKNOWN);
        let value = self.tree[operand]
            .value
            .zip(ty.scalar())
            .and_then(|(value, ty)| value.unary(operator, ty));
        self.add(ExprKind::Unary(operator, operand), start, ty, value)
    }

    pub(super) fn select(
        &mut self,
        condition: ExprId,
        chosen: ExprId,
        otherwise: ExprId,
    ) -> ExprId {
        let (a, b) = (self.tree[chosen].ty.value(), self.tree[otherwise].ty.value());
        let is_null = |id: ExprId| self.tree[id].value == Some(Constant::Integer(0));
        let ty = match (self.tree[condition].ty.kind, a.scalar().zip(b.scalar())) {
            (TypeKind::Unknown, _) => None,
            // A vector condition selects component by component, and its scalars are not promoted.
            (TypeKind::Vector(_, width), Some((a, b))) => Some(Type::vector(a.max(b), width)),
            _ if a.element_and_width().is_some() && b.element_and_width().is_some() => {
                common_type(a, b)
            }
            _ if is_null(otherwise) => Some(a),
            _ if is_null(chosen) => Some(b),
            _ => a.is_same(b).then_some(a),
        };
        let ty = ty.unwrap_or(Type::UNKNOWN);
        let taken = self.tree[condition]
            .value
            .map(|value| if value.is_true() { chosen } else { otherwise });
        let value = taken.and_then(|id| self.converted(id, ty));
        self.add(
            ExprKind::Conditional(condition, chosen, otherwise),
            self.tree[condition].range.start,
            ty,
            value,
        )
    }
}
