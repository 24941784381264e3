//! Lowers the builtins that take pointers or images.

use smallvec::smallvec;

use super::body::{Body, Operands};
use super::builtins::{first_parameter, is_pointer};
use super::instructions::addressing;
use crate::code::*;
use crate::ir::{Scalar, Type, Typed, Value};

fn pointee_bytes(letters: &str) -> u64 {
    let (count, element) = first_parameter(letters);
    let element_bytes = match element.bytes().next() {
        Some(b'c' | b'a' | b'h') => 1,
        Some(b's' | b't' | b'D') => 2,
        Some(b'l' | b'm' | b'd') => 8,
        _ => 4,
    };
    count.min(16).next_power_of_two() * element_bytes
}

impl<'a> Body<'_, '_, 'a> {
    pub fn of_memory(
        &mut self,
        name: &str,
        letters: &str,
        arguments: &[Typed<'a>],
        ty: &Type,
    ) -> Option<Operands> {
        let outputs = ty.leaves()?.len();
        let stem = name.split('.').next()?;
        Some(match (stem, arguments) {
            ("memcpy" | "memmove" | "memset", [to, ..]) => {
                let (addressing, inputs) = (addressing(to, false), self.all(arguments.get(..3)?)?);
                let operation =
                    if stem == "memset" { Operation::Fill } else { Operation::CopyMemory };
                self.emit(operation(addressing), inputs, 0)
            }
            ("__to_local" | "__to_global" | "__to_private", [pointer]) => {
                let spaces = [("__to_local", Space::Local), ("__to_global", Space::Global)];
                let space = spaces
                    .iter()
                    .find(|(each, _)| *each == stem)
                    .map_or(Space::Private, |(_, space)| *space);
                let pointer = self.operand(pointer)?;
                self.emit(Operation::Narrow(space), [pointer], 1)
            }
            ("prefetch" | "printf" | "lifetime" | "assume", _) => {
                smallvec![Operand::Unknown; outputs]
            }
            ("async_work_group_copy" | "async_work_group_strided_copy", [.., _]) => {
                let mut inputs = self.all(arguments)?;
                if inputs.len() == 4 {
                    inputs.insert(3, Operand::Number(1));
                }
                self.emit(Operation::AsyncCopy(pointee_bytes(letters) as u32), inputs, 1)
            }
            ("wait_group_events", _) => {
                let inputs = self.all(arguments)?;
                self.emit(Operation::Wait, inputs, 0)
            }
            (
                "sincos" | "fract" | "modf" | "frexp" | "remquo" | "lgamma_r",
                [values @ .., pointer],
            ) if is_pointer(pointer) => {
                let is_integer = matches!(stem, "frexp" | "remquo" | "lgamma_r");
                let scalar = if is_integer { Scalar::Integer(32) } else { ty.scalar()? };
                let dependence =
                    if stem == "sincos" { Dependence::Fine } else { Dependence::Coarse };
                let second = self.unevaluated("second result", values, ty, dependence)?;
                let (leaves, address) =
                    (Type::Vector(outputs as u64, scalar).leaves()?, self.operand(pointer)?);
                self.store_leaves(addressing(pointer, false), address, &leaves, &second);
                self.unevaluated(name, values, ty, dependence)?
            }
            _ if stem.starts_with("read_image") => {
                self.unevaluated(name, arguments, ty, Dependence::Reads)?
            }
            _ if stem.starts_with("write_image") => {
                let inputs = self.operands(arguments.last()?)?;
                self.emit(Operation::Output, inputs, 0)
            }
            (_, [.., _, pointer]) if stem.starts_with("vload") || stem.starts_with("vstore") => {
                self.vector_access(name, arguments, pointer, ty)?
            }
            (_, [pointer, rest @ ..]) if is_pointer(pointer) && name.contains("atom") => {
                self.atomic_call(name, (pointer, pointee_bytes(letters)), rest, outputs)?
            }
            _ => return None,
        })
    }

    fn vector_access(
        &mut self,
        name: &str,
        arguments: &[Typed<'a>],
        pointer: &Typed<'a>,
        ty: &Type,
    ) -> Option<Operands> {
        let stored = arguments.first().filter(|_| name.starts_with("vstore"));
        let (ty, is_half) = (stored.map_or(ty, |value| &value.ty), name.contains("_half"));
        let (count, own) = (ty.leaves()?.len() as u64, ty.scalar()?);
        let scalar = if is_half { Scalar::Float(16) } else { own };
        let stride = if name.contains("a_half") { count.next_power_of_two() } else { count };
        let (start, index) =
            (self.operand(pointer)?, self.operand(&arguments[arguments.len() - 2])?);
        let address = self.index(start, index, stride * u64::from(scalar.bytes()));
        let (addressing, leaves) =
            (addressing(pointer, false), Type::Vector(count, scalar).leaves()?);
        let converted = |body: &mut Self, values: Operands, from, to| -> Operands {
            values
                .into_iter()
                .map(|value| if from == to { value } else { body.convert(value, from, true, to) })
                .collect()
        };
        let Some(stored) = stored else {
            let loaded = self.load_leaves(addressing, address, &leaves);
            return Some(converted(self, loaded, scalar, own));
        };
        let values = self.operands(stored)?;
        let values = converted(self, values, own, scalar);
        self.store_leaves(addressing, address, &leaves, &values);
        Some(smallvec![])
    }

    fn atomic_call(
        &mut self,
        name: &str,
        (pointer, bytes): (&Typed<'a>, u64),
        rest: &[Typed<'a>],
        outputs: usize,
    ) -> Option<Operands> {
        let has = |word| name.contains(word);
        let kind = match rest.first().map(|first| self.operand(first)) {
            Some(Some(Operand::Number(_))) if has("cmpxchg") => Atomic::Claim,
            _ if has("compare_exchange") && matches!(rest.get(1)?.value, Value::Integer(_)) => {
                Atomic::Claim
            }
            _ if has("cmpxchg") || has("compare_exchange") => Atomic::Retry,
            _ if has("load") => Atomic::Load,
            Some(Some(Operand::Number(0))) if has("and") => Atomic::Store,
            _ if ["store", "init", "clear", "xchg", "exchange"].into_iter().any(has) => {
                Atomic::Store
            }
            _ => Atomic::Update,
        };
        self.clobber(rest)?;
        if addressing(pointer, false).space != Space::Local {
            let values = self.all(rest)?;
            self.effect(Operation::Output, values);
        }
        self.atomic(kind, pointer, bytes, outputs)
    }
}
