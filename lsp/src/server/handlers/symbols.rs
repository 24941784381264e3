//! Symbols of a document, and of the workspace.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::ide::{self, Outline, match_quality};

use super::{Extent, Reading, read, run};
use crate::server::document::Document;
use crate::server::index::Indexed;
use crate::server::state::State;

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
    let location = Location::new(uri, symbol.range);
    SymbolInformation {
        name: symbol.name.into(),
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
                reading.view.outline().into_iter().map(|symbol| nested(&reading, symbol)).collect(),
            ),
            false => DocumentSymbolResponse::Flat(
                reading
                    .state
                    .symbols_of(reading.analysed)
                    .iter()
                    .map(|own| flat(reading.state, uri.clone(), own))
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
    const MOST_SYMBOLS: usize = 100;
    // A small workspace is worth a short wait; a large one answers from what it has.
    let indexed = async {
        while state.index.is_busy() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let _ = tokio::time::timeout(Duration::from_secs(1), indexed).await;
    let is_listed = |document: &Arc<Document>| document.current().symbols.get().is_some();
    let is_quick = state.index.files.len() <= 100 && state.all_documents().iter().all(is_listed);
    let state = state.clone();
    run(is_quick, move || {
        let open = state
            .all_documents()
            .into_iter()
            .map(|document| document.current())
            .filter(|snapshot| state.is_program(snapshot))
            .collect_vec();
        let mut found = Vec::new();
        let mut consider = |path: &std::path::Path, symbols: &[Indexed]| {
            let path: std::cell::LazyCell<Arc<std::path::Path>, _> =
                std::cell::LazyCell::new(|| path.into());
            for symbol in symbols {
                found.extend(match_quality(&query, symbol.name).map(|quality| {
                    (
                        (
                            quality,
                            !symbol.is_definition,
                            symbol.name.len(),
                            symbol.name,
                            path.clone(),
                        ),
                        symbol.clone(),
                    )
                }));
            }
        };
        for snapshot in &open {
            consider(
                &snapshot.source().path,
                snapshot.symbols.get_or_init(|| state.symbols_of(snapshot.analyse(&state.project))),
            );
        }
        let is_open = |path: &std::path::Path| {
            open.iter().any(|snapshot| snapshot.source().path.as_os_str() == path.as_os_str())
        };
        state
            .index
            .files
            .iter()
            .filter(|entry| !is_open(entry.key()))
            .for_each(|entry| consider(entry.key(), &entry.symbols));
        let best = found.into_iter().k_smallest_by(MOST_SYMBOLS, |a, b| a.0.cmp(&b.0));
        Some(WorkspaceSymbolResponse::Flat(
            best.filter_map(|((.., path), symbol)| {
                Some(flat(&state, state.uri_of(&path)?, &symbol))
            })
            .collect(),
        ))
    })
    .await
}
