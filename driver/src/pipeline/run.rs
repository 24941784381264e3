//! A pipeline's results, seen from one snapshot. Every read and write of the ledger passes here.

use std::sync::Arc;

use parking_lot::Mutex;
use wavelens_analysis::diagnostic::{Diagnostic, Message};
use wavelens_analysis::gpu::{GpuId, GpuSet};
use wavelens_analysis::rules::HOST_SUPPLIED;
use wavelens_analysis::rules::compiler::COMPILER_CRASH;
use wavelens_analysis::text::{FileRange, SourceFile};
use wavelens_codegen::{Build, Detail, Failure};

use super::gpu_figures::GpuFigures;
use super::ledger::Ledger;
use super::snapshot::Snapshot;
use super::token_hashes::TokenHashes;
use super::track::Track;
use crate::figures::Reason;
use crate::project::{Analysis, Project};

/// The results of one document, across its snapshots.
#[derive(Default)]
pub struct Pipeline(Mutex<Ledger>);

/// A pipeline at one snapshot. Its steps may run on any thread, and in any order.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub project: &'a Project,
    pub pipeline: &'a Pipeline,
    pub snapshot: &'a Arc<Snapshot>,
}

impl<'a> Run<'a> {
    pub fn analysis(&self) -> &'a Analysis {
        self.snapshot.analyse(self.project)
    }

    /// `None` once a later snapshot has taken the ledger over, so that late results are dropped.
    pub(super) fn ledger<T>(&self, access: impl FnOnce(&mut Ledger) -> T) -> Option<T> {
        let (analysis, revision) = (self.analysis(), self.snapshot.revision);
        let mut ledger = self.pipeline.0.lock();
        if ledger.revision < revision {
            ledger.move_to(revision, analysis);
        }
        (ledger.revision == revision).then(|| access(&mut ledger))
    }

    pub(super) fn track(&self, gpu: GpuId) -> Track {
        self.ledger(|ledger| ledger.tracks[gpu.index()].clone()).unwrap_or_default()
    }

    pub(super) fn hashes(&self, gpu: GpuId) -> TokenHashes {
        TokenHashes::new(self.analysis().program.unit_of(gpu))
    }

    pub(super) fn unsaved(&self) -> Vec<Arc<SourceFile>> {
        self.project.files.buffers_in(&self.snapshot.request.era)
    }

    /// The one rule for when a program is not given to a compiler at all.
    pub fn unfit(&self, gpu: GpuId) -> Option<Reason> {
        let analysis = self.analysis();
        if analysis.settings.is_excluded {
            return Some(Reason::Excluded);
        }
        if analysis.is_switched_off {
            return Some(Reason::SwitchedOff);
        }
        analysis.blocker(self.project, gpu).map(|fault| match fault.code == HOST_SUPPLIED.code {
            true => Reason::HostSupplies(fault.message.fault.clone()),
            false => Reason::Fault(fault.message.fault.clone()),
        })
    }

    /// What is known now, without waiting.
    pub fn figures(&self, gpu: GpuId) -> GpuFigures {
        let track = self.track(gpu);
        let is_outdated = track.verdict.is_some() && self.is_outdated_on(gpu, &track);
        let obstacle = match &track.verdict {
            Some(verdict) if !is_outdated => verdict.obstacle.clone(),
            _ => Some(Reason::Compiling),
        };
        let kernels = match (&obstacle, track.accepted()) {
            (None, Some(build)) => track.exact_figures(build),
            _ if is_outdated => {
                let hashes = self.hashes(gpu);
                let all = track.inexact_figures(&Reason::Compiling, &hashes).into_iter();
                all.map(|kernel| track.lacking(&kernel.name, &Reason::Compiling)).collect()
            }
            _ => track.inexact_figures(
                obstacle.as_ref().unwrap_or(&Reason::Compiling),
                &self.hashes(gpu),
            ),
        };
        GpuFigures { snapshot: self.snapshot.clone(), gpu, kernels, obstacle, is_outdated }
    }

    /// Whether a file that the snapshot, or one of its builds, depends on has changed.
    pub fn is_outdated(&self) -> bool {
        let tracks =
            self.snapshot.analysis().and_then(|_| self.ledger(|ledger| ledger.tracks.clone()));
        let mut tracks = GpuId::FIRST.onwards().zip(tracks.iter().flatten());
        !self.project.is_current(&self.snapshot.request)
            || tracks
                .any(|(gpu, track)| track.accepted().is_some_and(|build| !self.holds(gpu, build)))
    }

    fn is_outdated_on(&self, gpu: GpuId, track: &Track) -> bool {
        self.project.files.can_change()
            && (!self.project.is_current(&self.snapshot.request)
                || track.accepted().is_some_and(|build| !self.holds(gpu, build)))
    }

    pub(super) fn holds(&self, gpu: GpuId, build: &Build) -> bool {
        let unsaved = self.unsaved();
        let request = self.snapshot.build_request(self.project, gpu, Detail::NONE, &unsaved);
        self.analysis().compiler().still_holds(build, &request)
    }

    /// The last reference build for this GPU, of this snapshot or an earlier one.
    pub fn last_build(&self, gpu: GpuId) -> Option<Arc<Build>> {
        self.ledger(|ledger| ledger.tracks[gpu.index()].reference.clone())?
    }

    /// Whether the reference build has ended, and has been given `detail` as far as it can be.
    pub fn has_built(&self, gpu: GpuId, detail: Detail) -> bool {
        let has_built = |ledger: &mut Ledger| {
            ledger.tracks[gpu.index()].verdict.is_some()
                && ledger.tracks[gpu.index()].annotated.covers(detail)
        };
        self.ledger(has_built).unwrap_or(false)
    }

    /// Why the reference build gave no exact figures, once it has ended.
    pub fn obstacle(&self, gpu: GpuId) -> Option<Reason> {
        self.ledger(|ledger| ledger.tracks[gpu.index()].verdict.as_ref()?.obstacle.clone())?
    }

    /// Whether the front end, and the preview or the build for the active GPU, have ended.
    pub fn has_quick_answers(&self) -> bool {
        let has_them = |ledger: &mut Ledger| {
            let track = &ledger.tracks[GpuId::ACTIVE.index()];
            !ledger.checked.is_empty() && (track.verdict.is_some() || !track.previewed.is_empty())
        };
        self.ledger(has_them).unwrap_or(false)
    }

    /// The kernels that were previewed for this snapshot.
    pub fn previewed(&self, gpu: GpuId) -> Vec<String> {
        self.ledger(|ledger| ledger.tracks[gpu.index()].previewed.clone()).unwrap_or_default()
    }

    /// Whether any compile of the document has ended, on any snapshot.
    pub fn has_history(&self) -> bool {
        let has_history = |track: &Track| track.has_history() || track.verdict.is_some();
        self.ledger(|ledger| ledger.tracks.iter().any(has_history)).unwrap_or(true)
    }

    /// Whether every compile that was asked for has ended.
    pub fn is_finished(&self) -> bool {
        let all = self.analysis().program.profile.gpus.all();
        let is_done =
            |track: &Track| track.verdict.is_some() && track.annotated.covers(track.asked);
        self.ledger(|ledger| {
            ledger.checked == all && ledger.dry_run.is_finished && ledger.tracks.iter().all(is_done)
        })
        .unwrap_or(false)
    }

    /// Why the front end did not get through the program.
    pub fn front_end_shortfall(&self, gpu: GpuId) -> Option<Reason> {
        let failure = self.ledger(|ledger| {
            let mut failures = ledger.front_end_failures.iter().chain(&ledger.dry_run.failures);
            failures.find(|(gpus, _)| gpus.contains(gpu)).map(|(_, failure)| failure.clone())
        });
        self.unfit(gpu).or(failure.flatten().map(Reason::Failed))
    }

    /// Those of all stages, as the user has them set.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let (analysis, fit) = (self.analysis(), self.analysis().compilable(self.project));
        let of_compilers = self.ledger(|ledger| {
            [&ledger.front_end[..], &ledger.back_end, &ledger.dry_run_diagnostics].concat()
        });
        let of_compilers = of_compilers.into_iter().flatten();
        analysis.diagnostics(
            self.project,
            of_compilers.map(|said| Diagnostic { gpus: said.gpus & fit, ..said }),
        )
    }
}

/// A crash or a hang, as a warning. Any other failure is not about this program.
pub(super) fn warning(failure: &Failure, range: FileRange, gpus: GpuSet) -> Option<Diagnostic> {
    let advice = match failure {
        Failure::Crashed { .. } => "this is a fault in the compiler, and the code may be valid",
        Failure::Killed { .. } | Failure::FilesChanging => "the next edit tries again",
        Failure::OverLimit { .. } => "`compile_seconds` and `compile_megabytes` set the limits",
        Failure::Unavailable(_) | Failure::Cancelled => return None,
    };
    Some(COMPILER_CRASH.at(range, gpus, Message::from(failure.to_string()).advise(advice)))
}
