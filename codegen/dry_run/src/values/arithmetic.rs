//! Operations on single values.

use std::cmp::Ordering;

use super::value::{Kind, Taint, Value, mix};

/// Symbols are added and scaled modulo this prime, so that no factor wipes one out.
const PRIME: i64 = 4_294_967_291;

/// The orderings for which a comparison is true.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Relation {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

impl Relation {
    /// From the end of LLVM's name for it, such as `le`.
    pub fn named(name: &str) -> Self {
        let (less, greater) =
            (matches!(name, "lt" | "le" | "ne"), matches!(name, "gt" | "ge" | "ne"));
        Self { less, equal: matches!(name, "eq" | "le" | "ge"), greater, unordered: false }
    }

    pub fn is_equality(self) -> bool {
        self.less == self.greater
    }

    pub fn of(self, ordering: Option<Ordering>) -> i64 {
        -i64::from(match ordering {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        })
    }
}

/// A flag says whether the inputs are signed.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    MultiplyHigh(bool),
    Divide(bool),
    Remainder(bool),
    ShiftLeft,
    ShiftRight(bool),
    And,
    Or,
    Xor,
    Least(bool),
    Greatest(bool),
    Compare(Relation, bool),
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FloatLeast,
    FloatGreatest,
    FloatCompare(Relation),
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Rounding {
    Down,
    Up,
    ToZero,
    ToEven,
    Away,
}

/// The numbers are widths in bits.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Unary {
    Truncate(u8),
    ZeroExtend(u8),
    LeadingZeros(u8),
    SetBits(u8),
    ToInteger { from: u8, to: u8 },
    ToFloat { from: u8, to: u8, is_signed: bool },
    Resize { from: u8, to: u8 },
    Round(Rounding, u8),
    SquareRoot(u8),
}

pub fn signed(number: i64, bits: u8) -> i64 {
    let spare = 64 - u32::from(bits.clamp(1, 64));
    number << spare >> spare
}

fn unsigned(number: i64, bits: u8) -> u64 {
    number as u64 & u64::MAX >> (64 - u32::from(bits.clamp(1, 64)))
}

fn float(number: i64, bits: u8) -> Option<f64> {
    match bits {
        32 => Some(f32::from_bits(number as u32).into()),
        64 => Some(f64::from_bits(number as u64)),
        _ => None,
    }
}

pub fn float_bits(number: f64, bits: u8) -> Option<i64> {
    match bits {
        32 => Some(((number as f32).to_bits() as i32).into()),
        64 => Some(number.to_bits() as i64),
        _ => None,
    }
}

fn hashed(operation: impl std::hash::Hash, inputs: u32) -> Value {
    let operation = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, operation);
    Value::opaque(Kind::Symbolic, mix(operation, inputs.into()))
}

impl Binary {
    /// Whether an input of 0 settles the result.
    pub fn is_absorbing(self) -> bool {
        matches!(self, Self::Multiply | Self::And)
    }

    pub fn is_linear(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::ShiftLeft)
    }

    #[inline]
    pub fn apply(self, bits: u8, left: Value, right: Value) -> Value {
        let result = match (left.number(), right.number()) {
            (Some(left), Some(right)) => {
                self.on_numbers(bits, left, right).map_or(Value::UNTRACKED, Value::known)
            }
            _ => self.on_unknowns(bits, left, right),
        };
        Value { taint: left.taint.with(right.taint), ..result }
    }

    #[inline]
    fn on_numbers(self, bits: u8, left: i64, right: i64) -> Option<i64> {
        let wide = |number: i64, is_signed: bool| match is_signed {
            true => i128::from(number),
            false => i128::from(unsigned(number, bits)),
        };
        let floats = || float(left, bits).zip(float(right, bits));
        let on_floats = |apply: fn(f64, f64) -> f64| {
            floats().and_then(|(left, right)| float_bits(apply(left, right), bits))
        };
        let shift = || u32::try_from(right).ok().filter(|shift| *shift < bits.min(64).into());
        let result = match self {
            _ if bits > 64 => return None,
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::MultiplyHigh(sign) => {
                (wide(left, sign).wrapping_mul(wide(right, sign)) >> bits) as i64
            }
            Self::Divide(true) => left.checked_div(right)?,
            Self::Divide(false) => unsigned(left, bits).checked_div(unsigned(right, bits))? as i64,
            Self::Remainder(true) => left.checked_rem(right)?,
            Self::Remainder(false) => {
                unsigned(left, bits).checked_rem(unsigned(right, bits))? as i64
            }
            Self::ShiftLeft => left << shift()?,
            Self::ShiftRight(sign) => (wide(left, sign) >> shift()?) as i64,
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::Least(sign) => wide(left, sign).min(wide(right, sign)) as i64,
            Self::Greatest(sign) => wide(left, sign).max(wide(right, sign)) as i64,
            Self::Compare(relation, sign) => {
                relation.of(Some(wide(left, sign).cmp(&wide(right, sign))))
            }
            Self::FloatAdd => on_floats(|left, right| left + right)?,
            Self::FloatSubtract => on_floats(|left, right| left - right)?,
            Self::FloatMultiply => on_floats(|left, right| left * right)?,
            Self::FloatDivide => on_floats(|left, right| left / right)?,
            Self::FloatLeast => on_floats(f64::min)?,
            Self::FloatGreatest => on_floats(f64::max)?,
            Self::FloatCompare(relation) => {
                floats().map(|(left, right)| relation.of(left.partial_cmp(&right)))?
            }
        };
        Some(signed(result, bits))
    }

    fn on_unknowns(self, bits: u8, left: Value, right: Value) -> Value {
        let higher = if right.kind > left.kind { right } else { left };
        let is_masked = self == Self::FloatMultiply && higher.kind == Kind::Uninitialised;
        if (self.is_absorbing() || is_masked) && [left.number(), right.number()].contains(&Some(0))
        {
            return Value::known(0);
        }
        if higher.is_opaque() {
            return higher.blurred();
        }
        let linear = |number: i64, symbol: i64, object| {
            let symbol = symbol.rem_euclid(PRIME) as u32;
            let kind = if symbol == 0 { Kind::Known } else { Kind::Symbolic };
            Value { bits: signed(number, bits), symbol, object, kind, taint: Taint::NONE }
        };
        let scaled = |value: Value, factor: i64| {
            let symbol = u64::from(value.symbol) * factor.rem_euclid(PRIME) as u64 % PRIME as u64;
            linear(value.bits.wrapping_mul(factor), symbol as i64, 0)
        };
        let (first, second) = (i64::from(left.symbol), i64::from(right.symbol));
        let has_pointer = left.object != 0 || right.object != 0;
        match (self, left.number(), right.number()) {
            (Self::Add, ..) if bits >= 32 && (left.object == 0 || right.object == 0) => linear(
                left.bits.wrapping_add(right.bits),
                first + second,
                left.object | right.object,
            ),
            (Self::Subtract, ..) if bits >= 32 && [0, left.object].contains(&right.object) => {
                linear(
                    left.bits.wrapping_sub(right.bits),
                    first - second,
                    left.object - right.object,
                )
            }
            (Self::Compare(relation, _), ..) if (first, left.object) == (second, right.object) => {
                Value::known(relation.of(Some(left.bits.cmp(&right.bits))))
            }
            (Self::Compare(relation, _), Some(0), _) | (Self::Compare(relation, _), _, Some(0))
                if has_pointer && relation.is_equality() =>
            {
                Value::known(relation.of(Some(Ordering::Less)))
            }
            _ if has_pointer => Value::UNTRACKED,
            (Self::Multiply, Some(factor), _) if bits >= 32 => scaled(right, factor),
            (Self::Multiply, _, Some(factor)) if bits >= 32 => scaled(left, factor),
            (Self::ShiftLeft, _, Some(shift @ 0..24)) if bits >= 32 => scaled(left, 1 << shift),
            _ => hashed(self, mix(left.hash(), right.hash())),
        }
    }
}

