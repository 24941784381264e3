//! An editor's open files, whose results are kept up to date as they and the disk change.

mod baseline;
mod document;
mod editor_settings;
mod events;
mod hosts;
mod index;
mod outline;
mod publisher;
mod queue;
mod reader;
mod renaming;
mod scheduler;
mod search;
mod status;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

pub use baseline::baseline_request;
use dashmap::DashMap;
pub use document::{Document, DocumentKind, Documents, HostView};
pub use editor_settings::EditorSettings;
pub use events::{Event, Listener};
pub use index::Index;
use itertools::Itertools;
pub use outline::Indexed;
use parking_lot::Mutex;
use publisher::Publisher;
use queue::{Activity, Turn};
pub use reader::{Interruption, Reader, Until};
pub use renaming::Renaming;
use scheduler::{Cause, Scheduler};
use search::Includer;
pub use search::Search;
pub use status::{Stage, Status};
use wavelens_analysis::text::SourceFile;
use wavelens_host::syntax::Language;

use crate::disk::{Watcher, canonical, is_source};
use crate::pipeline::Snapshot;
use crate::project::{Analysis, AnalysisRequest, Project};
use crate::settings::is_settings_file;

pub struct Workspace {
    pub project: Arc<Project>,
    pub documents: Arc<Documents>,
    pub index: Arc<Index>,
    settings: Arc<Mutex<EditorSettings>>,
    scheduler: Arc<Scheduler>,
    /// For each header that only an open document is known to include, that document.
    unsaved_includers: DashMap<PathBuf, PathBuf>,
}

impl Workspace {
    /// `on_idle` is called on each of its threads once all have been quiet for a while.
    pub fn new(
        project: Project,
        documents: Arc<Documents>,
        listener: Arc<dyn Listener>,
        on_idle: fn(),
    ) -> Arc<Self> {
        Arc::new_cyclic(|workspace: &Weak<Self>| {
            let workspace = workspace.clone();
            let on_change =
                move |paths| drop(workspace.upgrade().inspect(|open| open.changed_on_disk(paths)));
            let (project, watcher, settings) =
                (Arc::new(project), Arc::new(Watcher::new(on_change)), Arc::default());
            let activity = Activity::new(on_idle);
            let index = Index::new(
                project.clone(),
                Arc::clone(&settings),
                watcher.clone(),
                listener.clone(),
                &activity,
            );
            let scheduler = Scheduler::new(
                project.clone(),
                documents.clone(),
                Publisher::new(listener),
                watcher,
                &activity,
            );
            let (index, scheduler) = (Arc::new(index), Arc::new(scheduler));
            Self {
                project,
                documents,
                index,
                settings,
                scheduler,
                unsaved_includers: DashMap::new(),
            }
        })
    }

    pub fn reader(&self, document: &Arc<Document>) -> Reader {
        Reader { scheduler: self.scheduler.clone(), document: document.clone() }
    }

