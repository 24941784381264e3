//! Live registers at each instruction, from LLVM's machine code after register allocation.
//!
//! Which operands an instruction defines and reads is LLVM's own word; no opcode is known here.

use std::ops::{BitOr, Sub};

use rustc_hash::FxHashMap;
use wavelens_analysis::anchor::Anchor;

use super::Pressure;
use crate::isa::{Location, frames};

const FIRST_AGPR: usize = 1024;
const FIRST_SGPR: usize = 1280;

/// One bit for each half of each register: VGPRs, then AGPRs, then SGPRs.
#[derive(Clone, Copy, PartialEq)]
struct Registers([u64; 44]);

impl Registers {
    const NONE: Self = Self([0; 44]);

    /// Adds an operand such as `vgpr4_vgpr5` or `vgpr3_hi16`.
    fn add(&mut self, operand: &str) {
        let halves: u64 = match operand.rsplit_once('_') {
            Some((_, "lo16")) => 1,
            Some((_, "hi16")) => 2,
            _ => 3,
        };
        for part in operand.split('_') {
            let first = match part.get(..4) {
                Some("vgpr") => 0,
                Some("agpr") => FIRST_AGPR,
                Some("sgpr") => FIRST_SGPR,
                _ => continue,
            };
            let Ok(index) = part[4..].parse::<u16>().map(|number| first + usize::from(number))
            else {
                continue;
            };
            if let Some(word) = self.0.get_mut(index / 32) {
                *word |= halves << (index % 32 * 2);
            }
        }
    }

    fn count(words: &[u64]) -> u32 {
        words.iter().map(|word| ((word | word >> 1) & 0x5555_5555_5555_5555).count_ones()).sum()
    }

    /// AGPRs count as VGPRs where the two share a file; elsewhere the fuller file decides.
    fn totals(&self, is_unified: bool) -> (u32, u32) {
        let vgprs = Self::count(&self.0[..FIRST_AGPR / 32]);
        let agprs = Self::count(&self.0[FIRST_AGPR / 32..FIRST_SGPR / 32]);
        (
            if is_unified { vgprs + agprs } else { vgprs.max(agprs) },
            Self::count(&self.0[FIRST_SGPR / 32..]),
        )
    }
}

impl BitOr for Registers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Sub for Registers {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

struct Instruction<'a> {
    operands: &'a str,
    place: &'a str,
}

impl Instruction<'_> {
    /// The registers that it defines and those that it reads.
    fn effects(&self) -> (Registers, Registers) {
        let (mut defined, mut read) = (Registers::NONE, Registers::NONE);
        let (results, inputs) = self.operands.split_once(" = ").unwrap_or(("", self.operands));
        // A call's mask lists the registers that it leaves alone.
        let inputs = inputs.split("<regmask").map(|part| {
            part.split_once('>').filter(|_| part.starts_with(" $")).map_or(part, |(_, rest)| rest)
        });
        let results = results.split(',').map(|operand| (operand, true));
        for (operand, is_result) in
            results.chain(inputs.flat_map(|part| part.split(',')).map(|operand| (operand, false)))
        {
            let Some((flags, register)) = operand.split_once('$') else { continue };
            let register = register
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
                .unwrap_or_default();
            let has = |flag| flags.split(' ').any(|written| written == flag);
            if is_result || has("implicit-def") || has("def") {
                defined.add(register);
            } else if !has("undef") {
                read.add(register);
            }
        }
        (defined, read)
    }
}

#[derive(Default)]
struct Block<'a> {
    successors: Vec<usize>,
    instructions: Vec<Instruction<'a>>,
}

