//! The steps that compile a few kernels by themselves, for provisional figures.

use std::sync::Arc;

use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuId;
use wavelens_codegen::{Build, Detail, Failure, Kernel};

use super::run::Run;
use super::token_hashes::TokenHashes;
use super::track::Stuck;
use crate::figures::Reason;

/// Previews the kernels that an edit changed.
pub fn edited(run: Run, gpu: GpuId) {
    /// With more, and over half of the file's, the reference build is nearly as quick.
    const MOST_KERNELS: usize = 8;
    let (analysis, track) = (run.analysis(), run.track(gpu));
    if !track.has_history()
        || track.verdict.is_some()
        || run.unfit(gpu).is_some()
        || !analysis.program.profile.gpus[gpu].has_back_end()
        || analysis.is_half_typed(run.project, gpu)
    {
        return;
    }
    let hashes = run.hashes(gpu);
    let mut edited = track.edited(&hashes);
    let stuck = still_stuck(run, gpu, &hashes);
    edited.retain(|name| stuck.as_ref().is_none_or(|stuck| !stuck.kernels.contains(name)));
    if edited.is_empty()
        || !hashes.is_separable
        || edited.len() > MOST_KERNELS.max(hashes.kernels.len() / 2)
    {
        return;
    }
    match compile(run, gpu, &edited, Detail { ir: false, ..track.asked }) {
        Ok(build) => drop(run.ledger(|ledger| {
            let track = &mut ledger.tracks[gpu.index()];
            // The reference build has the last word, also where it ends first.
            if track.verdict.is_none() {
                track.learn(&build.kernels, &hashes);
                track.previewed = build.kernels.iter().map(|kernel| kernel.name.clone()).collect();
            }
        })),
        Err(failure @ Failure::OverLimit { .. }) => {
            remember_stuck(run, gpu, &hashes, edited, failure)
        }
        // The reference build meets it again, and reports it.
        Err(_) => {}
    }
}

pub(super) fn compile(
    run: Run,
    gpu: GpuId,
    kernels: &[String],
    detail: Detail,
) -> Result<Build, Failure> {
    run.analysis()
        .compiler()
        .preview(&run.snapshot.build_request(run.project, gpu, detail, &[]), kernels)
}

fn stuck_key(run: Run, gpu: GpuId, hashes: &TokenHashes, kernels: &[String]) -> u64 {
    let (analysis, limits) = (run.analysis(), run.analysis().settings.limits);
    let tokens = hashes.with_directives(analysis.program.unit_of(gpu), kernels);
    std::hash::BuildHasher::hash_one(
        &rustc_hash::FxBuildHasher,
        (tokens, limits.time, limits.memory_bytes),
    )
}

pub(super) fn remember_stuck(
    run: Run,
    gpu: GpuId,
    hashes: &TokenHashes,
    kernels: Vec<String>,
    failure: Failure,
) {
    let stuck = Stuck { key: stuck_key(run, gpu, hashes, &kernels), kernels, failure };
    run.ledger(|ledger| ledger.tracks[gpu.index()].stuck = Some(stuck));
}

/// The kernels that ran past a limit, if neither they nor the limits have changed since.
pub(super) fn still_stuck(run: Run, gpu: GpuId, hashes: &TokenHashes) -> Option<Stuck> {
    let stuck = run.ledger(|ledger| ledger.tracks[gpu.index()].stuck.clone())??;
    (stuck.key == stuck_key(run, gpu, hashes, &stuck.kernels)).then_some(stuck)
}

/// What can be had of a program on which the compiler crashes.
#[derive(Default)]
pub(super) struct Salvage {
    pub kernels: Vec<Arc<Kernel>>,
    pub refusals: Vec<(String, Reason)>,
    pub diagnostics: Vec<Diagnostic>,
    /// The kernels that crash it by themselves.
    pub culprits: Vec<(String, Failure)>,
}

/// Halves the kernels until those that crash the compiler stand alone, so that the rest get figures.
pub(super) fn salvage(
    run: Run,
    gpu: GpuId,
    hashes: &TokenHashes,
    failure: &Failure,
    detail: Detail,
) -> Salvage {
    let mut salvage = Salvage::default();
    let all = &hashes.kernels[..if hashes.is_separable { hashes.kernels.len() } else { 0 }];
    let mut crashing = vec![(all, failure.clone())];
    while let Some((kernels, failure)) = crashing.pop() {
        if let [culprit] = kernels {
            salvage.refusals.push((culprit.clone(), Reason::Failed(failure.clone())));
            salvage.culprits.push((culprit.clone(), failure));
            continue;
        }
        for half in kernels.chunks(kernels.len().div_ceil(2).max(1)) {
            match compile(run, gpu, half, detail) {
                Ok(build) => {
                    let refusals = build.refusals.into_iter();
                    salvage.refusals.extend(
                        refusals.map(|refusal| (refusal.kernel, Reason::Fault(refusal.cause))),
                    );
                    salvage.kernels.extend(build.kernels);
                    salvage.diagnostics.extend(build.diagnostics);
                }
                Err(failure @ Failure::Crashed { .. }) => crashing.push((half, failure)),
                Err(_) => return salvage,
            }
        }
    }
    salvage
}
