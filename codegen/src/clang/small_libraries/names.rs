//! The library functions that a program may call.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::semantic::{ItemId, ItemSet};
use wavelens_analysis::{Unit, builtins};

pub(super) fn library_names(unit: &Unit, reach: &Reach, kept: &ItemSet) -> BTreeSet<String> {
    let is_given = |item: &ItemId| kept[*item] || unit.item(*item).function.is_none();
    let items = unit.globals.items.ids().iter().filter(is_given);
    let words: FxHashSet<_> = items.flat_map(|item| reach.words(item)).collect();
    let names = words
        .into_iter()
        .filter(|word| builtins::function(*word).is_some() || word.text().starts_with("__"));
    // clang makes calls to this by itself, for a sampler.
    names.map(|name| name.to_string()).chain(["__translate_sampler_initializer".into()]).collect()
}
