//! The library files that clang links into one build: whole, or cut down for a preview.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_analysis::options::Standard;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::semantic::{ItemId, ItemSet};
use wavelens_analysis::{Unit, builtins};

use super::runner::{Runner, cannot_write};
use crate::compiler::BuildRequest;
use crate::libraries::{FileVersion, Libraries, RenamedLibraries, controls};
use crate::process::{Failure, ScratchFile};
use crate::worker::protocol::{Request, Response};
use crate::worker::{Worker, out_of_turn};

pub(super) struct Link {
    pub libraries: Libraries,
    /// In link order.
    pub files: Vec<PathBuf>,
    /// The temporary ones among them last as long as this.
    _copies: Vec<Arc<dyn Send + Sync>>,
}

pub(super) struct Linker {
    worker: PathBuf,
    renamed: RenamedLibraries,
    /// The latest first.
    pruned: Mutex<Vec<Arc<Pruned>>>,
    /// Controls that the libraries lack, by their IR.
    made: Mutex<FxHashMap<String, Arc<ScratchFile>>>,
}

/// Loading the whole libraries takes clang longer than compiling most kernels does.
struct Pruned {
    originals: Vec<FileVersion>,
    is_renamed: bool,
    names: BTreeSet<String>,
    /// `None` where the worker failed, which it would do again.
    copies: Option<Vec<ScratchFile>>,
}

/// Every library file that the request's build depends on, as it is now.
pub(super) fn versions(request: &BuildRequest) -> Result<Vec<FileVersion>, Failure> {
    let libraries = Libraries::find(request.target(), request.device_libraries)?;
    let mut versions = libraries.versions()?;
    if let Libraries::Rocm(folder) = &libraries {
        let controls = controls(request.target(), &request.unit.profile.options).into_iter();
        versions
            .extend(controls.filter_map(|control| FileVersion::of(folder.join(control.file)).ok()));
    }
    Ok(versions)
}

impl Link {
    /// Fails if clang's `messages` say that it could not load one of the files.
    pub fn check_readable(&self, messages: &str) -> Result<(), Failure> {
        let complaint = self.files.iter().find_map(|file| {
            let start = format!("fatal error: cannot open file '{}': ", file.display());
            Some((file, messages.lines().find_map(|line| line.strip_prefix(&start))?))
        });
        complaint.map_or(Ok(()), |(file, cause)| {
            let file = file.display();
            Err(Failure::Unavailable(format!(
                "there are no figures, because {file} cannot be used: {cause}"
            )))
        })
    }
}

impl Linker {
    pub fn new(worker: PathBuf) -> Self {
        let (renamed, pruned, made) = Default::default();
        Self { worker, renamed, pruned, made }
    }

    pub fn whole(&self, runner: &Runner, request: &BuildRequest) -> Result<Link, Failure> {
        let libraries = Libraries::find(request.target(), request.device_libraries)?;
        let mut link = Link { files: libraries.files(), libraries, _copies: Vec::new() };
        if has_generic_pointers(request) {
            for (file, version) in link.files.iter_mut().zip(link.libraries.versions()?) {
                let renamed = self.renamed.get(&version)?;
                *file = renamed.path().into();
                link._copies.push(renamed);
            }
        }
        let Libraries::Rocm(folder) = &link.libraries else { return Ok(link) };
        let (shipped, lacking): (Vec<_>, Vec<_>) =
            controls(request.target(), &request.unit.profile.options)
                .into_iter()
                .partition(|control| folder.join(&control.file).is_file());
        link.files.extend(shipped.iter().map(|control| folder.join(&control.file)));
        if !lacking.is_empty() {
            let made = self.make(
                runner,
                request,
                lacking.iter().map(|control| &control.definition).join(""),
            )?;
            link.files.push(made.path.clone());
        }
        Ok(link)
    }

    fn make(
        &self,
        runner: &Runner,
        request: &BuildRequest,
        ir: String,
    ) -> Result<Arc<ScratchFile>, Failure> {
        if let Some(known) = self.made.lock().get(&ir) {
            return Ok(known.clone());
        }
        let input = ScratchFile::holding(ir.as_bytes()).map_err(cannot_write)?;
        let flags = "-x ir -target amdgcn-amd-amdhsa -nogpulib --no-default-config -w -c -emit-llvm \
            -Xclang -disable-llvm-passes -o -";
        let words = flags.split(' ').map(String::from).chain([input.path.to_string_lossy().into()]);
        let bitcode = runner.run_with(&words.collect_vec(), request, false)?.output;
        let file = Arc::new(ScratchFile::holding(&bitcode).map_err(cannot_write)?);
        Ok(self.made.lock().entry(ir).or_insert(file).clone())
    }

    /// With only the builtins that the `kept` items name, or more. `None` without a worker.
    pub fn pruned(
        &self,
        runner: &Runner,
        request: &BuildRequest,
        reach: &Reach,
        kept: &ItemSet,
    ) -> Result<Option<Link>, Failure> {
        const MOST_KEPT: usize = 8;
        let mut link = self.whole(runner, request)?;
        let (originals, is_renamed) = (link.libraries.versions()?, has_generic_pointers(request));
        let mut names = library_names(request.unit, reach, kept);
        let serves = |known: &&Arc<Pruned>| {
            (&known.originals, known.is_renamed) == (&originals, is_renamed)
                && (known.copies.is_none() || names.is_subset(&known.names))
        };
        let known = self.pruned.lock().iter().find(serves).cloned();
        let pruned = match known {
            Some(known) => known,
            None => {
                // The next edit may be of another kernel.
                names.extend(library_names(request.unit, reach, &reach.from_kernels()));
                let copies = self.prune(&link.files[..originals.len()], &names, request)?;
                let pruned = Arc::new(Pruned { originals, is_renamed, names, copies });
                let mut all = self.pruned.lock();
                all.insert(0, pruned.clone());
                all.truncate(MOST_KEPT);
                pruned
            }
        };
        let Some(copies) = &pruned.copies else { return Ok(None) };
        link.files.splice(..copies.len(), copies.iter().map(|copy| copy.path.clone()));
        link._copies.push(pruned);
        Ok(Some(link))
    }

    fn prune(
        &self,
        libraries: &[PathBuf],
        names: &BTreeSet<String>,
        request: &BuildRequest,
    ) -> Result<Option<Vec<ScratchFile>>, Failure> {
        let question = Request::Prune { libraries: libraries.into(), names: names.clone() };
        match Worker::ask(&self.worker, &question, request.limits, request.cancel) {
            Ok(Response::Pruned(copies)) => {
                let files =
                    copies.iter().map(|bytes| ScratchFile::holding(bytes).map_err(cannot_write));
                files.try_collect().map(Some)
            }
            Ok(_) => Err(out_of_turn()),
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

fn has_generic_pointers(request: &BuildRequest) -> bool {
    request.unit.profile.options.standard >= Standard::Cl20
}

fn library_names(unit: &Unit, reach: &Reach, kept: &ItemSet) -> BTreeSet<String> {
    let is_given = |item: &ItemId| kept[*item] || unit.item(*item).function.is_none();
    let items = unit.globals.items.ids().iter().filter(is_given);
    let words: FxHashSet<_> = items.flat_map(|item| reach.words(item)).collect();
    let names = words
        .into_iter()
        .filter(|word| builtins::function(*word).is_some() || word.text().starts_with("__"));
    // clang makes calls to this by itself, for a sampler.
    names.map(|name| name.to_string()).chain(["__translate_sampler_initializer".into()]).collect()
}
