//! The interface through which files reach the analysis.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::SourceFile;

/// Where the analysis gets the files that a program includes.
pub trait Sources: Sync {
    fn read(&self, path: &Path) -> Option<Arc<SourceFile>>;

    /// The names in `folder`, each with whether it is a folder itself.
    fn list(&self, folder: &Path) -> Vec<(String, bool)>;

    /// Whether anything in the project around `main`, its host code too, defines the macro.
    fn project_defines(&self, main: &Path, name: &str) -> bool;
}

/// Whether `text`, in any language, has `#define NAME` or `-D NAME`.
pub fn defines(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let continues =
            text[at + name.len()..].starts_with(|next: char| next.is_alphanumeric() || next == '_');
        let before = text[..at].trim_end_matches([' ', '\t']);
        !continues && (before.ends_with("-D") || before.ends_with("define"))
    })
}

/// Files held in memory.
#[derive(Default)]
pub struct MemorySources(FxHashMap<PathBuf, Arc<SourceFile>>);

impl MemorySources {
    pub fn add(&mut self, path: &str, text: &str) -> Arc<SourceFile> {
        let file = SourceFile::new(path, text.into());
        self.0.insert(path.into(), file.clone());
        file
    }
}

impl Sources for MemorySources {
    fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.0.get(path).cloned()
    }

    fn list(&self, folder: &Path) -> Vec<(String, bool)> {
        let inside = self.0.keys().filter_map(|path| path.strip_prefix(folder).ok());
        let entry = |path: &Path| {
            let first = path.iter().next()?.to_string_lossy().into();
            Some((first, path.iter().count() > 1))
        };
        inside.filter_map(entry).collect()
    }

    fn project_defines(&self, _: &Path, name: &str) -> bool {
        self.0.values().any(|file| defines(&file.text, name))
    }
}
