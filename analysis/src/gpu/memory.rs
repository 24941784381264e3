//! How a GPU serves one wave's access: the banks of its LDS, and the lines of its vector cache.
//!
//! The sizes are from AMD's ISA guides and LLVM's processor features. The lanes that share a cycle are from
//! AMD's Composable Kernel manual, and from published measurements of CDNA 3 and 4 and RDNA 3 and 4.

use itertools::Itertools;

use super::{Processor, ProcessorSet};

const WORD: i64 = 4;
/// The most that one instruction moves for a lane.
pub const WIDEST_ACCESS: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemorySystem {
    pub banks: u8,
    pub line_bytes: u8,
    /// For a read of 16 bytes: the cycle of each run of four lanes, within 32.
    wide_read_cycles: Option<[u8; 8]>,
}

/// Each active lane, with its address.
pub type Addresses<'a> = &'a [(u8, i64)];

impl Processor {
    /// `None` where AMD has not described it, and for a whole generation.
    pub fn memory_system(&self) -> Option<MemorySystem> {
        let is = |names: &str| ProcessorSet::parse(names).contains(self);
        let version = self.isa_version();
        if !self.is_amdgcn() || self.is_generic() || version >= 12_500 {
            return None;
        }
        let (banks, wide_read_cycles) = match () {
            _ if is("gfx702 gfx703 gfx705 gfx810") => (16, None),
            _ if is("gfx950") => (64, Some([0, 1, 1, 0, 1, 0, 0, 1])),
            _ if version >= 12_000 => (32, None),
            _ => (32, Some([0, 1, 2, 3, 1, 0, 3, 2])),
        };
        let line_bytes = if version >= 9400 { 128 } else { 64 };
        Some(MemorySystem { banks, line_bytes, wide_read_cycles })
    }
}

fn units(address: i64, bytes: u8, unit: i64) -> impl Iterator<Item = i64> {
    address.div_euclid(unit)..=address.saturating_add(i64::from(bytes) - 1).div_euclid(unit)
}

impl MemorySystem {
    /// The most words that lanes of one cycle want from one bank; 1 is no conflict.
    pub fn ways(&self, addresses: Addresses, bytes: u8, is_write: bool) -> usize {
        let bytes = bytes.min(WIDEST_ACCESS);
        let lanes_in_cycle = self.banks / bytes.div_ceil(WORD as u8);
        let cycle = |lane: u8| match self.wide_read_cycles {
            Some(cycles) if bytes == WIDEST_ACCESS && !is_write => {
                lane / 32 * 8 + cycles[usize::from(lane % 32 / 4)]
            }
            _ => lane / lanes_in_cycle,
        };
        let words = addresses
            .iter()
            .flat_map(|(lane, at)| units(*at, bytes, WORD).map(|word| (cycle(*lane), word)));
        let banks =
            words.unique().counts_by(|(cycle, word)| (cycle, word.rem_euclid(self.banks.into())));
        banks.into_values().max().unwrap_or(1)
    }

    /// The cache lines that it touches, and the fewest that could hold its bytes.
    pub fn lines(&self, addresses: Addresses, bytes: u8) -> (usize, usize) {
        let distinct = addresses.iter().map(|(_, at)| *at).unique().collect_vec();
        let touched = distinct
            .iter()
            .flat_map(|at| units(*at, bytes, self.line_bytes.into()))
            .unique()
            .count();
        (touched, (distinct.len() * usize::from(bytes)).div_ceil(self.line_bytes.into()))
    }
}
