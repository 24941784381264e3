//! The files that are open in the editor.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use dashmap::DashMap;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use tokio::sync::watch;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::GpuId;
use wavelens_analysis::text::FileRange;
use wavelens_codegen::Build;
use wavelens_host::checks::Linked;
use wavelens_host::reading::HostFile;
use wavelens_host::syntax::Parser;

use super::baseline::Baseline;
use super::outline::Indexed;
use super::status::Status;
use crate::pipeline::{Pipeline, Revision, Run, Snapshot};
use crate::project::Project;

/// What a host's document keeps between its versions.
#[derive(Default)]
pub(super) struct Hosted {
    /// Held while a version is read, and its programs are brought up to date.
    pub parser: Mutex<Parser>,
    pub view: Mutex<Option<Arc<HostView>>>,
    /// For an embedded program, its last status.
    pub status: Mutex<Option<Status>>,
}

impl Hosted {
    pub fn view(&self) -> Option<Arc<HostView>> {
        self.view.lock().clone()
    }
}

/// One version of a host's file.
pub struct HostView {
    pub snapshot: Arc<Snapshot>,
    pub file: Arc<HostFile>,
    pub programs: Vec<Arc<Document>>,
    pub(super) linked: OnceCell<Linked>,
    /// Those of its calls.
    pub(super) diagnostics: OnceCell<Vec<Diagnostic>>,
}

impl HostView {
    pub fn linked(&self, project: &Project) -> &Linked {
        self.linked.get_or_init(|| project.link(&self.file, &self.snapshot.request))
    }

    pub fn diagnostics(&self, project: &Project) -> &[Diagnostic] {
        self.diagnostics
            .get_or_init(|| project.host_diagnostics(self.linked(project), &self.snapshot.request))
    }

    /// `programs` are those of its programs.
    pub(super) fn status(&self, project: &Project, programs: Vec<Status>) -> Status {
        let origins =
            self.programs.iter().filter_map(|program| program.current().source().origin());
        let strings = origins.flat_map(|origin| origin.strings()).collect::<Vec<FileRange>>();
        Status::of_host(project, &self.snapshot, programs, strings)
    }

    /// Those that have a cursor at `offset` in one of their strings.
    pub fn programs_at(&self, offset: u32) -> impl Iterator<Item = &Arc<Document>> {
        self.programs.iter().filter(move |program| {
            program
                .current()
                .source()
                .origin()
                .is_some_and(|origin| origin.code_offset(offset).is_some())
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum DocumentKind {
    /// By its extension or the editor's word.
    OpenCl,
    /// Other code, which is open here because OpenCL includes it.
    Header,
    /// A program in C, C++, Python or Rust, which may have kernels in its strings and call others.
    Host,
    /// A program in a host's strings. The editor knows only the host.
    Embedded,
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
    /// For an embedded program, the document that holds it.
    pub(super) host: Option<(String, Weak<Document>)>,
    pub(super) hosted: Hosted,
    /// Whether its host's source is yet to be looked at for its settings.
    pub(super) awaits_host: AtomicBool,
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
            host: None,
            hosted: Hosted::default(),
            awaits_host: AtomicBool::new(kind == DocumentKind::OpenCl),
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
        matches!(self.kind, DocumentKind::OpenCl | DocumentKind::Header | DocumentKind::Embedded)
    }

    /// The editor's name for the file that it is in.
    pub fn file_id(&self) -> &str {
        self.host.as_ref().map_or(&self.id, |(id, _)| id)
    }

    /// The editor's version of the file that `snapshot` is in. A program in strings stays as it is while the
    /// host changes around it.
    pub fn file_version(&self, snapshot: &Snapshot) -> i32 {
        let host = self.host.as_ref().and_then(|(_, host)| host.upgrade()?.hosted.view());
        host.filter(|_| !snapshot.cancel.is_cancelled())
            .map_or(snapshot.version, |view| view.snapshot.version)
    }

    pub(super) fn stop(&self) {
        self.snapshot.lock().cancel.cancel();
        self.baseline.stop();
        self.changed.send_replace(());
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

    pub(super) fn status(&self, run: Run) -> Status {
        let is_error = |shown: &Diagnostic| {
            shown.severity == Severity::Error && shown.gpus.contains(GpuId::ACTIVE)
        };
        let is_settled = run.is_finished()
            && self.baseline.is_settled(run)
            && !self.awaits_host.load(Ordering::Relaxed);
        Status::of(
            run,
            is_settled,
            self.published(run.snapshot.version, |all| all.iter().any(is_error)) == Some(true),
        )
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
