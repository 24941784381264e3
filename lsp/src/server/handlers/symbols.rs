//! Symbols of a document, and of the workspace.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::ide::{self, Outline};
use wavelens_analysis::text::Line;

use super::{Extent, Reading, read, run};
use crate::server::state::State;
use wavelens_driver::disk::builds_file::is_stored;
use wavelens_driver::workspace::Indexed;

pub(super) fn kind(state: &State, kind: ide::SymbolKind) -> SymbolKind {
    use ide::SymbolKind::*;
    match kind {
        Kernel | Function | Block => SymbolKind::FUNCTION,
        Variable => SymbolKind::VARIABLE,
        Record if state.abilities().all_symbol_kinds => SymbolKind::STRUCT,
        Enumerator if state.abilities().all_symbol_kinds => SymbolKind::ENUM_MEMBER,
        Constant | Macro | Enumerator => SymbolKind::CONSTANT,
        Record | Typedef => SymbolKind::CLASS,
        Enum => SymbolKind::ENUM,
        Field => SymbolKind::FIELD,
    }
}

#[expect(deprecated, reason = "the protocol's type has the field")]
fn flat(state: &State, uri: Uri, symbol: &Indexed) -> SymbolInformation {
    let position = |(line, column): (Line, u32)| Position::new(line.get(), column);
    let location = Location::new(uri, Range::new(position(symbol.start), position(symbol.end)));
    SymbolInformation {
        name: symbol.name.to_string(),
        kind: kind(state, symbol.kind),
        location,
        tags: None,
        deprecated: None,
        container_name: None,
    }
}

#[expect(deprecated, reason = "the protocol's type has the field")]
fn nested(reading: &Reading, symbol: Outline) -> DocumentSymbol {
    DocumentSymbol {
        name: symbol.name.into(),
        detail: Some(symbol.detail),
        kind: kind(reading.state, symbol.kind),
        range: reading.range(&symbol.range),
        selection_range: reading.range(&symbol.name_range),
        children: Some(
            symbol.children.into_iter().map(|child| nested(reading, child)).collect_vec(),
        )
        .filter(|all| !all.is_empty()),
        tags: None,
        deprecated: None,
    }
}

pub async fn in_document(state: &Arc<State>, uri: Uri) -> Result<Option<DocumentSymbolResponse>> {
    read(state, &uri.clone(), Extent::File, move |reading| {
        Some(match reading.state.abilities().nested_symbols {
            true => DocumentSymbolResponse::Nested(
                reading
                    .view
                    .outline_with_inactive()
                    .into_iter()
                    .map(|symbol| nested(&reading, symbol))
                    .collect(),
            ),
            false => DocumentSymbolResponse::Flat(
                reading
                    .state
                    .workspace
                    .index
                    .symbols_of(reading.analysis)
                    .iter()
                    .map(|symbol| flat(reading.state, uri.clone(), symbol))
                    .collect(),
            ),
        })
    })
    .await
}

pub async fn in_workspace(
    state: &Arc<State>,
    query: String,
) -> Result<Option<WorkspaceSymbolResponse>> {
    // A small workspace is worth a short wait; a large one answers from what it has.
    let indexed = async {
        while state.workspace.index.is_busy() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let _ = tokio::time::timeout(Duration::from_secs(1), indexed).await;
    let (is_quick, state) = (state.workspace.search().has_few_symbols(), state.clone());
    run(is_quick, move || {
        let best = state.workspace.search().symbols(&query).into_iter();
        let uri = |path: &Path| match is_stored(path) {
            true => state.editor.uri(&*state.workspace.project.files.read(path)?),
            false => state.editor.uri_of(path),
        };
        let converted = best.filter_map(|(path, symbol)| Some(flat(&state, uri(&path)?, &symbol)));
        Some(WorkspaceSymbolResponse::Flat(converted.collect()))
    })
    .await
}
