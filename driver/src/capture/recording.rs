//! One program as the host built it, with the headers that it read at that moment.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use wavelens_analysis::diagnostic::Severity;
use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::options::{BuildOptions, words};
use wavelens_analysis::text::SourceFile;
use wavelens_codegen::Detail;
use wavelens_host::capture::Signature;
use wavelens_host::capture::messages::{Build, Launch, Source};

use super::linking::Contents;
use super::reading::{Reader, digest, plain};
use crate::compilers::ChosenCompilers;
use crate::disk::builds_file::{CapturedLaunch, Link};
use crate::disk::{Files, canonical};
use crate::pipeline::{Depth, Outcome, Snapshot};
use crate::project::{AnalysisRequest, Project};
use crate::settings::Settings;

/// Stands for the folder in which a driver puts the source, and the headers that it is handed.
pub const GIVEN_FOLDER: &str = "/<captured>";

/// PyOpenCL adds this unused constant, with a new name at each build, which would make each build a new one.
static CACHE_DEFEATER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\s*__constant int pyopencl_defeat_cache_\w+ = 0;").unwrap());

pub struct Recording {
    pub gpu: Option<Gpu>,
    pub device: String,
    pub main: Arc<SourceFile>,
    /// Without those that name folders.
    pub options: Vec<String>,
    /// Where includes are looked for, in order.
    pub folders: Vec<PathBuf>,
    pub headers: Vec<Header>,
    pub link: Option<Link>,
    pub digest: u64,
    pub signatures: Vec<Signature>,
    /// Whether it is certain that those are all its kernels.
    pub is_complete: bool,
    contents: Contents,
}

pub struct Header {
    /// Where it was found, and its name from there.
    pub folder: PathBuf,
    pub name: PathBuf,
    pub source: Arc<SourceFile>,
}

impl Recording {
    /// One for each source. Sources that call each other's functions are joined, where that can be done.
    pub fn of_build(build: &Build, gpu: Option<&Gpu>, reader: &Reader) -> Vec<Self> {
        let read = |source: &Source| Self::new(source, build, gpu, reader);
        let apart = build.sources.iter().map(read).collect_vec();
        let calls_others =
            apart.iter().map(|user| apart.iter().any(|other| user.contents.calls(&other.contents)));
        let calls_others = calls_others.collect_vec();
        if !calls_others.contains(&true) {
            return apart;
        }
        let ordered =
            build.sources.iter().zip(&apart).sorted_by_key(|(_, each)| !each.signatures.is_empty());
        let ordered = ordered.map(|(source, _)| source).collect_vec();
        let joined = read(&Source {
            text: ordered.iter().map(|source| &source.text).join("\n"),
            headers: ordered.iter().flat_map(|source| source.headers.clone()).unique().collect(),
            ..build.sources[0].clone()
        });
        if apart.iter().map(|each| (&each.options, &each.folders)).all_equal()
            && joined.contents.is_union_of(apart.iter().map(|each| &each.contents))
        {
            return vec![Self { link: Some(Link::Joined), ..joined }];
        }
        let marked =
            |(each, calls): (Self, bool)| Self { link: calls.then_some(Link::Apart), ..each };
        apart.into_iter().zip(calls_others).map(marked).collect()
    }

