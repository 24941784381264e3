//! Renaming across the workspace.

use std::sync::Arc;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::diagnostic::Edit;

use super::{Extent, Reading, read_at, refusal, workspace_edit};
use crate::server::protocol::outbox::Message;
use crate::server::state::State;

pub async fn prepare(
    state: &Arc<State>,
    at: TextDocumentPositionParams,
) -> Result<Option<PrepareRenameResponse>> {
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
    let at = params.text_document_position;
    let renamed = read_at(state, at, Extent::Uses, move |reading, offset| {
        Some(rename_at(&reading, offset, &params.new_name))
    });
    renamed.await?.transpose().map_err(refusal)
}

fn rename_at(
    reading: &Reading,
    offset: u32,
    name: &str,
) -> std::result::Result<WorkspaceEdit, String> {
    let (state, target) = (reading.state, reading.view.prepare_rename(offset)?);
    let ranges = if target.entity.is_shared() {
        state.workspace.search().rename(reading.snapshot, offset, name)?
    } else {
        reading.view.rename(&target.entity, name)?
    };
    let edits = ranges.into_iter().map(|range| Edit { range, text: name.into() }).collect_vec();
    let edit = workspace_edit::convert(state, &edits, &reading.analysis.focus.path)?;
    if target.is_kernel {
        let old = target.entity.name;
        let warning = format!(
            "Host programs look kernels up by name: change \"{old}\" to \"{name}\" where yours calls clCreateKernel."
        );
        state.editor.outbox.send(Message::Show(MessageType::WARNING, warning));
    }
    Ok(edit)
}
