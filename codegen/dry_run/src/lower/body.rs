//! Lowers one function: its parameters, blocks and values.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Lowering, UNREADABLE, constants, flow, promotion, registers};
use crate::code::*;
use crate::ir::{Instruction, Type, Typed, Value};
use crate::values::{Binary, Unary, float_bits, signed};

/// One operand for each scalar of a value.
pub(super) type Operands = SmallVec<[Operand; 4]>;

pub(super) struct Body<'l, 'm, 'a> {
    pub lowering: &'l mut Lowering<'m, 'a>,
    pub function: Function,
    pub values: FxHashMap<&'a str, Operands>,
    /// The registers of each variable that is held in them, by every name for its address.
    pub promoted: FxHashMap<&'a str, Range<Register>>,
    /// What such registers are known to hold, at this point of the block.
    pub held: FxHashMap<Register, Operand>,
    /// The pointer and the outputs of the last load, if memory has not been touched since.
    pub last_load: Option<(Operand, Operands)>,
    pub steps: Vec<Step>,
    pub place: Place,
}

pub(super) fn lower<'a>(lowering: &mut Lowering<'_, 'a>, name: &str) -> Option<Function> {
    let definition = lowering.module.function(name)?;
    let (function, values, promoted, held, last_load, steps, place) = Default::default();
    let mut body = Body { lowering, function, values, promoted, held, last_load, steps, place };
    definition.parameters.iter().try_for_each(|parameter| body.parameter(parameter))?;
    body.function.results = body.registers(definition.result.leaves()?.len()).collect();
    for (name, ty) in promotion::promotable(&definition) {
        // A vector of three is also loaded and stored as one of four.
        let registers = body.registers(ty.leaves()?.len().next_power_of_two());
        body.promoted.insert(name, registers);
    }

    let mut joins = FxHashMap::<&str, Vec<(Range<Register>, &Typed)>>::default();
    let instructions = definition.blocks.iter().flat_map(|(_, instructions)| instructions);
    for phi in instructions.filter(|instruction| instruction.opcode == "phi") {
        let registers = body.registers(phi.ty.leaves()?.len());
        body.values.insert(phi.result?, registers.clone().map(Operand::Register).collect());
        for way in phi.operands.chunks_exact(2) {
            joins.entry(way[1].local()?).or_default().push((registers.clone(), &way[0]));
        }
    }

    let labels = definition.blocks.iter().map(|(label, _)| *label).zip(0..).collect();
    for (label, instructions) in &definition.blocks {
        let (last, others) = instructions.split_last()?;
        for instruction in others.iter().filter(|instruction| instruction.opcode != "phi") {
            body.place = instruction.place.or(body.place);
            match (body.instruction(instruction), instruction.result) {
                (Some(operands), Some(name)) => drop(body.values.insert(name, operands)),
                (Some(_), None) => {}
                (None, _) => body.effect(Operation::Unsupported(UNREADABLE), []),
            }
        }
        for (registers, value) in joins.remove(label).unwrap_or_default() {
            let operands = body.operands(value)?;
            body.assign(registers, &operands);
        }
        body.place = last.place.or(body.place);
        let end = body.end(last, &labels)?;
        let (steps, place) = (std::mem::take(&mut body.steps), body.place);
        body.function.blocks.push(Block { steps, end, place, ..Block::default() });
        (body.held, body.last_load) = Default::default();
    }
    let mut function = body.function;
    function.blocks.push(Block::default());
    flow::arrange(&mut function);
    registers::allocate(&mut function)?;
    Some(function)
}

impl<'a> Body<'_, '_, 'a> {
    fn parameter(&mut self, parameter: &Typed<'a>) -> Option<()> {
        let (name, registers) = (parameter.local()?, self.registers(parameter.ty.leaves()?.len()));
        self.function.parameters.extend(registers.clone());
        let mut operands: Operands = registers.map(Operand::Register).collect();
        if let Some((ty, true)) = &parameter.pointee {
            let (copy, bytes) = (self.allocate(name, ty)?, Operand::Number(ty.bytes() as i64));
            let addressing = Addressing { space: Space::Private, is_volatile: false };
            self.effect(Operation::CopyMemory(addressing), [copy, *operands.first()?, bytes]);
            operands = smallvec![copy];
        }
        self.values.insert(name, operands);
        Some(())
    }

