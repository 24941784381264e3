//! Cuts the libraries down with the worker, which is quick, but writes bitcode for LLVM 22 alone.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::semantic::ItemSet;

use super::names::library_names;
use crate::clang::engine::{Link, cannot_write};
use crate::compiler::BuildRequest;
use crate::libraries::FileVersion;
use crate::process::{Failure, ScratchFile};
use crate::worker::Worker;
use crate::worker::protocol::Request;

pub(in crate::clang) struct Pruner {
    worker: PathBuf,
    /// The latest first.
    pruned: Mutex<Vec<Arc<Pruned>>>,
}

struct Pruned {
    originals: Vec<FileVersion>,
    /// What is linked in their place, which differs where they have been renamed.
    whole: Vec<PathBuf>,
    names: BTreeSet<String>,
    /// `None` where the worker failed, which it would do again.
    copies: Option<Vec<ScratchFile>>,
}

impl Pruner {
    pub fn new(worker: PathBuf) -> Self {
        Self { worker, pruned: Mutex::default() }
    }

    /// `link` with only the builtins that the `kept` items name, or more. `None` without a worker.
    pub fn pruned(
        &self,
        mut link: Link,
        request: &BuildRequest,
        reach: &Reach,
        kept: &ItemSet,
    ) -> Result<Option<Link>, Failure> {
        const MOST_KEPT: usize = 8;
        let originals = link.libraries.versions()?;
        let whole = link.files[..originals.len()].to_vec();
        let mut names = library_names(request.unit, reach, kept);
        let serves = |known: &&Arc<Pruned>| {
            (&known.originals, &known.whole) == (&originals, &whole)
                && (known.copies.is_none() || names.is_subset(&known.names))
        };
        let known = self.pruned.lock().iter().find(serves).cloned();
        let pruned = match known {
            Some(known) => known,
            None => {
                // The next edit may be of another kernel.
                names.extend(library_names(request.unit, reach, &reach.from_kernels()));
                let copies = self.prune(&whole, &names, request)?;
                let pruned = Arc::new(Pruned { originals, whole, names, copies });
                let mut all = self.pruned.lock();
                all.insert(0, pruned.clone());
                all.truncate(MOST_KEPT);
                pruned
            }
        };
        let Some(copies) = &pruned.copies else { return Ok(None) };
        link.files.splice(..copies.len(), copies.iter().map(|copy| copy.path.clone()));
        link.copies.push(pruned);
        Ok(Some(link))
    }

    fn prune(
        &self,
        libraries: &[PathBuf],
        names: &BTreeSet<String>,
        request: &BuildRequest,
    ) -> Result<Option<Vec<ScratchFile>>, Failure> {
        let question = Request { libraries: libraries.into(), names: names.clone() };
        match Worker::ask(&self.worker, &question, request.limits, request.cancel) {
            Ok(copies) => {
                let files =
                    copies.iter().map(|bytes| ScratchFile::holding(bytes).map_err(cannot_write));
                files.try_collect().map(Some)
            }
            Err(Failure::Cancelled) => Err(Failure::Cancelled),
            Err(failure) => {
                tracing::warn!(
                    "previews are slower, since they link the whole libraries: {failure}"
                );
                Ok(None)
            }
        }
    }
}
