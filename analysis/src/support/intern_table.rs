//! Gives equal values one id, and forgets those that are no longer in use.
//!
//! A *permanent* entry lasts as long as the process, and is read without a lock. A *temporary* one
//! is dropped some time after its last use. No id is given out twice, so an id that outlives its
//! entry can never stand for another value, in a hash or on the screen.

use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Shared;

/// Lower ids are those of permanent entries.
pub(crate) const FIRST_TEMPORARY: u32 = 1 << 27;

/// What the maps take for one entry, beside its value.
const ENTRY_BYTES: usize = 64;

/// Unused entries are looked for once the temporary ones have doubled, and grown by this much more.
const SLACK_BYTES: usize = 1 << 20;

/// `Owner` is what decides, with `is_in_use`, how long a temporary entry lives.
pub(crate) struct InternTable<T: ?Sized + 'static, Owner> {
    permanent: boxcar::Vec<&'static T>,
    entries: Mutex<Entries<T, Owner>>,
    /// Is told whether anything outside the table holds the value.
    is_in_use: fn(Owner, bool) -> bool,
}

struct Entries<T: ?Sized + 'static, Owner> {
    ids: FxHashMap<Shared<T>, u32>,
    temporary: FxHashMap<u32, (Arc<T>, Owner)>,
    next_temporary: u32,
    permanent_bytes: usize,
    temporary_bytes: usize,
    bytes_after_sweep: usize,
}

impl<T: ?Sized + Eq + Hash, Owner: Copy> InternTable<T, Owner> {
    pub fn new(is_in_use: fn(Owner, bool) -> bool) -> Self {
        let entries = Entries {
            ids: FxHashMap::default(),
            temporary: FxHashMap::default(),
            next_temporary: FIRST_TEMPORARY,
            permanent_bytes: 0,
            temporary_bytes: 0,
            bytes_after_sweep: 0,
        };
        Self { permanent: boxcar::Vec::new(), entries: Mutex::new(entries), is_in_use }
    }

    /// For a new value, `admit` is told the size of the permanent entries. It gives a copy of the
    /// value, and an owner if the entry is to be temporary.
    pub fn intern(
        &self,
        value: &T,
        admit: impl FnOnce(usize) -> (Box<T>, Option<Owner>),
    ) -> (u32, Shared<T>) {
        let mut entries = self.entries.lock();
        if let Some((value, id)) = entries.ids.get_key_value(value) {
            return (*id, value.clone());
        }
        let (id, value) = match admit(entries.permanent_bytes) {
            (value, None) => {
                let value: &'static T = Box::leak(value);
                entries.permanent_bytes += entry_bytes(value);
                let id = self.permanent.push(value);
                assert!(id < FIRST_TEMPORARY as usize, "the permanent ids are used up");
                (id as u32, Shared::Static(value))
            }
            (value, Some(owner)) => {
                if entries.temporary_bytes > 2 * entries.bytes_after_sweep + SLACK_BYTES {
                    entries.sweep(self.is_in_use);
                }
                let (id, value) = (entries.next_temporary, Arc::<T>::from(value));
                entries.next_temporary = id.checked_add(1).expect("the temporary ids are used up");
                entries.temporary_bytes += entry_bytes(&*value);
                entries.temporary.insert(id, (value.clone(), owner));
                (id, Shared::Counted(value))
            }
        };
        entries.ids.insert(value.clone(), id);
        (id, value)
    }

    /// Panics if the entry has been dropped.
    #[inline]
    pub fn get(&self, id: u32) -> Shared<T> {
        if id < FIRST_TEMPORARY {
            return Shared::Static(self.permanent[id as usize]);
        }
        Shared::Counted(self.temporary(id).expect("an interned value is used after its owner").0)
    }

    /// The value and the owner of a temporary entry that is still there.
    #[cold]
    pub fn temporary(&self, id: u32) -> Option<(Arc<T>, Owner)> {
        self.entries.lock().temporary.get(&id).cloned()
    }

    /// An estimate, which counts unused entries until they are dropped.
    pub fn bytes(&self) -> usize {
        let entries = self.entries.lock();
        entries.permanent_bytes + entries.temporary_bytes
    }
}

impl<T: ?Sized + Eq + Hash, Owner: Copy> Entries<T, Owner> {
    fn sweep(&mut self, is_in_use: fn(Owner, bool) -> bool) {
        // The two maps hold one count each. Without a third, only this table can hand out another.
        let is_unused = |_: &u32, (value, owner): &mut (Arc<T>, Owner)| {
            !is_in_use(*owner, Arc::strong_count(value) > 2)
        };
        for (_, (value, _)) in self.temporary.extract_if(is_unused) {
            self.ids.remove(&*value);
            self.temporary_bytes -= entry_bytes(&*value);
        }
        self.bytes_after_sweep = self.temporary_bytes;
    }
}

fn entry_bytes<T: ?Sized>(value: &T) -> usize {
    ENTRY_BYTES + size_of_val(value)
}
