//! Merges what the three stages say of a document, and tells the client.

use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp_server::ls_types as lsp;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::Gpus;
use wavelens_codegen::Failure;

use super::document::{Document, Snapshot};
use super::figures::LENSES;
use super::outbox::Message;
use super::results::Results;
use super::state::State;
use crate::project::Analysed;

impl State {
    /// Changes the results and publishes them, unless the snapshot has been superseded.
    pub fn update(
        &self,
        document: &Document,
        snapshot: &Snapshot,
        change: impl FnOnce(&mut Results),
    ) {
        let analysed = snapshot.analyse(&self.project);
        let mut results = document.results.lock();
        if snapshot.cancel.is_cancelled() {
            return;
        }
        results.follow_edits(&analysed.program);
        change(&mut results);
        let back_end = results
            .slots
            .iter()
            .filter(|((_, detail), _)| *detail == LENSES)
            .flat_map(|(_, slot)| &slot.diagnostics);
        let compilable = analysed.compilable(&self.project);
        let theirs = results
            .front_end
            .iter()
            .chain(back_end)
            .map(|own| Diagnostic { gpus: own.gpus & compilable, ..own.clone() });
        let merged = Some((
            snapshot.version,
            analysed.gather_in_focus(analysed.diagnostics(&self.project, theirs)),
        ));
        if results.published != merged {
            let converted = merged
                .iter()
                .flat_map(|(_, all)| all)
                .map(|own| self.diagnostic(own, &analysed.program.profile.gpus));
            self.outbox.send(Message::Diagnostics(
                document.uri.clone(),
                converted.collect(),
                Some(snapshot.version),
            ));
            results.published = merged;
        }
        drop(results);
        document.changed.send_replace(());
        if self.abilities().is_ours {
            self.outbox.send(Message::Status(self.status(document, snapshot)));
        }
    }

    pub fn is_ready(&self, document: &Document, snapshot: &Snapshot) -> bool {
        let results = document.results.lock();
        let finished = results
            .slots
            .iter()
            .filter(|((_, detail), slot)| *detail == LENSES && slot.finished == snapshot.revision);
        results.front_end_revision == snapshot.revision && finished.count() == results.gpus.len()
    }

    pub fn status(&self, document: &Document, snapshot: &Snapshot) -> Value {
        let (analysed, is_ready) =
            (snapshot.analyse(&self.project), self.is_ready(document, snapshot));
        let (gpus, results) = (&analysed.program.profile.gpus, document.results.lock());
        let slot = results.slots.get(&(gpus[0].name.clone(), LENSES));
        let has_errors = results
            .published
            .iter()
            .flat_map(|(_, all)| all)
            .any(|own| own.severity == Severity::Error && own.gpus.contains(0));
        let failure = slot.and_then(|slot| slot.failure.as_ref());
        let state = match () {
            _ if !is_ready => "compiling",
            _ if failure.is_some() => "unavailable",
            _ if has_errors => "errors",
            _ => "ready",
        };
        json!({
            "uri": document.uri,
            "version": snapshot.version,
            "state": state,
            "message": failure.map(Failure::to_string),
            "gpu": gpus[0].name,
            "gpus": gpus.iter().map(|gpu| &gpu.name).collect_vec(),
            "variant": analysed.settings.variant,
            "includer": (!analysed.is_main()).then(|| self.uri(&analysed.program.main)),
            "compiled": slot.filter(|slot| slot.early == snapshot.revision).map_or(&[][..], |slot| &slot.compiled),
        })
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic, gpus: &Gpus) -> lsp::Diagnostic {
        let (abilities, mut message) = (self.abilities(), diagnostic.text(gpus));
        let related = diagnostic.notes.iter().filter_map(|note| {
            Some(lsp::DiagnosticRelatedInformation {
                location: self.locations([&note.range]).pop()?,
                message: note.message.clone(),
            })
        });
        if !abilities.related_information {
            message.extend(diagnostic.notes.iter().map(|note| {
                format!("\n{}:{}: {}", note.range.file.name(), note.range.line() + 1, note.message)
            }));
        }
        lsp::Diagnostic {
            range: abilities.encoding.range(&diagnostic.range),
            severity: Some(match diagnostic.severity {
                Severity::Error => lsp::DiagnosticSeverity::ERROR,
                Severity::Warning => lsp::DiagnosticSeverity::WARNING,
                Severity::Info => lsp::DiagnosticSeverity::INFORMATION,
                Severity::Hint => lsp::DiagnosticSeverity::HINT,
            }),
            code: Some(lsp::NumberOrString::String(diagnostic.code.to_string())),
            source: Some("wavelens".into()),
            related_information: abilities
                .related_information
                .then(|| related.collect_vec())
                .filter(|all| !all.is_empty()),
            message,
            ..lsp::Diagnostic::default()
        }
    }

    /// Shows the mistake, if any, in the wavelens.toml that governs `file`.
    pub fn publish_configuration(&self, file: &std::path::Path) {
        let Some(config) = self.project.config(file) else { return };
        let hash = config.mistake.as_ref().map_or(0, |_| config.source.hash);
        if self.published_configs.insert(config.source.path.clone(), hash).unwrap_or(0) != hash
            && let Some(uri) = self.uri(&config.source)
        {
            let diagnostics =
                config.mistake.iter().map(|own| self.diagnostic(own, &Gpus::default())).collect();
            self.outbox.send(Message::Diagnostics(uri, diagnostics, None));
        }
    }

    pub fn send_inactive_regions(
        &self,
        document: &Document,
        snapshot: &Snapshot,
        analysed: &Analysed,
    ) {
        let Some(view) =
            analysed.program.view(&analysed.focus.path).filter(|_| self.abilities().is_ours)
        else {
            return;
        };
        let ranges = view
            .inactive_ranges()
            .iter()
            .map(|range| self.abilities().encoding.range(range))
            .collect_vec();
        let lines = ranges.iter().map(|range| (range.start.line, range.end.line)).collect_vec();
        if std::mem::replace(&mut document.results.lock().inactive_lines, lines.clone()) != lines {
            self.outbox.send(Message::InactiveRegions(
                json!({ "uri": document.uri, "version": snapshot.version, "ranges": ranges }),
            ));
        }
    }
}
