//! Work that outlives one version of one file, keyed by content and evicted by size.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::{Cache as Store, DefaultLifecycle};
use rustc_hash::FxBuildHasher;

use super::spare_trees::SpareTrees;
use crate::preprocess::PreprocessorState;
use crate::semantic::{Globals, Part};

/// The preprocessor and the parser, just after one of a main file's leading includes.
pub(super) struct Checkpoint {
    pub state: PreprocessorState,
    pub globals: Globals,
    /// The tokens that this adds to the checkpoint before it.
    pub new_tokens: u32,
}

#[derive(Clone)]
pub(super) struct Bytes;

impl Weighter<u64, Arc<Checkpoint>> for Bytes {
    fn weight(&self, _: &u64, checkpoint: &Arc<Checkpoint>) -> u64 {
        // Its tokens and what was made of them, and its own copies of the tables of names.
        let names = checkpoint.globals.items.len() + checkpoint.state.expanded.macros.len();
        u64::from(checkpoint.new_tokens) * 48 + u64::from(names) * 48
    }
}

/// A body, and its size in bytes when it was stored.
type WeighedBody = (Arc<Part>, u64);

impl Weighter<u64, WeighedBody> for Bytes {
    fn weight(&self, _: &u64, (_, bytes): &WeighedBody) -> u64 {
        *bytes
    }
}

pub struct Cache {
    pub(super) checkpoints: Store<u64, Arc<Checkpoint>, Bytes, FxBuildHasher>,
    bodies: Store<u64, WeighedBody, Bytes, FxBuildHasher>,
    pub(super) spare_trees: SpareTrees,
}

impl Cache {
    /// A cache that holds about `bytes`.
    pub fn new(bytes: u64) -> Arc<Self> {
        const MOST_FOR_TREES: u64 = 2 << 20;
        Arc::new(Self {
            checkpoints: store(bytes / 4 * 3),
            bodies: store(bytes / 4),
            spare_trees: SpareTrees::new((bytes / 8).min(MOST_FOR_TREES) as usize),
        })
    }

    pub(super) fn body(&self, key: u64) -> Option<Arc<Part>> {
        self.bodies.get(&key).map(|(body, _)| body)
    }

    /// Stores a body whose memo has `memo_entries`, or weighs it again.
    pub(super) fn keep_body(&self, key: u64, body: &Arc<Part>, memo_entries: usize) {
        let Part { facts, uses, .. } = &**body;
        // Faults and findings hold text, and half-typed code has many.
        let messages = 512 * (facts.faults.len() + memo_entries);
        let lists = size_of_val(&facts.references[..])
            + size_of_val(&facts.decls[..])
            + size_of_val(&uses[..]);
        self.bodies.insert(key, (body.clone(), (512 + lists + messages) as u64));
    }
}

fn store<V: Clone>(bytes: u64) -> Store<u64, V, Bytes, FxBuildHasher>
where
    Bytes: Weighter<u64, V>,
{
    // One shard, because one entry may be a large part of the whole.
    let mut options = quick_cache::OptionsBuilder::new();
    let options = options.estimated_items_capacity(1024).weight_capacity(bytes).shards(1).build();
    Store::with_options(
        options.expect("the options are valid"),
        Bytes,
        FxBuildHasher,
        DefaultLifecycle::default(),
    )
}
