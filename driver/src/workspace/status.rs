//! How far the work on a document has come, for a status bar.

use std::sync::Arc;

use serde::Serialize;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::GpuId;

use super::document::Document;
use crate::figures::Reason;
use crate::pipeline::{Run, Snapshot};

pub struct Status {
    pub snapshot: Arc<Snapshot>,
    pub stage: Stage,
    /// Why the active GPU has no exact figures, or not for every kernel.
    pub message: Option<String>,
    pub previewed: Vec<String>,
    /// The kernels that ended without figures.
    pub missing: Vec<(String, Reason)>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Compiling,
    Ready,
    Errors,
    Unavailable,
}

impl Status {
    pub(super) fn of(document: &Document, run: Run) -> Self {
        let (snapshot, previewed) = (run.snapshot.clone(), run.previewed(GpuId::ACTIVE));
        let mut status = Self {
            snapshot,
            stage: Stage::Compiling,
            message: None,
            previewed,
            missing: Vec::new(),
        };
        let is_finished = run.is_finished() && document.baseline.is_settled(run);
        let figures = is_finished.then(|| run.figures(GpuId::ACTIVE));
        let Some(figures) = figures.filter(|figures| !figures.is_outdated) else { return status };
        let is_error = |shown: &Diagnostic| {
            shown.severity == Severity::Error && shown.gpus.contains(GpuId::ACTIVE)
        };
        let has_errors = document.published(run.snapshot.version, |all| all.iter().any(is_error));
        let shortfall = figures.shortfall().filter(|reason| *reason != Reason::Excluded);
        status.stage = match &shortfall {
            Some(Reason::Failed(_)) => Stage::Unavailable,
            _ if has_errors == Some(true) => Stage::Errors,
            Some(_) => Stage::Unavailable,
            None => Stage::Ready,
        };
        status.message = shortfall.map(|reason| reason.to_string());
        let kernels = figures.kernels.into_iter();
        status.missing = kernels
            .filter_map(|kernel| Some((kernel.name, kernel.figures.reason()?.clone())))
            .collect();
        status
    }
}
