//! Sums up each function together with all that it calls.

use crate::code::{Function, Operation, Space, Summary};

pub(super) fn summarise(functions: &mut [Function], index: u32, depth: usize) -> Summary {
    const MOST_DEPTH: usize = 100;
    let unknown = Summary { steps: u64::MAX, affects_others: true };
    if let Some(summary) =
        functions[index as usize].summary.or((depth > MOST_DEPTH).then_some(unknown))
    {
        return summary;
    }
    // This stands while it is being worked out, for a function that calls itself.
    functions[index as usize].summary = Some(unknown);
    let (mut summary, mut callees) = (Summary { steps: 0, affects_others: false }, Vec::new());
    for step in functions[index as usize].blocks.iter().flat_map(|block| &block.steps) {
        summary.steps += 1;
        summary.affects_others |= match &step.operation {
            Operation::Call(callee) => {
                callees.push(*callee);
                false
            }
            Operation::Store(how, _) | Operation::CopyMemory(how) | Operation::Fill(how) => {
                how.space != Space::Private
            }
            Operation::Clobber(space) => *space != Space::Private,
            Operation::Load(..) => false,
            other => !other.is_pure(),
        };
    }
    for callee in callees {
        let callee = summarise(functions, callee, depth + 1);
        summary.steps = summary.steps.saturating_add(callee.steps);
        summary.affects_others |= callee.affects_others;
    }
    functions[index as usize].summary = Some(summary);
    summary
}
