//! The client: what it can do, how to reach it, and how our files and diagnostics look to it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{self as lsp, Location, Uri};
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::text::{FileRange, SourceFile};
use wavelens_driver::disk::builds_file::is_stored;
use wavelens_driver::disk::canonical;
use wavelens_driver::workspace::{Document, Documents, Status};

use super::exports::Exports;
use super::protocol::capabilities::Abilities;
use super::protocol::outbox::Outbox;

pub struct Editor {
    pub abilities: OnceLock<Abilities>,
    pub outbox: Outbox,
    pub exports: Exports,
    pub documents: Arc<Documents>,
    /// For each document, the first and last lines of the inactive regions that the client has.
    pub inactive_lines: DashMap<String, Vec<(u32, u32)>>,
}

impl Editor {
    pub fn new(client: Client) -> Self {
        let (abilities, exports, documents, inactive_lines) = Default::default();
        Self { abilities, outbox: Outbox::new(client), exports, documents, inactive_lines }
    }

    pub fn abilities(&self) -> &Abilities {
        self.abilities.get_or_init(Abilities::default)
    }

    pub fn uri(&self, file: &SourceFile) -> Option<Uri> {
        if file.is_virtual() {
            let path = self.exports.write(&format!("{}.cl", file.name()), &file.text);
            return Uri::from_file_path(path.map_err(|reason| self.outbox.warn_once(reason)).ok()?);
        }
        if is_stored(&file.path) && self.documents.at(&file.path).is_none() {
            let path = self.exports.write_stored(file);
            return Uri::from_file_path(path.map_err(|reason| self.outbox.warn_once(reason)).ok()?);
        }
        self.uri_of(&file.written_path())
    }

    pub fn uri_of(&self, path: &Path) -> Option<Uri> {
        let open = self.documents.at(path).map(|document| document_uri(&document));
        open.or_else(|| Uri::from_file_path(path))
    }

    pub fn locations<'a>(&self, ranges: impl IntoIterator<Item = &'a FileRange>) -> Vec<Location> {
        let (encoding, mut locations) = (self.abilities().encoding, Vec::new());
        for (_, ranges) in &ranges.into_iter().chunk_by(|range| &range.file.path) {
            let mut ranges = ranges.peekable();
            let Some(uri) = ranges.peek().and_then(|first| self.uri(&first.file)) else { continue };
            locations.extend(ranges.map(|range| Location::new(uri.clone(), encoding.range(range))));
        }
        locations
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic, gpus: &Gpus) -> lsp::Diagnostic {
        let (abilities, mut message) = (self.abilities(), diagnostic.text(gpus));
        let related = diagnostic.notes.iter().filter_map(|note| {
            let location = self.locations([&note.range]).pop()?;
            Some(lsp::DiagnosticRelatedInformation { location, message: note.message.clone() })
        });
        if !abilities.related_information {
            message.extend(diagnostic.notes.iter().map(|note| {
                format!(
                    "\n{}:{}: {}",
                    note.range.file.name(),
                    note.range.line().number(),
                    note.message
                )
            }));
        }
        let related = abilities.related_information.then(|| related.collect_vec());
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
            related_information: related.filter(|all| !all.is_empty()),
            message,
            ..lsp::Diagnostic::default()
        }
    }

    pub fn status(&self, document: &Document, status: &Status) -> Value {
        let (gpus, encoding) = (&status.gpus, self.abilities().encoding);
        let missing = status.missing.iter();
        let missing = missing
            .map(|(kernel, reason)| json!({ "kernel": kernel, "reason": reason.to_string() }));
        let mut answer = json!({
            "uri": document.id,
            "version": status.version,
            "state": status.stage,
            "message": status.message,
            "gpu": gpus.active().name,
            "gpus": gpus.iter().map(|gpu| &gpu.name).collect_vec(),
            "compiler": status.compiler,
            "variant": status.variant,
            "includer": status.includer.as_ref().map(|main| self.uri(main)),
            "compiled": status.previewed,
            "missing": missing.collect_vec(),
        });
        if let Some(strings) = &status.strings {
            answer["strings"] =
                json!(strings.iter().map(|range| encoding.range(range)).collect_vec());
        }
        answer
    }
}

pub fn document_uri(document: &Document) -> Uri {
    document.file_id().parse().expect("a document is opened under its URI")
}

/// The path as the client names it; `None` for a buffer that has no file.
pub fn named_path(uri: &Uri) -> Option<PathBuf> {
    let is_file = uri.scheme().as_str().eq_ignore_ascii_case("file");
    uri.to_file_path().filter(|_| is_file).map(Into::into)
}

pub fn real_path(uri: &Uri) -> Option<PathBuf> {
    named_path(uri).map(|path| canonical(&path))
}