    pub fn search(&self) -> Search<'_> {
        let settings = self.settings.lock().clone();
        Search { project: &self.project, documents: &self.documents, index: &self.index, settings }
    }

    pub fn open(
        &self,
        id: String,
        named: PathBuf,
        kind: DocumentKind,
        version: i32,
        text: String,
    ) -> Arc<Document> {
        self.close(&id);
        let source = SourceFile::new(canonical(&named), text);
        self.project.files.open(source.clone());
        let includer = self.unsaved_includers.get(&source.path).map(|path| path.clone());
        let request = AnalysisRequest {
            includer,
            ..self.settings.lock().request(&self.project, &named, source)
        };
        let document =
            Arc::new(Document::new(id.clone(), named, kind, Snapshot::new(version, request)));
        self.documents.0.insert(id, document.clone());
        self.scheduler.task(&document).start(Cause::Other, None);
        self.recheck_all();
        document
    }

    pub fn edit(&self, document: &Arc<Document>, version: i32, source: Arc<SourceFile>) {
        self.project.files.edit(source.clone());
        self.scheduler.supersede(document, Cause::Typing, |old| {
            let (focus, lookups) = (source.clone(), old.request.lookups.carried_over());
            Some((version, AnalysisRequest { focus, lookups, ..old.request.clone() }))
        });
        let reads_it =
            |analysis: &Analysis| analysis.program.files().any(|file| file.path == source.path);
        for other in self.documents.all().iter().filter(|other| !Arc::ptr_eq(other, document)) {
            let is_own_program = other.file_id() == document.id;
            if document.kind == DocumentKind::Settings
                || !is_own_program && other.current().analysis().is_none_or(reads_it)
            {
                self.scheduler.supersede(other, Cause::Typing, |old| {
                    Some((old.version, old.request.afresh()))
                });
            } else if other.current().analysis().is_some_and(|analysis| analysis.may_read_more()) {
                self.recheck(other);
            }
        }
    }

    /// Makes the document's text part of the baseline, for every program that reads it.
    pub fn saved(&self, document: &Document) {
        self.project.files.open(document.current().source().clone());
        if let Some(view) = self
            .documents
            .get(&document.id)
            .filter(|host| host.kind == DocumentKind::Host)
            .and_then(|host| self.scheduler.task(&host).host_view())
        {
            view.programs
                .iter()
                .for_each(|program| self.project.files.open(program.current().source().clone()));
            self.project.forget_trees();
        }
        self.recheck_all();
    }

    pub fn close(&self, id: &str) {
        if self.scheduler.close(id) {
            self.recheck_all();
            self.scheduler.publisher.listener.notify(Event::IncludesChanged);
        }
    }

    pub fn stop_all(&self) {
        self.documents.all().iter().for_each(|document| document.stop());
    }

    /// Changes the editor's settings, and analyses every document with them if `change` says so.
    pub fn configure(&self, change: impl FnOnce(&mut EditorSettings) -> bool) {
        let (has_changed, settings) = {
            let mut settings = self.settings.lock();
            (change(&mut settings), settings.clone())
        };
        for document in self.documents.all().iter().filter(|_| has_changed) {
            self.scheduler.supersede(document, Cause::Other, |old| {
                let request =
                    settings.request(&self.project, &document.named, old.source().clone());
                let (includer, from_host) =
                    (old.request.includer.clone(), old.request.from_host.clone());
                Some((old.version, AnalysisRequest { includer, from_host, ..request }))
            });
        }
    }

    pub fn set_folders(&self, change: impl FnOnce(&mut Vec<PathBuf>)) {
        change(&mut self.project.folders.write());
        self.configure(|_| true);
        self.index.rebuild();
    }

    /// `None` has one chosen.
    pub fn set_includer(&self, document: &Arc<Document>, includer: Option<PathBuf>) {
        self.scheduler.supersede(document, Cause::Other, |old| {
            Some((old.version, AnalysisRequest { includer, ..old.request.clone() }))
        });
    }

    /// Whether an OpenCL program includes the file, so that the editor should open it here.
    pub fn is_included(&self, header: &Path) -> bool {
        let includer = self.search().includer_of(header);
        match &includer {
            Some(Includer::Open(path)) => {
                drop(self.unsaved_includers.insert(header.into(), path.clone()))
            }
            _ => drop(self.unsaved_includers.remove(header)),
        }
        includer.is_some()
    }

    /// Whether an open file has a captured build of this name.
    pub fn has_captured_variant(&self, name: &String) -> bool {
        self.documents.all().iter().any(|document| {
            let file = document.current().source().path.clone();
            matches!(self.project.view().captures(&file), Some(Ok(all)) if all.names(&file).contains(name))
        })
    }

    pub fn changed_on_disk(&self, paths: Vec<PathBuf>) {
        let has_settings = paths.iter().any(|path| is_settings_file(path));
        let is_of_sources = |path: &PathBuf| {
            is_source(path)
                || Language::of(path).is_some()
                || path.is_dir()
                || self.index.had_files_under(path)
        };
        let sources = paths.into_iter().filter(is_of_sources).collect_vec();
        if !sources.is_empty() {
            self.project.forget_trees();
        }
        if has_settings || !sources.is_empty() {
            self.scheduler.publisher.listener.notify(Event::IncludesChanged);
        }
        self.scheduler.publisher.forget_deleted_settings();
        self.recheck_all();
        if has_settings { self.index.rebuild() } else { self.index.update(sources) }
    }

    fn recheck_all(&self) {
        for document in self.documents.all() {
            self.recheck(&document);
            self.scheduler.task(&document).look_for_host();
        }
    }

    fn recheck(&self, document: &Arc<Document>) {
        let (scheduler, document) = (self.scheduler.clone(), document.clone());
        self.scheduler
            .analyses
            .push(&Arc::default(), Turn::Last, move || scheduler.task(&document).recheck());
    }
}
