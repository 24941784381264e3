//! Which functions a kernel is made of, and hashes that change when its code may.
//!
//! This goes by names alone, so it errs towards more even where the parser was lost.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::program::Unit;
use crate::semantic::{DeclFlags, ItemId, ItemSet};
use crate::text::{Symbol, TokenKind};

pub struct Reach<'a> {
    unit: &'a Unit,
    by_name: FxHashMap<Symbol, SmallVec<[ItemId; 1]>>,
    /// Whether functions can be told apart and followed at all.
    is_separable: bool,
    /// A hash of the build options, and of everything outside function definitions.
    shared_hash: u64,
}

impl<'a> Reach<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let mut by_name = FxHashMap::<_, SmallVec<_>>::default();
        let mut hasher = FxHasher::default();
        unit.profile.options.hash(&mut hasher);
        let mut is_separable =
            unit.profile.options.cpp_standard.is_none() && unit.expanded.incomplete_from.is_none();
        for (index, item) in unit.globals.items.entries() {
            is_separable &= item.head.facts.blocks.is_empty() && item.head.facts.faults.is_empty();
            is_separable &=
                !item.decls.iter().any(|id| unit.globals.decls[id].is(DeclFlags::RENAMED));
            match unit.function(index).and_then(|function| function.decl.name) {
                Some(name) => by_name.entry(name).or_default().push(index),
                None => item.hash(&unit.expanded).hash(&mut hasher),
            }
        }
        // Any pragma but a loop's may hold for the functions after it.
        let lasting = unit.expanded.pragmas.iter().filter(|pragma| !pragma.is_for_loop);
        lasting.for_each(|pragma| {
            (pragma.hash, unit.globals.item_at(pragma.position)).hash(&mut hasher)
        });
        Self { unit, by_name, is_separable, shared_hash: hasher.finish() }
    }

    /// The identifiers in an item.
    pub fn words(&self, item: ItemId) -> impl Iterator<Item = Symbol> {
        let tokens = self.unit.tokens(item).iter();
        tokens.filter(|token| token.kind == TokenKind::Identifier).map(|token| token.symbol)
    }

    /// The functions that `roots` may lead to.
    pub fn items(&self, roots: impl IntoIterator<Item = ItemId>) -> BTreeSet<ItemId> {
        if !self.is_separable {
            return self.unit.globals.items.ids().iter().collect();
        }
        let mut pending: Vec<ItemId> = roots.into_iter().collect();
        let mut reached = BTreeSet::from_iter(pending.iter().copied());
        while let Some(index) = pending.pop() {
            let named = self.words(index).filter_map(|word| self.by_name.get(&word)).flatten();
            pending.extend(named.filter(|item| reached.insert(**item)));
        }
        reached
    }

    /// The functions that `roots` may lead to, as a set that is quick to ask.
    pub fn from(&self, roots: impl IntoIterator<Item = ItemId>) -> ItemSet {
        let mut reached = ItemSet::new(self.unit.globals.items.end());
        for item in self.items(roots) {
            reached.insert(item);
        }
        reached
    }

    pub fn from_kernels(&self) -> ItemSet {
        self.from(self.unit.kernels().map(|kernel| kernel.item))
    }

    pub fn is_separable(&self) -> bool {
        self.is_separable
    }

    /// A hash of all the tokens that these reached items, in order, depend on.
    pub fn hash(&self, items: impl IntoIterator<Item = ItemId>) -> u64 {
        let mut hasher = FxHasher::with_seed(self.shared_hash as usize);
        for item in items {
            self.unit.item(item).hash(&self.unit.expanded).hash(&mut hasher);
        }
        hasher.finish()
    }
}