fn blocks<'a>(dump: &'a str, function: &str) -> Vec<Block<'a>> {
    let body = dump
        .split_once(&format!("# Machine code for function {function}: "))
        .map_or("", |(_, rest)| rest);
    let number = |text: &'a str| text.split(|c: char| !c.is_ascii_digit()).next();
    let (mut blocks, mut names, mut edges) =
        (Vec::<Block>::new(), FxHashMap::default(), Vec::new());
    for line in body.lines().take_while(|line| !line.starts_with("# End machine code")) {
        if let Some(name) = line.strip_prefix("bb.") {
            names.insert(number(name), blocks.len());
            blocks.push(Block::default());
        } else if let Some(list) = line.strip_prefix("  successors: ") {
            edges.extend(
                list.split("%bb.")
                    .skip(1)
                    .map(|name| (blocks.len().saturating_sub(1), number(name))),
            );
        } else if let Some(block) = blocks.last_mut()
            && let Some(text) = line.strip_prefix("  ").map(str::trim_start)
            // A bundle's header repeats its members, and the others are bookkeeping.
            && !["liveins:", "BUNDLE", "}", "DBG_"].iter().any(|start| text.starts_with(start))
        {
            let (operands, place) = text
                .rsplit_once("; ")
                .filter(|_| text.contains("debug-location"))
                .unwrap_or((text, ""));
            block.instructions.push(Instruction {
                operands: operands.split(" :: (").next().unwrap_or(operands),
                place,
            });
        }
    }
    for (from, to) in edges {
        if let Some(block) = blocks.get_mut(from) {
            block.successors.extend(names.get(&to));
        }
    }
    blocks
}

/// The pressure at each place of `functions`, in the order of the code.
pub(crate) fn measure(
    dump: &str,
    functions: &[&str],
    is_unified: bool,
    anchor: &mut dyn FnMut(&Location) -> Option<Anchor>,
) -> Vec<Pressure> {
    let (mut found, mut known) = (Vec::<Pressure>::new(), FxHashMap::default());
    for function in functions {
        let blocks = blocks(dump, function);
        let summarise = |block: &Block| {
            let effects = block.instructions.iter().rev().map(Instruction::effects);
            effects.fold((Registers::NONE, Registers::NONE), |(all, needed), (defined, read)| {
                (all | defined, (needed - defined) | read)
            })
        };
        let summaries: Vec<_> = blocks.iter().map(summarise).collect();
        let mut live_in = vec![Registers::NONE; blocks.len()];
        let live_out = |block: &Block, live_in: &[Registers]| {
            block.successors.iter().fold(Registers::NONE, |all, next| all | live_in[*next])
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, (defined, needed)) in summaries.iter().enumerate().rev() {
                let live = (live_out(&blocks[index], &live_in) - *defined) | *needed;
                changed |= std::mem::replace(&mut live_in[index], live) != live;
            }
        }
        for block in &blocks {
            let mut live = live_out(block, &live_in);
            let mut counts = Vec::new();
            for instruction in block.instructions.iter().rev() {
                let (defined, read) = instruction.effects();
                let after = (live | defined).totals(is_unified);
                live = (live - defined) | read;
                let before = live.totals(is_unified);
                counts.push((instruction.place, before.0.max(after.0), before.1.max(after.1)));
            }
            for (place, vgprs, sgprs) in counts.into_iter().rev() {
                let index = *known.entry(place).or_insert_with(|| {
                    found.push(Pressure {
                        frames: frames(place).filter_map(|at| anchor(&at)).collect(),
                        vgprs,
                        sgprs,
                    });
                    found.len() - 1
                });
                (found[index].vgprs, found[index].sgprs) =
                    (found[index].vgprs.max(vgprs), found[index].sgprs.max(sgprs));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_stay_live_around_a_loop() {
        let dump = "# Machine code for function k: NoPHIs\nbb.0 (%ir-block.0):\n  successors: %bb.1(0x80000000); %bb.1(100.00%)
  $vgpr0_vgpr1 = LOAD undef $vgpr9, $sgpr0_sgpr1, debug-location !1 :: (load (s64)); a:1:1
bb.1:\n  successors: %bb.1(0x7c000000), %bb.2(0x04000000)
  $vgpr2 = ADD $vgpr0, $vgpr1, debug-location !2; a:2:1
  CALL killed $vgpr2, <regmask $vgpr40 $vgpr41>, implicit-def $vgpr3_lo16, debug-location !3; a:3:1
bb.2:\n  END debug-location !4; a:4:1\n# End machine code";
        let counts: Vec<_> = super::measure(dump, &["k"], false, &mut |_| None)
            .iter()
            .map(|live| (live.vgprs, live.sgprs))
            .collect();
        assert_eq!(counts, [(2, 2), (3, 0), (3, 0), (0, 0)]);
    }
}
