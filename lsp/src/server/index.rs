//! The workspace's symbols, and which files mention which names, gathered in the background.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use dashmap::DashMap;
use itertools::Itertools;
use tower_lsp_server::ls_types::{
    ProgressToken, Range, WorkDoneProgress, WorkDoneProgressBegin, WorkDoneProgressEnd,
    WorkDoneProgressReport,
};
use wavelens_analysis::ide::{Outline, SymbolKind};
use wavelens_analysis::symbol::Symbol;
use wavelens_analysis::token::TokenKind;

use super::outbox::Message;
use super::state::State;
use crate::project::{
    Analysed, Coverage, Files, Project, Subject, canonical, is_opencl, is_source, read_text, walk,
};

#[derive(Default)]
pub struct Index {
    pub files: DashMap<PathBuf, Entry>,
    /// Passes over the workspace that have not ended.
    passes: AtomicU32,
}

pub struct Entry {
    /// Sorted.
    names: Box<[Symbol]>,
    pub symbols: Box<[Indexed]>,
}

#[derive(Clone)]
pub struct Indexed {
    pub name: &'static str,
    pub kind: SymbolKind,
    pub is_definition: bool,
    pub range: Range,
}

impl Index {
    pub fn has_files_under(&self, folder: &Path) -> bool {
        !folder.exists()
            && folder.extension().is_none()
            && self.files.iter().any(|entry| entry.key().starts_with(folder))
    }

    pub fn is_busy(&self) -> bool {
        self.passes.load(Ordering::Relaxed) > 0
    }
}

impl State {
    pub fn index_folders(self: &Arc<Self>) {
        let state = self.clone();
        self.index.passes.fetch_add(1, Ordering::Relaxed);
        self.lanes.index.push(&Arc::default(), false, move || {
            // The file that the user is opening comes first.
            std::thread::sleep(Duration::from_millis(150));
            let folders = state.project.folders.read().clone();
            state
                .index
                .files
                .retain(|path, _| folders.iter().any(|folder| path.starts_with(folder)));
            state.watch(folders.iter().map(PathBuf::as_path));
            let sources = folders
                .iter()
                .flat_map(|folder| state.project.tree(folder).sources().cloned().collect_vec())
                .collect_vec();
            // With caches of its own, the pass leaves nothing behind and evicts nothing that edits need.
            let project = Project::new(Files::live(), 32 << 20);
            project.folders.write().clone_from(&folders);
            state.with_progress(sources.len(), |report| {
                for (done, path) in sources.iter().enumerate() {
                    state.index_file(&project, path);
                    report(done + 1);
                }
            });
            state.index.passes.fetch_sub(1, Ordering::Relaxed);
        });
    }

