//! Follows changes on disk, also to paths whose folders do not exist yet, or come and go.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use itertools::Itertools;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

/// The system's watches are shared with every other program of the user's.
const MOST_FOLDERS: usize = 2000;

/// One save is several events.
const SETTLING: Duration = Duration::from_millis(20);

pub struct Watcher(Arc<Mutex<Watches>>);

#[derive(Default)]
struct Watches {
    system: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
    /// Folders in which every change is of interest.
    folders: HashSet<PathBuf>,
    /// For each party that asked: its project's root, and the paths that it depends on.
    paths: HashMap<String, (PathBuf, Vec<PathBuf>)>,
}

impl Watcher {
    /// `on_change` gets the paths that changed, came or went; none if the system lost count.
    pub fn new(on_change: impl Fn(Vec<PathBuf>) + Send + 'static) -> Self {
        let (sender, events) = mpsc::channel();
        let system = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if let Some(event) =
                event.ok().filter(|event| !matches!(event.kind, EventKind::Access(_)))
            {
                let _ = sender.send(event.paths);
            }
        });
        let system = system.inspect_err(|error| tracing::warn!("cannot watch files: {error}")).ok();
        let watches = Arc::new(Mutex::new(Watches { system, ..Watches::default() }));
        let weak = Arc::downgrade(&watches);
        std::thread::spawn(move || {
            while let (Ok(first), Some(watches)) = (events.recv(), weak.upgrade()) {
                std::thread::sleep(SETTLING);
                let batches = [first].into_iter().chain(events.try_iter()).collect_vec();
                let has_lost_count = batches.iter().any(Vec::is_empty);
                let changed = watches.lock().follow(batches.into_iter().flatten().unique());
                if has_lost_count || !changed.is_empty() {
                    on_change(changed);
                }
            }
        });
        Self(watches)
    }

    pub fn watch_folders<'a>(&self, folders: impl IntoIterator<Item = &'a Path>) {
        let mut watches = self.0.lock();
        for folder in folders {
            // Half of the watches are kept for the open files.
            if watches.folders.len() < MOST_FOLDERS / 2 {
                watches.folders.insert(folder.into());
                watches.add(folder);
            }
        }
    }

    /// Replaces the paths that `party` depends on. Returns whether a folder is newly watched, in which
    /// a change may just have been missed.
    pub fn watch_paths(&self, party: &str, root: &Path, mut paths: Vec<PathBuf>) -> bool {
        paths.sort_by(|first, second| first.as_os_str().cmp(second.as_os_str()));
        let (mut watches, wanted) = (self.0.lock(), (root.into(), paths));
        if watches.paths.get(party) == Some(&wanted) {
            return false;
        }
        let folders = folders_for(&wanted);
        watches.paths.insert(party.into(), wanted);
        folders.iter().filter(|folder| watches.add(folder)).count() > 0
    }

    pub fn forget(&self, party: &str) {
        self.0.lock().paths.remove(party);
    }
}

impl Watches {
    fn add(&mut self, folder: &Path) -> bool {
        let has_room = !self.watched.contains(folder) && self.watched.len() < MOST_FOLDERS;
        let system = self.system.as_mut().filter(|_| has_room);
        system.is_some_and(|system| system.watch(folder, RecursiveMode::NonRecursive).is_ok())
            && self.watched.insert(folder.into())
    }

    /// Keeps the changes that matter, and moves the watches to where the folders are now.
    fn follow(&mut self, changed: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
        let matters = |changed: &PathBuf| {
            let mut wanted = self.paths.values().flat_map(|(_, paths)| paths);
            self.folders.contains(changed)
                || changed.parent().is_some_and(|folder| self.folders.contains(folder))
                || wanted.any(|path| path.starts_with(changed))
        };
        let changed = changed.filter(matters).collect_vec();
        // A watch goes with its folder, and a new folder of the same name has none.
        let is_affected = |folder: &PathBuf| changed.iter().any(|path| folder.starts_with(path));
        let lost = self.watched.extract_if(is_affected).collect_vec();
        if let Some(system) = &mut self.system {
            lost.iter().for_each(|folder| drop(system.unwatch(folder)));
        }
        if !lost.is_empty() || changed.iter().any(|path| path.is_dir()) {
            let wanted =
                self.paths.values().flat_map(folders_for).chain(self.folders.iter().cloned());
            for folder in wanted.collect_vec() {
                self.add(&folder);
            }
        }
        changed
    }
}

/// The nearest folder that exists above each path, and those between it and the root.
fn folders_for((root, paths): &(PathBuf, Vec<PathBuf>)) -> Vec<PathBuf> {
    let parents = paths.iter().filter_map(|path| path.parent()).unique();
    let nearest = parents.filter_map(|parent| parent.ancestors().find(|folder| folder.is_dir()));
    let with_outer = |folder: &Path| {
        let outer = folder.ancestors().take_while(|outer| outer.starts_with(root));
        [folder].into_iter().chain(outer).map(PathBuf::from).collect_vec()
    };
    nearest.flat_map(with_outer).unique().collect()
}
