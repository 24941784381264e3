//! How far the work on a document has come, for a status bar.

use std::sync::Arc;

use serde::Serialize;
use wavelens_analysis::gpu::{GpuId, Gpus};
use wavelens_analysis::text::{FileRange, SourceFile};

use crate::figures::Reason;
use crate::pipeline::{Run, Snapshot};
use crate::project::Project;

#[derive(Clone)]
pub struct Status {
    pub version: i32,
    pub stage: Stage,
    /// Why the active GPU has no exact figures, or not for every kernel.
    pub message: Option<String>,
    pub gpus: Gpus,
    pub compiler: String,
    pub variant: Option<String>,
    /// The program that a header is analysed within.
    pub includer: Option<Arc<SourceFile>>,
    pub previewed: Vec<String>,
    /// The kernels that ended without figures.
    pub missing: Vec<(String, Reason)>,
    /// For a host, where its programs are written.
    pub strings: Option<Vec<FileRange>>,
}

/// Of a host's programs, the first of these that any has stands for all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Compiling,
    Errors,
    Unavailable,
    Ready,
}

impl Status {
    /// It `is_settled` once all work on it has ended.
    pub(super) fn of(run: Run, is_settled: bool, has_errors: bool) -> Self {
        let analysis = run.analysis();
        let mut status = Self {
            version: run.snapshot.version,
            stage: Stage::Compiling,
            message: None,
            gpus: analysis.program.profile.gpus.clone(),
            compiler: analysis.compilers.label(),
            variant: analysis.settings.variant_at(&analysis.focus.path),
            includer: (!analysis.is_main()).then(|| analysis.program.main.clone()),
            previewed: run.previewed(GpuId::ACTIVE),
            missing: Vec::new(),
            strings: None,
        };
        let figures = is_settled.then(|| run.figures(GpuId::ACTIVE));
        let Some(figures) = figures.filter(|figures| !figures.is_outdated) else { return status };
        let shortfall = figures.shortfall().filter(|reason| *reason != Reason::Excluded);
        status.stage = match &shortfall {
            Some(Reason::Failed(_)) => Stage::Unavailable,
            _ if has_errors => Stage::Errors,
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

    /// From the statuses of its programs.
    pub(super) fn of_host(
        project: &Project,
        host: &Snapshot,
        programs: Vec<Self>,
        strings: Vec<FileRange>,
    ) -> Self {
        let (settings, worst) =
            (project.host_settings(&host.request), programs.iter().min_by_key(|each| each.stage));
        Self {
            version: host.version,
            stage: worst.map_or(Stage::Ready, |worst| worst.stage),
            message: worst.and_then(|worst| worst.message.clone()),
            gpus: programs.first().map_or(&settings.profile().gpus, |first| &first.gpus).clone(),
            compiler: host.request.compilers.label(),
            variant: settings.variant_at(&host.source().path),
            includer: None,
            previewed: programs.iter().flat_map(|each| each.previewed.clone()).collect(),
            missing: programs.into_iter().flat_map(|each| each.missing).collect(),
            strings: Some(strings),
        }
    }
}
