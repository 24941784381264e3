//! Work that outlives one version of one file, keyed by content and evicted by size.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::{Cache as Store, DefaultLifecycle};
use rustc_hash::FxBuildHasher;

use crate::preprocess::State;
use crate::rules::Checked;
use crate::semantic::Globals;

/// The preprocessor and the parser, just after one of a main file's leading includes.
pub(crate) struct Checkpoint {
    pub state: State,
    pub globals: Globals,
    /// The tokens that this adds to the checkpoint before it.
    pub new_tokens: u32,
}

#[derive(Clone)]
pub(crate) struct Bytes;

impl Weighter<u64, Arc<Checkpoint>> for Bytes {
    fn weight(&self, _: &u64, checkpoint: &Arc<Checkpoint>) -> u64 {
        // Its tokens and what was made of them, and its own copies of the tables of names.
        let names = checkpoint.globals.items.len() + checkpoint.state.expanded.macros.len();
        u64::from(checkpoint.new_tokens) * 48 + u64::from(names) * 48
    }
}

impl Weighter<u64, Arc<Checked>> for Bytes {
    fn weight(&self, _: &u64, body: &Arc<Checked>) -> u64 {
        let Checked { facts, uses, findings } = &**body;
        // Faults and findings hold text, and half-typed code has many.
        let messages = 512 * (facts.faults.len() + findings.len());
        let lists = size_of_val(&facts.references[..])
            + size_of_val(&facts.decls[..])
            + size_of_val(&uses[..]);
        (512 + lists + messages) as u64
    }
}

pub struct Cache {
    pub(crate) checkpoints: Store<u64, Arc<Checkpoint>, Bytes, FxBuildHasher>,
    pub(crate) bodies: Store<u64, Arc<Checked>, Bytes, FxBuildHasher>,
}

impl Cache {
    /// A cache that holds about `bytes`.
    pub fn new(bytes: u64) -> Arc<Self> {
        Arc::new(Self { checkpoints: store(bytes / 4 * 3), bodies: store(bytes / 4) })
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
