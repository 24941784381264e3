//! Reads a document's results, at once or when they are ready.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use wavelens_codegen::{Build, Detail};

use super::document::{Document, DocumentKind, HostView};
use super::scheduler::{Scheduler, Task};
use super::status::{Stage, Status};
use crate::pipeline::{GpuFigures, Pipeline, Run, Snapshot, batch, reference};
use wavelens_analysis::gpu::GpuId;

pub struct Reader {
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) document: Arc<Document>,
}

/// How long to wait for figures.
#[derive(Clone, Copy)]
pub enum Until<'a> {
    Analysed,
    /// Until this kernel has a preview, or else as `Built`.
    Previewed(&'a str),
    Built,
}

/// Why an answer will never come.
#[derive(Debug, PartialEq)]
pub enum Interruption {
    Closed,
    Panicked,
    /// The GPU that was asked for is no longer among the chosen ones.
    GpuDropped,
}

impl Reader {
    fn task(&self, snapshot: &Arc<Snapshot>) -> Task {
        Task {
            scheduler: self.scheduler.clone(),
            document: self.document.clone(),
            snapshot: snapshot.clone(),
        }
    }

    /// What is known now. If that shows a change on disk, the work starts again.
    pub fn figures(&self, snapshot: &Arc<Snapshot>, gpu: GpuId) -> GpuFigures {
        let task = self.task(snapshot);
        let figures = task.run().figures(gpu);
        if figures.is_outdated {
            task.renew();
        }
        figures
    }

    /// The figures of another GPU, variant or text. Unless it `compiles`, they are there only if an
    /// earlier build still holds.
    pub fn figures_of_other(
        &self,
        snapshot: &Arc<Snapshot>,
        detail: Detail,
        compiles: bool,
    ) -> GpuFigures {
        let run =
            Run { project: &self.scheduler.project, pipeline: &Pipeline::default(), snapshot };
        let spares =
            [self.document.baseline.last_build(), self.document.other_build.lock().clone()];
        let spares: Vec<_> = spares.into_iter().flatten().collect();
        if reference::reuse(run, GpuId::ACTIVE, &spares) && detail == Detail::NONE || compiles {
            batch::build_with_detail(run, GpuId::ACTIVE, detail, &spares);
            *self.document.other_build.lock() = run.last_build(GpuId::ACTIVE);
        }
        run.figures(GpuId::ACTIVE)
    }

    /// The build that the active GPU's lenses compare with.
    pub fn baseline(&self, snapshot: &Arc<Snapshot>) -> Option<Arc<Build>> {
        self.document.baseline.build(self.task(snapshot).run())
    }

    /// Has live registers measured on the active GPU, for this snapshot and the later ones.
    pub fn keep_pressure(&self, snapshot: &Arc<Snapshot>) {
        self.document.shows_pressure.store(true, Ordering::Relaxed);
        self.task(snapshot).ask_for(GpuId::ACTIVE, Detail::PRESSURE);
    }

    /// The document's latest snapshot, with its analysis done.
    pub async fn analysed(&self) -> Result<Arc<Snapshot>, Interruption> {
        self.wait(|task| Some(task.snapshot.clone())).await
    }

    /// The figures of the latest text on a chosen GPU, or on the active one.
    pub async fn figures_when(
        &self,
        until: Until<'_>,
        gpu: Option<&str>,
        detail: Detail,
    ) -> Result<GpuFigures, Interruption> {
        let look = |task: &Task| {
            let run = task.run();
            let chosen = &run.analysis().program.profile.gpus;
            let Some(gpu) = gpu.map_or(Some(GpuId::ACTIVE), |name| chosen.id_of(name)) else {
                return Some(Err(Interruption::GpuDropped));
            };
            task.ask_for(gpu, detail);
            let has_built = run.has_built(gpu, detail);
            let previewed = match until {
                Until::Analysed => return Some(Ok(self.figures(&task.snapshot, gpu))),
                Until::Previewed(name)
                    if !has_built && run.previewed(gpu).iter().any(|kernel| kernel == name) =>
                {
                    Some(name)
                }
                _ if has_built => None,
                _ => return None,
            };
            let figures = self.figures(&task.snapshot, gpu);
            let has_detail = |name| {
                figures
                    .named(name)
                    .figures
                    .current()
                    .is_some_and(|kernel| kernel.detail.covers(detail))
            };
            (!figures.is_outdated && previewed.is_none_or(has_detail)).then_some(Ok(figures))
        };
        self.wait(look).await?
    }

