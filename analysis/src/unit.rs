//! One preprocessed and parsed program, for a class of GPUs that see the same tokens.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::Xxh3;

use crate::cache::{Cache, Checkpoint};
use crate::gpu::GpuSet;
use crate::preprocess::{Expanded, Preprocessor, Profile};
use crate::rules::{self, Checked};
use crate::semantic::*;
use crate::source::{FileRange, SourceFile, Sources};
use crate::symbol::sym;
use crate::token::{FileId, Span, Token, TokenRange};

pub struct Unit {
    pub expanded: Expanded,
    pub globals: Globals,
    pub profile: Arc<Profile>,
    /// The GPUs that cached findings cover.
    gpus: GpuSet,
    /// Of the profile and `gpus`.
    key: u64,
    cache: Arc<Cache>,
    bodies_lowered: AtomicU32,
}

/// A function that the program defines.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub item: u32,
    pub decl: &'a Decl,
}

impl Function<'_> {
    pub fn is_kernel(&self) -> bool {
        self.decl.is(DeclFlags::KERNEL)
    }
}

impl Unit {
    /// The unit of the first of `candidates`.
    pub(crate) fn build(
        main: &Arc<SourceFile>,
        candidates: GpuSet,
        profile: &Arc<Profile>,
        sources: &dyn Sources,
        cache: &Arc<Cache>,
    ) -> Self {
        let is_amdgcn = profile.gpus[candidates.first()].is_amdgcn();
        let gpus = candidates & profile.gpus.such_that(|gpu| gpu.is_amdgcn() == is_amdgcn);
        let key = FxBuildHasher.hash_one((profile, gpus));
        let keys = checkpoint_keys(main, key);
        let is_current = |checkpoint: &Arc<Checkpoint>| {
            let mut dependencies = checkpoint.state.expanded.dependencies.iter();
            dependencies.all(|(path, hash)| {
                sources.read(path).map(|source| (source.hash, source.path == main.path))
                    == hash.map(|hash| (hash, false))
            })
        };
        let latest =
            keys.iter().rev().find_map(|(_, key)| cache.checkpoints.get(key).filter(is_current));
        let mut globals =
            latest.as_ref().map(|checkpoint| checkpoint.globals.clone()).unwrap_or_default();
        let mut save = |preprocessor: &mut Preprocessor, end: u32| {
            let expanded = &mut preprocessor.state.expanded;
            let is_shareable = !expanded.depends_on_main && !expanded.abandoned;
            if let Some((_, key)) = keys.iter().find(|(own, _)| *own == end)
                && is_shareable
                && ends_between_items(expanded.tokens.tail())
            {
                let new_tokens = expanded.tokens.tail().len() as u32;
                read_items(&mut globals, Context { profile, expanded, gpus });
                expanded.freeze();
                globals.freeze();
                let checkpoint = Checkpoint {
                    state: preprocessor.state.clone(),
                    globals: globals.clone(),
                    new_tokens,
                };
                cache.checkpoints.insert(*key, Arc::new(checkpoint));
            }
        };

        let mut preprocessor = match &latest {
            Some(checkpoint) => {
                Preprocessor::resume(checkpoint.state.clone(), main.clone(), profile, sources)
            }
            None => {
                let mut preprocessor = Preprocessor::new(main.clone(), gpus, profile, sources);
                preprocessor.read_preludes();
                save(&mut preprocessor, 0);
                preprocessor
            }
        };
        while let Some(end) = preprocessor.read_leading_include() {
            save(&mut preprocessor, end);
        }
        preprocessor.read_rest();
        let expanded = preprocessor.state.expanded;
        if !expanded.abandoned {
            read_items(&mut globals, Context { profile, expanded: &expanded, gpus });
        }
        let (profile, cache) = (profile.clone(), cache.clone());
        Self { expanded, globals, profile, gpus, key, cache, bodies_lowered: AtomicU32::new(0) }
    }

