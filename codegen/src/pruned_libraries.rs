//! Copies of the device libraries that hold only what a program names.
//!
//! clang takes longer to load the whole of them than to compile most kernels.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use wavelens_analysis::{Unit, builtins};

use crate::libraries::FileVersion;
use crate::protocol::{Request, Response};
use crate::scratch_file::ScratchFile;
use crate::worker::out_of_turn;
use crate::{Compiler, Failure, SourceHashes, Wanted};

const MOST_KEPT: usize = 8;

pub(crate) struct Pruned {
    libraries: Vec<FileVersion>,
    names: BTreeSet<String>,
    pub files: Vec<ScratchFile>,
}

/// The latest first.
pub(crate) type PrunedLibraries = Mutex<Vec<Arc<Pruned>>>;

impl Compiler {
    /// `libraries`, cut down to what the kernels need.
    pub(crate) fn prune(
        &self,
        libraries: Vec<FileVersion>,
        wanted: &Wanted,
        sources: &SourceHashes,
    ) -> Result<Arc<Pruned>, Failure> {
        let names = library_names(wanted.unit, sources);
        let serves = |own: &&Arc<Pruned>| own.libraries == libraries && names.is_subset(&own.names);
        if let Some(known) = self.pruned.lock().iter().find(serves) {
            return Ok(known.clone());
        }
        let paths = libraries.iter().map(|library| library.path.clone()).collect();
        let request = Request::Prune { libraries: paths, names: names.clone() };
        let copies = match self.workers.ask(&request, wanted)?.0 {
            Response::Pruned(copies) => copies,
            Response::Unusable(library, reason) => {
                let library = library.display();
                return Err(Failure::Unavailable(format!(
                    "there are no figures, because {library} cannot be used: {reason}"
                )));
            }
            _ => return Err(out_of_turn()),
        };
        let files = copies.iter().map(|bytes| ScratchFile::holding(bytes)).try_collect();
        let files = files.map_err(|error| Failure::io("write a temporary file", &error))?;
        let (pruned, mut all) = (Arc::new(Pruned { libraries, names, files }), self.pruned.lock());
        all.insert(0, pruned.clone());
        all.truncate(MOST_KEPT);
        Ok(pruned)
    }
}

fn library_names(unit: &Unit, sources: &SourceHashes) -> BTreeSet<String> {
    let is_given =
        |item: &u32| sources.reached[*item as usize] || unit.item(*item).function.is_none();
    let items = (0..unit.globals.items.len()).filter(is_given);
    let words: FxHashSet<_> = items.flat_map(|item| sources.reach.words(item)).collect();
    let names = words
        .into_iter()
        .filter(|word| builtins::function(*word).is_some() || word.as_str().starts_with("__"));
    // clang makes calls to this by itself, for a sampler.
    names.map(|name| name.to_string()).chain(["__translate_sampler_initializer".into()]).collect()
}
