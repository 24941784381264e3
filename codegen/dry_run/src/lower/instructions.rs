//! Lowers LLVM's instructions, but for calls and those that end a block.

use smallvec::{SmallVec, smallvec};

use super::body::{Body, Operands};
use crate::code::*;
use crate::ir::{Instruction, Leaf, Scalar, Type, Typed, Value};
use crate::values::{Binary, Relation, Unary};

pub(super) fn addressing(pointer: &Typed, is_volatile: bool) -> Addressing {
    let space = match pointer.ty.scalar() {
        Some(Scalar::Pointer { space, .. }) => Space::numbered(space),
        _ => Space::Generic,
    };
    Addressing { space, is_volatile }
}

fn part(leaf: &Leaf) -> Part {
    Part { offset: leaf.offset as u32, bytes: leaf.scalar.bytes() }
}

fn binary_operation(opcode: &str, flags: &str) -> Option<Binary> {
    let is_signed = opcode.starts_with(['s', 'a']);
    let predicate = flags.rsplit(' ').next()?;
    let relation =
        || Relation::named(predicate.get(predicate.len().saturating_sub(2)..).unwrap_or(""));
    Some(match opcode {
        "add" => Binary::Add,
        "sub" => Binary::Subtract,
        "mul" => Binary::Multiply,
        "sdiv" | "udiv" => Binary::Divide(is_signed),
        "srem" | "urem" => Binary::Remainder(is_signed),
        "shl" => Binary::ShiftLeft,
        "ashr" | "lshr" => Binary::ShiftRight(is_signed),
        "and" => Binary::And,
        "or" => Binary::Or,
        "xor" => Binary::Xor,
        "fadd" => Binary::FloatAdd,
        "fsub" => Binary::FloatSubtract,
        "fmul" => Binary::FloatMultiply,
        "fdiv" => Binary::FloatDivide,
        "icmp" => Binary::Compare(relation(), predicate.starts_with('s')),
        "fcmp" => Binary::FloatCompare(match predicate {
            "ord" => Relation { equal: true, ..Relation::named("ne") },
            _ => Relation { unordered: predicate.starts_with('u'), ..relation() },
        }),
        _ => return None,
    })
}

impl<'a> Body<'_, '_, 'a> {
    /// `None` if it cannot be followed.
    pub fn instruction(&mut self, instruction: &Instruction<'a>) -> Option<Operands> {
        let Instruction { opcode, ty, flags, .. } = instruction;
        match (*opcode, &instruction.operands[..]) {
            ("alloca", []) if self.promoted.contains_key(instruction.result?) => Some(smallvec![]),
            ("alloca", []) => Some(smallvec![self.allocate(instruction.result?, ty)?]),
            ("load", [pointer]) => self.load(ty, pointer, flags),
            ("store", [value, pointer]) => self.store(value, pointer, flags).map(|()| smallvec![]),
            ("atomicrmw" | "cmpxchg", [pointer, value, ..]) => {
                let kind = match (*opcode, &value.value) {
                    ("atomicrmw", _) if flags.contains("xchg") => Atomic::Store,
                    ("atomicrmw", _) => Atomic::Update,
                    (_, Value::Local(_)) => Atomic::Retry,
                    _ => Atomic::Claim,
                };
                self.atomic(kind, pointer, value.ty.bytes(), 2)
            }
            ("fence", _) => Some(self.emit(Operation::Fence, [Operand::Number(-1)], 0)),
            ("getelementptr", [pointer, indices @ ..]) => {
                self.element_pointer(ty, pointer, indices)
            }
            ("call", [callee, arguments @ ..]) => self.call(callee, arguments, ty),
            ("addrspacecast", [pointer]) => {
                let registers = pointer.local().and_then(|name| self.promoted.get(name)).cloned();
                self.promoted.extend(instruction.result.zip(registers));
                self.operands(pointer)
            }
            ("freeze", [value]) => self.operands(value),
            ("select", [_, then, _]) => {
                self.each(&instruction.operands, &then.ty, |body, inputs| {
                    Some(body.result(Operation::Select, inputs.iter().copied()))
                })
            }
            ("fneg", [_]) => self.each(&instruction.operands, ty, |body, inputs| {
                let bits = ty.scalar()?.bits();
                Some(body.binary(Binary::FloatSubtract, bits, Operand::Number(0), inputs[0]))
            }),
            ("frem", [_, _]) => {
                self.unevaluated(opcode, &instruction.operands, ty, Dependence::Coarse)
            }
            (
                "extractelement" | "insertelement" | "shufflevector" | "extractvalue"
                | "insertvalue",
                _,
            ) => self.rearrange(opcode, &instruction.operands),
            ("bitcast", [value]) => self.reinterpret(value, ty),
            (_, [value]) => self.each(&instruction.operands, ty, |body, inputs| {
                let is_signed = matches!(*opcode, "sext" | "sitofp");
                Some(body.convert(inputs[0], value.ty.scalar()?, is_signed, ty.scalar()?))
            }),
            (_, [_, _]) => {
                let (operation, bits) = (binary_operation(opcode, flags)?, ty.scalar()?.bits());
                self.each(&instruction.operands, ty, |body, inputs| {
                    Some(body.binary(operation, bits, inputs[0], inputs[1]))
                })
            }
            _ => None,
        }
    }

