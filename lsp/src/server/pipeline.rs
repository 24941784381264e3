//! Sets off the three speeds of answer for a document: the analysis, clang and the back end.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use itertools::Itertools;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;
use wavelens_codegen::{Compiler, Failure, Pass};

use super::document::{Document, Snapshot};
use super::figures::LENSES;
use super::lane::Lane;
use super::outbox::Refresh;
use super::state::State;

/// A quick pass, a full one and the back end's each take a clang.
pub(super) const SPARE_CLANGS: usize = 3;

impl State {
    /// Freeing the `old` analysis takes a while, so that waits until the new one is published.
    pub fn schedule(self: &Arc<Self>, document: &Arc<Document>, old: Option<Arc<Snapshot>>) {
        self.queue(
            &self.lanes.analysis,
            document,
            &document.current(),
            true,
            |state, document, snapshot| {
                state.analyse(document, snapshot);
                drop(old);
            },
        );
    }

    /// Puts work for a snapshot on a lane. If it panics, the requests that wait for it fail.
    pub fn queue(
        self: &Arc<Self>,
        lane: &Lane,
        document: &Arc<Document>,
        snapshot: &Arc<Snapshot>,
        is_urgent: bool,
        work: impl FnOnce(&Arc<Self>, &Arc<Document>, &Arc<Snapshot>) + Send + 'static,
    ) {
        let (state, document, own) = (self.clone(), document.clone(), snapshot.clone());
        lane.push(&snapshot.cancel, is_urgent, move || {
            if catch_unwind(AssertUnwindSafe(|| work(&state, &document, &own))).is_err() {
                own.has_failed.store(true, Ordering::Relaxed);
                document.changed.send_replace(());
                state.outbox.warn_once(super::FAULT.into());
            }
        });
    }

    /// Whether the document is OpenCL that the user writes, not settings or a file of ours.
    pub fn is_program(&self, snapshot: &Snapshot) -> bool {
        let path = &snapshot.source().path;
        // A wavelens.toml may be a link to a file of another name.
        path.extension().is_none_or(|extension| extension != "toml") && !self.exports.holds(path)
    }

    fn analyse(self: &Arc<Self>, document: &Arc<Document>, snapshot: &Arc<Snapshot>) {
        if !self.is_program(snapshot) {
            return self.publish_configuration(&snapshot.source().path);
        }
        let analysed = snapshot.analyse(&self.project);
        analysed.own_diagnostics(&self.project);
        self.update(document, snapshot, |results| {
            results.choose_gpus(&analysed.program.profile.gpus)
        });
        self.send_inactive_regions(document, snapshot, analysed);

        // The compilers would take the cores from the requests that follow a keystroke.
        self.lanes.analysis.pause(Duration::from_millis(1));
        if snapshot.cancel.is_cancelled() {
            return;
        }
        // The analysis went by what the last one found on disk.
        if !self.project.is_current(&snapshot.subject) {
            return self.renew(document);
        }
        self.publish_configuration(&snapshot.source().path);
        self.queue(&self.lanes.front_end, document, snapshot, true, |state, document, snapshot| {
            state.run_front_end(document, snapshot)
        });
        for gpu in 0..analysed.program.profile.gpus.len() {
            self.request_build(document, snapshot, gpu, LENSES, gpu == 0);
        }
        self.refresh(Refresh::Lenses);
        self.watch_around(analysed);
        let includes = analysed.program.files().map(|file| &file.path).collect_vec();
        let includes = rustc_hash::FxBuildHasher.hash_one(includes);
        if document.includes.swap(includes, Ordering::Relaxed) != includes {
            self.announce_includes();
        }
    }

    fn run_front_end(&self, document: &Document, snapshot: &Snapshot) {
        /// Below this many tokens, leaving bodies out saves less than a second run costs.
        const WORTH_SKIPPING: u32 = 8000;
        let (analysed, compiler) = (snapshot.analyse(&self.project), self.project.compiler());
        let (program, unit) = (&analysed.program, analysed.program.active());
        let groups = Compiler::front_end_groups(program, analysed.compilable(&self.project));
        let run = |group: GpuSet, pass: Pass| {
            let outcome = compiler.front_end(
                program.unit_of(group.first()),
                group,
                pass,
                analysed.settings.limits,
                &snapshot.cancel,
            );
            self.available(outcome).unwrap_or_default()
        };

        // The functions that were edited come first, by themselves.
        let hashes = unit.globals.items.iter().map(|item| item.hash(&unit.expanded)).collect_vec();
        let known = document.results.lock().checked_items.clone();
        let is_edited = |(item, hash): (u32, &u64)| {
            !known.contains(hash)
                && unit.expanded.source(unit.item_span(item).file).path == analysed.focus.path
        };
        let kept = (0..).zip(&hashes).map(is_edited).collect_vec();
        let skipped = unit
            .functions()
            .filter(|own| !kept[own.item as usize])
            .map(|own| unit.item(own.item).tokens);
        let is_worthwhile = skipped.map(|tokens| tokens.end - tokens.start).sum::<u32>()
            > WORTH_SKIPPING
            && kept.contains(&true);
        let mut pass = Pass::Whole;
        if let Some(&group) = groups.first().filter(|group| {
            is_worthwhile && group.contains(0) && program.profile.options.cpp_standard.is_none()
        }) {
            let edited = (0..)
                .zip(&kept)
                .filter(|(_, kept)| **kept)
                .map(|(item, _)| unit.expanded.resolve(unit.item_span(item)))
                .collect_vec();
            let is_inside = |own: &Diagnostic| edited.iter().any(|item| item.contains(&own.range));
            let found = run(group, Pass::Only(&kept)).into_iter().filter(is_inside).collect_vec();
            self.update(document, snapshot, |results| {
                results.front_end.retain(|old| old.gpus != group || !is_inside(old));
                results.front_end.extend(found);
            });
            pass = Pass::Second;
        }

        let found = groups.into_iter().flat_map(|group| run(group, pass)).collect();
        self.update(document, snapshot, |results| {
            (results.front_end, results.front_end_revision) = (found, snapshot.revision);
            results.checked_items = hashes.into_iter().collect();
        });
        if self.is_ready(document, snapshot) {
            compiler.prepare_clang(SPARE_CLANGS);
        }
    }

    /// The result; a missing tool is said once.
    pub fn available<T>(&self, outcome: Result<T, Failure>) -> Option<T> {
        if let Err(Failure::Unavailable(reason)) = &outcome {
            self.outbox.warn_once(reason.clone());
        }
        outcome.ok()
    }
}
