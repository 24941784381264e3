//! Has the back end compile a document's kernels, and stores what it gives.

use std::sync::Arc;

use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_codegen::{Build, Detail, Failure, Kernel};

use super::document::{Document, Snapshot};
use super::figures::LENSES;
use super::outbox::Refresh;
use super::pipeline::SPARE_CLANGS;
use super::state::State;
use crate::project::Analysed;
use crate::report::Report;

impl State {
    /// Queues a build, unless this snapshot has asked for it already.
    pub fn request_build(
        self: &Arc<Self>,
        document: &Arc<Document>,
        snapshot: &Arc<Snapshot>,
        gpu: usize,
        detail: Detail,
        is_urgent: bool,
    ) {
        let key = (snapshot.analyse(&self.project).program.profile.gpus[gpu].name.clone(), detail);
        let mut results = document.results.lock();
        let slot = results.slots.entry(key.clone()).or_default();
        if slot.requested < snapshot.revision {
            slot.requested = snapshot.revision;
            self.queue(
                &self.lanes.back_end,
                document,
                snapshot,
                is_urgent,
                move |state, document, snapshot| state.build(document, snapshot, gpu, key),
            );
        }
    }

    fn build(
        self: &Arc<Self>,
        document: &Arc<Document>,
        snapshot: &Arc<Snapshot>,
        gpu: usize,
        key: (String, Detail),
    ) {
        let (analysed, compiler) = (snapshot.analyse(&self.project), self.project.compiler());
        let store = |outcome: &std::result::Result<Build, Failure>, is_finished: bool| {
            let build = outcome.clone().unwrap_or_default();
            let diagnostics = self.back_end_diagnostics(analysed, gpu, &build);
            self.update(document, snapshot, |results| {
                let slot = results.slots.entry(key.clone()).or_default();
                slot.current = build.kernels.iter().map(|kernel| kernel.name.clone()).collect();
                let still_exists = |old: &Arc<Kernel>| {
                    analysed
                        .program
                        .unit_of(gpu)
                        .kernels()
                        .any(|own| own.decl.name_text() == old.name)
                };
                slot.kernels.retain(|old| {
                    !slot.current.contains(&old.name)
                        && (build.kernels.is_empty() || still_exists(old))
                });
                slot.kernels.splice(0..0, build.kernels);
                (slot.diagnostics, slot.compiled, slot.failure) =
                    (diagnostics, build.compiled, outcome.clone().err());
                slot.libraries = build.libraries.or(slot.libraries.take());
                slot.early = snapshot.revision;
                slot.finished = if is_finished { snapshot.revision } else { slot.finished };
            });
            if gpu == 0 {
                self.refresh(if key.1.pressure { Refresh::Hints } else { Refresh::Lenses });
            }
        };

        // clang would only refuse what the analysis has proved broken.
        let is_broken = |own: &Diagnostic| {
            own.gpus.contains(gpu) && (own.missing.is_some() || own.code == "syntax")
        };
        if !analysed.compilable(&self.project).contains(gpu)
            || analysed.own_diagnostics(&self.project).iter().any(is_broken)
        {
            return store(&Ok(Build::default()), true);
        }
        let cache = document.results.lock().slots.entry(key.clone()).or_default().cache.clone();
        let outcome = compiler.rebuild(
            &analysed.wanted(gpu, key.1, &snapshot.cancel),
            &mut cache.lock(),
            Some(&|early| store(&Ok(early.clone()), false)),
        );
        let baseline = outcome
            .as_ref()
            .ok()
            .filter(|_| (gpu, key.1) == (0, LENSES))
            .and_then(|build| self.adopt_baseline(document, snapshot, build));
        store(&outcome, true);
        if self.available(outcome).is_some() || snapshot.cancel.is_cancelled() {
            compiler.prepare_worker(key.1.pressure);
        }
        if self.is_ready(document, snapshot) {
            compiler.prepare_clang(SPARE_CLANGS);
        }
        if let Some((key, subject)) = baseline {
            self.queue(
                &self.lanes.back_end,
                document,
                snapshot,
                false,
                move |state, document, snapshot| {
                    state.build_baseline(document, snapshot, key, &subject)
                },
            );
        }
    }

    /// The build's own, and the broken budgets.
    fn back_end_diagnostics(
        &self,
        analysed: &Analysed,
        gpu: usize,
        build: &Build,
    ) -> Vec<Diagnostic> {
        let mut diagnostics = build.diagnostics.clone();
        let report = Report::new(&self.project, analysed, gpu, build.libraries.as_ref());
        let broken = build.kernels.iter().flat_map(|kernel| report.broken_budgets(kernel));
        diagnostics.extend(broken.map(|own| Diagnostic { severity: Severity::Warning, ..own }));
        diagnostics
    }
}
