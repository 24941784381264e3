//! The files under a project's root, and which of them include which.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use dashmap::DashMap;
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_host::checks::Words;
use wavelens_host::reading::files_named;
use wavelens_host::syntax::{Language, has_kernel_text, is_host, mentions_opencl};

use crate::disk::{Coverage, is_opencl, is_source, may_have_options, read_text, walk};

/// A name that follows a `-D` in the host's code.
pub struct HostDefine {
    /// `None` where the host works it out.
    pub value: Option<String>,
    pub is_float: bool,
    pub file: PathBuf,
}

pub struct Tree {
    root: PathBuf,
    files: OnceLock<Vec<PathBuf>>,
    /// For each file name, the sources that include something of that name.
    includers: OnceLock<FxHashMap<OsString, Vec<PathBuf>>>,
    defined: DashMap<String, bool>,
    options: OnceLock<FxHashMap<String, HostDefine>>,
    hosts: OnceLock<Vec<(PathBuf, Vec<String>)>>,
    catalogue: OnceLock<Vec<(PathBuf, Arc<Words>)>>,
}

impl Tree {
    pub(super) fn new(root: &Path) -> Self {
        let (files, includers, defined, options, hosts, catalogue) = Default::default();
        Self { root: root.into(), files, includers, defined, options, hosts, catalogue }
    }

    fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| {
            let files = walk(&self.root, Coverage::Visible).files.into_iter();
            files.filter(|path| is_source(path) || may_have_options(path)).collect()
        })
    }

    pub fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.files().iter().filter(|path| is_source(path))
    }

    /// The sources and the host's code.
    pub fn texts(&self) -> impl Iterator<Item = (&Path, String)> {
        self.files().iter().filter_map(|path| Some((path.as_path(), read_text(path).ok()?)))
    }

    /// The hosts that use OpenCL, each with the OpenCL files that it names.
    pub(super) fn hosts(&self) -> &[(PathBuf, Vec<String>)] {
        let host = |path: &PathBuf| {
            let text = Language::of(path).and_then(|_| read_text(path).ok())?;
            (mentions_opencl(&text) && is_host(path, &text))
                .then(|| (path.clone(), files_named(&text)))
        };
        self.hosts.get_or_init(|| self.files().iter().filter_map(host).collect())
    }

    /// The words of each file that may define a kernel.
    pub(super) fn catalogue(&self) -> &[(PathBuf, Arc<Words>)] {
        let entry = |path: &PathBuf| {
            let text =
                read_text(path).ok().filter(|text| is_opencl(path) || has_kernel_text(text))?;
            Some((path.clone(), Arc::new(Words::of(&text))))
        };
        self.catalogue.get_or_init(|| self.files().iter().filter_map(entry).collect())
    }

    pub fn host_define(&self, name: &str) -> Option<&HostDefine> {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"-D ?([A-Za-z_][A-Za-z0-9_]*)(?:=([^\s"'\\]*))?"#).unwrap()
        });
        let gather = || {
            let mut all = FxHashMap::<String, HostDefine>::default();
            for (path, text) in self.texts().filter(|(path, _)| !is_opencl(path)) {
                for hit in OPTION.captures_iter(&text) {
                    let written = hit.get(2).map_or("1", |value| value.as_str());
                    let value = Some(written.to_owned())
                        .filter(|value| !value.is_empty() && !value.contains(['%', '{', '$']));
                    if all.get(&hit[1]).is_none_or(|known| known.value.is_none() && value.is_some())
                    {
                        let is_float = written.starts_with('%') && written.ends_with('f');
                        all.insert(
                            hit[1].into(),
                            HostDefine { value, is_float, file: path.into() },
                        );
                    }
                }
            }
            all
        };
        self.options.get_or_init(gather).get(name)
    }

    pub(super) fn remember(&self, name: &str, is_defined: impl FnOnce() -> bool) -> bool {
        let known = self.defined.get(name).map(|known| *known);
        known.unwrap_or_else(|| *self.defined.entry(name.into()).insert(is_defined()))
    }

    fn includers(&self) -> &FxHashMap<OsString, Vec<PathBuf>> {
        // A computed include names its file too, there or in the macro that it is given.
        static DIRECTIVE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^#[ \t]*(?:include|define)[^\n]*").unwrap());
        static FILE_NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"[^"<(/\\ \t]+\.[A-Za-z]+\b|"[^"/\\]+""#).unwrap());
        self.includers.get_or_init(|| {
            let included = |path: &PathBuf| {
                let text = read_text(path).unwrap_or_default();
                let lines = memchr::memchr_iter(b'#', text.as_bytes())
                    .filter_map(|at| DIRECTIVE.find(text[at..].lines().next()?));
                let names = lines
                    .filter(|line| line.as_str().contains('.'))
                    .flat_map(|line| FILE_NAME.find_iter(line.as_str()));
                names
                    .map(|name| (name.as_str().trim_matches('"').into(), path.clone()))
                    .unique()
                    .collect_vec()
            };
            // Other threads of the pool may be waiting for this very value, so it has its own.
            let pool = rayon::ThreadPoolBuilder::new().build();
            let scan = || {
                self.sources()
                    .collect_vec()
                    .into_par_iter()
                    .flat_map_iter(included)
                    .collect::<Vec<_>>()
            };
            let pairs = std::thread::scope(|scope| {
                scope.spawn(|| pool.map(|pool| pool.install(scan)).unwrap_or_default()).join()
            });
            pairs.unwrap_or_default().into_iter().into_group_map().into_iter().collect()
        })
    }

    /// Whether some source names `file` in an include.
    pub fn is_included(&self, file: &Path) -> bool {
        file.file_name().is_some_and(|name| self.includers().contains_key(name))
    }

    /// Whether no source includes `file`, if that can be said without reading them all.
    pub(super) fn is_known_to_stand_alone(&self, file: &Path) -> bool {
        self.includers.get().is_some() && !self.is_included(file)
    }

    /// The OpenCL files that lead to `file` through includes: first those that nothing includes.
    pub fn programs_including(&self, file: &Path) -> Vec<PathBuf> {
        let (mut found, mut seen, mut next) = (vec![file], FxHashSet::from_iter([file]), 0);
        while let Some(included) = found.get(next) {
            let includers = included
                .file_name()
                .and_then(|name| self.includers().get(name))
                .into_iter()
                .flatten();
            found.extend(
                includers.map(PathBuf::as_path).filter(|path| seen.insert(path)).collect_vec(),
            );
            next += 1;
        }
        let programs = found.into_iter().skip(1).filter(|path| is_opencl(path));
        programs
            .sorted_by_key(|path| (self.is_included(path), path.parent() != file.parent()))
            .map(PathBuf::from)
            .collect()
    }
}
