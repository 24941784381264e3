//! Renaming across the workspace.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::diagnostic::Edit;
use wavelens_driver::workspace::Renaming;

use super::{Extent, host, read_at, refusal, workspace_edit};
use crate::server::protocol::outbox::Message;
use crate::server::state::State;

pub async fn prepare(
    state: &Arc<State>,
    at: TextDocumentPositionParams,
) -> Result<Option<PrepareRenameResponse>> {
    let named =
        |naming: host::Naming| Some(naming.range()).filter(|_| !naming.definitions().is_empty());
    if let Some(range) = host::read_name(state, &at, named).await? {
        return Ok(Some(PrepareRenameResponse::Range(range)));
    }
    let prepared = read_at(
        state,
        at,
        |_| Extent::Nearby,
        |reading, offset| {
            Some(reading.view.prepare_rename(offset).map(|target| reading.range(&target.range)))
        },
    );
    prepared
        .await?
        .transpose()
        .map(|range| range.map(PrepareRenameResponse::Range))
        .map_err(refusal)
}

pub async fn rename(state: &Arc<State>, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
    let (at, name) = (params.text_document_position, params.new_name.clone());
    let from_host = host::read_name(state, &at, move |naming| {
        let (state, host) = (naming.state, &naming.view.snapshot.source().path);
        Some(match &naming.definitions()[..] {
            [] => return None,
            [kernel] => {
                let renamed = state.workspace.search().rename_kernel(kernel, &name);
                renamed.and_then(|renaming| finish(state, renaming, &name, host))
            }
            _ => Err(format!(
                "`{}` may be any of several kernels; rename one at its definition",
                naming.name.name
            )),
        })
    });
    if let Some(renamed) = from_host.await? {
        return renamed.map(Some).map_err(refusal);
    }
    let renamed = read_at(state, at, Extent::Uses, move |reading, offset| {
        let (state, name) = (reading.state, &params.new_name);
        let renaming = state.workspace.search().rename(reading.snapshot, offset, name);
        Some(renaming.and_then(|renaming| {
            finish(state, renaming, name, &reading.analysis.focus.written_path())
        }))
    });
    renamed.await?.transpose().map_err(refusal)
}

/// `focus` is the file that the user is editing.
fn finish(
    state: &State,
    renaming: Renaming,
    name: &str,
    focus: &Path,
) -> std::result::Result<WorkspaceEdit, String> {
    let edits =
        renaming.ranges.into_iter().map(|range| Edit { range, text: name.into() }).collect_vec();
    let edit = workspace_edit::convert(state, &edits, focus)?;
    if let Some(warning) = renaming.warning {
        state.editor.outbox.send(Message::Show(MessageType::WARNING, warning));
    }
    Ok(edit)
}
