//! The key of a reference build: all that the compiler read, and all that it may have looked for.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use regex::bytes::Regex;
use wavelens_analysis::support::limits::FILE_BYTES;
use wavelens_analysis::text::SourceFile;
use xxhash_rust::xxh3::xxh3_64;

use super::BuildRequest;
use crate::process::FileStamp;

#[derive(Default)]
pub struct Inputs {
    /// Of the compiler, its libraries, the options, and the texts that the analysis gave it.
    pub given: u64,
    /// The compiler and its libraries.
    tools: Vec<PathBuf>,
    /// The files that it found by itself.
    found: Vec<FoundFile>,
    /// Where a new file would be read in place of another, or answer a `__has_include`.
    absent: Vec<PathBuf>,
}

struct FoundFile {
    path: PathBuf,
    hash: u64,
    /// While this stays, the file need not be read again.
    stamp: Option<FileStamp>,
    /// Whether an unsaved text would be read in its place.
    follows_editor: bool,
}

/// What a compiler says of a run that has ended.
pub(crate) struct Reading<'a> {
    pub given: u64,
    pub tools: Vec<PathBuf>,
    pub started: SystemTime,
    /// Every file that it read, as it spelt them.
    pub paths: &'a [PathBuf],
    /// Those that it read from our texts, not from the disk.
    pub overlaid: &'a [PathBuf],
}

impl Inputs {
    /// For a compiler that reads nothing but what it is given, of which this is a hash.
    pub fn only_given(given: u64) -> Self {
        Self { given, ..Self::default() }
    }

    /// `None` if a file may have changed while the compiler ran.
    pub(crate) fn record(request: &BuildRequest, reading: Reading) -> Option<Self> {
        // A file's time lags the clock by up to a tick.
        let started = reading.started - Duration::from_millis(10);
        let expanded = &request.unit.expanded;
        let mut inputs = Self { given: reading.given, tools: reading.tools, ..Self::default() };
        let mut names = Vec::new();
        for path in reading.paths {
            let analysed = expanded.file_ids().find(|file| expanded.path(*file) == path);
            if let Some(file) = analysed.filter(|_| reading.overlaid.contains(path)) {
                names.extend(probed_names(expanded.source(file).text.as_bytes()));
                continue;
            }
            let follows_editor = analysed.is_none();
            let buffer = unsaved_at(path, request.unsaved).filter(|_| follows_editor);
            if buffer.is_none() && !path.exists() {
                continue;
            }
            let bytes = buffer.map_or_else(|| read(path), |buffer| buffer.text.clone().into());
            let stamp = FileStamp::of(path).ok().filter(|_| buffer.is_none());
            if stamp.is_some_and(|stamp| stamp.has_changed_since(started) && !is_ahead(stamp)) {
                return None;
            }
            names.extend(probed_names(&bytes));
            let (path, stamp) = (path.clone(), stamp.filter(FileStamp::is_settled));
            inputs.found.push(FoundFile { path, hash: xxh3_64(&bytes), stamp, follows_editor });
        }

        let include_folders = request.unit.profile.options.include_folders.iter();
        let beside = reading.paths.iter().filter_map(|path| path.parent());
        let folders = include_folders.map(PathBuf::as_path).chain(beside).unique().collect_vec();
        // An include's name is what follows one of the folders that were searched.
        let spellings = reading.paths.iter().cartesian_product(&folders);
        let included = spellings.filter_map(|(path, folder)| path.strip_prefix(folder).ok());
        let names = included.map(PathBuf::from).chain(names).unique().collect_vec();
        for path in folders.iter().cartesian_product(&names).map(|(folder, name)| folder.join(name))
        {
            match FileStamp::of(&path) {
                _ if reading.paths.contains(&path) || reading.overlaid.contains(&path) => {}
                Ok(stamp) if stamp.has_changed_since(started) && !is_ahead(stamp) => return None,
                Ok(_) => {}
                Err(_) => inputs.absent.push(path),
            }
        }
        inputs.are_current(request.unsaved).then_some(inputs)
    }

    /// Whether the files that the compiler found, and missed, are still so.
    pub fn are_current(&self, unsaved: &[Arc<SourceFile>]) -> bool {
        let is_same = |file: &FoundFile| match unsaved_at(&file.path, unsaved)
            .filter(|_| file.follows_editor)
        {
            Some(buffer) => buffer.hash == file.hash,
            None if file.stamp.is_some() && file.stamp == FileStamp::of(&file.path).ok() => true,
            None => file.path.exists() && xxh3_64(&read(&file.path)) == file.hash,
        };
        let is_absent = |path: &PathBuf| !path.exists() && unsaved_at(path, unsaved).is_none();
        self.found.iter().all(is_same) && self.absent.iter().all(is_absent)
    }

    /// Where a change on disk can outdate the build, beyond what the analysis looked at.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.found.iter().map(|file| &file.path).chain(&self.absent).chain(&self.tools)
    }
}

/// A file server's clock may run ahead of ours, and would make every file look just written.
fn is_ahead(stamp: FileStamp) -> bool {
    stamp.has_changed_since(SystemTime::now() + Duration::from_millis(10))
}

fn unsaved_at<'a>(path: &Path, unsaved: &'a [Arc<SourceFile>]) -> Option<&'a Arc<SourceFile>> {
    let real =
        (!unsaved.is_empty()).then(|| path.canonicalize().unwrap_or_else(|_| path.into()))?;
    unsaved.iter().find(|buffer| buffer.path == real)
}

/// Nothing for what is not a regular file.
fn read(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(file) = path.is_file().then(|| std::fs::File::open(path).ok()).flatten() {
        let _ = file.take(8 * FILE_BYTES as u64).read_to_end(&mut bytes);
    }
    bytes
}

/// A compiler lists only the files that it found, and these may have been missing.
fn probed_names(text: &[u8]) -> Vec<PathBuf> {
    static PROBE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"__has_(?:include|include_next|embed)\s*\(\s*["<]([^">\n]+)"#).unwrap()
    });
    PROBE.captures_iter(text).map(|hit| String::from_utf8_lossy(&hit[1]).as_ref().into()).collect()
}
