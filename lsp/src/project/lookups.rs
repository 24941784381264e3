//! What a subject's analyses found at each path, so that an edit need not ask the disk again.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavelens_analysis::source::SourceFile;

use super::Files;

#[derive(Default)]
pub struct Lookups(Mutex<FxHashMap<OsString, Option<Arc<SourceFile>>>>);

impl Lookups {
    pub(super) fn read(&self, path: &Path, files: &Files) -> Option<Arc<SourceFile>> {
        let known = self.0.lock().get(path.as_os_str()).cloned();
        known.unwrap_or_else(|| {
            let found = files.read(path);
            self.0.lock().entry(path.into()).or_insert(found).clone()
        })
    }

    /// Whether every path still has what it had, apart from those that lead to `focus`.
    pub(super) fn are_current(&self, focus: &Path, files: &Files) -> bool {
        let identity = |found: Option<Arc<SourceFile>>| {
            found.map(|source| (source.path != focus).then(|| (source.hash, source.path.clone())))
        };
        let known = self.0.lock().clone();
        known
            .into_iter()
            .all(|(path, found)| identity(found) == identity(files.read(path.as_ref())))
    }

    /// Those to go on with after an edit. Typing an include's name leaves a path for each letter.
    pub fn carried_over(self: &Arc<Self>) -> Arc<Self> {
        const MOST_PATHS: usize = 1000;
        if self.0.lock().len() > MOST_PATHS { Arc::default() } else { self.clone() }
    }
}
