//! Tells the listener what has changed in a document's results, and only that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use itertools::Itertools;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::rules::compiler::BUDGET;

use super::document::Document;
use super::events::{Event, Listener};
use super::status::Status;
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
            self.listener.notify(Event::Diagnostics {
                document,
                version,
                gpus,
                diagnostics: &diagnostics,
            });
            *published = Some((version, diagnostics));
        }
        drop(published);
        document.changed.send_replace(());
        if self.listener.wants_status() {
            let _in_order = document.status_order.lock();
            if !run.snapshot.cancel.is_cancelled() {
                self.listener.notify(Event::Status(document, Status::of(document, run)));
            }
        }
    }

    pub fn withdraw(&self, document: &Document) {
        if document.published.lock().take().is_some() {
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
