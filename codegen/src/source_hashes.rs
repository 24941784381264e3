//! Hashes of the tokens that each kernel is made of, which say when its figures are out of date.

use rustc_hash::FxHashMap;
use wavelens_analysis::Unit;
use wavelens_analysis::reach::Reach;

pub struct SourceHashes<'a> {
    pub(crate) reach: Reach<'a>,
    /// For each item, whether some kernel leads to it.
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
        let reached = reach.from_kernels();
        let whole = reach.hash(&reached);
        // A block's kernel is known only by its line, and is numbered across the program.
        let has_blocks = || {
            unit.functions().any(|own| {
                reached[own.item as usize] && !unit.body(own.item).facts.blocks.is_empty()
            })
        };
        let is_opaque = !reach.is_separable() || has_blocks();
        let source = |item: u32| if is_opaque { whole } else { reach.hash(&reach.from([item])) };
        let kernels: Vec<_> =
            unit.kernels().map(|kernel| (kernel.decl.name_text(), source(kernel.item))).collect();
        let positions = kernels.iter().map(|(name, _)| *name).zip(0..).collect();
        Self { reach, reached, kernels, positions, whole, is_opaque }
    }

    pub fn of(&self, kernel: &str) -> u64 {
        self.position(kernel).map_or(self.whole, |at| self.kernels[at].1)
    }

    pub(crate) fn position(&self, kernel: &str) -> Option<usize> {
        self.positions.get(kernel).copied()
    }
}