impl Unary {
    #[inline]
    pub fn apply(self, input: Value) -> Value {
        let result = match (self, input.number()) {
            (_, Some(number)) => self.on_number(number).map_or(Value::UNTRACKED, Value::known),
            // An index is taken not to overflow.
            (Self::Truncate(32..) | Self::ZeroExtend(32..), _) => input,
            _ if input.is_opaque() || input.object != 0 => input.blurred(),
            _ => hashed(self, mix(input.hash(), 0)),
        };
        result.tainted(input.taint)
    }

    #[inline]
    fn on_number(self, number: i64) -> Option<i64> {
        Some(match self {
            Self::Truncate(bits) => signed(number, bits),
            Self::ZeroExtend(bits) => unsigned(number, bits) as i64,
            Self::LeadingZeros(bits) => {
                i64::from(unsigned(number, bits).leading_zeros()) + i64::from(bits) - 64
            }
            Self::SetBits(bits) => unsigned(number, bits).count_ones().into(),
            Self::ToInteger { from, to } => signed(float(number, from)? as i64, to),
            Self::ToFloat { to, is_signed: true, .. } => float_bits(number as f64, to)?,
            Self::ToFloat { from, to, .. } => float_bits(unsigned(number, from) as f64, to)?,
            Self::Resize { from, to } => float_bits(float(number, from)?, to)?,
            Self::SquareRoot(bits) => float_bits(float(number, bits)?.sqrt(), bits)?,
            Self::Round(rounding, bits) => {
                let round = match rounding {
                    Rounding::Down => f64::floor,
                    Rounding::Up => f64::ceil,
                    Rounding::ToZero => f64::trunc,
                    Rounding::ToEven => f64::round_ties_even,
                    Rounding::Away => f64::round,
                };
                float_bits(round(float(number, bits)?), bits)?
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_cancels_and_two_do_not() {
        let [base, other] = [1, 2].map(|seed| Value::opaque(Kind::Symbolic, mix(seed, 0)));
        let of = |operation: Binary, left, right| operation.apply(32, left, right);
        let twice = of(Binary::ShiftLeft, of(Binary::Add, base, Value::known(3)), Value::known(1));
        assert_eq!(of(Binary::Subtract, twice, of(Binary::Add, base, base)).number(), Some(6));
        assert_eq!(of(Binary::Subtract, twice, of(Binary::Add, base, other)).number(), None);
    }

    #[test]
    fn numbers_wrap_at_their_width() {
        let of = |operation: Binary, left, right| {
            operation.apply(32, Value::known(left), Value::known(right)).number()
        };
        assert_eq!(of(Binary::Add, i32::MAX.into(), 1), Some(i32::MIN.into()));
        assert_eq!(of(Binary::Divide(false), -2, 2), Some(i32::MAX.into()));
        assert_eq!(of(Binary::Compare(Relation::named("lt"), false), -1, 5), Some(0));
        assert_eq!(of(Binary::Remainder(true), 1, 0), None);
    }
}
