//! The workspace, the client, and the buffers that carry its edits from one to the other.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use dashmap::DashMap;
use parking_lot::Mutex;
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, TextDocumentItem, Uri};
use wavelens_driver::disk::{Files, canonical, is_opencl, is_source};
use wavelens_driver::project::Project;
use wavelens_driver::workspace::{Document, DocumentKind, Workspace};
use wavelens_host::syntax::{is_host, is_hosts_text};

use super::buffer::Buffer;
use super::compiler_choices::CompilerChoices;
use super::editor::{Editor, named_path, real_path};
use super::protocol::capabilities::Abilities;

pub struct State {
    pub workspace: Arc<Workspace>,
    pub editor: Arc<Editor>,
    /// By the documents' ids.
    buffers: DashMap<String, Arc<Buffer>>,
    pub compiler_choices: Mutex<CompilerChoices>,
    pub is_shut_down: AtomicBool,
}

impl State {
    pub fn new(client: Client) -> Self {
        let (editor, project) =
            (Arc::new(Editor::new(client)), Project::new(Files::live(), 48 << 20));
        let workspace = Workspace::new(
            project,
            editor.documents.clone(),
            editor.clone(),
            super::memory::release,
        );
        let (buffers, compiler_choices, is_shut_down) = Default::default();
        Self { workspace, editor, buffers, compiler_choices, is_shut_down }
    }

    pub fn abilities(&self) -> &Abilities {
        self.editor.abilities()
    }

    pub fn document(&self, uri: &Uri) -> Option<Arc<Document>> {
        let documents = &self.workspace.documents;
        documents.get(uri.as_str()).or_else(|| documents.at(&real_path(uri)?))
    }

    pub fn open_document(&self, uri: &Uri) -> Result<Arc<Document>> {
        self.document(uri)
            .ok_or_else(|| Error::invalid_params(format!("{} is not open", uri.as_str())))
    }

    fn buffer(&self, document: &Document) -> Option<Arc<Buffer>> {
        self.buffers.get(&document.id).map(|buffer| buffer.clone())
    }

    pub fn open(&self, item: TextDocumentItem) {
        let named = named_path(&item.uri).unwrap_or_else(|| {
            let folder = self.workspace.project.folders.read().first().cloned();
            let name = item.uri.as_str().replace(|c: char| !c.is_alphanumeric(), "-");
            folder.unwrap_or_else(|| canonical(Path::new("."))).join(format!("{name}.cl"))
        });
        let original =
            self.editor.exports.originals.get(&canonical(&named)).map(|path| path.clone());
        let named = original.unwrap_or(named);
        // A wavelens.toml may be a link to a file of another name.
        let is_toml = |path: &Path| path.extension().is_some_and(|extension| extension == "toml");
        let kind = match canonical(&named) {
            real if is_toml(&real) || is_toml(&named) => DocumentKind::Settings,
            real if self.editor.exports.holds(&real) => DocumentKind::Generated,
            _ if is_opencl(&named) && is_hosts_text(&item.text) => DocumentKind::Host,
            _ if is_opencl(&named) || item.language_id == "opencl" => DocumentKind::OpenCl,
            // One that OpenCL includes may have a part for the host too.
            real if is_host(&named, &item.text)
                && (!is_source(&real) || self.workspace.project.includers(&real).is_empty()) =>
            {
                DocumentKind::Host
            }
            _ => DocumentKind::Header,
        };
        let document =
            self.workspace.open(item.uri.as_str().into(), named, kind, item.version, item.text);
        self.buffers
            .insert(document.id.clone(), Arc::new(Buffer::new(document.current().source())));
    }

    pub fn change(&self, change: DidChangeTextDocumentParams) {
        let Some(document) = self.workspace.documents.get(change.text_document.uri.as_str()) else {
            return;
        };
        let Some(buffer) = self.buffer(&document) else { return };
        let source = buffer.edit(
            document.current().source(),
            change.content_changes,
            self.abilities().encoding,
        );
        super::memory::note_edit(source.text.len());
        self.workspace.edit(&document, change.text_document.version, source);
    }

    pub fn close(&self, uri: &Uri) {
        self.buffers.remove(uri.as_str());
        self.workspace.close(uri.as_str());
    }

    pub fn stop(&self) {
        self.workspace.stop_all();
        self.editor.exports.remove_all();
    }
}
