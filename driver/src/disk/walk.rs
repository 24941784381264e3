//! Lists the files under a folder, and says what could not be looked at.

use std::collections::VecDeque;
use std::fmt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::ignore_rules::IgnoreRules;
use super::kinds::is_source;
use super::read::canonical;

/// A file that is opened in a home folder must not cost a walk of the whole disk.
const MOST_ENTRIES: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    /// Without hidden files, and those that git ignores.
    Visible,
    /// All but git's own folder.
    Everything,
}

#[derive(Default)]
pub struct Walk {
    /// The regular files, in order.
    pub files: Vec<PathBuf>,
    pub gaps: Vec<Gap>,
}

/// Why sources may be missing from a walk.
#[derive(Clone, Debug, PartialEq)]
pub enum Gap {
    Unreadable(PathBuf, String),
    TooManyEntries(PathBuf),
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(path, cause) => write!(out, "cannot read {}: {cause}", path.display()),
            Self::TooManyEntries(root) => write!(
                out,
                "the search of {} stopped at the limit of {MOST_ENTRIES} files and folders",
                root.display()
            ),
        }
    }
}

pub fn walk(root: &Path, coverage: Coverage) -> Walk {
    if root.is_file() {
        return Walk { files: vec![root.into()], gaps: Vec::new() };
    }
    let mut walker = Walker {
        coverage,
        found: Walk::default(),
        entries_left: MOST_ENTRIES,
        pending: VecDeque::from([(root.into(), IgnoreRules::around(root))]),
        visited: FxHashSet::default(),
    };
    while let Some((folder, rules)) = walker.pending.pop_front() {
        if walker.visit(&folder, rules).is_none() {
            walker.found.gaps.push(Gap::TooManyEntries(root.into()));
            break;
        }
    }
    walker.found.files.sort();
    walker.found
}

struct Walker {
    coverage: Coverage,
    found: Walk,
    entries_left: usize,
    /// Links come last, so that a folder with two names is found under its real one.
    pending: VecDeque<(PathBuf, IgnoreRules)>,
    visited: FxHashSet<PathBuf>,
}

impl Walker {
    /// `None` at the limit.
    fn visit(&mut self, folder: &Path, outer: IgnoreRules) -> Option<()> {
        if !self.visited.insert(canonical(folder)) {
            return Some(());
        }
        let listing = std::fs::read_dir(folder)
            .and_then(|entries| entries.take(self.entries_left + 1).collect::<Result<Vec<_>, _>>());
        let mut entries = match listing {
            Ok(entries) => entries,
            Err(error) => {
                self.found.gaps.push(Gap::Unreadable(folder.into(), error.to_string()));
                return Some(());
            }
        };
        self.entries_left = self.entries_left.checked_sub(entries.len())?;
        entries.sort_by_cached_key(|entry| std::cmp::Reverse(entry.file_name()));
        let rules = if self.coverage == Coverage::Visible { outer.within(folder) } else { outer };
        for entry in entries {
            let (name, path) = (entry.file_name(), entry.path());
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            let kind =
                if is_link { path.metadata().map(|to| to.file_type()) } else { entry.file_type() };
            let is_folder = kind.as_ref().is_ok_and(|kind| kind.is_dir());
            let is_left_out = match self.coverage {
                Coverage::Everything => name == ".git",
                Coverage::Visible => {
                    name.as_encoded_bytes().starts_with(b".") || rules.ignore(&path, is_folder)
                }
            };
            match kind {
                _ if is_left_out => {}
                Ok(_) if is_folder && is_link => self.pending.push_back((path, rules.clone())),
                Ok(_) if is_folder => self.pending.push_front((path, rules.clone())),
                Ok(kind) if kind.is_file() => self.found.files.push(path),
                // An editor's lock is a hidden link that leads nowhere.
                _ if !is_source(&path) || name.as_encoded_bytes().starts_with(b".#") => {}
                Ok(_) => {
                    self.found.gaps.push(Gap::Unreadable(path, "it is not a regular file".into()))
                }
                Err(error) => self.found.gaps.push(Gap::Unreadable(path, error.to_string())),
            }
        }
        Some(())
    }
}
