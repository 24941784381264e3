//! Sources that a host compiles apart and links. Wavelens builds one text, so they are joined where that
//! changes the meaning of none.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use wavelens_analysis::Unit;
use wavelens_analysis::semantic::{DeclFlags, DeclKind};

use crate::project::redefinitions;

/// What a source has at file scope.
pub struct Contents {
    /// The functions that it defines, and those that it only declares.
    defined: FxHashSet<String>,
    declared: FxHashSet<String>,
    /// A hash of each item's tokens.
    items: FxHashSet<u64>,
    redefinitions: usize,
}

impl Contents {
    pub fn of(unit: &Unit) -> Self {
        let defined: FxHashSet<String> =
            unit.functions().map(|function| function.decl.name_text().into()).collect();
        let functions = unit
            .globals
            .decls
            .iter()
            .filter(|decl| decl.kind == DeclKind::Function && decl.is(DeclFlags::FILE_SCOPE));
        let declared = functions
            .map(|decl| String::from(decl.name_text()))
            .filter(|name| !defined.contains(name));
        let hash = |item| {
            FxBuildHasher
                .hash_one(unit.tokens(item).iter().map(|token| token.symbol.text()).collect_vec())
        };
        Self {
            declared: declared.collect(),
            defined,
            items: unit.globals.items.ids().iter().map(hash).collect(),
            redefinitions: redefinitions(unit),
        }
    }

    pub fn calls(&self, other: &Self) -> bool {
        !self.declared.is_disjoint(&other.defined)
    }

    /// Whether it has just what `parts` have: no macro of one has changed another, and nothing clashes.
    pub fn is_union_of<'a>(&self, parts: impl Iterator<Item = &'a Self>) -> bool {
        self.redefinitions == 0
            && self.items == parts.flat_map(|part| part.items.iter().copied()).collect()
    }
}
