//! Drops the steps whose results nothing uses, reuses registers, and finds those that each block needs.

use itertools::Itertools;

use crate::code::{Block, End, Function, Operand, Operation, Register};

const UNASSIGNED: Register = Register::MAX;
/// Of blocks times registers.
const MOST_LIVENESS_BITS: usize = 1 << 28;

fn register(operand: &mut Operand) -> Option<&mut Register> {
    if let Operand::Register(register) = operand { Some(register) } else { None }
}

fn tested(end: &mut End) -> Option<&mut Register> {
    if let End::Choose(operand, ..) = end { register(operand) } else { None }
}

/// Fails if the function is too large.
pub(super) fn allocate(function: &mut Function) -> Option<()> {
    let (mut numbers, lasting) = number_lasting(function);
    let (mut free, mut count) = (Vec::new(), lasting);
    for block in &mut function.blocks {
        let mut read = |numbers: &mut [Register], free: &mut Vec<Register>, old: &mut Register| {
            let number = &mut numbers[*old as usize];
            if *number == UNASSIGNED {
                *number = free.pop().unwrap_or_else(|| {
                    count += 1;
                    count - 1
                });
            }
            *old = *number;
        };
        tested(&mut block.end).into_iter().for_each(|old| read(&mut numbers, &mut free, old));
        block.steps.reverse();
        block.steps.retain_mut(|step| {
            let is_used = |output: &Register| numbers[*output as usize] != UNASSIGNED;
            match &mut step.operation {
                // clang reads one element of a vector by loading all of it.
                Operation::Load(_, parts) if parts.len() > 1 => {
                    let used = parts.iter().copied().zip(step.outputs.iter().copied());
                    (*parts, step.outputs) = used.filter(|(_, output)| is_used(output)).unzip();
                }
                pure if pure.is_pure() && !step.outputs.iter().any(is_used) => return false,
                _ => {}
            }
            let written = step.outputs.clone();
            step.outputs.iter_mut().for_each(|old| read(&mut numbers, &mut free, old));
            for old in written {
                if numbers[old as usize] >= lasting {
                    free.push(std::mem::replace(&mut numbers[old as usize], UNASSIGNED));
                }
            }
            let inputs = step.inputs.iter_mut().filter_map(register);
            inputs.for_each(|old| read(&mut numbers, &mut free, old));
            true
        });
        block.steps.reverse();
    }
    for old in function.parameters.iter_mut().chain(&mut function.results) {
        *old = numbers[*old as usize];
    }
    function.register_count = count;
    (function.blocks.len() * lasting as usize <= MOST_LIVENESS_BITS)
        .then(|| find_live(function, lasting))
}

/// Numbers the registers that carry a value from one block to another, and returns how many they are.
fn number_lasting(function: &mut Function) -> (Vec<Register>, Register) {
    let (mut numbers, mut count) = (vec![UNASSIGNED; function.register_count as usize], 0);
    let mut keep = |old: Register| {
        if numbers[old as usize] == UNASSIGNED {
            (numbers[old as usize], count) = (count, count + 1);
        }
    };
    function.parameters.iter().chain(&function.results).for_each(|old| keep(*old));
    let mut written_in = vec![usize::MAX; function.register_count as usize];
    for (index, block) in function.blocks.iter_mut().enumerate() {
        visit(block, |old, is_written| match is_written {
            true => written_in[old as usize] = index,
            false if written_in[old as usize] != index => keep(old),
            false => {}
        });
    }
    (numbers, count)
}

/// Each register in order, with whether it is written.
fn visit(block: &mut Block, mut visitor: impl FnMut(Register, bool)) {
    for step in &mut block.steps {
        step.inputs.iter_mut().filter_map(register).for_each(|input| visitor(*input, false));
        step.outputs.iter().for_each(|output| visitor(*output, true));
    }
    tested(&mut block.end).into_iter().for_each(|input| visitor(*input, false));
}

fn find_live(function: &mut Function, lasting: Register) {
    let words = (lasting as usize).div_ceil(64);
    let place = |register: Register| (register as usize / 64, 1u64 << (register % 64));
    let mut live = vec![vec![0u64; words]; function.blocks.len()];
    let mut written = live.clone();
    for (index, block) in function.blocks.iter_mut().enumerate() {
        visit(block, |register, is_written| match place(register) {
            _ if register >= lasting => {}
            (word, bit) if is_written => written[index][word] |= bit,
            (word, bit) => live[index][word] |= bit & !written[index][word],
        });
    }
    for (word, bit) in function.results.iter().copied().map(place) {
        live[function.blocks.len() - 1][word] |= bit;
    }
    let targets = |block: &mut Block| {
        block.end.targets().into_iter().map(|target| *target as usize).collect_vec()
    };
    let targets = function.blocks.iter_mut().map(targets).collect_vec();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (index, targets) in targets.iter().enumerate().rev() {
            for (target, word) in itertools::iproduct!(targets, 0..words) {
                let new = live[*target][word] & !written[index][word] & !live[index][word];
                live[index][word] |= new;
                has_grown |= new != 0;
            }
        }
    }
    for (block, live) in function.blocks.iter_mut().zip(live) {
        for (start, mut bits) in (0..).step_by(64).zip(live) {
            while bits != 0 {
                block.live.push(start + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
    }
}
