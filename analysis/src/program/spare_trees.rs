//! Trees of bodies that an editing feature parsed before the rules came to them.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::semantic::Tree;

/// Saves the rules a second parse. A search through headers parses many bodies that are never
/// checked, so all the trees go when they outgrow their room.
pub(super) struct SpareTrees {
    most_bytes: usize,
    /// By their bodies' keys in the cache, with their total size.
    trees: Mutex<(FxHashMap<u64, Tree>, usize)>,
}

impl SpareTrees {
    pub fn new(most_bytes: usize) -> Self {
        Self { most_bytes, trees: Mutex::default() }
    }

    pub fn put(&self, key: u64, tree: Tree) {
        let size = bytes(&tree);
        if size > self.most_bytes {
            return;
        }
        let (trees, total) = &mut *self.trees.lock();
        if *total + size > self.most_bytes {
            (*trees, *total) = Default::default();
        }
        *total += size;
        *total -= trees.insert(key, tree).as_ref().map_or(0, bytes);
    }

    pub fn take(&self, key: u64) -> Option<Tree> {
        let (trees, total) = &mut *self.trees.lock();
        trees.remove(&key).inspect(|tree| *total -= bytes(tree))
    }
}

/// An estimate: the other lists, and spare capacity, take about as much as the expressions.
fn bytes(tree: &Tree) -> usize {
    size_of::<Tree>() + 2 * size_of_val(&tree.exprs[..]) + size_of_val(&tree.statements[..])
}
