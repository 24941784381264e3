//! Numbers each place in the source, once for each chain of calls that leads to it.

use rustc_hash::FxHashMap;

use crate::code::Place;

/// 0 is the launch itself.
pub type Site = u32;

#[derive(Default)]
pub struct Sites {
    numbers: FxHashMap<(Site, Place), Site>,
    entries: Vec<(Site, Place)>,
}

impl Sites {
    pub(super) fn get(&mut self, call: Site, place: Place) -> Site {
        *self.numbers.entry((call, place)).or_insert_with(|| {
            self.entries.push((call, place));
            self.entries.len() as Site
        })
    }

    /// Its place, and then that of each call that led to it.
    pub fn places(&self, site: Site) -> impl Iterator<Item = u32> {
        let entry = |site: Site| self.entries.get(site.checked_sub(1)? as usize);
        std::iter::successors(entry(site), move |(call, _)| entry(*call))
            .filter_map(|(_, place)| *place)
    }
}
