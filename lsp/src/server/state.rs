//! The open documents, their URIs, and the settings that the client gives them.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use serde_json::Value;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{Location, Uri};
use wavelens_analysis::source::{FileRange, SourceFile};

use super::capabilities::Abilities;
use super::document::Document;
use super::exports::Exports;
use super::index::Index;
use super::lane::Lane;
use super::outbox::{Outbox, Refresh};
use super::watcher::Watcher;
use crate::config::{Layer, Settings};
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
    /// For each header that only an open document is known to include, that document.
    pub unsaved_includers: DashMap<PathBuf, PathBuf>,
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
            front_end: Lane::with_passing("front end"),
            back_end: Lane::with_passing("back end"),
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
            unsaved_includers: DashMap::new(),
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
            value => serde_json::from_value::<Arc<Settings>>(value)
                .map_err(|error| error.to_string())
                .and_then(|settings| settings.check_pattern_count().map(|()| settings))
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
