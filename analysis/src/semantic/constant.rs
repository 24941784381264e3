//! The values of constant expressions.

use super::Scalar;
use crate::text::operator::{compare, fold_integers, is_test};
use crate::text::{Symbol, sym};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// Sign- or zero-extended, as its type is.
    Integer(i64),
    Float(f64),
}

use Constant::*;

impl Constant {
    pub fn integer(self) -> Option<i64> {
        if let Integer(value) = self { Some(value) } else { None }
    }

    pub fn is_true(self) -> bool {
        self != Integer(0) && self != Float(0.0)
    }

    /// `None` where the result is undefined, or is a `half`, whose rounding is not modelled.
    pub fn convert(self, from: Scalar, to: Scalar) -> Option<Self> {
        let float = match self {
            Integer(value) if from.is_unsigned() => value as u64 as f64,
            Integer(value) => value as f64,
            Float(value) => value,
        };
        let unused = 64 - 8 * to.bytes();
        let wrap = |value: i64| match to.is_unsigned() {
            true => ((value as u64) << unused >> unused) as i64,
            false => value << unused >> unused,
        };
        match (self, to) {
            (_, Scalar::Bool) => Some(Integer(self.is_true().into())),
            (_, Scalar::Half) => None,
            (_, Scalar::Float) => Some(Float((float as f32).into())),
            (_, Scalar::Double) => Some(Float(float)),
            (Integer(value), _) => Some(Integer(wrap(value))),
            (Float(value), _) => {
                let fits = value.abs() < 2f64.powi(63) && wrap(value as i64) == value as i64;
                (fits && (value > -1.0 || !to.is_unsigned())).then_some(Integer(value as i64))
            }
        }
    }

    /// Applies `operator` to operands that both have the type `common`.
    pub fn binary(self, operator: Symbol, right: Self, common: Scalar) -> Option<Self> {
        let result = match (self, right) {
            (Integer(a), Integer(b)) => {
                // OpenCL takes a shift's count modulo the width.
                let is_shift = matches!(operator, sym::SHIFT_LEFT | sym::SHIFT_RIGHT);
                let b = if is_shift { b & i64::from(8 * common.bytes() - 1) } else { b };
                Integer(fold_integers(operator, a, b, common.is_unsigned())?)
            }
            (Float(a), Float(b)) => match operator {
                sym::PLUS => Float(a + b),
                sym::MINUS => Float(a - b),
                sym::STAR => Float(a * b),
                sym::SLASH => Float(a / b),
                _ if is_test(operator) => Integer(compare(operator, a, b, 0.0).into()),
                _ => return None,
            },
            _ => return None,
        };
        if is_test(operator) { Some(result) } else { result.convert(common, common) }
    }

    pub fn unary(self, operator: Symbol, ty: Scalar) -> Option<Self> {
        match (operator, self) {
            (sym::BANG, _) => Some(Integer((!self.is_true()).into())),
            (sym::PLUS, _) => Some(self),
            (sym::MINUS, Float(value)) => Some(Float(-value)),
            (sym::MINUS, Integer(value)) => Integer(value.wrapping_neg()).convert(ty, ty),
            (sym::TILDE, Integer(value)) => Integer(!value).convert(ty, ty),
            _ => None,
        }
    }

    pub fn describe(self, ty: Scalar) -> String {
        match self {
            Float(value) if ty == Scalar::Double => format!("{value:?}"),
            Float(value) => format!("{:?}", value as f32),
            Integer(value @ ..10) if value >= 0 || !ty.is_unsigned() => value.to_string(),
            Integer(value) => format!("{0} ({0:#x})", value as u64),
        }
    }
}
