//! The open documents and the settings, and what a change to either sets off.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use serde_json::Value;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, Location, TextDocumentItem, Uri};
use wavelens_analysis::source::{FileRange, SourceFile};

use super::capabilities::Abilities;
use super::document::{Document, Snapshot};
use super::exports::Exports;
use super::index::Index;
use super::lane::Lane;
use super::outbox::{Message, Outbox, Refresh};
use super::watcher::Watcher;
use crate::config::{FILE_NAME, Layer, Settings};
use crate::project::{Files, Project, Subject, canonical};

pub struct State {
    pub project: Project,
    pub documents: DashMap<Uri, Arc<Document>>,
    pub abilities: OnceLock<Abilities>,
    pub settings: Mutex<ClientSettings>,
    pub outbox: Outbox,
    pub lanes: Lanes,
    pub index: Index,
    pub exports: Exports,
    pub watcher: OnceLock<Watcher>,
    /// For each wavelens.toml, the hash of the text whose diagnostics the client has.
    pub published_configs: DashMap<PathBuf, u64>,
    pub is_shut_down: AtomicBool,
}

pub struct Lanes {
    pub analysis: Lane,
    pub front_end: Lane,
    pub back_end: Lane,
    pub index: Lane,
}

/// From the weakest to the strongest.
#[derive(Default)]
pub struct ClientSettings {
    pub initial: Arc<Settings>,
    pub configured: Arc<Settings>,
    /// What the user picked through a command.
    pub picked: Settings,
    pub active_gpu: Option<String>,
}

impl State {
    pub fn new(client: Client) -> Self {
        let lanes = Lanes {
            analysis: Lane::new("analysis"),
            front_end: Lane::new("front end"),
            back_end: Lane::new("back end"),
            index: Lane::in_background("index"),
        };
        Self {
            project: Project::new(Files::live(), 48 << 20),
            documents: DashMap::new(),
            abilities: OnceLock::new(),
            settings: Mutex::default(),
            outbox: Outbox::new(client),
            lanes,
            index: Index::default(),
            exports: Exports::default(),
            watcher: OnceLock::new(),
            published_configs: DashMap::new(),
            is_shut_down: AtomicBool::new(false),
        }
    }

    pub fn abilities(&self) -> &Abilities {
        self.abilities.get_or_init(Abilities::default)
    }

    pub fn stop(&self) {
        for document in self.all_documents() {
            document.current().cancel.cancel();
            document.changed.send_replace(());
        }
        self.exports.remove_all();
    }

    pub fn document(&self, uri: &Uri) -> Option<Arc<Document>> {
        let by_path =
            || self.document_at(&canonical(&uri.to_file_path().filter(|_| is_file(uri))?));
        self.documents.get(uri).map(|document| document.clone()).or_else(by_path)
    }

    pub fn document_at(&self, path: &Path) -> Option<Arc<Document>> {
        self.all_documents().into_iter().find(|document| document.current().source().path == path)
    }

    pub fn all_documents(&self) -> Vec<Arc<Document>> {
        self.documents.iter().map(|document| document.clone()).collect()
    }

    pub fn uri(&self, file: &SourceFile) -> Option<Uri> {
        if file.is_virtual() {
            let path = self.exports.write(&format!("{}.cl", file.name()), &file.text);
            return Uri::from_file_path(path.map_err(|reason| self.outbox.warn_once(reason)).ok()?);
        }
        self.uri_of(&file.path)
    }

    pub fn uri_of(&self, path: &Path) -> Option<Uri> {
        self.document_at(path)
            .map(|document| document.uri.clone())
            .or_else(|| Uri::from_file_path(path))
    }

    pub fn locations<'a>(&self, ranges: impl IntoIterator<Item = &'a FileRange>) -> Vec<Location> {
        let by_file = ranges.into_iter().chunk_by(|range| &range.file.path);
        let mut locations = Vec::new();
        for (_, ranges) in &by_file {
            let mut ranges = ranges.peekable();
            let Some(uri) = ranges.peek().and_then(|first| self.uri(&first.file)) else { continue };
            locations.extend(
                ranges.map(|range| {
                    Location::new(uri.clone(), self.abilities().encoding.range(range))
                }),
            );
        }
        locations
    }

    /// Reads the client's settings. Those with a mistake are reported, and not used.
    pub fn parse_settings(&self, value: Value) -> Option<Arc<Settings>> {
        let mut value = value.get("wavelens").cloned().unwrap_or(value);
        if let Some(keys) = value.as_object_mut() {
            // These two are for the client itself.
            keys.retain(|key, value| !value.is_null() && key != "path" && key != "trace");
        }
        match value {
            Value::Null => Some(Arc::default()),
            // An empty table of Lua's.
            Value::Array(items) if items.is_empty() => Some(Arc::default()),
            value => serde_json::from_value(value)
                .inspect_err(|error| {
                    self.outbox.warn_once(format!("the settings are not used: {error}"))
                })
                .ok(),
        }
    }

    /// A text, with the settings that the client gives the file at `named`.
    pub fn subject(&self, named: &Path, focus: Arc<SourceFile>) -> Subject {
        let folders = self.project.folders.read();
        let folder = folders
            .iter()
            .filter(|folder| focus.path.starts_with(folder))
            .max()
            .or(folders.first());
        let folder = folder.cloned().unwrap_or_else(|| focus.path.with_file_name(""));
        let settings = self.settings.lock();
        let layers = [
            settings.initial.clone(),
            settings.configured.clone(),
            Arc::new(settings.picked.clone()),
        ];
        let mut subject = Subject::new(
            named,
            focus,
            layers.map(|settings| Layer { settings, folder: folder.clone() }).into(),
        );
        subject.active_gpu = settings.active_gpu.clone();
        subject
    }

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
        let document = Arc::new(Document::new(
            item.uri.clone(),
            named.clone(),
            Snapshot::new(item.version, self.subject(&named, source)),
        ));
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
                && (source.path.ends_with(FILE_NAME)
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

    pub fn refresh(&self, what: Refresh) {
        let abilities = self.abilities();
        if [abilities.refreshes_lenses, abilities.refreshes_hints, abilities.refreshes_tokens]
            [what as usize]
        {
            self.outbox.refresh(what);
        }
    }
}

pub fn is_file(uri: &Uri) -> bool {
    uri.scheme().as_str().eq_ignore_ascii_case("file")
}
