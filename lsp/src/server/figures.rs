//! A document's compiled kernels, for the requests that read or wait for them.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::{Error, Result};
use wavelens_codegen::{Detail, Kernel, Libraries, SourceHashes};

use super::document::{Document, Snapshot};
use super::handlers::{blocking, refusal};
use super::state::State;
use crate::project::Subject;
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
        if snapshot.has_failed.load(Ordering::Relaxed) {
            return Err(super::fault());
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
