//! Follows changes on disk. The server watches by itself, since many clients do not.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use itertools::Itertools;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use super::outbox::Message;
use super::state::State;
use crate::config::FILE_NAME;
use crate::project::{Analysed, is_source};

/// The system's watches are shared with every other program of the user's.
const MOST_FOLDERS: usize = 2000;

pub struct Watcher(Mutex<(Option<RecommendedWatcher>, HashSet<PathBuf>)>);

impl State {
    pub fn watch<'a>(self: &Arc<Self>, folders: impl IntoIterator<Item = &'a Path>) {
        let (watcher, watched) = &mut *self.watcher.get_or_init(|| self.start_watcher()).0.lock();
        for folder in folders {
            if let Some(watcher) = watcher
                .as_mut()
                .filter(|_| !watched.contains(folder) && watched.len() < MOST_FOLDERS)
                && watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
            {
                watched.insert(folder.into());
            }
        }
    }

    /// Watches where a program's includes are or would be, and where a wavelens.toml could appear.
    pub fn watch_around(self: &Arc<Self>, analysed: &Analysed) {
        let dependencies = analysed
            .program
            .units
            .iter()
            .flat_map(|unit| unit.expanded.dependencies.iter())
            .map(|(path, _)| path);
        let folders = dependencies
            .chain(analysed.program.files().map(|file| &file.path))
            .filter_map(|path| path.parent());
        let root = self.project.root(&analysed.focus.path);
        let above =
            analysed.focus.path.ancestors().skip(1).take_while(|folder| folder.starts_with(&root));
        self.watch(folders.chain(above).unique());
    }

    fn start_watcher(self: &Arc<Self>) -> Watcher {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if let Some(event) =
                event.ok().filter(|event| !matches!(event.kind, EventKind::Access(_)))
            {
                let _ = sender.send(event.paths);
            }
        });
        let state = self.clone();
        std::thread::spawn(move || {
            while let Ok(mut paths) = events.recv() {
                // One save is several events.
                std::thread::sleep(Duration::from_millis(20));
                paths.extend(events.try_iter().flatten());
                state.changed_on_disk(paths.into_iter().unique().collect());
            }
        });
        Watcher(Mutex::new((
            watcher.inspect_err(|error| tracing::warn!("cannot watch files: {error}")).ok(),
            HashSet::new(),
        )))
    }

    pub fn changed_on_disk(self: &Arc<Self>, paths: Vec<PathBuf>) {
        if let Some(watcher) = self.watcher.get() {
            // A folder that was removed has lost its watch.
            watcher.0.lock().1.retain(|folder| !paths.contains(folder) || folder.exists());
        }
        let is_settings = |path: &PathBuf| {
            [FILE_NAME, "compile_flags.txt", "compile_commands.json"]
                .iter()
                .any(|name| path.ends_with(name))
        };
        for gone in paths
            .iter()
            .filter(|path| !path.exists() && self.published_configs.remove(*path).is_some())
        {
            self.uri_of(gone)
                .into_iter()
                .for_each(|uri| self.outbox.send(Message::Diagnostics(uri, Vec::new(), None)));
        }
        let sources = paths
            .iter()
            .filter(|path| is_source(path) || path.is_dir() || self.index.has_files_under(path))
            .cloned()
            .collect_vec();
        if !sources.is_empty() {
            self.project.forget_trees();
        }
        if !sources.is_empty() || paths.iter().any(is_settings) {
            self.announce_includes();
        }
        if paths.iter().any(is_settings) {
            self.renew_all();
            self.index_folders();
        } else {
            self.recheck_all();
            self.reindex(sources);
        }
    }
}
