//! Which items use which, by the references that the parser resolved.

use super::Unit;
use crate::semantic::{ItemId, ItemSet, Use};
use crate::support::{Cancelled, uncancelled};

impl Unit {
    /// The items that define the functions and variables that an item uses, with each kind of use.
    pub fn uses(&self, id: ItemId) -> impl Iterator<Item = (&Use, ItemId)> {
        let item = self.item(id);
        let parts = [&item.head].into_iter().chain(item.function.map(|_| self.body(id)));
        parts.flat_map(|part| &part.uses).filter_map(|reference| {
            let definition = self.globals.definition(reference.first)?;
            Some((reference, self.globals.decls[definition].item))
        })
    }

    /// The items that `roots` lead to through uses for which `follows` holds.
    pub fn reach(
        &self,
        roots: impl IntoIterator<Item = ItemId>,
        follows: impl Fn(&Use) -> bool,
    ) -> ItemSet {
        uncancelled(|_| self.visit_reached(roots, follows, |_| Ok(())))
    }

    /// As `reach`, calling `visit` on each item before its body is read for its uses.
    pub(crate) fn visit_reached(
        &self,
        roots: impl IntoIterator<Item = ItemId>,
        follows: impl Fn(&Use) -> bool,
        mut visit: impl FnMut(ItemId) -> Result<(), Cancelled>,
    ) -> Result<ItemSet, Cancelled> {
        let mut reached = ItemSet::new(self.globals.items.end());
        let mut pending: Vec<ItemId> = roots.into_iter().collect();
        while let Some(item) = pending.pop() {
            if reached.insert(item) {
                visit(item)?;
                let followed = self.uses(item).filter(|(reference, _)| follows(reference));
                pending.extend(followed.map(|(_, used)| used));
            }
        }
        Ok(reached)
    }
}
