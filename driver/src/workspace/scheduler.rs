//! Puts the pipeline's steps for each new snapshot on the queues, in the order that a typist needs.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use itertools::Itertools;
use wavelens_codegen::{Detail, Failure, Scope};

use super::document::{Document, DocumentKind, Documents};
use super::events::Event;
use super::publisher::Publisher;
use super::queue::{Activity, JobQueue, Turn};
use crate::disk::Watcher;
use crate::figures::Reason;
use crate::pipeline::{Run, Snapshot, dry_run, front_end, preview, reference};
use crate::project::{AnalysisRequest, Project};
use crate::settings::is_settings_file;
use wavelens_analysis::gpu::GpuId;

/// How long typing must pause before the reference build starts.
const PAUSE: Duration = Duration::from_millis(150);

/// What led to a new snapshot.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Typing,
    Other,
}

pub(super) struct Scheduler {
    pub project: Arc<Project>,
    pub documents: Arc<Documents>,
    pub publisher: Publisher,
    pub watcher: Arc<Watcher>,
    pub analyses: JobQueue,
    hosts: JobQueue,
    front_ends: JobQueue,
    previews: JobQueue,
    dry_runs: JobQueue,
    builds: JobQueue,
}

/// A snapshot of a document, with all that a step needs to run it on another thread.
#[derive(Clone)]
pub(super) struct Task {
    pub scheduler: Arc<Scheduler>,
    pub document: Arc<Document>,
    pub snapshot: Arc<Snapshot>,
}

impl Scheduler {
    pub fn new(
        project: Arc<Project>,
        documents: Arc<Documents>,
        publisher: Publisher,
        watcher: Arc<Watcher>,
        activity: &Arc<Activity>,
    ) -> Self {
        Self {
            project,
            documents,
            publisher,
            watcher,
            analyses: JobQueue::new("analysis", activity),
            hosts: JobQueue::new("host", activity),
            front_ends: JobQueue::with_passing("front end", activity),
            previews: JobQueue::with_passing("preview", activity),
            dry_runs: JobQueue::with_passing("dry run", activity),
            builds: JobQueue::with_passing("build", activity),
        }
    }

    pub fn task(self: &Arc<Self>, document: &Arc<Document>) -> Task {
        Task { scheduler: self.clone(), document: document.clone(), snapshot: document.current() }
    }

    /// With the programs in its strings. Returns whether it was open.
    pub fn close(&self, id: &str) -> bool {
        let Some((_, document)) = self.documents.0.remove(id) else { return false };
        document.stop();
        let _not_reading = document.hosted.parser.lock();
        let view = document.hosted.view.lock().take();
        view.iter().flat_map(|view| &view.programs).for_each(|program| {
            self.close(&program.id);
        });
        self.publisher.withdraw(&document);
        self.watcher.forget(id);
        self.project.files.close(&document.current().source().path);
        true
    }

    /// Replaces the document's snapshot, stops the work on the old one, and starts it on the new.
    pub fn supersede(
        self: &Arc<Self>,
        document: &Arc<Document>,
        cause: Cause,
        next: impl FnOnce(&Snapshot) -> Option<(i32, AnalysisRequest)>,
    ) {
        let old = {
            let mut snapshot = document.snapshot.lock();
            let next = Some(&**snapshot).filter(|open| !open.cancel.is_cancelled()).and_then(next);
            let Some((version, request)) = next else { return };
            snapshot.cancel.cancel();
            std::mem::replace(&mut *snapshot, Snapshot::new(version, request))
        };
        let is_same_text = old.version == document.current().version;
        self.task(document).start(cause, Some(old));
        document.changed.send_replace(());
        if is_same_text {
            self.publisher.listener.notify(Event::MeaningChanged);
        }
    }
}

