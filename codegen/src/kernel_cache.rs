//! The last results for one file on one GPU, and which of them an edit outdates.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::stand_ins::Footprints;
use crate::{Detail, Failure, Kernel, Libraries, Limits, SourceHashes};

#[derive(Clone)]
pub(crate) struct Entry {
    pub kernel: Arc<Kernel>,
    /// Of what the other kernels contribute to it; `None` until that has been surveyed.
    pub surroundings: Option<u64>,
    pub group: Vec<String>,
}

/// Kernels on which LLVM crashed or ran past a limit. They are not tried again until they change.
#[derive(Clone)]
pub(crate) struct Failed {
    pub kernels: Vec<String>,
    pub source: u64,
    pub failure: Failure,
}

#[derive(Clone, Default)]
pub struct KernelCache {
    pub(crate) entries: FxHashMap<String, Entry>,
    /// What all the entries were made with.
    pub(crate) setup: Option<(String, Detail, Libraries, Limits)>,
    /// The hash of the program for which every entry is known to hold.
    pub(crate) verified: Option<u64>,
    pub(crate) footprints: Footprints,
    /// Whether a preview has differed from the whole program's result, after which there are none.
    pub(crate) was_misled: bool,
    pub(crate) failed: Vec<Failed>,
}

impl KernelCache {
    /// `names`, and the kernels that were compiled as one group with any of them.
    pub(crate) fn with_groups(&self, mut names: Vec<String>) -> BTreeSet<String> {
        let mut all = BTreeSet::new();
        while let Some(name) = names.pop() {
            let group = self.entries.get(&name).map(|own| &own.group);
            if all.insert(name) {
                names.extend(group.into_iter().flatten().cloned());
            }
        }
        all
    }

    /// The entries that are not of these tokens.
    fn changed<'a>(
        &'a self,
        sources: &'a SourceHashes,
    ) -> impl Iterator<Item = (&'a String, &'a Entry)> {
        self.entries.iter().filter(|(name, own)| sources.of(name) != own.kernel.source)
    }

    /// The changed entries with their groups, and the kernels that have no entry.
    pub(crate) fn outdated(&self, sources: &SourceHashes) -> BTreeSet<String> {
        let edited = self.changed(sources);
        let new = sources
            .kernels
            .iter()
            .map(|(name, _)| *name)
            .filter(|name| !self.entries.contains_key(*name));
        self.with_groups(
            edited.map(|(name, _)| name.as_str()).chain(new).map(String::from).collect_vec(),
        )
    }

    /// The edited kernels among those that call functions which are not inlined.
    pub(crate) fn changed_in_groups(&self, sources: &SourceHashes) -> Vec<String> {
        let changed = self.changed(sources).filter(|(_, own)| !own.group.is_empty());
        changed.map(|(name, _)| name.clone()).collect()
    }

    pub(crate) fn confirm(&mut self, previewed: &[Arc<Kernel>]) {
        let summary = |own: &Kernel| (own.figures.clone(), own.listing.instructions().count());
        for early in previewed {
            if self
                .entries
                .get(&early.name)
                .is_some_and(|own| summary(&own.kernel) != summary(early))
            {
                tracing::warn!(
                    "the preview of {} was not exact, and has been replaced",
                    early.name
                );
                self.was_misled = true;
            }
        }
    }

    pub(crate) fn take(&mut self, names: &BTreeSet<String>) -> Vec<(String, Entry)> {
        names.iter().filter_map(|name| self.entries.remove_entry(name)).collect()
    }
}
