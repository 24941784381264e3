//! What a kernel's code says about the launches that it is meant for.

use itertools::Itertools;

use crate::code::{Operand, Operation, Program, Query, Space, Variable};
use crate::machine::Parameter;
use crate::values::Binary;

/// What a kernel's code has, whether or not it is reached.
#[derive(Default)]
pub struct Uses<'a> {
    pub local_id: [bool; 3],
    pub global_id: [bool; 3],
    pub group_id: [bool; 3],
    pub has_barrier: bool,
    pub has_local_memory: bool,
    pub local_arrays: Vec<&'a Variable>,
    /// The numbers that it divides by, but for powers of two.
    pub divisors: Vec<u64>,
}

impl<'a> Uses<'a> {
    pub fn of(program: &'a Program, kernel: u32, parameters: &[Parameter]) -> Self {
        let (mut uses, mut reached, mut next) = (Self::default(), vec![kernel], 0);
        let (mut variables, mut is_reached) = (Vec::new(), vec![false; program.functions.len()]);
        while let Some(function) =
            reached.get(next).map(|index| &program.functions[*index as usize])
        {
            next += 1;
            for step in function.blocks.iter().flat_map(|block| &block.steps) {
                variables.extend(step.inputs.iter().filter_map(|input| match input {
                    Operand::Variable(index) => Some(usize::from(*index)),
                    _ => None,
                }));
                let axes = match step.operation {
                    Operation::Query(Query::LocalId | Query::Lane | Query::WaveId) => {
                        &mut uses.local_id
                    }
                    Operation::Query(Query::GlobalId) => &mut uses.global_id,
                    Operation::Query(Query::GroupId) => &mut uses.group_id,
                    Operation::Call(callee)
                        if !std::mem::replace(&mut is_reached[callee as usize], true) =>
                    {
                        reached.push(callee);
                        continue;
                    }
                    Operation::Barrier
                    | Operation::Collective(_)
                    | Operation::AsyncCopy(_)
                    | Operation::Wait => {
                        uses.has_barrier = true;
                        continue;
                    }
                    Operation::Binary(Binary::Divide(_) | Binary::Remainder(_), _) => {
                        if let Operand::Number(divisor @ 3..) = step.inputs[1] {
                            uses.divisors.extend(
                                Some(divisor as u64).filter(|divisor| !divisor.is_power_of_two()),
                            );
                        }
                        continue;
                    }
                    _ => continue,
                };
                for (axis, is_used) in (0..).zip(axes) {
                    *is_used |= !matches!(step.inputs[0], Operand::Number(other) if other != axis);
                }
            }
        }
        let variables = variables.into_iter().unique().map(|index| &program.variables[index]);
        uses.local_arrays = variables.filter(|variable| variable.space == Space::Local).collect();
        uses.has_local_memory =
            !uses.local_arrays.is_empty() || parameters.iter().any(Parameter::is_local);
        uses
    }
}
