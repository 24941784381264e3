//! The program's top-level items and what they declare.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;

use super::*;
use crate::support::{Chunked, IdRange, IdSet, Memo, id_type};
use crate::text::{ExpandedPosition, ExpandedRange, ItemPosition, ItemRange, Symbol};

id_type! {
    /// One of a unit's items, in the order of their tokens.
    ItemId
}

pub type ItemSet = IdSet<ItemId>;

/// An item's head or body, parsed.
pub struct Part {
    pub facts: Facts,
    pub uses: Vec<Use>,
    /// Where a later stage keeps what it finds in this part, so that both are reused together.
    pub(crate) memo: Memo,
}

/// One declaration or function definition at file scope.
pub struct Item {
    pub tokens: ExpandedRange,
    /// All but a function's body. Its declarations have moved to `Globals::decls`.
    pub head: Part,
    pub head_tree: super::Tree,
    /// The declarations that the head made.
    pub decls: IdRange<DeclId>,
    /// The function that it defines, and where the body starts, counted within the item.
    pub function: Option<(DeclId, ItemPosition)>,
    /// Whether declarations may be missing before it.
    pub incomplete: bool,
    /// A hash of all that its body can depend on outside itself.
    pub environment: u64,
    /// Read on demand: a kernel reaches few of its headers' functions.
    pub(crate) body: OnceCell<Arc<Part>>,
    /// What `hash` gives, once it has been asked.
    pub(super) token_hash: OnceLock<u64>,
}

impl Item {
    /// All its tokens, counted within it.
    pub fn extent(&self) -> ItemRange {
        ItemRange { start: ItemPosition::FIRST, end: ItemPosition::new(self.tokens.len()) }
    }
}

#[derive(Clone, Default)]
pub struct Globals {
    pub items: Chunked<Arc<Item>, ItemId>,
    pub decls: Chunked<Decl, DeclId>,
    /// The latest declaration of each name; the flag is set for the tag of a record.
    pub(super) names: FxHashMap<(Symbol, bool), DeclId>,
    /// From the first declaration of a record, function or variable to its definition.
    pub(super) definitions: FxHashMap<DeclId, DeclId>,
    /// Names in text that could not be read, each with the first item that had it.
    pub(super) doubtful: FxHashMap<Symbol, ItemId>,
    /// Whether text that may declare anything could not be read.
    pub(super) incomplete: bool,
    /// Whether items are being skipped after a syntax error.
    pub(super) recovering: bool,
    /// How many tokens have been searched for closing brackets, over all the items.
    pub(super) searched: usize,
    pub(super) environment: u64,
    /// The first token that no item holds yet.
    pub(super) position: ExpandedPosition,
}

impl Globals {
    pub(crate) fn freeze(&mut self) {
        self.items.freeze();
        self.decls.freeze();
    }

    pub fn definition(&self, id: DeclId) -> Option<DeclId> {
        self.definitions.get(&self.decls[id].first).copied()
    }

    /// The latest file-scope declaration of `name` before `horizon`.
    pub fn lookup(&self, name: Symbol, is_tag: bool, horizon: DeclId) -> Option<DeclId> {
        let latest = self.names.get(&(name, is_tag)).copied();
        std::iter::successors(latest, |id| self.decls[*id].previous).find(|id| *id < horizon)
    }

    /// The tags or the ordinary names, declared before `horizon`, that `accepts` holds for.
    pub fn visible(
        &self,
        horizon: DeclId,
        tags: bool,
        accepts: impl Fn(Symbol) -> bool,
    ) -> impl Iterator<Item = DeclId> {
        let names =
            self.names.keys().filter(move |(name, is_tag)| *is_tag == tags && accepts(*name));
        names.filter_map(move |(name, _)| self.lookup(*name, tags, horizon))
    }

    /// The item that holds a token.
    pub fn item_at(&self, token: ExpandedPosition) -> Option<ItemId> {
        let index = self.items.partition_point(|item| item.tokens.end <= token);
        (index < self.items.end()).then_some(index)
    }

    pub(super) fn adopt(&mut self, facts: &mut Facts) {
        facts.definitions.clear();
        for name in facts.doubtful.drain(..) {
            self.doubtful.entry(name).or_insert(self.items.end());
        }
        for decl in facts.decls.drain(..) {
            let id = self.decls.end();
            if let Some(name) = decl.name.filter(|_| decl.is(DeclFlags::FILE_SCOPE)) {
                self.names.insert((name, decl.kind == DeclKind::Tag), id);
            }
            if decl.is(DeclFlags::DEFINITION) {
                self.definitions.entry(decl.first).or_insert(id);
            }
            self.decls.push(decl);
        }
        facts.base = self.decls.end();
    }
}

/// The declarations that one item sees: the program's, and its own.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub globals: &'a Globals,
    pub facts: &'a Facts,
    /// Whether `size_t` and global pointers have 64 bits.
    pub wide: bool,
}

impl<'a> Scope<'a> {
    pub fn decl(&self, id: DeclId) -> &'a Decl {
        let local = id
            .get()
            .checked_sub(self.facts.base.get())
            .and_then(|index| self.facts.decls.get(index as usize));
        local.unwrap_or_else(|| &self.globals.decls[id])
    }

    pub(crate) fn uses(&self) -> Vec<Use> {
        let Facts { references, blocks, base, .. } = self.facts;
        let uses =
            references.iter().filter_map(|&Reference { token, referent, usage, is_dead }| {
                let Referent::Decl(id) = referent else { return None };
                let Decl { kind, first, .. } = *self.decl(id);
                let is_shared =
                    matches!(kind, DeclKind::Function | DeclKind::Variable) && first < *base;
                let is_direct_call =
                    usage == Usage::Call && !blocks.iter().any(|block| block.contains(token));
                is_shared.then_some(Use { first, token, is_dead, is_direct_call })
            });
        uses.unique_by(|reference| (reference.first, reference.is_dead, reference.is_direct_call))
            .collect()
    }

    /// The definition of a struct, a union or an enumeration, if one is in sight.
    pub fn record(&self, ty: Type) -> Option<&'a Decl> {
        let TypeKind::Tagged(_, first, _) = ty.kind else { return None };
        let local = self.facts.definitions.get(&first).copied();
        let global =
            || self.globals.definitions.get(&first).copied().filter(|id| *id < self.facts.base);
        local.or_else(global).map(|id| self.decl(id))
    }

    /// The fields of a struct or union, with those of its unnamed members.
    pub fn fields(&self, ty: Type) -> Vec<DeclId> {
        let (mut fields, mut pending) = (Vec::new(), vec![ty]);
        while let Some(ty) = pending.pop() {
            let record =
                self.record(ty).filter(|_| !matches!(ty.kind, TypeKind::Tagged(Tag::Enum, ..)));
            for &id in record.into_iter().flat_map(|record| &record.members) {
                match self.decl(id) {
                    Decl { name: Some(_), .. } => fields.push(id),
                    unnamed => pending.push(unnamed.ty),
                }
            }
        }
        fields
    }

    pub fn field(&self, ty: Type, name: Symbol) -> Option<DeclId> {
        let is_named = |id: &DeclId| self.decl(*id).name == Some(name);
        let direct = self.record(ty)?.members.iter().copied().find(is_named);
        direct.or_else(|| self.fields(ty).into_iter().find(is_named))
    }
}
