//! Hashes of the tokens that each kernel is made of, which say when its figures are out of date.

use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wavelens_analysis::Unit;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::symbol::Symbol;

use crate::Kernel;

pub struct SourceHashes<'a> {
    unit: &'a Unit,
    pub(crate) reach: Reach<'a>,
    /// For each item, whether it can affect some kernel.
    pub(crate) reached: Vec<bool>,
    /// In source order.
    pub(crate) kernels: Vec<(&'static str, u64)>,
    positions: FxHashMap<&'static str, usize>,
    pub(crate) whole: u64,
    /// Whether the program can only be compiled whole.
    pub(crate) is_opaque: bool,
}

impl<'a> SourceHashes<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let reach = Reach::new(unit);
        let mut reached = reach.from_kernels();
        // Formats are numbered across the program, also in functions that nothing calls.
        let printf = Symbol::new("printf");
        if reached
            .iter()
            .positions(|own| *own)
            .any(|item| reach.words(item as u32).contains(&printf))
        {
            reached.fill(true);
        }
        let whole = reach.hash(reached.iter().positions(|own| *own).map(|item| item as u32));
        // A block's kernel is known only by its line, and is numbered across the program.
        let has_blocks = || {
            unit.functions().any(|own| {
                reached[own.item as usize] && !unit.body(own.item).facts.blocks.is_empty()
            })
        };
        let is_opaque = !reach.is_separable() || has_blocks();
        let source = |item: u32| if is_opaque { whole } else { reach.hash(reach.items([item])) };
        let kernels: Vec<_> =
            unit.kernels().map(|kernel| (kernel.decl.name_text(), source(kernel.item))).collect();
        let positions = kernels.iter().map(|(name, _)| *name).zip(0..).collect();
        Self { unit, reach, reached, kernels, positions, whole, is_opaque }
    }

    pub fn of(&self, kernel: &str) -> u64 {
        self.positions.get(kernel).map_or(self.whole, |at| self.kernels[*at].1)
    }

    pub(crate) fn of_all(&self, kernels: &[String]) -> u64 {
        let each = kernels.iter().map(|name| self.of(name)).collect_vec();
        FxBuildHasher.hash_one((each, self.is_opaque.then_some(self.whole)))
    }

    /// The functions that `kernels` lead to, if enough others are then left out.
    pub(crate) fn small_part(&self, kernels: &[String]) -> Option<Vec<bool>> {
        /// Leaving out fewer tokens saves less than a second compile costs.
        const WORTH_LEAVING_OUT: u32 = 500;
        let unit = self.unit;
        let roots =
            unit.kernels().filter(|own| kernels.iter().any(|name| name == own.decl.name_text()));
        let kept = self.reach.from(roots.map(|own| own.item));
        let is_left_out = |item: &u32| self.reached[*item as usize] && !kept[*item as usize];
        let left_out = unit.functions().map(|own| own.item).filter(is_left_out);
        let tokens = left_out.map(|item| unit.item(item).tokens).map(|own| own.end - own.start);
        (tokens.sum::<u32>() >= WORTH_LEAVING_OUT).then_some(kept)
    }

    /// Whether any kernel is so small a part.
    pub(crate) fn has_small_part(&self) -> bool {
        self.kernels.iter().any(|(name, _)| self.small_part(&[name.to_string()]).is_some())
    }

    /// In source order, blocks last.
    pub(crate) fn in_order(&self, kernels: impl Iterator<Item = Arc<Kernel>>) -> Vec<Arc<Kernel>> {
        let position = |name: &str| self.positions.get(name).copied().unwrap_or(usize::MAX);
        kernels.sorted_by_cached_key(|own| (position(&own.name), own.name.clone())).collect()
    }
}
