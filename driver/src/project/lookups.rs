//! What a request's analyses found at each path, so that an edit need not ask the disk again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavelens_analysis::text::SourceFile;

use crate::disk::{Era, Files};

#[derive(Default)]
pub struct Lookups(Mutex<FxHashMap<OsString, Option<Arc<SourceFile>>>>);

impl Lookups {
    pub(super) fn read(&self, path: &Path, files: &Files, era: &Era) -> Option<Arc<SourceFile>> {
        let known = self.0.lock().get(path.as_os_str()).cloned();
        known.unwrap_or_else(|| {
            let found = files.read_in(era, path);
            self.0.lock().entry(path.into()).or_insert(found).clone()
        })
    }

    /// Whether every path still has what it had, apart from those that lead to `focus`.
    pub(super) fn are_current(&self, focus: &Path, files: &Files, era: &Era) -> bool {
        let identity = |found: Option<Arc<SourceFile>>| {
            found.map(|source| (source.path != focus).then(|| (source.hash, source.path.clone())))
        };
        let mut known = self.0.lock().clone().into_iter();
        known.all(|(path, found)| identity(found) == identity(files.read_in(era, path.as_ref())))
    }

    /// Each path that was tried, and the real one where a link led elsewhere, with whether it had a file.
    pub fn paths(&self) -> Vec<(PathBuf, bool)> {
        let mut paths = Vec::new();
        for (path, found) in self.0.lock().iter() {
            paths.push((path.into(), found.is_some()));
            let real = found.as_ref().filter(|source| source.path.as_os_str() != path);
            paths.extend(real.map(|source| (source.path.clone(), true)));
        }
        paths
    }

    /// Those to go on with after an edit. Typing an include's name leaves a path for each letter.
    pub fn carried_over(self: &Arc<Self>) -> Arc<Self> {
        const MOST_PATHS: usize = 1000;
        if self.0.lock().len() > MOST_PATHS { Arc::default() } else { self.clone() }
    }
}
