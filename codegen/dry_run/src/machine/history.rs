//! What is remembered of the accesses to an object, and which of them a new one must be checked against.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::order::Access;
use super::word_map::Word;
use crate::fault::Action;
use crate::values::Value;

/// A word remembers this many accesses, and an object this many sweeps and blind accesses.
const MOST_ACCESSES: usize = 12;
const MOST_SWEEPS: usize = 16;

pub type Accesses = SmallVec<[Access; 2]>;

/// What has happened to an object since its last barrier.
#[derive(Default)]
pub struct Interval {
    pub start: u32,
    /// Work-items that wrote a word with what another wrote too.
    duplicates: FxHashSet<(Word, u16)>,
    sweeps: Vec<Sweep>,
    /// Those that may touch any word, as their index is from a buffer.
    blind: Vec<Access>,
}

/// The accesses of one site and action to a local array.
struct Sweep {
    words: u64,
    /// The first and the last, each with its address.
    ends: [(Value, Access); 2],
}

fn is_alike(old: &Access, new: &Access) -> bool {
    (old.site, old.action, old.group) == (new.site, new.action, new.group)
}

impl Interval {
    pub fn starting(start: u32) -> Self {
        Self { start, ..Self::default() }
    }

    /// One for each site that has written the array.
    pub fn writes(&self) -> impl Iterator<Item = &Access> {
        self.sweeps
            .iter()
            .map(|sweep| &sweep.ends[0].1)
            .filter(|access| access.action == Action::Write)
    }

    /// Calls `check` on each recent access to the word, and returns whether this is its site's first.
    pub fn add(
        &mut self,
        word: Word,
        accesses: &mut Accesses,
        new: Access,
        mut check: impl FnMut(&Access),
    ) -> bool {
        let duplicate = accesses.iter().find(|old| {
            [old.action, new.action] == [Action::Write; 2]
                && old.bytes == new.bytes
                && (old.group, old.agent) != (new.group, new.agent)
                && !old.value.is_shown_to_differ(new.value)
        });
        // Whoever writes what another wrote can read it back safely.
        match duplicate.copied() {
            Some(old) if old.group != new.group => accesses.retain(|old| old.group == new.group),
            Some(old) => self.duplicates.extend([(word, old.agent), (word, new.agent)]),
            None => {}
        }
        let (mut alike, mut last_alike) = (0, 0);
        for (index, old) in accesses.iter().enumerate() {
            let is_read_back = (old.action, new.action) == (Action::Write, Action::Read);
            if !(is_read_back && self.duplicates.contains(&(word, new.agent))) {
                check(old);
            }
            if is_alike(old, &new) && old.bytes == new.bytes {
                (alike, last_alike) = (if old.agent == new.agent { 2 } else { alike + 1 }, index);
            }
        }
        // Two work-items for each site are enough: any other differs from one of them.
        match alike {
            2.. if new.is_idle => {}
            2.. => accesses[last_alike] = new,
            _ if accesses.len() == MOST_ACCESSES => accesses[MOST_ACCESSES - 1] = new,
            _ => accesses.push(new),
        }
        alike == 0
    }

    /// A blind access meets each site that touches all `words` of the array. `check` gets the address too.
    pub fn add_blind(&mut self, new: Access, words: u64, mut check: impl FnMut(&Access, Value)) {
        let is_known = self.blind.iter().any(|old| is_alike(old, &new) && old.agent == new.agent);
        if !is_known && self.blind.len() < MOST_SWEEPS {
            self.blind.push(new);
            let whole = self.sweeps.iter().filter(|sweep| sweep.words == words);
            whole.flat_map(|sweep| &sweep.ends).for_each(|(address, old)| check(old, *address));
        }
    }

    /// Counts a word that is new to its site. Once those are all `words`, the site meets each blind access.
    pub fn sweep(
        &mut self,
        address: Value,
        new: Access,
        words: u64,
        mut check: impl FnMut(&Access, &Access, Value),
    ) {
        let is_its = |sweep: &Sweep| is_alike(&sweep.ends[0].1, &new);
        if self.sweeps.len() < MOST_SWEEPS && !self.sweeps.iter().any(is_its) {
            self.sweeps.push(Sweep { words: 0, ends: [(address, new); 2] });
        }
        let Some(sweep) = self.sweeps.iter_mut().find(|sweep| is_its(sweep)) else { return };
        (sweep.words, sweep.ends[1]) = (sweep.words + 1, (address, new));
        if sweep.words == words {
            itertools::iproduct!(&self.blind, &sweep.ends)
                .for_each(|(old, (address, new))| check(old, new, *address));
        }
    }
}