    /// `paths` are files or folders that changed, came or went.
    pub fn reindex(self: &Arc<Self>, paths: Vec<PathBuf>) {
        let state = self.clone();
        self.lanes.index.push(&Arc::default(), true, move || {
            let folders = state.project.folders.read().clone();
            for path in paths.iter().filter(|path| {
                folders.iter().any(|folder| path.starts_with(folder) && path != &folder)
            }) {
                state.index.files.retain(|known, _| !known.starts_with(path) || known.exists());
                if !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                    state.watch(path.is_dir().then_some(path.as_path()));
                    walk(path, Coverage::Visible)
                        .files
                        .into_iter()
                        .filter(|file| is_source(file))
                        .for_each(|file| state.index_file(&state.project, &file));
                }
            }
        });
    }

    fn index_file(self: &Arc<Self>, project: &Project, path: &Path) {
        // Most headers of a large project are the host's.
        if !is_opencl(path) && self.project.includers(path).is_empty() {
            return;
        }
        self.watch(path.ancestors().skip(1).take_while(|folder| {
            self.project.folders.read().iter().any(|root| folder.starts_with(root))
        }));
        let Ok(focus) = self.project.files.read_once(path) else { return };
        let alone = Subject { includer: Some(focus.path.clone()), ..self.subject(path, focus) };
        let analyse = std::panic::AssertUnwindSafe(|| project.analyse(&alone));
        if let Some(analysed) =
            std::panic::catch_unwind(analyse).ok().filter(|analysed| !analysed.settings.is_excluded)
        {
            let words = analysed
                .focus
                .lexed()
                .tokens
                .iter()
                .filter(|token| token.kind == TokenKind::Identifier);
            let names = words
                .map(|token| token.symbol)
                .collect::<rustc_hash::FxHashSet<_>>()
                .into_iter()
                .sorted()
                .collect();
            self.index.files.insert(
                analysed.focus.path.clone(),
                Entry { names, symbols: self.symbols_of(&analysed).into() },
            );
        } else {
            self.index.files.remove(&alone.focus.path);
        }
    }

    pub fn symbols_of(&self, analysed: &Analysed) -> Vec<Indexed> {
        let outline = analysed
            .program
            .view(&analysed.focus.path)
            .map(|view| view.outline())
            .unwrap_or_default();
        let indexed = |own: &Outline| Indexed {
            name: own.name,
            kind: own.kind,
            is_definition: own.is_definition,
            range: self.abilities().encoding.range(&own.name_range),
        };
        outline.iter().flat_map(|own| [own].into_iter().chain(&own.children)).map(indexed).collect()
    }

    /// The files of the project around `near` that may use `name`.
    pub fn files_mentioning(&self, name: Symbol, near: &Path) -> Vec<PathBuf> {
        let open = self
            .all_documents()
            .into_iter()
            .map(|document| document.current())
            .filter(|snapshot| self.is_program(snapshot));
        let open = open
            .filter(|snapshot| snapshot.source().text.contains(name.as_str()))
            .map(|snapshot| snapshot.source().path.clone());
        let mut roots = self.project.folders.read().clone();
        roots.extend(
            Some(self.project.root(near))
                .filter(|root| !roots.iter().any(|folder| root.starts_with(folder))),
        );
        let trees = roots.iter().map(|root| self.project.tree(root)).collect_vec();
        let mentions = |path: &&PathBuf| match self.index.files.get(*path) {
            Some(entry) => entry.names.binary_search(&name).is_ok(),
            None => {
                (is_opencl(path) || !self.project.includers(path).is_empty())
                    && read_text(path).is_ok_and(|text| text.contains(name.as_str()))
            }
        };
        open.chain(
            trees
                .iter()
                .flat_map(|tree| tree.sources())
                .filter(mentions)
                .map(|path| canonical(path)),
        )
        .unique()
        .collect()
    }

    fn with_progress(&self, total: usize, work: impl FnOnce(&dyn Fn(usize))) {
        static TOKENS: AtomicU32 = AtomicU32::new(0);
        let token = ProgressToken::String(format!(
            "wavelens/index/{}",
            TOKENS.fetch_add(1, Ordering::Relaxed)
        ));
        let create = async {
            tokio::time::timeout(
                Duration::from_secs(1),
                self.outbox.client.create_work_done_progress(token.clone()),
            )
            .await
        };
        let is_shown = self.abilities().progress
            && total > 0
            && matches!(self.outbox.runtime.block_on(create), Ok(Ok(())));
        let send = |progress| {
            is_shown.then(|| self.outbox.send(Message::Progress(token.clone(), progress)))
        };
        send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
            title: "Indexing OpenCL".into(),
            percentage: Some(0),
            ..Default::default()
        }));
        work(&|done| {
            if done * 20 / total != (done - 1) * 20 / total {
                let (message, percentage) =
                    (Some(format!("{done}/{total}")), Some((done * 100 / total) as u32));
                send(WorkDoneProgress::Report(WorkDoneProgressReport {
                    message,
                    percentage,
                    cancellable: None,
                }));
            }
        });
        send(WorkDoneProgress::End(WorkDoneProgressEnd::default()));
    }
}
