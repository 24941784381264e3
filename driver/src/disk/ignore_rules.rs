//! What git, and `.ignore` files, leave out of a project.
//!
//! The files are read here, since the library would read one that links to a device without end.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::read::{canonical, read_text};

const MOST_BYTES: u64 = 256 << 10;
const MOST_PATTERN_BYTES: usize = 512;

/// The rules in force in one folder.
#[derive(Clone)]
pub(super) struct IgnoreRules {
    is_in_git: bool,
    /// The strongest last.
    files: Vec<Arc<Gitignore>>,
}

impl IgnoreRules {
    /// Those for the start of a walk. Files above it do not count: a folder that is named is wanted.
    pub fn around(root: &Path) -> Self {
        let is_in_git = canonical(root).ancestors().any(|folder| folder.join(".git").exists());
        Self { is_in_git, files: Vec::new() }
    }

    pub fn within(mut self, folder: &Path) -> Self {
        self.is_in_git |= folder.join(".git").exists();
        let of_git = [".git/info/exclude", ".gitignore"].into_iter().filter(|_| self.is_in_git);
        let found: Vec<_> =
            of_git.chain([".ignore"]).filter_map(|name| read(folder, name)).collect();
        self.files.extend(found);
        self
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        static USERS: LazyLock<Gitignore> = LazyLock::new(|| Gitignore::global().0);
        let files = self.files.iter().rev().map(|file| &**file);
        let all = files.chain(self.is_in_git.then(|| &*USERS));
        let decisive = all.map(|file| file.matched(path, is_folder)).find(|hit| !hit.is_none());
        decisive.is_some_and(|hit| hit.is_ignore())
    }
}

/// A file that cannot be used ignores nothing, so that no source is lost by it.
fn read(folder: &Path, name: &str) -> Option<Arc<Gitignore>> {
    let path = folder.join(name);
    let size = path.metadata().ok()?.len();
    let parse = || -> anyhow::Result<Gitignore> {
        anyhow::ensure!(size <= MOST_BYTES, "it is larger than {} KiB", MOST_BYTES >> 10);
        let mut builder = GitignoreBuilder::new(folder);
        for line in read_text(&path)?.lines().filter(|line| line.len() <= MOST_PATTERN_BYTES) {
            // As in git, a malformed pattern matches nothing.
            let _ = builder.add_line(None, line);
        }
        Ok(builder.build()?)
    };
    parse().inspect_err(|error| tracing::warn!("{path:?} is not used: {error}")).ok().map(Arc::new)
}
