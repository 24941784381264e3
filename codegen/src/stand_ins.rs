//! Chooses a few kernels that do to the edited ones' functions all that the rest of the program does.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use crate::protocol::{Effect, Footprint, Influence, Outcome};
use crate::{SourceHashes, substitutes};

/// The edited kernels, and some that have the effect of all others on the functions and variables `within`.
pub(crate) struct StandIns {
    pub kernels: Vec<String>,
    pub within: BTreeSet<String>,
}

/// What the last survey found.
#[derive(Clone, Default)]
pub(crate) struct Footprints {
    whole: Arc<Effect>,
    /// Each with the hash of the kernel that it is of.
    by_kernel: BTreeMap<String, (u64, Arc<Footprint>)>,
}

impl Footprints {
    /// Those of the kernels that have not changed since.
    pub fn current<'a>(&'a self, sources: &SourceHashes) -> Vec<&'a Footprint> {
        let holds = |(name, source): &(&str, u64)| {
            self.by_kernel.get(*name).filter(|(old, _)| old == source).map(|(_, own)| &**own)
        };
        sources.kernels.iter().filter_map(holds).collect()
    }

    pub fn update(&mut self, sources: &SourceHashes, found: Influence) {
        self.whole = Arc::new(found.whole);
        self.by_kernel.retain(|name, (source, _)| sources.of(name) == *source);
        for own in found.footprints {
            self.by_kernel.insert(own.kernel.clone(), (sources.of(&own.kernel), Arc::new(own)));
        }
    }

    /// `None` if no kernel was `edited`, or one that has never been surveyed.
    pub fn stand_ins(&self, sources: &SourceHashes, edited: &[String]) -> Option<StandIns> {
        if edited.is_empty() {
            return None;
        }
        let mut within = BTreeSet::new();
        for name in edited {
            within.extend(self.by_kernel.get(name)?.1.reach.iter().cloned());
        }
        let mut others = self.current(sources);
        others.retain(|own| !edited.contains(&own.kernel));
        others.sort_by_key(|own| own.instructions);
        // Nothing is known of a kernel that has changed, so it stands for itself.
        let known: BTreeSet<&str> = others.iter().map(|own| own.kernel.as_str()).collect();
        let unknown = sources.kernels.iter().map(|(name, _)| *name);
        let kernels = unknown.filter(|name| !known.contains(name));
        let kernels = kernels.chain(choose(&self.whole, &others, &within)).map(String::from);
        Some(StandIns { kernels: kernels.collect(), within })
    }
}

/// Some of `others`, which come smallest first.
fn choose<'a>(
    whole: &Effect,
    others: &[&'a Footprint],
    within: &BTreeSet<String>,
) -> BTreeSet<&'a str> {
    let mut open = substitutes::among(whole.keys(), within);
    open.extend(within.iter().cloned());
    // The inliner is more willing where there is no other call.
    let state = |own: &Outcome| (own.hash, own.users.is_subset(within));
    // Each further caller can only widen what LLVM assumes of a function. So where one kernel alone
    // leaves it as the whole program does, so does every program between the two.
    let settles = |own: &Footprint, name: &String| {
        own.alone.get(name).is_some_and(|alone| Some(state(alone)) == whole.get(name).map(state))
    };
    let mut chosen = BTreeSet::new();
    loop {
        let gain = |own: &Footprint| open.iter().filter(|name| settles(own, name)).count();
        let best = others.iter().min_by_key(|own| Reverse(gain(own)));
        let Some(best) = best.filter(|own| gain(own) > 0) else { break };
        open.retain(|name| !settles(best, name));
        chosen.insert(best.kernel.as_str());
    }
    // For the rest it takes one kernel for each way in which they are called.
    for name in &open {
        let callers = others.iter().filter(|own| own.reach.contains(name));
        let callers = callers.sorted_by_key(|own| !chosen.contains(own.kernel.as_str()));
        let distinct = callers.unique_by(|own| way_to(name, own, others));
        chosen.extend(distinct.map(|own| own.kernel.as_str()).collect_vec());
    }
    chosen
}

/// What a kernel alone makes of `name`, and of the shared functions that lead to it.
fn way_to<'a>(
    name: &'a String,
    kernel: &'a Footprint,
    all: &[&Footprint],
) -> BTreeMap<&'a String, Option<u64>> {
    let is_shared =
        |name: &&String| all.iter().filter(|own| own.reach.contains(*name)).nth(1).is_some();
    let (mut way, mut pending) = (BTreeMap::new(), vec![name]);
    while let Some(name) = pending.pop() {
        let outcome = kernel.alone.get(name);
        if way.insert(name, outcome.map(|own| own.hash)).is_none() {
            pending.extend(outcome.iter().flat_map(|own| &own.users).filter(is_shared));
        }
    }
    way
}
