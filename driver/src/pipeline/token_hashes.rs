//! Hashes of the tokens that each kernel is made of.
//!
//! They are a model of what changes a kernel, and have gaps. So they choose what to preview, and tell
//! provisional figures from stale ones, but never make a figure exact.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use wavelens_analysis::Unit;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::semantic::ItemId;
use wavelens_analysis::text::sym;

pub(super) struct TokenHashes {
    /// The kernels that the analysis found, in source order.
    pub kernels: Vec<String>,
    by_kernel: FxHashMap<String, u64>,
    whole: u64,
    /// Whether one kernel can be compiled without the others.
    pub is_separable: bool,
}

impl TokenHashes {
    pub fn new(unit: &Unit) -> Self {
        let reach = Reach::new(unit);
        let reached = reach.items(unit.kernels().map(|kernel| kernel.item));
        // A block's kernel is numbered across the program.
        let has_blocks = |item: &ItemId| {
            unit.function(*item).is_some() && !unit.body(*item).facts.blocks.is_empty()
        };
        let is_separable = reach.is_separable() && !reached.iter().any(has_blocks);
        let whole = reach.hash(reached);
        let hash =
            |item: ItemId| if is_separable { reach.hash(reach.items([item])) } else { whole };
        let kernels: Vec<String> =
            unit.kernels().map(|kernel| kernel.decl.name_text().into()).collect();
        let hashes = unit.kernels().map(|kernel| hash(kernel.item));
        Self {
            by_kernel: kernels.iter().cloned().zip(hashes).collect(),
            kernels,
            whole,
            is_separable,
        }
    }

    /// A kernel that only the compiler knows, as a block's, may depend on anything.
    pub fn of(&self, kernel: &str) -> u64 {
        self.by_kernel.get(kernel).copied().unwrap_or(self.whole)
    }

    pub fn has(&self, kernel: &str) -> bool {
        self.by_kernel.contains_key(kernel)
    }

    /// Of these kernels and of every directive, since clang reads some that the analysis does not.
    pub fn with_directives(&self, unit: &Unit, kernels: &[String]) -> u64 {
        let mut hasher = FxHasher::default();
        kernels.iter().for_each(|kernel| self.of(kernel).hash(&mut hasher));
        kernels.is_empty().then_some(self.whole).hash(&mut hasher);
        for source in unit.expanded.file_ids().map(|file| unit.expanded.source(file)) {
            let lines = source.lexed().tokens.chunk_by(|_, next| !next.starts_line());
            let directives = lines.filter(|line| line[0].symbol == sym::HASH);
            directives.flatten().for_each(|token| token.symbol.text().hash(&mut hasher));
        }
        hasher.finish()
    }
}