    fn new(source: &Source, build: &Build, gpu: Option<&Gpu>, reader: &Reader) -> Self {
        let (given_folder, working) = (Path::new(GIVEN_FOLDER), Path::new(&source.folder));
        let (mut options, mut folders) = split_options(&source.options, working);
        // ROCm chooses the device libraries' modes by these.
        let linking = words::split(&build.link_options).into_iter();
        options.extend(
            linking
                .filter(|word| word.starts_with("-cl-") && !options.contains(word))
                .collect_vec(),
        );
        let text = |name: &str, text: &String| {
            SourceFile::new(plain(&given_folder.join(name)), text.clone())
        };
        let given = source.headers.iter().map(|(name, header)| text(name, header)).collect_vec();
        folders.insert(0, given_folder.into());
        let named_folders = folders.len();
        folders.push(working.into());

        let mut all = BuildOptions { include_folders: folders.clone(), ..BuildOptions::default() };
        all.extend(&options, working);
        let main = text("<source>", &CACHE_DEFEATER.replace(&source.text, "").into());
        let program = reader.read(main.clone(), &given, gpu, all);
        let unit = program.active();
        let read = unit.expanded.files.iter().filter(|file| !file.source.is_virtual());
        let read = read.map(|file| (&file.path, &file.source));
        let header = |(path, source): (&PathBuf, &Arc<SourceFile>)| {
            let path = if path.starts_with(given_folder) { plain(path) } else { path.clone() };
            let within = folders
                .iter()
                .filter(|folder| path.starts_with(folder))
                .max_by_key(|folder| folder.as_os_str().len());
            let folder = within
                .map_or_else(|| path.with_file_name("").components().collect(), PathBuf::clone);
            let name = path.strip_prefix(&folder).unwrap_or(&path).to_owned();
            Header { folder, name, source: source.clone() }
        };
        let headers = read.chain(given.iter().map(|source| (&source.path, source))).map(header);
        let headers = headers.unique_by(|header| header.source.path.clone()).collect_vec();
        if !headers.iter().any(|header| header.folder == working) {
            folders.truncate(named_folders);
        }
        Self {
            gpu: gpu.cloned(),
            device: build.device.clone(),
            main,
            options,
            folders: folders.into_iter().skip(1).unique().collect(),
            headers,
            link: None,
            digest: digest(unit),
            signatures: Signature::all(unit),
            is_complete: unit.expanded.problems.is_empty()
                && unit.profile.options.cpp_standard.is_none()
                && unit.globals.items.iter().all(|item| item.head.facts.faults.is_empty()),
            contents: Contents::of(unit),
        }
    }

    /// Hosts build a line of assembly, or a builtin, to see whether the GPU has it. If all such builds
    /// passed, the host would go on to build for a GPU that does not exist.
    pub fn refusal_as_test(&self, compilers: &ChosenCompilers) -> Option<String> {
        const MOST_BYTES: usize = 1000;
        let text = &self.main.text;
        let is_test = text.len() <= MOST_BYTES
            && self.headers.is_empty()
            && ["asm", "__builtin_amdgcn_"].iter().any(|mark| text.contains(mark));
        let gpus = vec![self.gpu.as_ref().filter(|_| is_test)?.name.clone().try_into().ok()?];
        let folder = tempfile::tempdir().ok()?;
        let path = canonical(&folder.path().join("test.cl"));
        let request = AnalysisRequest::new(&path, SourceFile::new(&path, text.clone()), Vec::new())
            .with(Settings { gpus, options: self.options.clone(), ..Settings::default() })
            .by(compilers.clone());
        let project = Project::new(Files::settled(), 1 << 20);
        let outcome =
            Outcome::of(&project, Snapshot::new(0, request), Depth::BackEnd, Detail::NONE);
        let mut errors =
            outcome.diagnostics.iter().filter(|found| found.severity == Severity::Error);
        let refusal =
            errors.find(|found| matches!(&*found.code, "inline-assembly" | "target-feature"))?;
        Some(format!("error: {}\n", refusal.text(&outcome.analysis().program.profile.gpus)))
    }

    /// Those of `launches` that are of its kernels, with their arguments named.
    pub fn launches(&self, launches: &[Launch]) -> Vec<CapturedLaunch> {
        let named = |launch: &Launch| {
            let mut named = CapturedLaunch {
                kernel: launch.kernel.clone(),
                global_size: launch.global_size.clone(),
                work_group_size: launch.local_size.clone(),
                ..CapturedLaunch::default()
            };
            let Some(signature) =
                self.signatures.iter().find(|each| each.kernel.name == launch.kernel)
            else {
                return (!self.is_complete).then_some(named);
            };
            let name =
                |index: &u64| Some(signature.kernel.parameters.get(*index as usize)?.name.clone());
            let scalar = |(index, bytes): &(u64, Vec<u8>)| {
                name(index).zip(signature.value(*index as usize, bytes))
            };
            named.arguments = launch.scalars.iter().filter_map(scalar).collect();
            named.local_bytes = launch
                .local_bytes
                .iter()
                .filter_map(|(index, bytes)| Some((name(index)?, *bytes)))
                .collect();
            Some(named)
        };
        launches.iter().filter_map(named).collect()
    }
}

/// The options with each value joined to its flag, and apart from them the folders of includes.
fn split_options(text: &str, working: &Path) -> (Vec<String>, Vec<PathBuf>) {
    let (mut options, mut folders) = (Vec::new(), Vec::new());
    let mut words = words::split(text).into_iter();
    while let Some(mut word) = words.next() {
        if matches!(&*word, "-D" | "-U" | "-I") {
            word.extend(words.next());
        }
        match word.strip_prefix("-I") {
            Some(folder) => folders.push(working.join(folder).components().collect()),
            None => options.push(word),
        }
    }
    (options, folders)
}
