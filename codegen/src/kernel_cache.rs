//! The last results for one file on one GPU, and which of them an edit outdates.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::protocol::StandIns;
use crate::{Detail, Kernel, Libraries, SourceHashes};

#[derive(Clone)]
pub(crate) struct Entry {
    pub kernel: Arc<Kernel>,
    /// Of what the other kernels contribute to it; `None` until that has been surveyed.
    pub surroundings: Option<u64>,
    pub group: Vec<String>,
}

#[derive(Clone, Default)]
pub struct KernelCache {
    pub(crate) entries: FxHashMap<String, Entry>,
    /// What all the entries were made with.
    pub(crate) setup: Option<(String, Detail, Libraries)>,
    /// The hash of the program for which every entry is known to hold.
    pub(crate) verified: Option<u64>,
    /// Those found for the kernels that were edited last, with the hash of all the others.
    pub(crate) stand_ins: Option<(u64, Option<StandIns>)>,
}

impl KernelCache {
    /// `names`, and the kernels that were compiled as one group with any of them.
    pub(crate) fn with_groups(&self, mut names: Vec<String>) -> Vec<String> {
        let mut all = Vec::new();
        while let Some(name) = names.pop() {
            if !all.contains(&name) {
                names.extend(self.entries.get(&name).into_iter().flat_map(|own| own.group.clone()));
                all.push(name);
            }
        }
        all
    }

    /// The entries that are not of these tokens, and the kernels that have none.
    pub(crate) fn outdated(&self, sources: &SourceHashes) -> Vec<String> {
        let edited =
            self.entries.iter().filter(|(name, own)| sources.of(name) != own.kernel.source);
        let new = sources
            .kernels
            .iter()
            .map(|(name, _)| *name)
            .filter(|name| !self.entries.contains_key(*name));
        self.with_groups(
            edited.map(|(name, _)| name.as_str()).chain(new).map(String::from).collect_vec(),
        )
    }

    pub(crate) fn forget(&mut self, names: &[String]) {
        names.iter().for_each(|name| drop(self.entries.remove(name)));
    }
}
