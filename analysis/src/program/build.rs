//! Preprocesses a main file and parses its items' heads, starting from the latest checkpoint.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::Xxh3;

use super::Unit;
use super::cache::{Cache, Checkpoint};
use crate::gpu::GpuSet;
use crate::preprocess::{Preprocessor, Profile};
use crate::semantic::{Context, ends_between_items, read_items};
use crate::support::{Cancellation, Cancelled};
use crate::text::{SourceFile, Sources, Token, sym};

impl Unit {
    /// The unit of the first of `candidates`.
    pub(super) fn build(
        main: &Arc<SourceFile>,
        candidates: GpuSet,
        profile: &Arc<Profile>,
        sources: &dyn Sources,
        cache: &Arc<Cache>,
        cancellation: Cancellation,
    ) -> Result<Self, Cancelled> {
        let gpus = candidates & profile.kin_of(candidates.first());
        let key = FxBuildHasher.hash_one((profile, gpus));
        let keys = checkpoint_keys(main, key);
        let is_current = |checkpoint: &Arc<Checkpoint>| {
            let mut dependencies = checkpoint.state.expanded.dependencies.iter();
            dependencies.all(|(path, hash)| {
                !cancellation.is_cancelled()
                    && sources.read(path).map(|source| (source.hash, source.path == main.path))
                        == hash.map(|hash| (hash, false))
            })
        };
        let latest =
            keys.iter().rev().find_map(|(_, key)| cache.checkpoints.get(key).filter(is_current));
        let mut globals =
            latest.as_ref().map(|checkpoint| checkpoint.globals.clone()).unwrap_or_default();
        let mut save = |preprocessor: &mut Preprocessor, end: u32| {
            cancellation.check()?;
            let expanded = &mut preprocessor.state.expanded;
            let is_shareable = !expanded.depends_on_main && !expanded.abandoned;
            if let Some((_, key)) = keys.iter().find(|(offset, _)| *offset == end)
                && is_shareable
                && ends_between_items(expanded.tokens.tail())
            {
                let new_tokens = expanded.tokens.tail().len() as u32;
                read_items(&mut globals, Context { profile, expanded, gpus }, cancellation)?;
                expanded.freeze();
                globals.freeze();
                let checkpoint = Checkpoint {
                    state: preprocessor.state.clone(),
                    globals: globals.clone(),
                    new_tokens,
                };
                cache.checkpoints.insert(*key, Arc::new(checkpoint));
            }
            Ok(())
        };

        let mut preprocessor = match &latest {
            Some(checkpoint) => Preprocessor::resume(
                checkpoint.state.clone(),
                main.clone(),
                profile,
                sources,
                cancellation,
            ),
            None => {
                let mut preprocessor =
                    Preprocessor::new(main.clone(), gpus, profile, sources, cancellation);
                preprocessor.read_preludes();
                save(&mut preprocessor, 0)?;
                preprocessor
            }
        };
        while let Some(end) = preprocessor.read_leading_include() {
            save(&mut preprocessor, end)?;
        }
        preprocessor.read_rest();
        cancellation.check()?;
        let expanded = preprocessor.state.expanded;
        if !expanded.abandoned {
            read_items(&mut globals, Context { profile, expanded: &expanded, gpus }, cancellation)?;
        }
        let (profile, cache) = (profile.clone(), cache.clone());
        Ok(Self { expanded, globals, profile, gpus, key, cache, bodies_parsed: AtomicU32::new(0) })
    }
}

/// For the start of `main` and each include among its opening directives: the offset after it,
/// and a key for all that the preprocessor's state there depends on, apart from other files.
fn checkpoint_keys(main: &SourceFile, key: u64) -> Vec<(u32, u64)> {
    let mut hasher = Xxh3::with_seed(key);
    let mut keys = vec![(0, hasher.digest())];
    main.path.parent().hash(&mut hasher);
    let lexed = main.lexed();
    let mut hashed = 0;
    for line in lexed
        .tokens
        .chunk_by(|_, next| !next.starts_line())
        .take_while(|line| line[0].symbol == sym::HASH)
    {
        if let [_, Token { symbol: sym::INCLUDE, .. }, .., last] = line {
            let end = main.line_range(main.line_of(lexed.end_of(last)) + 1).start;
            hasher.update(&main.code().as_bytes()[hashed..end as usize]);
            hashed = end as usize;
            keys.push((end, hasher.digest()));
        }
    }
    // Each checkpoint copies the tables of those before it.
    const MOST_KEPT: usize = 64;
    keys.drain(MOST_KEPT.min(keys.len() - 1)..keys.len() - 1);
    keys
}
