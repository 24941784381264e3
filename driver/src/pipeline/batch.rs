//! Takes one text through the pipeline to the end, for a caller that waits: a command, or a diff.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::{GpuId, GpuSet};
use wavelens_codegen::{Build, Detail, Scope};

use super::gpu_figures::GpuFigures;
use super::run::{Pipeline, Run};
use super::snapshot::Snapshot;
use super::{dry_run, front_end, reference};
use crate::figures::Reason;
use crate::project::{Analysis, Project};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Depth {
    Analysis,
    FrontEnd,
    BackEnd,
}

pub struct Outcome {
    pub snapshot: Arc<Snapshot>,
    pub diagnostics: Vec<Diagnostic>,
    /// For each chosen GPU; empty short of the back end.
    pub figures: Vec<GpuFigures>,
    /// For each chosen GPU, why the work did not reach its depth.
    pub shortfalls: Vec<Option<Reason>>,
    /// The kernels in which the dry run gave up, each with the cause.
    pub given_up: Vec<(String, String)>,
}

impl Outcome {
    pub fn of(project: &Project, snapshot: Arc<Snapshot>, depth: Depth, detail: Detail) -> Self {
        Self::new(project, snapshot, depth, detail, false)
    }

    /// With the dry run too, at any depth that has a compiler.
    pub fn checked(project: &Project, snapshot: Arc<Snapshot>, depth: Depth) -> Self {
        Self::new(project, snapshot, depth, Detail::NONE, depth >= Depth::FrontEnd)
    }

    fn new(
        project: &Project,
        snapshot: Arc<Snapshot>,
        depth: Depth,
        detail: Detail,
        runs_dry: bool,
    ) -> Self {
        let run = Run { project, pipeline: &Pipeline::default(), snapshot: &snapshot };
        let gpus = run.analysis().program.profile.gpus.all().iter().collect_vec();
        let built = if depth == Depth::BackEnd { &gpus[..] } else { &[] };
        let build = |gpu: &GpuId| build_with_detail(run, *gpu, detail, &[]);
        match built {
            [only] => build(only),
            several => several.par_iter().for_each(build),
        }
        if depth >= Depth::FrontEnd {
            front_end::check(run, Scope::Whole);
        }
        // Where the front end met a limit, it would meet it again.
        if runs_dry && gpus.iter().any(|gpu| run.front_end_shortfall(*gpu).is_none()) {
            dry_run::check(run);
            dry_run::find_fixes(run);
        }
        let given_up = dry_run::shortcomings(run);
        let figures = built.iter().map(|gpu| run.figures(*gpu)).collect_vec();
        let shortfall = |gpu: &GpuId| {
            run.front_end_shortfall(*gpu).or_else(|| figures.get(gpu.index())?.shortfall())
        };
        let (diagnostics, shortfalls) = (run.diagnostics(), gpus.iter().map(shortfall).collect());
        Self { snapshot, diagnostics, figures, shortfalls, given_up }
    }

    pub fn analysis(&self) -> &Analysis {
        self.snapshot.analysis().expect("the pipeline starts with the analysis")
    }
}

/// One of `spares` may hold, and so save a compile.
pub(crate) fn build_with_detail(run: Run, gpu: GpuId, detail: Detail, spares: &[Arc<Build>]) {
    reference::ask_for(run, gpu, detail);
    if detail == Detail::NONE || reference::reuse(run, gpu, spares) {
        reference::build(run, gpu, spares);
        reference::annotate(run, gpu);
    } else {
        let ((), twin) = rayon::join(
            || reference::build(run, gpu, &[]),
            || reference::compile(run, gpu, detail),
        );
        reference::annotate_from(run, gpu, |_| twin);
    }
    // The reference build has been through the front end, which then need not run by itself.
    if let Some(build) = run.last_build(gpu) {
        let gpus = GpuSet::only(gpu);
        run.ledger(|ledger| {
            let said = build.front_end.iter().cloned();
            ledger.front_end.extend(said.map(|said| Diagnostic { gpus, ..said }));
            ledger.checked |= gpus;
        });
    }
}
