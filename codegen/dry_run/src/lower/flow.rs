//! Arranges a function's blocks so that running the earliest one that is waiting keeps work-items together.
//!
//! clang writes blocks in the order of the source. All that is missing is one block at the end of each
//! loop, where those that `continue` wait for the others.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::code::{Block, BlockId, End, Function};

pub(super) fn arrange(function: &mut Function) {
    let mut blocks = std::mem::take(&mut function.blocks);
    let exit = blocks.len() as BlockId - 1;
    let only_returns = |block: &Block| {
        block.steps.is_empty() && matches!(block.end, End::Jump(target) if target == exit)
    };
    let only_returns = blocks.iter().map(only_returns).collect_vec();

    // For each loop's first block, the last that goes back to it.
    let mut last_blocks = FxHashMap::<BlockId, BlockId>::default();
    for (index, block) in (0..).zip(&mut blocks) {
        for target in block.end.targets() {
            if only_returns[*target as usize] {
                *target = exit;
            } else if *target <= index {
                last_blocks.insert(*target, index);
            }
        }
    }
    let inner_first = last_blocks.into_iter().sorted_by_key(|(first, last)| (*last, !*first));
    let loops = inner_first.collect_vec();
    let moved = |old: BlockId| old + loops.partition_point(|(_, last)| *last < old) as BlockId;
    let latches = (1..).zip(&loops).map(|(count, (first, last))| (*first, last + count));
    let latches: FxHashMap<_, _> = latches.collect();

    let (places, mut loops_left) =
        (blocks.iter().map(|block| block.place).collect_vec(), loops.iter().peekable());
    for (index, mut block) in (0..).zip(blocks) {
        for target in block.end.targets() {
            *target = if *target <= index { latches[target] } else { moved(*target) };
        }
        function.blocks.push(Block { latch: latches.get(&index).copied(), ..block });
        for (first, _) in loops_left.peeking_take_while(|(_, last)| *last == index) {
            let (end, place) = (End::Repeat(moved(*first)), places[*first as usize]);
            function.blocks.push(Block { end, place, ..Block::default() });
        }
    }
}
