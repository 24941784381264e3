//! Function bodies, which are parsed when something first needs them and cached by their tokens.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rustc_hash::FxBuildHasher;

use super::Unit;
use crate::semantic::{Facts, ItemId, Part, Tree, parse_body};
use crate::support::{Cancellation, Cancelled, Memo, uncancelled};

impl Unit {
    /// A function's body; empty for any other item.
    pub fn body(&self, item: ItemId) -> &Part {
        self.item(item).body.get().unwrap_or_else(|| {
            let set_aside = |tree| self.cache.spare_trees.put(self.body_key(item), tree);
            uncancelled(|cancellation| self.cached_body(item, set_aside, cancellation))
        })
    }

    /// What `derive` makes of a function's body. It runs once for each version of the body, on
    /// the tree of the parse that gave the facts, and its result is cached with them.
    pub(crate) fn derive_from_body<T: Send + Sync + 'static>(
        &self,
        item: ItemId,
        derive: impl FnOnce(&Facts, &Tree) -> Result<Vec<T>, Cancelled>,
        cancellation: Cancellation,
    ) -> Result<&[T], Cancelled> {
        let mut fresh = None;
        let body = self.cached_body(item, |tree| fresh = Some(tree), cancellation)?;
        body.memo.get_or_derive(|| {
            let key = self.body_key(item);
            let tree = match fresh.or_else(|| self.cache.spare_trees.take(key)) {
                Some(tree) => tree,
                None => self.parse_counted(item, cancellation)?.1,
            };
            let derived = derive(&body.facts, &tree)
                .inspect_err(|_| self.cache.spare_trees.put(key, tree))?;
            if !derived.is_empty() {
                self.cache.keep_body(key, body, derived.len());
            }
            Ok(derived)
        })
    }

    /// Parses a body anew. Its expressions are too many to keep, and quick to make again.
    pub fn parse_body(&self, item: ItemId) -> (Facts, Tree) {
        uncancelled(|cancellation| parse_body(self.context(), &self.globals, item, cancellation))
    }

    /// How many bodies this unit parsed for its facts and findings, not finding them in the cache.
    pub fn bodies_parsed(&self) -> u32 {
        self.bodies_parsed.load(Ordering::Relaxed)
    }

    /// `take_tree` gets the body's tree, if this call is the one that parses it.
    fn cached_body(
        &self,
        item: ItemId,
        take_tree: impl FnOnce(Tree),
        cancellation: Cancellation,
    ) -> Result<&Arc<Part>, Cancelled> {
        self.item(item).body.get_or_try_init(|| {
            let key = self.body_key(item);
            if let Some(body) = self.cache.body(key) {
                return Ok(body);
            }
            let (mut facts, tree) = self.parse_counted(item, cancellation)?;
            facts.references.shrink_to_fit();
            facts.decls.shrink_to_fit();
            let uses = self.scope(&facts).uses();
            let body = Arc::new(Part { uses, facts, memo: Memo::default() });
            take_tree(tree);
            self.cache.keep_body(key, &body, 0);
            Ok(body)
        })
    }

    fn parse_counted(
        &self,
        item: ItemId,
        cancellation: Cancellation,
    ) -> Result<(Facts, Tree), Cancelled> {
        self.bodies_parsed.fetch_add(1, Ordering::Relaxed);
        parse_body(self.context(), &self.globals, item, cancellation)
    }

    fn body_key(&self, item: ItemId) -> u64 {
        let item = self.item(item);
        FxBuildHasher.hash_one((self.key, item.environment, item.hash(&self.expanded)))
    }
}
