//! One version of a document and all around it. Nothing in it changes; an edit makes a new one.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use wavelens_analysis::source::SourceFile;
use wavelens_codegen::{BuildRequest, Cancel, Detail, Kernel};

use crate::project::{Analysis, AnalysisRequest, Project};
use crate::report::lines::LineFigures;

/// Orders the snapshots of the whole process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(u64);

pub struct Snapshot {
    /// The editor's version, which stays the same when a header or a setting changes.
    pub version: i32,
    pub revision: Revision,
    pub request: AnalysisRequest,
    /// Cancelled when the snapshot is superseded.
    pub cancel: Arc<Cancel>,
    /// Whether work on it has panicked, so that its results may never come.
    pub has_panicked: AtomicBool,
    analysis: OnceLock<Analysis>,
    everywhere: OnceLock<Analysis>,
    /// Those of each kernel that has been shown, which scrolling asks for again and again.
    pub(super) lines: Mutex<Vec<(Arc<Kernel>, Vec<LineFigures>)>>,
}

impl Snapshot {
    pub fn new(version: i32, request: AnalysisRequest) -> Arc<Self> {
        Self::with_cancel(version, request, Arc::default())
    }

    pub fn with_cancel(version: i32, request: AnalysisRequest, cancel: Arc<Cancel>) -> Arc<Self> {
        static REVISIONS: AtomicU64 = AtomicU64::new(1);
        let revision = Revision(REVISIONS.fetch_add(1, Ordering::Relaxed));
        let (has_panicked, analysis, everywhere, lines) = Default::default();
        Arc::new(Self {
            version,
            revision,
            request,
            cancel,
            has_panicked,
            analysis,
            everywhere,
            lines,
        })
    }

    /// Whoever asks first does the work; the others wait for it.
    pub fn analyse(&self, project: &Project) -> &Analysis {
        self.analysis.get_or_init(|| project.analyse(&self.request))
    }

    /// `None` until it has been made.
    pub fn analysis(&self) -> Option<&Analysis> {
        self.analysis.get()
    }

    /// The same program for every GPU, to say where a kernel can run.
    pub fn analyse_everywhere(&self, project: &Project) -> &Analysis {
        self.everywhere.get_or_init(|| {
            let all = "all".to_owned().try_into().expect("`all` names GPUs");
            let includer = Some(self.analyse(project).program.main.path.clone());
            project.analyse(&AnalysisRequest { includer, ..self.request.on(all) })
        })
    }

    pub fn source(&self) -> &Arc<SourceFile> {
        &self.request.focus
    }

    pub(super) fn build_request<'a>(
        &'a self,
        project: &Project,
        gpu: usize,
        detail: Detail,
        unsaved: &'a [Arc<SourceFile>],
    ) -> BuildRequest<'a> {
        let analysis = self.analyse(project);
        BuildRequest {
            unit: analysis.program.unit_of(gpu),
            gpu,
            detail,
            unsaved,
            device_libraries: analysis.settings.device_libs.as_deref(),
            limits: analysis.settings.limits,
            cancel: &self.cancel,
        }
    }
}
