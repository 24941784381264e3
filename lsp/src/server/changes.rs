//! Opening, editing and closing documents, and analysing again those that a change affects.

use std::path::Path;
use std::sync::Arc;

use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, TextDocumentItem, Uri};
use wavelens_analysis::source::SourceFile;

use super::document::{Document, Snapshot};
use super::outbox::{Message, Refresh};
use super::state::{State, is_file};
use crate::config::FILE_NAME;
use crate::project::{Subject, canonical};

impl State {
    pub fn open(self: &Arc<Self>, item: TextDocumentItem) {
        let unsaved = || {
            let folder = self
                .project
                .folders
                .read()
                .first()
                .cloned()
                .unwrap_or_else(|| canonical(Path::new(".")));
            folder.join(format!(
                "{}.cl",
                item.uri.as_str().replace(|c: char| !c.is_alphanumeric(), "-")
            ))
        };
        let named = item
            .uri
            .to_file_path()
            .filter(|_| is_file(&item.uri))
            .map_or_else(unsaved, |path| path.into_owned());
        let source = SourceFile::new(canonical(&named), item.text);
        self.close(&item.uri);
        self.project.files.buffers.insert(source.path.clone(), source.clone());
        let includer = self.unsaved_includers.get(&source.path).map(|path| path.clone());
        let subject = Subject { includer, ..self.subject(&named, source) };
        let snapshot = Snapshot::new(item.version, subject);
        let mut document = Document::new(item.uri.clone(), named, snapshot);
        document.is_opencl |= item.language_id == "opencl";
        let document = Arc::new(document);
        self.documents.insert(item.uri, document.clone());
        self.schedule(&document, None);
        self.recheck_all();
    }

    pub fn change(self: &Arc<Self>, change: DidChangeTextDocumentParams) {
        let Some(document) =
            self.documents.get(&change.text_document.uri).map(|document| document.clone())
        else {
            return;
        };
        let source = document.edit(change.content_changes, self.abilities().encoding);
        self.project.files.buffers.insert(source.path.clone(), source.clone());
        self.supersede(&document, |old| {
            let (focus, lookups) = (source.clone(), old.subject.lookups.carried_over());
            (change.text_document.version, Subject { focus, lookups, ..old.subject.clone() })
        });
        let depends = |other: &Arc<Document>| {
            let reads_it = |analysed: &crate::project::Analysed| {
                analysed.program.files().any(|file| file.path == source.path)
            };
            !Arc::ptr_eq(other, &document)
                && (document.named.ends_with(FILE_NAME)
                    || other.current().analysed.get().is_none_or(reads_it))
        };
        self.all_documents().into_iter().filter(depends).for_each(|other| self.renew(&other));
    }

    pub fn close(self: &Arc<Self>, uri: &Uri) {
        let Some((_, document)) = self.documents.remove(uri) else { return };
        let snapshot = document.current();
        let results = document.results.lock();
        snapshot.cancel.cancel();
        if results.published.is_some() {
            self.outbox.send(Message::Diagnostics(uri.clone(), Vec::new(), None));
        }
        drop(results);
        self.project.files.buffers.remove(&snapshot.source().path);
        self.exports.forget(uri);
        document.changed.send_replace(());
        self.recheck_all();
        self.announce_includes();
    }

    /// Tells the client to ask again which of its files OpenCL includes.
    pub fn announce_includes(&self) {
        if self.abilities().is_ours {
            self.outbox.send(Message::IncludesChanged);
        }
    }

    /// Replaces the document's snapshot, stops the work on the old one, and starts it on the new.
    pub fn supersede(
        self: &Arc<Self>,
        document: &Arc<Document>,
        next: impl FnOnce(&Snapshot) -> (i32, Subject),
    ) {
        let old = {
            let mut snapshot = document.snapshot.lock();
            // Only closing cancels the current snapshot.
            if snapshot.cancel.is_cancelled() {
                return;
            }
            snapshot.cancel.cancel();
            let (version, subject) = next(&snapshot);
            std::mem::replace(&mut *snapshot, Snapshot::new(version, subject))
        };
        self.schedule(document, Some(old));
        document.changed.send_replace(());
    }

    /// Analyses the same text again, because something that it depends on has changed.
    pub fn renew(self: &Arc<Self>, document: &Arc<Document>) {
        let settings = self.subject(&document.named, document.current().source().clone());
        self.supersede(document, |old| {
            (
                old.version,
                Subject {
                    focus: old.source().clone(),
                    includer: old.subject.includer.clone(),
                    ..settings
                },
            )
        });
        self.refresh(Refresh::Tokens);
    }

    pub fn renew_all(self: &Arc<Self>) {
        self.all_documents().iter().for_each(|document| self.renew(document));
    }

    /// Renews the documents whose includes are no longer as they were.
    pub fn recheck_all(self: &Arc<Self>) {
        let state = self.clone();
        self.lanes.analysis.push(&Arc::default(), false, move || {
            for document in state.all_documents() {
                if !state.project.is_current(&document.current().subject) {
                    state.renew(&document);
                }
            }
        });
    }
}
