//! The step that has the last word: the reference build, and the source lines for it.

use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::diagnostic::Severity;
use wavelens_analysis::gpu::{GpuId, GpuSet};
use wavelens_codegen::{Build, Detail, Failure};

use super::preview::{self, Salvage};
use super::run::{Run, warning};
use super::token_hashes::TokenHashes;
use super::track::Verdict;
use crate::figures::Reason;
use crate::report::Report;

/// Ends the step at once if nothing is to be compiled, or if the last build or one of `spares` still holds.
/// Returns whether it did.
pub fn reuse(run: Run, gpu: GpuId, spares: &[Arc<Build>]) -> bool {
    if run.has_built(gpu, Detail::NONE) {
        return true;
    }
    let has_back_end = run.analysis().program.profile.gpus[gpu].has_back_end();
    if let Some(reason) = run.unfit(gpu).or((!has_back_end).then_some(Reason::NoBackEnd)) {
        run.ledger(|ledger| {
            ledger.set_back_end(gpu, []);
            ledger.tracks[gpu.index()].verdict =
                Some(Verdict { obstacle: Some(reason), refusals: Vec::new() });
        });
        return true;
    }
    let holding = run
        .last_build(gpu)
        .into_iter()
        .chain(spares.iter().cloned())
        .find(|build| run.holds(gpu, build));
    holding.map(|build| record(run, gpu, &run.hashes(gpu), Arc::unwrap_or_clone(build))).is_some()
}

pub fn build(run: Run, gpu: GpuId, spares: &[Arc<Build>]) {
    if reuse(run, gpu, spares) {
        return;
    }
    let hashes = run.hashes(gpu);
    if let Some(stuck) = preview::still_stuck(run, gpu, &hashes) {
        // Where several were compiled together, any of them may be to blame.
        let culprits = stuck.kernels.first().map(|name| (name.clone(), stuck.failure.clone()));
        let salvage = Salvage { culprits: culprits.into_iter().collect(), ..Salvage::default() };
        return record_failure(run, gpu, &hashes, stuck.failure, salvage);
    }
    match compile(run, gpu, Detail::NONE) {
        Ok(build) => record(run, gpu, &hashes, build),
        Err(Failure::Cancelled) => {}
        Err(failure @ Failure::Crashed { .. }) => {
            let detail = Detail { ir: false, ..run.track(gpu).asked.with(Detail::LINES) };
            let salvage = preview::salvage(run, gpu, &hashes, &failure, detail);
            record_failure(run, gpu, &hashes, failure, salvage);
        }
        Err(failure) => {
            if let Failure::OverLimit { .. } = failure {
                preview::remember_stuck(run, gpu, &hashes, hashes.kernels.clone(), failure.clone());
            }
            record_failure(run, gpu, &hashes, failure, Salvage::default());
        }
    }
}

pub fn compile(run: Run, gpu: GpuId, detail: Detail) -> Result<Build, Failure> {
    let unsaved = run.unsaved();
    run.analysis().compiler().build(&run.snapshot.build_request(run.project, gpu, detail, &unsaved))
}

fn record(run: Run, gpu: GpuId, hashes: &TokenHashes, mut build: Build) {
    // A preview, or an earlier build, of the same tokens and instructions has the lines already.
    let track = run.track(gpu);
    build.annotate(|kernel| {
        track.unedited(&kernel.name, hashes).map(Arc::as_ref).filter(|twin| !twin.detail.ir)
    });
    let mut said = build.front_end.iter().chain(&build.diagnostics);
    let cause =
        said.find(|said| said.severity == Severity::Error).map(|error| &error.message.fault);
    let cause = cause.or(build.refusals.first().map(|refusal| &refusal.cause));
    let obstacle = match (build.is_accepted, &build.inputs) {
        (true, Some(_)) => None,
        (true, None) => Some(Reason::Fault("the compiler did not say which files it read".into())),
        (false, _) if run.analysis().has_guesses() => Some(Reason::HostSupplies(
            "it does not build with guesses at the host's options".into(),
        )),
        (false, _) => {
            Some(Reason::Fault(cause.cloned().unwrap_or("the compiler refused the program".into())))
        }
    };
    let refusals = build.refusals.iter().cloned();
    let refusals = refusals.map(|refusal| (refusal.kernel, Reason::Fault(refusal.cause))).collect();
    let report = Report::new(run.analysis(), gpu);
    let exact = build.kernels.iter().filter(|_| build.is_accepted);
    let broken = exact.flat_map(|kernel| report.broken_bounds(kernel));
    let diagnostics = build.diagnostics.iter().cloned().chain(broken).collect_vec();
    run.ledger(|ledger| {
        ledger.set_back_end(gpu, diagnostics);
        let track = &mut ledger.tracks[gpu.index()];
        track.verdict = Some(Verdict { obstacle, refusals });
        track.take_reference(Arc::new(build), hashes);
    });
}

