//! Asks the back end for a document's kernels, and waits for them.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::{Error, Result};
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_codegen::{Build, Detail, Failure, Kernel, Libraries, SourceHashes};

use super::document::{Document, Snapshot};
use super::handlers::{blocking, refusal};
use super::outbox::Refresh;
use super::pipeline::SPARE_CLANGS;
use super::results::Baseline;
use super::state::State;
use crate::config;
use crate::project::{Analysed, Subject, committed};
use crate::report::Report;

pub const LENSES: Detail = Detail { lines: true, pressure: false, ir: false };
pub const PRESSURE: Detail = Detail { pressure: true, ..LENSES };
pub const IR: Detail = Detail { ir: true, ..LENSES };

/// A snapshot's kernels on one GPU.
pub struct Figures {
    pub snapshot: Arc<Snapshot>,
    pub gpu: usize,
    /// Each with whether it is exact for the snapshot's text.
    pub kernels: Vec<(Arc<Kernel>, bool)>,
    libraries: Option<Libraries>,
}

impl Figures {
    pub fn report<'a>(&'a self, state: &'a State) -> Report<'a> {
        Report::new(
            &state.project,
            self.snapshot.analyse(&state.project),
            self.gpu,
            self.libraries.as_ref(),
        )
    }

    pub fn exact(&self) -> impl Iterator<Item = &Arc<Kernel>> {
        self.kernels.iter().filter(|(_, is_exact)| *is_exact).map(|(kernel, _)| kernel)
    }
}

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
            let (state, document, own) = (self.clone(), document.clone(), snapshot.clone());
            self.lanes
                .back_end
                .push(&snapshot.cancel, is_urgent, move || state.build(&document, &own, gpu, key));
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
                let is_replaced =
                    |old: &Arc<Kernel>| build.kernels.iter().any(|new| new.name == old.name);
                let still_exists = |old: &Arc<Kernel>| {
                    analysed
                        .program
                        .unit_of(gpu)
                        .kernels()
                        .any(|own| own.decl.name_text() == old.name)
                };
                slot.kernels.retain(|old| {
                    !is_replaced(old) && (build.kernels.is_empty() || still_exists(old))
                });
                slot.current = build.kernels.iter().map(|kernel| kernel.name.clone()).collect();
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
        let mut cache = document
            .results
            .lock()
            .slots
            .get_mut(&key)
            .map(|slot| std::mem::take(&mut slot.cache))
            .unwrap_or_default();
        let outcome = compiler.rebuild(
            &analysed.wanted(gpu, key.1, &snapshot.cancel),
            &mut cache,
            Some(&|early| store(&Ok(early.clone()), false)),
        );
        if let Some(slot) = document.results.lock().slots.get_mut(&key) {
            slot.cache = cache;
        }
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
            let (state, document, own) = (self.clone(), document.clone(), snapshot.clone());
            self.lanes.back_end.push(&snapshot.cancel, false, move || {
                state.build_baseline(&document, &own, key, &subject)
            });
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
        if analysed.settings.has_budget() {
            let report = Report::new(&self.project, analysed, gpu, None);
            let broken = build.kernels.iter().flat_map(|kernel| report.broken_budgets(kernel));
            diagnostics.extend(broken.map(|own| Diagnostic { severity: Severity::Warning, ..own }));
        }
        diagnostics
    }

    /// The text that lenses compare with, and a key for it and the settings.
    pub fn baseline_subject(
        &self,
        document: &Document,
        snapshot: &Snapshot,
    ) -> Option<(u64, Subject)> {
        let analysed = snapshot.analyse(&self.project);
        let focus = match analysed.settings.get(|own| own.baseline).unwrap_or_default() {
            config::Baseline::Save => document.results.lock().saved.clone(),
            config::Baseline::Git => committed(&analysed.focus.path)?,
            config::Baseline::None => return None,
        };
        let key = rustc_hash::FxBuildHasher.hash_one((focus.hash, &analysed.program.profile));
        Some((key, Subject { focus, ..snapshot.subject.clone() }))
    }

    /// Takes `build` as the baseline if it is of that text; otherwise returns what is still to be built.
    fn adopt_baseline(
        &self,
        document: &Document,
        snapshot: &Snapshot,
        build: &Build,
    ) -> Option<(u64, Subject)> {
        let wanted = self.baseline_subject(document, snapshot);
        let mut results = document.results.lock();
        results.baseline.take_if(|known| wanted.as_ref().is_none_or(|(key, _)| *key != known.key));
        let (key, subject) = wanted?;
        if subject.focus.hash == snapshot.source().hash {
            results.baseline = Some(Baseline { key, kernels: build.kernels.clone() });
        }
        results.baseline.is_none().then_some((key, subject))
    }

    fn build_baseline(
        &self,
        document: &Document,
        snapshot: &Snapshot,
        key: u64,
        subject: &Subject,
    ) {
        let analysed = self.project.analyse(subject);
        let gpu = (analysed.program.profile.gpus[0].name.clone(), LENSES);
        // Most kernels are as they are now.
        let mut cache = document
            .results
            .lock()
            .slots
            .get(&gpu)
            .map(|slot| slot.cache.clone())
            .unwrap_or_default();
        let build = || {
            self.project.compiler().rebuild(
                &analysed.wanted(0, LENSES, &snapshot.cancel),
                &mut cache,
                Some(&|_| {}),
            )
        };
        if let Some(Ok(build)) = analysed.compilable(&self.project).contains(0).then(build) {
            document.results.lock().baseline = Some(Baseline { key, kernels: build.kernels });
            self.refresh(Refresh::Lenses);
        }
    }

    /// Makes the saved text the baseline. A compile that is under way takes it up when it ends.
    pub fn saved(self: &Arc<Self>, document: &Arc<Document>) {
        let snapshot = document.current();
        document.results.lock().saved = snapshot.source().clone();
        if self.is_ready(document, &snapshot) {
            self.renew(document);
        }
    }

    /// What is known now, without waiting.
    pub fn known_figures(
        &self,
        document: &Document,
        snapshot: &Arc<Snapshot>,
        gpu: usize,
        detail: Detail,
    ) -> Figures {
        let program = &snapshot.analyse(&self.project).program;
        let known = document
            .results
            .lock()
            .slots
            .get(&(program.profile.gpus[gpu].name.clone(), detail))
            .map(|slot| {
                (
                    slot.kernels.clone(),
                    slot.libraries.clone(),
                    (slot.early == snapshot.revision).then(|| slot.current.clone()),
                )
            });
        let (kernels, libraries, vouched) = known.unwrap_or_default();
        let hashes = (vouched.is_none() && !kernels.is_empty())
            .then(|| SourceHashes::new(program.unit_of(gpu)));
        let is_exact = |kernel: &Kernel| match &vouched {
            Some(names) => names.contains(&kernel.name),
            None => hashes.as_ref().is_some_and(|hashes| hashes.of(&kernel.name) == kernel.source),
        };
        Figures {
            snapshot: snapshot.clone(),
            gpu,
            libraries,
            kernels: kernels
                .into_iter()
                .map(|kernel| (kernel.clone(), is_exact(&kernel)))
                .collect(),
        }
    }

    /// The figures of the document's latest text, once they are ready. `gpu` must be a chosen one.
    pub async fn figures(
        self: &Arc<Self>,
        document: &Arc<Document>,
        gpu: Option<&str>,
        detail: Detail,
        kernel: Option<&str>,
    ) -> Result<Figures> {
        let mut changed = document.changed.subscribe();
        loop {
            changed.mark_unchanged();
            let snapshot = self.analysed(document).await?;
            let gpus = &snapshot.analyse(&self.project).program.profile.gpus;
            let index = gpu
                .map_or(Some(0), |name| gpus.iter().position(|own| own.name == name))
                .ok_or_else(Error::content_modified)?;
            // The analysis asks for the lenses' builds itself, after it has published.
            if detail != LENSES {
                self.request_build(document, &snapshot, index, detail, false);
            }
            let outcome = document
                .results
                .lock()
                .slots
                .get(&(gpus[index].name.clone(), detail))
                .and_then(|slot| {
                    let has_kernel = slot.early == snapshot.revision
                        && kernel
                            .is_some_and(|name| slot.compiled.iter().contains(&name.to_owned()));
                    (has_kernel || slot.finished == snapshot.revision).then(|| slot.failure.clone())
                });
            match outcome {
                Some(Some(failure)) => return Err(refusal(failure)),
                Some(None) => return Ok(self.known_figures(document, &snapshot, index, detail)),
                None => drop(changed.changed().await),
            }
        }
    }

    /// Waits for the figures, but no longer than `patience`.
    pub async fn await_figures(
        self: &Arc<Self>,
        document: &Arc<Document>,
        detail: Detail,
        patience: Duration,
    ) {
        let _ = tokio::time::timeout(patience, self.figures(document, None, detail, None)).await;
    }

    /// The document's snapshot, with its analysis done.
    pub async fn analysed(self: &Arc<Self>, document: &Arc<Document>) -> Result<Arc<Snapshot>> {
        let snapshot = document.current();
        if !self.documents.contains_key(&document.uri)
            || !self.is_program(&snapshot)
            || snapshot.cancel.is_cancelled() && Arc::ptr_eq(&snapshot, &document.current())
        {
            return Err(refusal(format!("{} is not an open OpenCL file", document.uri.as_str())));
        }
        if snapshot.analysed.get().is_none() {
            let (state, own) = (self.clone(), snapshot.clone());
            blocking(move || {
                own.analyse(&state.project);
            })
            .await?;
        }
        Ok(snapshot)
    }

    /// Compiles something other than what is open: another GPU, variant or text.
    pub async fn figures_of(
        self: &Arc<Self>,
        subject: Subject,
        detail: Detail,
        kernel: Option<String>,
    ) -> Result<Figures> {
        struct CancelOnDrop(Arc<Snapshot>);
        impl Drop for CancelOnDrop {
            fn drop(&mut self) {
                self.0.cancel.cancel();
            }
        }
        let (state, snapshot) = (self.clone(), Snapshot::new(0, subject));
        // The request may be cancelled while the compile runs.
        let _guard = CancelOnDrop(snapshot.clone());
        let build = move || {
            let analysed = snapshot.analyse(&state.project);
            let wanted = wavelens_codegen::Wanted {
                kernel: kernel.as_deref(),
                ..analysed.wanted(0, detail, &snapshot.cancel)
            };
            let build = analysed
                .compilable(&state.project)
                .contains(0)
                .then(|| state.project.compiler().build(&wanted));
            let build = build.transpose().map_err(refusal)?.unwrap_or_default();
            Ok(Figures {
                snapshot,
                gpu: 0,
                kernels: build.kernels.into_iter().map(|kernel| (kernel, true)).collect(),
                libraries: build.libraries,
            })
        };
        blocking(build).await?
    }
}