    fn end(&mut self, last: &Instruction<'a>, labels: &FxHashMap<&str, BlockId>) -> Option<End> {
        let target = |label: &Typed| labels.get(label.local()?).copied();
        Some(match (last.opcode, &last.operands[..]) {
            ("br", [only]) => End::Jump(target(only)?),
            ("br", [condition, then, otherwise]) => {
                End::Choose(self.operand(condition)?, vec![(0, target(otherwise)?)], target(then)?)
            }
            ("switch", [value, otherwise, cases @ ..]) => {
                let case = |case: &[Typed]| match case[0].value {
                    Value::Integer(number) => Some((number, target(&case[1])?)),
                    _ => Some((0, target(&case[1])?)),
                };
                let cases = cases.chunks_exact(2).map(case).collect::<Option<_>>()?;
                End::Choose(self.operand(value)?, cases, target(otherwise)?)
            }
            ("ret" | "unreachable", values) => {
                if let [value] = values {
                    let operands = self.operands(value)?;
                    self.assign(self.function.results.clone(), &operands);
                }
                End::Jump(labels.len() as BlockId)
            }
            _ => return None,
        })
    }

    pub fn allocate(&mut self, name: &str, ty: &Type) -> Option<Operand> {
        let index = self.function.variables.len().try_into().ok()?;
        self.function.variables.push(constants::variable(name, Space::Private, ty));
        Some(Operand::Private(index))
    }

    fn registers(&mut self, count: usize) -> Range<Register> {
        let start = self.function.register_count;
        self.function.register_count += count as u32;
        start..self.function.register_count
    }

    pub fn assign(&mut self, registers: impl IntoIterator<Item = Register>, operands: &[Operand]) {
        for (register, operand) in registers.into_iter().zip(operands) {
            let (inputs, outputs) = (smallvec![*operand], smallvec![register]);
            self.steps.push(Step {
                operation: Operation::Copy,
                inputs,
                outputs,
                place: self.place,
            });
        }
    }

    pub fn emit(
        &mut self,
        operation: Operation,
        inputs: impl IntoIterator<Item = Operand>,
        output_count: usize,
    ) -> Operands {
        if !operation.is_pure() {
            self.last_load = None;
        }
        let (inputs, outputs) = (inputs.into_iter().collect(), self.registers(output_count));
        self.steps.push(Step {
            operation,
            inputs,
            outputs: outputs.clone().collect(),
            place: self.place,
        });
        outputs.map(Operand::Register).collect()
    }

    pub fn effect(&mut self, operation: Operation, inputs: impl IntoIterator<Item = Operand>) {
        self.emit(operation, inputs, 0);
    }

    pub fn result(
        &mut self,
        operation: Operation,
        inputs: impl IntoIterator<Item = Operand>,
    ) -> Operand {
        self.emit(operation, inputs, 1)[0]
    }

    pub fn unary(&mut self, operation: Unary, input: Operand) -> Operand {
        self.result(Operation::Unary(operation), [input])
    }

    pub fn binary(
        &mut self,
        operation: Binary,
        bits: u8,
        left: Operand,
        right: Operand,
    ) -> Operand {
        self.result(Operation::Binary(operation, bits), [left, right])
    }

    pub fn index(&mut self, pointer: Operand, index: Operand, element_bytes: u64) -> Operand {
        match index {
            Operand::Number(0) => pointer,
            _ => self.result(Operation::Index(element_bytes as i64), [pointer, index]),
        }
    }

    /// Of a scalar.
    pub fn operand(&mut self, typed: &Typed<'a>) -> Option<Operand> {
        self.operands(typed)?.first().copied()
    }

    pub fn operands(&mut self, typed: &Typed<'a>) -> Option<Operands> {
        let repeated = |operand| Some(smallvec![operand; typed.ty.leaves()?.len()]);
        let bits = || typed.ty.scalar().map(|scalar| scalar.bits());
        match &typed.value {
            Value::Local(name) => {
                self.values.get(name).cloned().or_else(|| repeated(Operand::Unknown))
            }
            Value::Global(name) => repeated(self.lowering.variable(name)),
            Value::Integer(number) => repeated(Operand::Number(signed(*number, bits()?))),
            Value::Float(number) => {
                repeated(float_bits(*number, bits()?).map_or(Operand::Unknown, Operand::Number))
            }
            Value::Zero => repeated(Operand::Number(0)),
            Value::Undefined => repeated(Operand::Unset),
            Value::Splat(element) => repeated(self.operand(element)?),
            Value::Members(members) => {
                members.iter().try_fold(Operands::new(), |mut all, member| {
                    all.extend(self.operands(member)?);
                    Some(all)
                })
            }
            Value::Expression(expression) => self.instruction(expression),
            Value::Bytes(_) | Value::Assembly(_) => repeated(Operand::Unknown),
        }
    }
}