    /// Lowers it for each element of `ty`. A scalar among the operands serves for all.
    pub fn each(
        &mut self,
        operands: &[Typed<'a>],
        ty: &Type,
        mut lower: impl FnMut(&mut Self, &[Operand]) -> Option<Operand>,
    ) -> Option<Operands> {
        let operands = operands.iter().map(|operand| self.operands(operand));
        let operands: SmallVec<[Operands; 3]> = operands.collect::<Option<_>>()?;
        let element = |index| {
            let input = |operand: &Operands| operand.get(index).or(operand.first()).copied();
            lower(self, &operands.iter().map(input).collect::<Option<Operands>>()?)
        };
        (0..ty.leaves()?.len()).map(element).collect()
    }

    pub fn convert(
        &mut self,
        input: Operand,
        from: Scalar,
        is_signed: bool,
        to: Scalar,
    ) -> Operand {
        let is_float = |scalar| matches!(scalar, Scalar::Float(_));
        let (floats, from, to) = ((is_float(from), is_float(to)), from.bits(), to.bits());
        let operation = match floats {
            (true, true) => Unary::Resize { from, to },
            (true, false) => Unary::ToInteger { from, to },
            (false, true) => Unary::ToFloat { from, to, is_signed },
            _ if to < from => Unary::Truncate(to),
            _ if is_signed || to == from => return input,
            _ => Unary::ZeroExtend(from),
        };
        self.unary(operation, input)
    }

    fn reinterpret(&mut self, value: &Typed<'a>, ty: &Type) -> Option<Operands> {
        let (from, to) = (value.ty.scalar()?.bits(), ty.scalar()?.bits());
        let (inputs, mut outputs) = (self.operands(value)?, Operands::new());
        if from == to {
            outputs = inputs;
        } else if from.is_multiple_of(to) {
            for (input, shift) in itertools::iproduct!(inputs, (0..from).step_by(to.into())) {
                let shift = Operand::Number(shift.into());
                let shifted = self.binary(Binary::ShiftRight(false), from, input, shift);
                outputs.push(self.unary(Unary::Truncate(to), shifted));
            }
        } else if to.is_multiple_of(from) {
            for pieces in inputs.chunks((to / from).into()) {
                outputs.push(pieces.iter().rev().fold(Operand::Number(0), |high, piece| {
                    let high =
                        self.binary(Binary::ShiftLeft, to, high, Operand::Number(from.into()));
                    let low = self.unary(Unary::ZeroExtend(from), *piece);
                    self.binary(Binary::Or, to, high, low)
                }));
            }
        }
        outputs.resize(ty.leaves()?.len(), Operand::Unknown);
        Some(outputs)
    }

    /// With fixed indices, this only renames.
    fn rearrange(&mut self, opcode: &str, operands: &[Typed<'a>]) -> Option<Operands> {
        let (whole, rest) = operands.split_first()?;
        let mut leaves = self.operands(whole)?;
        if let ("shufflevector", [second, mask]) = (opcode, rest) {
            leaves.extend(self.operands(second)?);
            let pick = |index| match index {
                Operand::Number(index) => leaves.get(index as usize).copied(),
                _ => Some(Operand::Unset),
            };
            return self.operands(mask)?.into_iter().map(pick).collect();
        }
        let (new, indices) = match opcode.starts_with("insert") {
            true => (Some(self.operands(rest.first()?)?), &rest[1..]),
            false => (None, rest),
        };
        let (mut ty, mut start) = (whole.ty.clone(), 0usize);
        for index in indices {
            let Value::Integer(index) = index.value else {
                let index = self.operand(index)?;
                return self.at_varying_index(
                    leaves,
                    index,
                    new.and_then(|new| new.first().copied()),
                );
            };
            let (member, _, before) = ty.member(index as u64)?;
            (ty, start) = (member, start.checked_add(before as usize)?);
        }
        let member = leaves.get_mut(start..start.checked_add(ty.leaves()?.len())?)?;
        let Some(new) = new else { return Some(Operands::from_slice(member)) };
        member.iter_mut().zip(new).for_each(|(leaf, new)| *leaf = new);
        Some(leaves)
    }

    fn at_varying_index(
        &mut self,
        leaves: Operands,
        index: Operand,
        new: Option<Operand>,
    ) -> Option<Operands> {
        let mut choose = |position: usize, then, otherwise| {
            let equals = Binary::Compare(Relation::named("eq"), false);
            let is_here = self.binary(equals, 64, index, Operand::Number(position as i64));
            self.result(Operation::Select, [is_here, then, otherwise])
        };
        let elements = leaves.iter().copied().enumerate();
        Some(match new {
            Some(new) => elements.map(|(position, old)| choose(position, new, old)).collect(),
            None => smallvec![
                elements.fold(*leaves.first()?, |other, (at, leaf)| choose(at, leaf, other))
            ],
        })
    }

    fn element_pointer(
        &mut self,
        ty: &Type,
        pointer: &Typed<'a>,
        indices: &[Typed<'a>],
    ) -> Option<Operands> {
        let (mut pointer, mut offset) = (self.operand(pointer)?, 0u64);
        let mut ty = Type::Array(0, ty.clone().into());
        for index in indices {
            let index = self.operand(index)?;
            let (member, step, _) =
                ty.member(if let Operand::Number(index) = index { index as u64 } else { 0 })?;
            offset = offset.wrapping_add(step);
            if !matches!(index, Operand::Number(_)) {
                pointer = self.index(pointer, index, member.bytes());
            }
            ty = member;
        }
        Some(smallvec![self.index(pointer, Operand::Number(offset as i64), 1)])
    }

    pub fn atomic(
        &mut self,
        kind: Atomic,
        pointer: &Typed<'a>,
        bytes: u64,
        outputs: usize,
    ) -> Option<Operands> {
        let operation =
            Operation::Atomic(addressing(pointer, false), kind, bytes.clamp(1, 8) as u8);
        let pointer = self.operand(pointer)?;
        Some(self.emit(operation, [pointer], outputs))
    }

    fn load(&mut self, ty: &Type, pointer: &Typed<'a>, flags: &str) -> Option<Operands> {
        let leaves = ty.leaves()?;
        if let Some(registers) = pointer.local().and_then(|name| self.promoted.get(name)).cloned() {
            let value = |register| {
                let held = self.held.get(&register).copied();
                let held = held
                    .unwrap_or_else(|| self.result(Operation::Copy, [Operand::Register(register)]));
                self.held.insert(register, held);
                held
            };
            return Some(registers.take(leaves.len()).map(value).collect());
        }
        if flags.contains("atomic") {
            return self.atomic(Atomic::Load, pointer, ty.bytes(), 1);
        }
        let (addressing, pointer) =
            (addressing(pointer, flags.contains("volatile")), self.operand(pointer)?);
        let outputs = self.load_leaves(addressing, pointer, &leaves);
        self.last_load = Some((pointer, outputs.clone()));
        Some(outputs)
    }

    pub fn load_leaves(
        &mut self,
        addressing: Addressing,
        pointer: Operand,
        leaves: &[Leaf],
    ) -> Operands {
        self.emit(
            Operation::Load(addressing, leaves.iter().map(part).collect()),
            [pointer],
            leaves.len(),
        )
    }

    fn store(&mut self, value: &Typed<'a>, pointer: &Typed<'a>, flags: &str) -> Option<()> {
        let mut values = self.operands(value)?;
        if let Some(registers) = pointer.local().and_then(|name| self.promoted.get(name)).cloned() {
            self.assign(registers.clone(), &values);
            self.held.extend(registers.zip(values));
            return Some(());
        }
        if flags.contains("atomic") {
            return self.atomic(Atomic::Store, pointer, value.ty.bytes(), 0).map(drop);
        }
        let (addressing, pointer) =
            (addressing(pointer, flags.contains("volatile")), self.operand(pointer)?);
        // clang sets one element of a vector by storing the others back as they were.
        if let Some((_, loaded)) =
            self.last_load.take().filter(|(from, old)| *from == pointer && *old != values)
            && matches!(value.ty, Type::Vector(..))
        {
            let unchanged = values.iter_mut().zip(loaded).filter(|(new, old)| **new == *old);
            unchanged.for_each(|(new, _)| *new = Operand::Unset);
        }
        self.store_leaves(addressing, pointer, &value.ty.leaves()?, &values);
        Some(())
    }

    pub fn store_leaves(
        &mut self,
        addressing: Addressing,
        pointer: Operand,
        leaves: &[Leaf],
        values: &[Operand],
    ) {
        let set =
            leaves.iter().map(part).zip(values).filter(|(_, value)| **value != Operand::Unset);
        let (parts, values): (_, Operands) = set.map(|(part, value)| (part, *value)).unzip();
        self.effect(Operation::Store(addressing, parts), [pointer].into_iter().chain(values));
    }
}
