//! One preprocessed and parsed program, for a class of GPUs that see the same tokens.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use super::Cache;
use crate::gpu::GpuSet;
use crate::preprocess::{Expanded, Profile};
use crate::semantic::*;
use crate::support::IdRange;
use crate::text::{ExpandedRange, FileId, FileRange, ItemPosition, ItemRange, Span, Token};

pub struct Unit {
    pub expanded: Expanded,
    pub globals: Globals,
    pub profile: Arc<Profile>,
    /// The GPUs that cached work is valid for: the class, and those that a macro split off later.
    pub(super) gpus: GpuSet,
    /// A hash of the profile and `gpus`, which is part of every key in the cache.
    pub(super) key: u64,
    pub(super) cache: Arc<Cache>,
    pub(super) bodies_parsed: AtomicU32,
}

/// A function that the program defines.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub item: ItemId,
    pub decl: &'a Decl,
}

impl Function<'_> {
    pub fn is_kernel(&self) -> bool {
        self.decl.is(DeclFlags::KERNEL)
    }
}

impl Unit {
    pub fn context(&self) -> Context<'_> {
        Context { profile: &self.profile, expanded: &self.expanded, gpus: self.gpus }
    }

    pub fn scope<'a>(&'a self, facts: &'a Facts) -> Scope<'a> {
        Scope { globals: &self.globals, facts, wide: self.context().is_wide() }
    }

    pub fn item(&self, id: ItemId) -> &Item {
        &self.globals.items[id]
    }

    /// The facts of an item's head, then those of its body if it has one.
    pub fn facts(&self, id: ItemId) -> impl Iterator<Item = &Facts> {
        let item = self.item(id);
        [&item.head.facts].into_iter().chain(item.function.map(|_| &self.body(id).facts))
    }

    pub fn function(&self, item: ItemId) -> Option<Function<'_>> {
        self.item(item).function.map(|(id, _)| Function { item, decl: &self.globals.decls[id] })
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.globals.items.ids().iter().filter_map(|item| self.function(item))
    }

    pub fn kernels(&self) -> impl Iterator<Item = Function<'_>> {
        self.functions().filter(Function::is_kernel)
    }

    /// A token of an item; its last, for a position past its end.
    pub fn token(&self, item: ItemId, position: ItemPosition) -> &Token {
        let tokens = self.item(item).tokens;
        &self.expanded.tokens
            [position.min(ItemPosition::new(tokens.len() - 1)).in_program(tokens.start)]
    }

    /// The expanded tokens of an item.
    pub fn tokens(&self, item: ItemId) -> &[Token] {
        self.expanded.tokens.slice(self.item(item).tokens)
    }

    /// The written text of tokens that are counted within an item.
    pub fn span(&self, item: ItemId, range: ItemRange) -> Span {
        let tokens = self.item(item).tokens;
        let end = range.end.in_program(tokens.start).clamp(tokens.start + 1, tokens.end);
        let range = ExpandedRange { start: range.start.in_program(tokens.start), end };
        self.expanded.written(range).expect("an item has at least one token")
    }

    pub fn range(&self, item: ItemId, range: ItemRange) -> FileRange {
        self.expanded.resolve(self.span(item, range))
    }

    pub fn name_range(&self, decl: &Decl) -> FileRange {
        self.range(decl.item, ItemRange::at(decl.token))
    }

    pub fn item_span(&self, id: ItemId) -> Span {
        self.expanded.written(self.item(id).tokens).expect("an item has at least one token")
    }

    /// The item that `file` is included in the middle of, as a fragment of a function is.
    pub fn item_around(&self, file: FileId) -> Option<ItemId> {
        self.expanded.include_chain(Span { file, start: 0, end: 0 }).skip(1).find_map(|site| {
            self.items_in(site.file)
                .find(|item| self.item_span(*item).touches(site.file, site.start))
        })
    }

    /// The items that start in `file`.
    pub fn items_in(&self, file: FileId) -> impl Iterator<Item = ItemId> {
        let first =
            if file == FileId::MAIN { self.globals.items.tail_start() } else { ItemId::FIRST };
        IdRange { start: first, end: self.globals.items.end() }.iter().filter(move |item| {
            self.expanded.site(self.token(*item, ItemPosition::FIRST)).file == file
        })
    }
}
