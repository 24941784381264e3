//! Reads a workspace afresh, to learn which programs may read which files, and where a name is.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use dashmap::DashMap;
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::support::limits::FILE_BYTES;

use super::RequestFor;
use super::includes::{WrittenIncludes, may_name, resolve};
use crate::disk::{canonical, is_opencl, is_source};
use crate::project::Project;

/// A file where reading starts: an OpenCL file, or C or C++ that has the name.
pub struct Start {
    /// As the walk found it, which may be through a link.
    pub named: PathBuf,
    pub is_opencl: bool,
    /// Itself, and all that it may include.
    pub reach: BTreeSet<PathBuf>,
    /// Whether it may also include files that only its analysis can name.
    pub has_computed: bool,
}

#[derive(Clone, Default)]
struct Scan {
    mentions: bool,
    names: Vec<PathBuf>,
    has_computed: bool,
    /// Why the rest cannot be trusted.
    fault: Option<String>,
}

pub struct Scanner<'a> {
    project: &'a Project,
    name: &'a str,
    files: &'a [PathBuf],
    by_file_name: BTreeMap<&'a OsStr, Vec<&'a PathBuf>>,
    scans: DashMap<PathBuf, Scan>,
    includes: DashMap<(PathBuf, Vec<PathBuf>), Vec<PathBuf>>,
}

fn is_c_family(path: &Path) -> bool {
    const EXTENSIONS: [&str; 12] =
        ["c", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "inl", "cu", "cuh", "hip", "mm"];
    is_source(path) || EXTENSIONS.iter().any(|it| path.extension() == Some(it.as_ref()))
}

impl<'a> Scanner<'a> {
    pub fn new(project: &'a Project, files: &'a [PathBuf], name: &'a str) -> Self {
        let named = files.iter().filter_map(|path| Some((path.file_name()?, path)));
        let by_file_name = named.into_group_map().into_iter().collect();
        let (scans, includes) = Default::default();
        Self { project, name, files, by_file_name, scans, includes }
    }

    /// `open_programs` are OpenCL whatever their names. Fails if a program's file cannot be read.
    pub fn starts(
        &self,
        open_programs: &[PathBuf],
        request_for: &RequestFor,
    ) -> Result<Vec<Start>, String> {
        let start = |named: &PathBuf| {
            let (path, is_opencl) =
                (canonical(named), is_opencl(named) || open_programs.contains(named));
            let is_start = is_opencl || is_c_family(named) && self.mentions(&path);
            is_start.then(|| self.start(named, is_opencl, request_for))
        };
        let files = open_programs.iter().chain(self.files).unique().collect_vec();
        let starts: Vec<Start> = files.into_par_iter().filter_map(start).collect();
        let read = starts.iter().filter(|start| start.is_opencl).flat_map(|start| &start.reach);
        match read.unique().find_map(|path| Some((path, self.scan(path).fault?))) {
            Some((path, fault)) => Err(format!("{} cannot be searched: {fault}", path.display())),
            None => Ok(starts),
        }
    }

    pub fn mentions(&self, path: &Path) -> bool {
        self.scan(path).mentions
    }

    fn start(&self, named: &Path, is_opencl: bool, request_for: &RequestFor) -> Start {
        let path = canonical(named);
        let empty = wavelens_analysis::text::SourceFile::new(&path, String::new());
        let request = request_for(named, empty);
        let settings = self.project.view().settings(&path, &request.layers);
        let options = &settings.profile().options;
        let folders =
            request.named_in.iter().chain(&options.include_folders).cloned().collect_vec();
        let mut pending = vec![path];
        if is_opencl {
            pending.extend(settings.program.iter().cloned());
            pending.extend(options.preludes.iter().filter_map(|(name, folder)| {
                resolve(name.as_ref(), &folder.join("prelude"), &folders)
            }));
        }
        let (mut reach, mut has_computed) = (BTreeSet::new(), false);
        while let Some(path) = pending.pop() {
            if reach.insert(path.clone()) {
                has_computed |= self.scan(&path).has_computed;
                pending.extend(self.includes(path, &folders));
            }
        }
        Start { named: named.into(), is_opencl, reach, has_computed }
    }

    /// An include that is not found may be any file of its name, since the host knows more paths.
    fn includes(&self, path: PathBuf, folders: &[PathBuf]) -> Vec<PathBuf> {
        let key = (path, folders.to_vec());
        if let Some(known) = self.includes.get(&key) {
            return known.clone();
        }
        let files_for = |name: &PathBuf| match resolve(name, &key.0, folders) {
            Some(found) => vec![found],
            None => {
                let namesakes = name.file_name().and_then(|it| self.by_file_name.get(it));
                let likely = namesakes.into_iter().flatten().filter(|file| may_name(name, file));
                likely.map(|file| canonical(file)).collect()
            }
        };
        let found = self.scan(&key.0).names.iter().flat_map(files_for).collect_vec();
        self.includes.insert(key, found.clone());
        found
    }

    fn scan(&self, path: &Path) -> Scan {
        if let Some(known) = self.scans.get(path) {
            return known.clone();
        }
        let scan = match self.project.files.read_once(path) {
            Err(error) => Scan { fault: Some(error.to_string()), ..Scan::default() },
            Ok(source) => {
                let WrittenIncludes { names, has_computed } = WrittenIncludes::of(&source);
                let (text, mentions) = (&source.text, source.text.contains(self.name));
                let fault = if source.is_too_large() {
                    Some(format!("it is larger than {} MiB", FILE_BYTES >> 20))
                } else {
                    // UTF-16 with no byte order mark reads as ASCII with a NUL after each letter.
                    let is_wide = !mentions
                        && text.contains('\0')
                        && text.replace('\0', "").contains(self.name);
                    is_wide.then(|| "it is not UTF-8".into())
                };
                Scan { mentions, names, has_computed, fault }
            }
        };
        self.scans.insert(path.into(), scan.clone());
        scan
    }
}
