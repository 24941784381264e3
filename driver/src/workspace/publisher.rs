//! Tells the listener what has changed in a document's results, and only that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use itertools::Itertools;
use wavelens_analysis::diagnostic::{Diagnostic, Severity, merge};
use wavelens_analysis::gpu::{GpuSet, Gpus};
use wavelens_analysis::rules::compiler::BUDGET;

use super::document::Document;
use super::events::{Event, Listener};
use crate::pipeline::Run;
use crate::project::Project;

pub(super) struct Publisher {
    pub listener: Arc<dyn Listener>,
    /// For each wavelens.toml with a mistake, the hash of the text whose diagnostic the editor has.
    mistaken: DashMap<PathBuf, u64>,
}

impl Publisher {
    pub fn new(listener: Arc<dyn Listener>) -> Self {
        Self { listener, mistaken: DashMap::new() }
    }

    /// Does nothing for a snapshot that has been superseded.
    pub fn results(&self, document: &Document, run: Run) {
        let (analysis, version) = (run.analysis(), run.snapshot.version);
        // Held while sending, so that an older list cannot overtake a newer one.
        let mut published = document.published.lock();
        // A broken budget fails a command, but is no error in the program.
        let soften = |found: Diagnostic| match found.code == BUDGET.code
            && !analysis.settings.sets_level(BUDGET.code)
        {
            true => Diagnostic { severity: Severity::Warning, ..found },
            false => found,
        };
        let diagnostics =
            analysis.gather_in_focus(run.diagnostics()).into_iter().map(soften).collect_vec();
        if run.snapshot.cancel.is_cancelled() {
            return;
        }
        if published.as_ref().is_none_or(|(shown, all)| (*shown, all) != (version, &diagnostics)) {
            let gpus = &analysis.program.profile.gpus;
            if document.host.is_none() {
                self.listener.notify(Event::Diagnostics {
                    document,
                    version,
                    gpus,
                    diagnostics: &diagnostics,
                });
            }
            *published = Some((version, diagnostics));
        }
        drop(published);
        let host = document.host.as_ref().and_then(|(_, host)| host.upgrade());
        host.iter().for_each(|host| self.host_diagnostics(host, run.project));
        document.changed.send_replace(());
        if self.listener.wants_status() {
            let _in_order = document.status_order.lock();
            match host {
                _ if run.snapshot.cancel.is_cancelled() => {}
                Some(host) => {
                    *document.hosted.status.lock() = Some(document.status(run));
                    self.host_status(&host, run.project);
                }
                None => self.listener.notify(Event::Status(document, document.status(run))),
            }
        }
    }

    /// Those of its calls and of all its programs, once each of these is known for its present text.
    pub fn host_diagnostics(&self, host: &Document, project: &Project) {
        let mut published = host.published.lock();
        let Some(view) = host.hosted.view().filter(|view| !view.snapshot.cancel.is_cancelled())
        else {
            return;
        };
        let Some(own) = view.diagnostics.get() else { return };
        // A captured program has GPUs of its own.
        let worded = |found: Diagnostic, gpus: &Gpus| Diagnostic {
            message: found.text(gpus).into(),
            gpus: GpuSet::NONE,
            compilers: Vec::new(),
            ..found
        };
        let of_program = |program: &Arc<Document>| {
            let snapshot = program.current();
            let (analysis, all) =
                (snapshot.analysis()?, program.published(snapshot.version, <[_]>::to_vec)?);
            let written = all.into_iter().filter_map(|found| analysis.written(found));
            Some(written.map(|found| worded(found, &analysis.program.profile.gpus)).collect_vec())
        };
        let Some(of_programs) = view.programs.iter().map(of_program).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let (settings, version) =
            (project.host_settings(&view.snapshot.request), view.snapshot.version);
        let own = own.iter().map(|found| worded(found.clone(), &settings.profile().gpus));
        let diagnostics = merge(own.chain(of_programs.concat()));
        // Its programs are moved only after the snapshot is cancelled.
        let is_new =
            published.as_ref().is_none_or(|(shown, all)| (*shown, all) != (version, &diagnostics));
        if is_new && !view.snapshot.cancel.is_cancelled() {
            let gpus = &settings.profile().gpus;
            self.listener.notify(Event::Diagnostics {
                document: host,
                version,
                gpus,
                diagnostics: &diagnostics,
            });
            *published = Some((version, diagnostics));
        }
        drop(published);
        host.changed.send_replace(());
    }

    pub fn host_status(&self, host: &Document, project: &Project) {
        let _in_order = host.status_order.lock();
        let view = host
            .hosted
            .view()
            .filter(|view| self.listener.wants_status() && !view.snapshot.cancel.is_cancelled());
        let Some(view) = view else { return };
        let last = |program: &Arc<Document>| {
            program
                .hosted
                .status
                .lock()
                .clone()
                .filter(|status| status.version == program.current().version)
        };
        if let Some(programs) = view.programs.iter().map(last).collect() {
            self.listener.notify(Event::Status(host, view.status(project, programs)));
        }
    }

    pub fn withdraw(&self, document: &Document) {
        if document.published.lock().take().is_some() && document.host.is_none() {
            self.listener.notify(Event::Withdrawn(document));
        }
    }

    /// Shows the mistake, if any, in the wavelens.toml that governs `file`.
    pub fn settings(&self, project: &Project, file: &Path) {
        let Some(settings) = project.config(file) else { return };
        let (path, hash) = (&settings.source.path, settings.source.hash);
        let is_new = match settings.mistake {
            Some(_) => self.mistaken.insert(path.clone(), hash) != Some(hash),
            None => self.mistaken.remove(path).is_some(),
        };
        if is_new {
            self.listener.notify(Event::Settings(path, settings.mistake.as_ref()));
        }
    }

    pub fn forget_deleted_settings(&self) {
        let known = self.mistaken.iter().map(|entry| entry.key().clone()).collect_vec();
        for gone in known.iter().filter(|path| !path.exists()) {
            self.mistaken.remove(gone);
            self.listener.notify(Event::Settings(gone, None));
        }
    }
}