    pub fn context(&self) -> Context<'_> {
        Context { profile: &self.profile, expanded: &self.expanded, gpus: self.gpus }
    }

    pub fn scope<'a>(&'a self, facts: &'a Facts) -> Scope<'a> {
        Scope { globals: &self.globals, facts, wide: self.context().is_wide() }
    }

    pub fn item(&self, index: u32) -> &Item {
        &self.globals.items[index]
    }

    /// The facts and findings of a function's body; empty for any other item.
    pub fn body(&self, index: u32) -> &Checked {
        let item = self.item(index);
        item.body.get_or_init(|| {
            let key =
                FxBuildHasher.hash_one((self.key, item.environment, item.hash(&self.expanded)));
            self.cache.bodies.get(&key).unwrap_or_else(|| {
                self.bodies_lowered.fetch_add(1, Ordering::Relaxed);
                let (mut facts, tree) = self.lower(index);
                let findings =
                    rules::check_body(self.context(), &self.globals, item, &facts, &tree);
                facts.references.shrink_to_fit();
                facts.decls.shrink_to_fit();
                let checked =
                    Arc::new(Checked { uses: self.scope(&facts).uses(), facts, findings });
                self.cache.bodies.insert(key, checked.clone());
                checked
            })
        })
    }

    /// Parses a body anew. Its expressions are too many to keep, and quick to make again.
    pub fn lower(&self, index: u32) -> (Facts, Tree) {
        lower_body(self.context(), &self.globals, index)
    }

    /// The facts of an item's head, then those of its body if it has one.
    pub fn facts(&self, index: u32) -> impl Iterator<Item = &Facts> {
        let item = self.item(index);
        [&item.head.facts].into_iter().chain(item.function.map(|_| &self.body(index).facts))
    }

    /// How many function bodies were parsed for this unit, not found in the cache.
    pub fn bodies_lowered(&self) -> u32 {
        self.bodies_lowered.load(Ordering::Relaxed)
    }

    pub fn function(&self, item: u32) -> Option<Function<'_>> {
        self.item(item).function.map(|(id, _)| Function { item, decl: &self.globals.decls[id.0] })
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        (0..self.globals.items.len()).filter_map(|item| self.function(item))
    }

    pub fn kernels(&self) -> impl Iterator<Item = Function<'_>> {
        self.functions().filter(Function::is_kernel)
    }

    /// The items that define the functions and variables that an item uses, with each kind of use.
    pub fn uses(&self, index: u32) -> impl Iterator<Item = (&Use, u32)> {
        let item = self.item(index);
        let parts = [&item.head].into_iter().chain(item.function.map(|_| self.body(index)));
        parts.flat_map(|part| &part.uses).filter_map(|own| {
            Some((own, self.globals.decls[self.globals.definition(own.first)?.0].item))
        })
    }

    /// For each item, whether `roots` lead to it through uses for which `follows` holds.
    pub fn reach(
        &self,
        roots: impl IntoIterator<Item = u32>,
        follows: impl Fn(&Use) -> bool,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.globals.items.len() as usize];
        let mut pending: Vec<u32> = roots.into_iter().collect();
        while let Some(item) = pending.pop() {
            if !std::mem::replace(&mut reached[item as usize], true) {
                pending
                    .extend(self.uses(item).filter(|(own, _)| follows(own)).map(|(_, item)| item));
            }
        }
        reached
    }

    /// The token at `index` within an item.
    pub fn token(&self, item: u32, index: u32) -> &Token {
        let tokens = self.item(item).tokens;
        &self.expanded.tokens[(tokens.start + index).min(tokens.end - 1)]
    }

    /// The written text of tokens that are counted within an item.
    pub fn span(&self, item: u32, range: TokenRange) -> Span {
        let tokens = self.item(item).tokens;
        let range = range.shifted(tokens.start);
        let range = TokenRange { end: range.end.clamp(tokens.start + 1, tokens.end), ..range };
        self.expanded.written(range).expect("an item has at least one token")
    }

    pub fn range(&self, item: u32, range: TokenRange) -> FileRange {
        self.expanded.resolve(self.span(item, range))
    }

    pub fn name_range(&self, decl: &Decl) -> FileRange {
        self.range(decl.item, TokenRange::at(decl.token))
    }

    pub fn item_span(&self, index: u32) -> Span {
        self.expanded.written(self.item(index).tokens).expect("an item has at least one token")
    }

    /// The item that `file` is included in the middle of, as a fragment of a function is.
    pub fn item_around(&self, file: FileId) -> Option<u32> {
        self.expanded.include_chain(Span { file, start: 0, end: 0 }).skip(1).find_map(|site| {
            self.items_in(site.file)
                .find(|item| self.item_span(*item).touches(site.file, site.start))
        })
    }

    /// The items that start in `file`.
    pub fn items_in(&self, file: FileId) -> impl Iterator<Item = u32> {
        let first = if file == FileId::MAIN { self.globals.items.tail_start() } else { 0 };
        (first..self.globals.items.len())
            .filter(move |item| self.expanded.site(self.token(*item, 0)).file == file)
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
