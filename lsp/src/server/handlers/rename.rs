//! Renaming across the workspace.

use std::sync::Arc;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use super::{Extent, read_at, refusal};
use crate::server::outbox::Message;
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
    let renamed = read_at(
        state,
        params.text_document_position,
        Extent::Uses,
        move |reading, offset| {
            let (state, name) = (reading.state, params.new_name);
            Some(reading.view.prepare_rename(offset).and_then(|target| {
            let in_file = |view: wavelens_analysis::ide::FileView| view.rename(&target.entity, &name).map(|ranges| state.locations(&ranges));
            let places: Vec<Location> = state.search(reading.analysed, reading.view, &target.entity, in_file).into_iter().flatten_ok().try_collect()?;
            if target.is_kernel {
                let warning = format!("Host programs look kernels up by name: change \"{}\" to \"{name}\" where yours calls clCreateKernel.", target.entity.name);
                state.outbox.send(Message::Show(MessageType::WARNING, warning));
            }
            Ok(WorkspaceEdit::new(places.into_iter().unique().map(|place| (place.uri, TextEdit::new(place.range, name.clone()))).into_group_map()))
        }))
        },
    );
    renamed.await?.transpose().map_err(refusal)
}