fn record_failure(run: Run, gpu: GpuId, hashes: &TokenHashes, failure: Failure, salvage: Salvage) {
    if run.snapshot.cancel.is_cancelled() {
        return;
    }
    let (program, gpus) = (&run.analysis().program, GpuSet::only(gpu));
    let unit = program.unit_of(gpu);
    let range = |name: &str| {
        let kernel = unit.kernels().find(|kernel| kernel.decl.name_text() == name);
        kernel.map_or_else(|| program.start(), |kernel| unit.name_range(kernel.decl))
    };
    let culprits = salvage.culprits.iter();
    let mut warnings =
        culprits.filter_map(|(name, why)| warning(why, range(name), gpus)).collect_vec();
    if warnings.is_empty() {
        let only = hashes.kernels.iter().exactly_one().map_or("", String::as_str);
        warnings.extend(warning(&failure, range(only), gpus));
    }
    run.ledger(|ledger| {
        ledger.set_back_end(gpu, warnings.into_iter().chain(salvage.diagnostics));
        let track = &mut ledger.tracks[gpu.index()];
        track.learn(&salvage.kernels, hashes);
        let obstacle = Some(Reason::Failed(failure));
        track.verdict = Some(Verdict { obstacle, refusals: salvage.refusals });
    });
}

/// Notes that a view wants `detail`. Returns whether `annotate` has to be run for it now, as against
/// after the reference build.
pub fn ask_for(run: Run, gpu: GpuId, detail: Detail) -> bool {
    let ask = |ledger: &mut super::ledger::Ledger| {
        let track = &mut ledger.tracks[gpu.index()];
        let is_new = !track.asked.covers(detail);
        track.asked = track.asked.with(detail);
        is_new && track.verdict.is_some()
    };
    run.ledger(ask).unwrap_or(false)
}

/// Gives the kernels the detail that has been asked for, from a second build that has it.
pub fn annotate(run: Run, gpu: GpuId) {
    annotate_from(run, gpu, |detail| compile(run, gpu, detail));
}

pub(super) fn annotate_from(
    run: Run,
    gpu: GpuId,
    whole: impl FnOnce(Detail) -> Result<Build, Failure>,
) {
    let claimed = run.ledger(|ledger| {
        let track = &mut ledger.tracks[gpu.index()];
        let is_due = track.verdict.is_some() && !track.claimed.covers(track.asked);
        is_due.then(|| {
            track.claimed = track.asked;
            track.clone()
        })
    });
    let Some(track) = claimed.flatten() else { return };
    let (detail, hashes) = (track.claimed, run.hashes(gpu));
    let obstacle = track.verdict.as_ref().and_then(|verdict| verdict.obstacle.as_ref());
    let figures = track.inexact_figures(&Reason::Compiling, &hashes);
    let current = figures.iter().filter_map(|kernel| kernel.figures.current());
    let lacking = current.filter(|kernel| !kernel.detail.covers(detail));
    let lacking = lacking.map(|kernel| kernel.name.clone()).collect_vec();
    let twin = match obstacle {
        _ if lacking.is_empty() => None,
        None => Some(whole(detail)),
        // The whole program does not build, so these figures are provisional anyway.
        Some(_) if hashes.is_separable && run.unfit(gpu).is_none() => {
            Some(preview::compile(run, gpu, &lacking, detail))
        }
        Some(_) => None,
    };
    run.ledger(|ledger| {
        let track = &mut ledger.tracks[gpu.index()];
        match (twin, track.accepted()) {
            (Some(Err(Failure::Cancelled)), _) => return,
            (Some(Ok(twin)), Some(reference)) => {
                let mut annotated = Build::clone(reference);
                annotated.annotate(|kernel| twin.kernel(&kernel.name).map(Arc::as_ref));
                track.take_reference(Arc::new(annotated), &hashes);
            }
            (Some(Ok(twin)), None) => track.learn(&twin.kernels, &hashes),
            // Each view says that a kernel has no source lines.
            (Some(Err(failure)), _) => {
                tracing::warn!("the build with source lines failed: {failure}")
            }
            (None, _) => {}
        }
        track.annotated = track.annotated.with(detail);
    });
}

/// Lets the compiler get ready for the next edit.
pub fn prepare(run: Run) {
    if run.unfit(GpuId::ACTIVE).is_none() {
        run.analysis().compiler().prepare(&run.snapshot.build_request(
            run.project,
            GpuId::ACTIVE,
            Detail::NONE,
            &[],
        ));
    }
}
