//! Lowers the arithmetic builtins that indices are made with.

use smallvec::smallvec;

use super::body::{Body, Operands};
use super::builtins::first_parameter;
use crate::code::{Operand, Operation};
use crate::ir::{Scalar, Type, Typed};
use crate::values::{Binary, Relation, Rounding, Unary};

const ZERO: Operand = Operand::Number(0);

fn rounding(name: &str) -> Option<Rounding> {
    Some(match name {
        "floor" | "rtn" => Rounding::Down,
        "ceil" | "rtp" => Rounding::Up,
        "trunc" => Rounding::ToZero,
        "rint" | "rte" => Rounding::ToEven,
        "round" => Rounding::Away,
        _ => return None,
    })
}

impl<'a> Body<'_, '_, 'a> {
    /// `letters` are those of the mangled parameters.
    pub fn of_arithmetic(
        &mut self,
        name: &str,
        letters: &str,
        arguments: &[Typed<'a>],
        ty: &Type,
    ) -> Option<Operands> {
        let first = arguments.first()?;
        let is_signed = !first_parameter(letters).1.starts_with(['h', 't', 'j', 'm']);
        let (scalar, name) = (first.ty.scalar()?, name.split('.').next()?);
        let is_negative = |body: &mut Self, value| {
            body.binary(Binary::Compare(Relation::named("lt"), true), 64, value, ZERO)
        };
        match name {
            "expect" => self.operands(first),
            "any" | "all" => {
                let operation = if name == "any" { Binary::Or } else { Binary::And };
                let elements = self.operands(first)?.into_iter();
                let combined =
                    elements.reduce(|left, right| self.binary(operation, 64, left, right))?;
                let truth = is_negative(self, combined);
                Some(smallvec![self.unary(Unary::ZeroExtend(1), truth)])
            }
            "select" if arguments.len() == 3 => self.each(arguments, ty, |body, inputs| {
                let is_vector = matches!(ty, Type::Vector(..));
                let condition = if is_vector { is_negative(body, inputs[2]) } else { inputs[2] };
                Some(body.result(Operation::Select, [condition, inputs[1], inputs[0]]))
            }),
            _ if name.starts_with("convert_") => self.each(arguments, ty, |body, inputs| {
                Some(body.conversion(name, inputs[0], (scalar, is_signed), ty.scalar()?))
            }),
            _ => self.each(arguments, ty, |body, inputs| {
                body.on_scalars(name, inputs, scalar, is_signed)
            }),
        }
    }

    fn conversion(
        &mut self,
        name: &str,
        mut input: Operand,
        (from, is_signed): (Scalar, bool),
        to: Scalar,
    ) -> Operand {
        let Scalar::Integer(bits) = to else { return self.convert(input, from, is_signed, to) };
        if let (Scalar::Float(from), Some(rounding)) =
            (from, name.rsplit('_').next().and_then(rounding))
        {
            input = self.unary(Unary::Round(rounding, from), input);
        }
        if !name.contains("_sat") || bits >= 64 {
            return self.convert(input, from, is_signed, to);
        }
        let (least, most) = match name.starts_with("convert_u") {
            true => (0, (1 << bits) - 1),
            false => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
        };
        let wide = self.convert(input, from, is_signed, Scalar::Integer(64));
        let raised = self.binary(Binary::Greatest(true), 64, wide, Operand::Number(least));
        let lowered = self.binary(Binary::Least(true), 64, raised, Operand::Number(most));
        self.unary(Unary::Truncate(bits), lowered)
    }

    fn on_scalars(
        &mut self,
        name: &str,
        inputs: &[Operand],
        scalar: Scalar,
        is_signed: bool,
    ) -> Option<Operand> {
        use Binary::*;
        let bits = scalar.bits();
        let [add, subtract, multiply, least, greatest] = match scalar {
            Scalar::Float(_) => [FloatAdd, FloatSubtract, FloatMultiply, FloatLeast, FloatGreatest],
            _ => [Add, Subtract, Multiply, Least(is_signed), Greatest(is_signed)],
        };
        let mut of = |operation, left, right| self.binary(operation, bits, left, right);
        Some(match (name, inputs) {
            ("min" | "fmin", &[left, right]) => of(least, left, right),
            ("max" | "fmax", &[left, right]) => of(greatest, left, right),
            ("mul24", &[left, right]) => of(multiply, left, right),
            ("mul_hi", &[left, right]) => of(MultiplyHigh(is_signed), left, right),
            ("native_divide" | "half_divide", &[left, right]) => of(FloatDivide, left, right),
            ("clamp", &[value, low, high]) => {
                let raised = of(greatest, value, low);
                of(least, raised, high)
            }
            ("mad24" | "mad" | "fma" | "fmuladd", &[left, right, addend]) => {
                let product = of(multiply, left, right);
                of(add, product, addend)
            }
            ("abs", &[value]) if !is_signed => value,
            ("abs" | "fabs", &[value]) => {
                let negated = of(subtract, ZERO, value);
                of(greatest, value, negated)
            }
            ("abs_diff", &[left, right]) => {
                let (high, low) = (of(greatest, left, right), of(least, left, right));
                of(subtract, high, low)
            }
            ("clz", &[value]) => self.unary(Unary::LeadingZeros(bits), value),
            ("popcount", &[value]) => self.unary(Unary::SetBits(bits), value),
            ("sqrt", &[value]) => self.unary(Unary::SquareRoot(bits), value),
            (_, &[value]) => self.unary(Unary::Round(rounding(name)?, bits), value),
            _ => return None,
        })
    }
}
