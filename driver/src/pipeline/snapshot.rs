//! One version of a document and all around it. Nothing in it changes; an edit makes a new one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use wavelens_analysis::gpu::GpuId;
use wavelens_analysis::text::SourceFile;
use wavelens_analysis::{Cancellation, Cancelled};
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
    analysis: OnceCell<Analysis>,
    everywhere: OnceCell<Analysis>,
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

    /// The analysis, with its rules run. This gives up once the snapshot is superseded; a request
    /// that still wants the old text's analysis then makes it with `analyse`.
    pub fn analyse_unless_superseded(&self, project: &Project) -> Result<&Analysis, Cancelled> {
        let is_superseded = || self.cancel.is_cancelled();
        let cancellation = Cancellation::new(&is_superseded);
        let analysis =
            self.analysis.get_or_try_init(|| project.try_analyse(&self.request, cancellation))?;
        analysis.try_rule_diagnostics(project, cancellation)?;
        Ok(analysis)
    }

    /// `None` until it has been made.
    pub fn analysis(&self) -> Option<&Analysis> {
        self.analysis.get()
    }

    /// The same program for every GPU by LLVM 22's tables, to say where a kernel can run.
    pub fn analyse_everywhere(&self, project: &Project) -> &Analysis {
        self.everywhere.get_or_init(|| {
            let all = "all".to_owned().try_into().expect("`all` names GPUs");
            let includer = Some(self.analyse(project).program.main.path.clone());
            project.analyse(&AnalysisRequest {
                includer,
                ..self.request.on(all).by(Default::default())
            })
        })
    }

    pub fn source(&self) -> &Arc<SourceFile> {
        &self.request.focus
    }

    pub(super) fn build_request<'a>(
        &'a self,
        project: &Project,
        gpu: GpuId,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::disk::Files;

    #[test]
    fn a_superseded_snapshot_is_analysed_only_for_a_request_that_needs_it() {
        let (folder, project) =
            (tempfile::tempdir().unwrap(), Project::new(Files::live(), 1 << 20));
        let path = folder.path().join("k.cl");
        let source = SourceFile::new(&path, "kernel void k(void) { missing(); }".into());
        let snapshot = Snapshot::new(1, AnalysisRequest::new(&path, source, Vec::new()));
        snapshot.cancel.cancel();
        assert!(snapshot.analyse_unless_superseded(&project).is_err());
        assert!(snapshot.analysis().is_none());
        assert_eq!(snapshot.analyse(&project).rule_diagnostics(&project).len(), 1);
    }
}
