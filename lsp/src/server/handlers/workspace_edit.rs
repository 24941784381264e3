//! Turns edits into the protocol's, each with the version of the text that it was made for.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tower_lsp_server::ls_types::{
    DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, Uri,
    WorkspaceEdit,
};
use wavelens_analysis::diagnostic::Edit;

use crate::server::editor::document_uri;
use crate::server::state::State;
use wavelens_driver::editing::{changed_meanwhile, check_decoding, check_line_ends, check_on_disk};

/// Fails unless every file still has the text that its edits were made for, and can take them.
/// `focus` is the file that the user is editing.
pub fn convert(state: &State, edits: &[Edit], focus: &Path) -> Result<WorkspaceEdit, String> {
    let abilities = state.abilities();
    // VS Code saves every file of an edit that has several.
    let leaves_focus = edits.iter().any(|edit| edit.range.file.path != focus);
    let edits = edits
        .iter()
        .sorted_by_key(|edit| edit.range.key())
        .dedup_by(|a, b| a.range == b.range && a.text == b.text);
    let mut files = Vec::new();
    for (path, edits) in &edits.chunk_by(|edit| &edit.range.file.path) {
        let edits = edits.collect_vec();
        let source = &edits[0].range.file;
        let open = state
            .workspace
            .documents
            .all()
            .into_iter()
            .map(|document| (document.current(), document));
        let open = open.filter(|(snapshot, _)| snapshot.source().path == *path).collect_vec();
        // One file may be open twice, through a link.
        let mut texts = open.iter().map(|(snapshot, _)| snapshot.source());
        if edits.iter().any(|edit| edit.range.file.hash != source.hash)
            || texts.any(|text| text.hash != source.hash)
        {
            return Err(changed_meanwhile(path));
        }
        let (uri, version) = match open.first() {
            Some((snapshot, document)) => {
                check_line_ends(source)?;
                if leaves_focus {
                    check_decoding(source)?;
                }
                (document_uri(document), Some(snapshot.version))
            }
            None => {
                check_on_disk(source)?;
                let uri = Uri::from_file_path(path);
                (uri.ok_or_else(|| format!("{} has no URI", path.display()))?, None)
            }
        };
        let edits = edits.iter().map(|edit| abilities.encoding.edit(edit)).collect_vec();
        files.push((OptionalVersionedTextDocumentIdentifier { uri, version }, edits));
    }
    let files = files.into_iter();
    if !abilities.versioned_edits {
        return Ok(WorkspaceEdit::new(files.map(|(file, edits)| (file.uri, edits)).collect()));
    }
    let changes = files.map(|(text_document, edits)| TextDocumentEdit {
        text_document,
        edits: edits.into_iter().map(OneOf::Left).collect(),
    });
    let document_changes = Some(DocumentChanges::Edits(changes.collect()));
    Ok(WorkspaceEdit { document_changes, ..WorkspaceEdit::default() })
}

/// The texts that edits were made for. A version does not say enough: a file on disk has none, and
/// a buffer that is loaded again starts its count again.
#[derive(Serialize, Deserialize)]
pub struct Basis(Vec<(PathBuf, String)>);

impl Basis {
    pub fn of(edits: &[Edit]) -> Self {
        let files = edits.iter().map(|edit| &edit.range.file);
        // As text, because a client may hold JSON's numbers as doubles.
        Self(files.map(|file| (file.path.clone(), file.hash.to_string())).unique().collect())
    }

    pub fn check(&self, state: &State) -> Result<(), String> {
        let has_changed = |(path, hash): &&(PathBuf, String)| {
            !state
                .workspace
                .project
                .files
                .read_once(path)
                .is_ok_and(|now| now.hash.to_string() == *hash)
        };
        self.0.iter().find(has_changed).map_or(Ok(()), |(path, _)| Err(changed_meanwhile(path)))
    }
}
