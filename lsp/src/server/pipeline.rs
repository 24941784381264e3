//! The three speeds of answer for a document, and the one publisher that merges them.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp_server::ls_types as lsp;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::{GpuSet, Gpus};
use wavelens_codegen::{Compiler, Failure};

use super::document::{Document, Snapshot};
use super::figures::LENSES;
use super::outbox::{Message, Refresh};
use super::results::Results;
use super::state::State;
use crate::config::FILE_NAME;
use crate::project::Analysed;

/// A quick pass, a full one and the back end's each take a clang.
pub(super) const SPARE_CLANGS: usize = 3;

impl State {
    pub fn schedule(self: &Arc<Self>, document: &Arc<Document>) {
        let (state, document, snapshot) = (self.clone(), document.clone(), document.current());
        self.lanes
            .analysis
            .push(&snapshot.cancel.clone(), true, move || state.analyse(&document, &snapshot));
    }

    /// Whether the document is OpenCL that the user writes, not settings or a file of ours.
    pub fn is_program(&self, snapshot: &Snapshot) -> bool {
        !snapshot.source().path.ends_with(FILE_NAME) && !self.exports.holds(&snapshot.source().path)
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
        let (state, own, same) = (self.clone(), document.clone(), snapshot.clone());
        self.lanes.front_end.push(&snapshot.cancel, true, move || state.run_front_end(&own, &same));
        for gpu in 0..analysed.program.profile.gpus.len() {
            self.request_build(document, snapshot, gpu, LENSES, gpu == 0);
        }
        self.refresh(Refresh::Lenses);
        self.watch_around(analysed);
    }

    fn run_front_end(&self, document: &Document, snapshot: &Snapshot) {
        /// Below this many tokens, leaving bodies out saves less than a second run costs.
        const WORTH_SKIPPING: u32 = 8000;
        let (analysed, compiler) = (snapshot.analyse(&self.project), self.project.compiler());
        let (program, unit) = (&analysed.program, analysed.program.active());
        let groups = Compiler::front_end_groups(program, analysed.compilable(&self.project));
        let run = |group: GpuSet, kept: Option<&[bool]>| {
            let outcome = compiler.front_end(
                program.unit_of(group.first()),
                group,
                kept,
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
        if let Some(&group) = groups.first().filter(|group| {
            is_worthwhile && group.contains(0) && program.profile.options.cpp_standard.is_none()
        }) {
            let edited = (0..)
                .zip(&kept)
                .filter(|(_, kept)| **kept)
                .map(|(item, _)| unit.expanded.resolve(unit.item_span(item)))
                .collect_vec();
            let is_inside = |own: &Diagnostic| edited.iter().any(|item| item.contains(&own.range));
            let found = run(group, Some(&kept)).into_iter().filter(is_inside).collect_vec();
            self.update(document, snapshot, |results| {
                results.front_end.retain(|old| old.gpus != group || !is_inside(old));
                results.front_end.extend(found);
            });
        }

        let found = groups.into_iter().flat_map(|group| run(group, None)).collect();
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
            data: Some(
                json!({ "gpus": gpus.members(diagnostic.gpus).map(|gpu| &gpu.name).collect_vec() }),
            ),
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

    fn send_inactive_regions(&self, document: &Document, snapshot: &Snapshot, analysed: &Analysed) {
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
