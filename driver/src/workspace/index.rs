//! The workspace's symbols, and which files mention which names, gathered in the background.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use dashmap::DashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use wavelens_analysis::text::{Symbol, TokenKind};

use super::editor_settings::EditorSettings;
use super::events::Listener;
use super::outline::{Indexed, symbols_of};
use super::queue::{Activity, JobQueue, Turn};
use crate::disk::builds_file::{BUILDS_FILE, is_stored};
use crate::disk::{Coverage, Files, Watcher, is_opencl, is_source, read_text, walk};
use crate::project::{Analysis, AnalysisRequest, Project};

pub struct Index {
    project: Arc<Project>,
    settings: Arc<Mutex<EditorSettings>>,
    watcher: Arc<Watcher>,
    listener: Arc<dyn Listener>,
    queue: JobQueue,
    /// How many columns a text takes, as the editor counts. An unopened file's text is not kept.
    pub columns: OnceLock<fn(&str) -> u32>,
    pub(super) files: DashMap<PathBuf, Entry>,
    /// Passes over the workspace that have not ended.
    passes: AtomicU32,
}

pub(super) struct Entry {
    /// Sorted hashes of the names in the file, which need not keep the names themselves alive.
    name_hashes: Box<[u32]>,
    pub symbols: Box<[Indexed]>,
}

impl Index {
    pub(super) fn new(
        project: Arc<Project>,
        settings: Arc<Mutex<EditorSettings>>,
        watcher: Arc<Watcher>,
        listener: Arc<dyn Listener>,
        activity: &Arc<Activity>,
    ) -> Self {
        let (queue, (columns, files, passes)) =
            (JobQueue::in_background("index", activity), Default::default());
        Self { project, settings, watcher, listener, queue, columns, files, passes }
    }

    pub fn is_busy(&self) -> bool {
        self.passes.load(Ordering::Relaxed) > 0
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    pub(super) fn had_files_under(&self, folder: &Path) -> bool {
        !folder.exists()
            && folder.extension().is_none()
            && self.files.iter().any(|entry| entry.key().starts_with(folder))
    }

    pub fn rebuild(self: &Arc<Self>) {
        let index = self.clone();
        self.passes.fetch_add(1, Ordering::Relaxed);
        // The file that the user is opening comes first.
        let turn = Turn::LastAt(std::time::Instant::now() + Duration::from_millis(150));
        self.queue.push(&Arc::default(), turn, move || {
            let folders = index.project.folders.read().clone();
            index.files.retain(|path, _| folders.iter().any(|folder| path.starts_with(folder)));
            index.watcher.watch_folders(folders.iter().map(PathBuf::as_path));
            let trees = folders.iter().map(|folder| index.project.tree(folder)).collect_vec();
            let captures = folders.iter().filter_map(|folder| {
                index.project.view().captures(&folder.join(BUILDS_FILE))?.ok()
            });
            let captures = captures.collect_vec();
            let captured =
                captures.iter().flat_map(|all| all.builds()).flat_map(|build| &build.sources);
            let stored = captured.filter(|path| is_stored(path)).unique();
            let sources = trees.iter().flat_map(|tree| tree.sources()).chain(stored).collect_vec();
            // With caches of its own, the pass leaves nothing behind and evicts nothing that edits need.
            let project = Project::new(Files::live(), 32 << 20);
            project.folders.write().clone_from(&folders);
            index.listener.show_progress(sources.len(), &mut |report| {
                for (done, path) in sources.iter().enumerate() {
                    index.add(&project, path);
                    report(done + 1);
                }
            });
            index.passes.fetch_sub(1, Ordering::Relaxed);
        });
    }

    /// `paths` are files or folders that changed, came or went.
    pub(super) fn update(self: &Arc<Self>, paths: Vec<PathBuf>) {
        let index = self.clone();
        self.queue.push(&Arc::default(), Turn::First, move || {
            let folders = index.project.folders.read().clone();
            let is_inside = |path: &&PathBuf| {
                folders.iter().any(|folder| path.starts_with(folder) && *path != folder)
            };
            for path in paths.iter().filter(is_inside) {
                index.files.retain(|known, _| !known.starts_with(path) || known.exists());
                if !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                    index.watcher.watch_folders(path.is_dir().then_some(path.as_path()));
                    let files = walk(path, Coverage::Visible).files.into_iter();
                    files
                        .filter(|file| is_source(file))
                        .for_each(|file| index.add(&index.project, &file));
                }
            }
        });
    }

    fn add(&self, project: &Project, path: &Path) {
        // Most headers of a large project are the host's.
        if !is_opencl(path) && self.project.includers(path).is_empty() {
            return;
        }
        let roots = self.project.folders.read().clone();
        let is_inside = |folder: &&Path| roots.iter().any(|root| folder.starts_with(root));
        self.watcher.watch_folders(
            path.ancestors().skip(1).take_while(is_inside).filter(|_| !is_stored(path)),
        );
        let Ok(focus) = self.project.files.read_once(path) else { return };
        let includer = Some(focus.path.clone());
        let alone = AnalysisRequest {
            includer,
            ..self.settings.lock().request(&self.project, path, focus)
        };
        let analysis =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| project.analyse(&alone)));
        let Some(analysis) = analysis.ok().filter(|analysis| !analysis.settings.is_excluded) else {
            self.files.remove(&alone.focus.path);
            return;
        };
        let words = analysis
            .focus
            .lexed()
            .tokens
            .iter()
            .filter(|token| token.kind == TokenKind::Identifier);
        let names: FxHashSet<Symbol> = words.map(|token| token.symbol).collect();
        let entry = Entry {
            name_hashes: names.into_iter().map(|name| name_hash(&name.text())).sorted().collect(),
            symbols: self.symbols_of(&analysis).into(),
        };
        self.files.insert(analysis.focus.path.clone(), entry);
    }

    pub fn symbols_of(&self, analysis: &Analysis) -> Vec<Indexed> {
        symbols_of(analysis, self.columns.get().copied().unwrap_or(|text| text.len() as u32))
    }

    /// Whether the file on disk may use `name`.
    pub(super) fn mentions(&self, path: &Path, name: &str) -> bool {
        match self.files.get(path) {
            Some(entry) => entry.name_hashes.binary_search(&name_hash(name)).is_ok(),
            None => {
                (is_opencl(path) || !self.project.includers(path).is_empty())
                    && read_text(path).is_ok_and(|text| text.contains(name))
            }
        }
    }
}

/// A clash only makes a search read one file more.
fn name_hash(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}