    /// Until the races of the latest text have their fixes.
    pub async fn fixes_found(&self) -> Result<(), Interruption> {
        self.wait(|task| (!crate::pipeline::dry_run::is_finding_fixes(task.run())).then_some(()))
            .await
    }

    /// At once, or when every compile has ended.
    pub async fn status(&self, waits: bool) -> Result<Status, Interruption> {
        if self.document.kind != DocumentKind::Host {
            return self.program_status(waits).await;
        }
        'versions: loop {
            let (view, mut statuses) = (self.checked_host().await?, Vec::new());
            for document in view.programs.iter().cloned() {
                match (Self { scheduler: self.scheduler.clone(), document })
                    .program_status(waits)
                    .await
                {
                    Err(Interruption::Closed) => continue 'versions,
                    status => statuses.push(status?),
                }
            }
            if !view.snapshot.cancel.is_cancelled() {
                self.scheduler.publisher.host_diagnostics(&self.document, &self.scheduler.project);
                return Ok(view.status(&self.scheduler.project, statuses));
            }
        }
    }

    /// A host's latest text, read now if it has not been. `None` once it is closed.
    pub fn host(&self) -> Option<Arc<HostView>> {
        self.scheduler.task(&self.document).host_view()
    }

    /// The same, only if it has been read.
    pub fn host_if_read(&self) -> Option<Arc<HostView>> {
        self.document.hosted.view().filter(|view| !view.snapshot.cancel.is_cancelled())
    }

    async fn checked_host(&self) -> Result<Arc<HostView>, Interruption> {
        let mut changed = self.document.subscribe();
        loop {
            changed.mark_unchanged();
            match self.host_if_read().filter(|view| view.diagnostics.get().is_some()) {
                Some(view) => return Ok(view),
                None if self.document.is_closed() => return Err(Interruption::Closed),
                None if self.document.current().has_panicked.load(Ordering::Relaxed) => {
                    return Err(Interruption::Panicked);
                }
                None => drop(changed.changed().await),
            }
        }
    }

    async fn program_status(&self, waits: bool) -> Result<Status, Interruption> {
        let look = |task: &Task| {
            let status = self.document.status(task.run());
            let is_compiling = status.stage == Stage::Compiling;
            if is_compiling && task.run().is_finished() {
                // Something has changed on disk, and no watch has said so yet.
                task.recheck();
            }
            (!waits || !is_compiling).then_some(status)
        };
        self.wait(look).await
    }

    /// Looks again at each change, until `look` finds what it is after.
    async fn wait<T>(&self, mut look: impl FnMut(&Task) -> Option<T>) -> Result<T, Interruption> {
        let mut changed = self.document.subscribe();
        loop {
            changed.mark_unchanged();
            if self.document.is_closed() || !self.document.is_program() {
                return Err(Interruption::Closed);
            }
            let task = self.scheduler.task(&self.document);
            if task.snapshot.has_panicked.load(Ordering::Relaxed) {
                return Err(Interruption::Panicked);
            }
            // Diagnostics come before any answer that follows from the same work.
            let is_published = self.document.published(task.snapshot.version, |_| ()).is_some();
            if let Some(found) =
                task.snapshot.analysis().filter(|_| is_published).and_then(|_| look(&task))
            {
                return Ok(found);
            }
            let _ = changed.changed().await;
        }
    }
}