impl Task {
    pub fn run(&self) -> Run<'_> {
        self.document.run(&self.scheduler.project, &self.snapshot)
    }

    /// Freeing the `old` analysis takes a while, so that waits until the new one is published.
    pub fn start(&self, cause: Cause, old: Option<Arc<Snapshot>>) {
        let due = Instant::now() + if cause == Cause::Typing { PAUSE } else { Duration::ZERO };
        if self.document.kind == DocumentKind::Host {
            // Where only a kernel's file is being edited, its own results come first.
            let is_edited = old.is_none_or(|old| old.version != self.snapshot.version);
            return self.queue(
                &self.scheduler.hosts,
                if is_edited { Turn::First } else { Turn::LastAt(due) },
                Self::check_host,
            );
        }
        self.queue(&self.scheduler.analyses, Turn::First, move |task| {
            task.analyse(due);
            drop(old);
        });
    }

    /// Makes the same text a new snapshot, unless there is a newer one already.
    pub fn renew(&self) {
        self.scheduler.supersede(&self.document, Cause::Other, |current| {
            (current.revision == self.snapshot.revision)
                .then(|| (current.version, current.request.afresh()))
        });
    }

    /// Follows whatever has changed on disk, or been saved.
    pub fn recheck(&self) {
        if self.document.kind == DocumentKind::Host {
            self.renew();
        } else if !self.document.is_program() {
            self.scheduler
                .publisher
                .settings(&self.scheduler.project, &self.snapshot.source().path);
        } else if self.run().is_outdated() {
            self.renew();
        } else if self.snapshot.analysis().is_some()
            && self.run().has_built(GpuId::ACTIVE, Detail::NONE)
        {
            self.renew_baseline();
        }
    }

    /// Typing does not put this off, and does not ask for it.
    pub fn look_for_host(&self) {
        if self.document.kind == DocumentKind::OpenCl {
            let task = self.clone();
            // The first diagnostics come first.
            let turn = Turn::LastAt(Instant::now() + Duration::from_millis(20));
            self.scheduler.hosts.push(&Arc::default(), turn, move || task.guard(Self::follow_host));
        }
    }

    /// Has the kernels given `detail`, now or after their build.
    pub fn ask_for(&self, gpu: GpuId, detail: Detail) {
        if reference::ask_for(self.run(), gpu, detail) {
            self.queue(&self.scheduler.builds, Turn::First, move |task| task.annotate(gpu));
        }
    }

    /// If `step` panics, the requests that wait for it fail.
    fn queue(&self, queue: &JobQueue, turn: Turn, step: impl FnOnce(&Self) + Send + 'static) {
        let task = self.clone();
        queue.push(&self.snapshot.cancel, turn, move || task.guard(step));
    }

    fn guard(&self, step: impl FnOnce(&Self)) {
        if catch_unwind(AssertUnwindSafe(|| step(self))).is_err() {
            self.snapshot.has_panicked.store(true, Ordering::Relaxed);
            self.document.changed.send_replace(());
            self.notify(Event::Panicked);
        }
    }

    fn notify(&self, event: Event) {
        self.scheduler.publisher.listener.notify(event);
    }

    fn publish(&self) {
        self.scheduler.publisher.results(&self.document, self.run());
    }

    fn publish_figures(&self, gpu: GpuId) {
        self.publish();
        if gpu == GpuId::ACTIVE && !self.snapshot.cancel.is_cancelled() {
            self.notify(Event::FiguresChanged);
        }
    }

    fn analyse(&self, build_due: Instant) {
        let (scheduler, project, path) =
            (&self.scheduler, &self.scheduler.project, &self.snapshot.source().path);
        match self.document.kind {
            DocumentKind::Settings => return scheduler.publisher.settings(project, path),
            DocumentKind::Generated | DocumentKind::Host => return,
            DocumentKind::OpenCl | DocumentKind::Header | DocumentKind::Embedded => {}
        }
        let Ok(analysis) = self.snapshot.analyse_unless_superseded(project) else { return };
        let document = &*self.document;
        let shows_pressure = document.shows_pressure.load(Ordering::Relaxed);
        self.ask_for(GpuId::ACTIVE, if shows_pressure { Detail::PRESSURE } else { Detail::LINES });
        self.publish();
        self.notify(Event::Analysed { document, version: self.snapshot.version, analysis });

        // The compilers would take the cores from the requests that follow a keystroke.
        scheduler.analyses.pause(Duration::from_millis(1));
        if self.snapshot.cancel.is_cancelled() {
            return;
        }
        // The analysis went by what the last one found on disk.
        if !project.is_current(&self.snapshot.request) {
            return self.renew();
        }
        self.queue(&scheduler.front_ends, Turn::First, Self::check);
        self.queue(&scheduler.previews, Turn::First, move |task| task.preview(build_due));
        self.queue(&scheduler.dry_runs, Turn::First, move |task| task.run_dry(build_due));
        self.notify(Event::FiguresChanged);
        scheduler.publisher.settings(project, path);
        self.watch();
        let includes = analysis.program.files().map(|file| &file.path).collect_vec();
        let includes = rustc_hash::FxBuildHasher.hash_one(includes);
        if document.includes.swap(includes, Ordering::Relaxed) != includes {
            self.notify(Event::IncludesChanged);
        }
    }

    fn check(&self) {
        let has_checked_edited = front_end::check_edited(self.run());
        if has_checked_edited {
            self.publish();
        }
        front_end::check(self.run(), if has_checked_edited { Scope::Rest } else { Scope::Whole });
        self.report_unavailable(self.run().front_end_shortfall(GpuId::ACTIVE));
        self.publish();
        self.prepare();
    }

    /// Each fix costs a compile to try, so they wait for a pause in typing.
    fn run_dry(&self, fixes_due: Instant) {
        dry_run::check(self.run());
        self.publish();
        self.queue(&self.scheduler.dry_runs, Turn::LastAt(fixes_due), |task| {
            dry_run::find_fixes(task.run());
            task.publish();
        });
    }

    fn preview(&self, build_due: Instant) {
        let is_reused = reference::reuse(
            self.run(),
            GpuId::ACTIVE,
            self.document.baseline.last_build().as_slice(),
        );
        if !is_reused {
            preview::edited(self.run(), GpuId::ACTIVE);
        }
        self.publish_figures(GpuId::ACTIVE);
        for gpu in self.run().analysis().program.profile.gpus.all().iter() {
            let due = if is_reused && gpu == GpuId::ACTIVE { Instant::now() } else { build_due };
            let turn = if gpu == GpuId::ACTIVE { Turn::FirstAt(due) } else { Turn::LastAt(due) };
            self.queue(&self.scheduler.builds, turn, move |task| task.build(gpu));
        }
        self.prepare();
    }

    fn build(&self, gpu: GpuId) {
        reference::build(self.run(), gpu, &[]);
        if self.snapshot.cancel.is_cancelled() {
            return;
        }
        self.report_unavailable(self.run().obstacle(gpu));
        self.publish_figures(gpu);
        self.watch();
        if gpu == GpuId::ACTIVE {
            self.renew_baseline();
        }
        self.annotate(gpu);
    }

    fn annotate(&self, gpu: GpuId) {
        reference::annotate(self.run(), gpu);
        self.publish_figures(gpu);
        self.prepare();
    }

    /// Starting compilers for the next edit would slow this one's quick answers, so it waits for them.
    fn prepare(&self) {
        if self.run().has_quick_answers() {
            reference::prepare(self.run());
        }
    }

    fn report_unavailable(&self, reason: Option<Reason>) {
        if let Some(Reason::Failed(Failure::Unavailable(message))) = reason {
            self.notify(Event::Unavailable(&message));
        }
    }

    fn renew_baseline(&self) {
        let Some(attempt) = self.document.baseline.renew(self.run()) else { return };
        self.notify(Event::FiguresChanged);
        let (task, spare) = (self.clone(), self.run().last_build(GpuId::ACTIVE));
        let has_failed = self.run().obstacle(GpuId::ACTIVE).is_some();
        self.scheduler.builds.push(&attempt.cancel.clone(), Turn::Last, move || {
            task.guard(|task| attempt.complete(task.run(), spare, has_failed));
            attempt.end();
            let latest = task.scheduler.task(&task.document);
            latest.queue(&latest.scheduler.analyses, Turn::Last, |latest| {
                latest.watch();
                latest.recheck();
                latest.publish_figures(GpuId::ACTIVE);
            });
        });
    }

    /// Watches every path that the snapshot's results depend on.
    fn watch(&self) {
        let run = self.run();
        let root = self.scheduler.project.root(&self.snapshot.source().path);
        // Settings that are looked for above the root, in vain, would have us watch the whole way up.
        let is_wanted = |(path, is_found): &(PathBuf, bool)| {
            *is_found || path.starts_with(&root) || !is_settings_file(path)
        };
        let looked_up = self.snapshot.request.lookups.paths().into_iter().filter(is_wanted);
        let mut paths =
            looked_up.map(|(path, _)| path).chain(self.document.baseline.paths()).collect_vec();
        for gpu in run.analysis().program.profile.gpus.all().iter() {
            let inputs = run.last_build(gpu).and_then(|build| build.inputs.clone());
            paths.extend(inputs.iter().flat_map(|inputs| inputs.paths()).cloned());
        }
        let is_current = !self.snapshot.cancel.is_cancelled();
        if is_current
            && self.scheduler.watcher.watch_paths(&self.document.id, &root, paths)
            && run.is_outdated()
        {
            self.renew();
        }
    }
}
