//! The files that are open in the editor.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use dashmap::DashMap;
use parking_lot::Mutex;
use tokio::sync::watch;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_codegen::Build;

use super::baseline::Baseline;
use super::outline::Indexed;
use crate::pipeline::{Pipeline, Revision, Run, Snapshot};
use crate::project::Project;

#[derive(Clone, Copy, PartialEq)]
pub enum DocumentKind {
    /// By its extension or the editor's word.
    OpenCl,
    /// Other code, which is open here because OpenCL includes it.
    Header,
    Settings,
    /// A file that Wavelens wrote for the editor to show.
    Generated,
}

pub struct Document {
    /// The editor's name for it.
    pub id: String,
    /// Its path as the editor has it, which may be through a link.
    pub named: PathBuf,
    pub kind: DocumentKind,
    pub(super) snapshot: Mutex<Arc<Snapshot>>,
    pub(super) pipeline: Pipeline,
    pub(super) baseline: Baseline,
    /// The version and the diagnostics that the editor has.
    pub(super) published: Mutex<Option<(i32, Vec<Diagnostic>)>>,
    /// Whether the editor shows live registers, so that each build should measure them.
    pub(super) shows_pressure: AtomicBool,
    /// A hash of the paths that its program read when it was last analysed.
    pub(super) includes: AtomicU64,
    /// Held while a status is made and sent, so that an older one cannot overtake a newer.
    pub(super) status_order: Mutex<()>,
    /// The last build of another GPU, variant or text, which an open diff asks for at every edit.
    pub(super) other_build: Mutex<Option<Arc<Build>>>,
    /// Its symbols, for a search of the workspace.
    pub(super) symbols: Mutex<(Revision, Vec<Indexed>)>,
    /// Signals each new snapshot and each new result.
    pub(super) changed: watch::Sender<()>,
}

impl Document {
    pub(super) fn new(
        id: String,
        named: PathBuf,
        kind: DocumentKind,
        snapshot: Arc<Snapshot>,
    ) -> Self {
        let (pipeline, baseline, published, shows_pressure, includes, changed) = Default::default();
        let (snapshot, (status_order, other_build, symbols)) =
            (Mutex::new(snapshot), Default::default());
        Self {
            id,
            named,
            kind,
            snapshot,
            pipeline,
            baseline,
            published,
            shows_pressure,
            includes,
            status_order,
            other_build,
            symbols,
            changed,
        }
    }

    pub fn current(&self) -> Arc<Snapshot> {
        self.snapshot.lock().clone()
    }

    pub fn is_program(&self) -> bool {
        matches!(self.kind, DocumentKind::OpenCl | DocumentKind::Header)
    }

    /// Only closing cancels the current snapshot.
    pub fn is_closed(&self) -> bool {
        self.snapshot.lock().cancel.is_cancelled()
    }

    pub fn run<'a>(&'a self, project: &'a Project, snapshot: &'a Arc<Snapshot>) -> Run<'a> {
        Run { project, pipeline: &self.pipeline, snapshot }
    }

    /// The diagnostics that the editor has, if they are of this version.
    pub fn published<T>(&self, version: i32, read: impl FnOnce(&[Diagnostic]) -> T) -> Option<T> {
        let published = self.published.lock();
        published.as_ref().filter(|(shown, _)| *shown == version).map(|(_, all)| read(all))
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }
}

#[derive(Default)]
pub struct Documents(pub(super) DashMap<String, Arc<Document>>);

impl Documents {
    pub fn get(&self, id: &str) -> Option<Arc<Document>> {
        self.0.get(id).map(|document| document.clone())
    }

    pub fn at(&self, path: &Path) -> Option<Arc<Document>> {
        self.all().into_iter().find(|document| document.current().source().path == path)
    }

    pub fn all(&self) -> Vec<Arc<Document>> {
        self.0.iter().map(|document| document.clone()).collect()
    }

    pub fn of_kind(&self, is_wanted: impl Fn(&Document) -> bool) -> Vec<Arc<Snapshot>> {
        self.all()
            .iter()
            .filter(|document| is_wanted(document))
            .map(|document| document.current())
            .collect()
    }
}
