//! Definitions, references, highlights, links and the call hierarchy.

use std::sync::Arc;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::ide::{CallItem, Calls, FileView, Role};
use wavelens_analysis::semantic::Usage;
use wavelens_analysis::text::FileRange;

use super::{Extent, blocking, host, read, read_at, symbols};
use crate::server::state::State;
use wavelens_driver::disk::canonical;
use wavelens_driver::project::{Analysis, AnalysisRequest};

type Target = Option<GotoDefinitionResponse>;

pub async fn go(
    state: &Arc<State>,
    at: TextDocumentPositionParams,
    find: fn(FileView, u32) -> Vec<FileRange>,
) -> Result<Target> {
    read_at(
        state,
        at,
        |_| Extent::Nearby,
        move |reading, offset| {
            Some(reading.state.editor.locations(&find(reading.view, offset)).into())
        },
    )
    .await
}

pub async fn definition(state: &Arc<State>, at: TextDocumentPositionParams) -> Result<Target> {
    let path = state
        .document(&at.text_document.uri)
        .map(|document| document.current().source().path.clone());
    if let Some(listing) = path.and_then(|path| state.editor.exports.listings.get(&path)) {
        return Ok(listing.get(at.position.line as usize).cloned().flatten().map(Into::into));
    }
    let defined = |naming: host::Naming| Some(naming.state.editor.locations(&naming.definitions()));
    if let Some(locations) = host::read_name(state, &at, defined).await? {
        return Ok(Some(locations.into()));
    }
    read_at(state, at, Extent::Uses, |reading, offset| {
        let (view, state) = (reading.view, reading.state);
        // From a kernel's own definition, the way leads back to its hosts.
        let is_here = |name: &FileRange| name.contains(&view.source().range(offset..offset));
        let callers = view
            .kernel_definition_at(offset)
            .filter(is_here)
            .map(|name| in_hosts(state, &name, &reading.snapshot.request));
        if let Some(callers) = callers.filter(|all| !all.is_empty()) {
            return Some(callers.into());
        }
        // A function that this program only declares may be defined in a file that it is linked with.
        let undefined = view.entity_at(offset).filter(|_| view.is_only_declared(offset));
        let elsewhere = undefined.map(|entity| {
            state
                .workspace
                .search()
                .uses(reading.analysis, view, &entity, |view| view.references(&entity))
        });
        let elsewhere = elsewhere
            .into_iter()
            .flatten()
            .flatten()
            .filter(|reference| reference.role == Role::Definition)
            .map(|reference| reference.range)
            .collect_vec();
        Some(
            state
                .editor
                .locations(&if elsewhere.is_empty() { view.definition(offset) } else { elsewhere })
                .into(),
        )
    })
    .await
}

fn in_hosts(state: &State, kernel: &FileRange, request: &AnalysisRequest) -> Vec<Location> {
    let uses = state.workspace.project.uses_of_kernel(kernel, request);
    state.editor.locations(uses.certain.iter().chain(&uses.possible))
}

pub async fn references(
    state: &Arc<State>,
    params: ReferenceParams,
) -> Result<Option<Vec<Location>>> {
    let from_host = host::read_name(state, &params.text_document_position, move |naming| {
        let (kernels, request) = (naming.definitions(), &naming.view.snapshot.request);
        let declarations = naming
            .state
            .editor
            .locations(kernels.iter().filter(|_| params.context.include_declaration));
        let uses = kernels.iter().flat_map(|kernel| in_hosts(naming.state, kernel, request));
        Some(declarations.into_iter().chain(uses).unique().collect())
    });
    if let Some(locations) = from_host.await? {
        return Ok(Some(locations));
    }
    read_at(state, params.text_document_position, Extent::Uses, move |reading, offset| {
        let (state, entity) = (reading.state, reading.view.entity_at(offset)?);
        let kernel = reading.view.kernel_definition_at(offset);
        let locations = |view: FileView| {
            let found = view.references(&entity);
            state.editor.locations(
                found
                    .iter()
                    .filter(|reference| {
                        params.context.include_declaration || matches!(reference.role, Role::Use(_))
                    })
                    .map(|reference| &reference.range),
            )
        };
        Some(
            state
                .workspace
                .search()
                .uses(reading.analysis, reading.view, &entity, locations)
                .into_iter()
                .flatten()
                .chain(
                    kernel.iter().flat_map(|name| in_hosts(state, name, &reading.snapshot.request)),
                )
                .unique()
                .collect(),
        )
    })
    .await
}

pub async fn highlights(
    state: &Arc<State>,
    at: TextDocumentPositionParams,
) -> Result<Option<Vec<DocumentHighlight>>> {
    read_at(state, at, Extent::Uses, |reading, offset| {
        let found = reading.view.references(&reading.view.entity_at(offset)?);
        let highlight = |reference: &wavelens_analysis::ide::Found| {
            let is_read = matches!(reference.role, Role::Use(Usage::Read | Usage::Call));
            DocumentHighlight {
                range: reading.range(&reference.range),
                kind: Some(if is_read {
                    DocumentHighlightKind::READ
                } else {
                    DocumentHighlightKind::WRITE
                }),
            }
        };
        Some(
            found
                .iter()
                .filter(|reference| reference.range.file.path == reading.view.source().path)
                .map(highlight)
                .collect(),
        )
    })
    .await
}

pub async fn links(state: &Arc<State>, uri: &Uri) -> Result<Option<Vec<DocumentLink>>> {
    read(state, uri, Extent::Nearby, |reading| {
        let link = |(range, target): (FileRange, FileRange)| DocumentLink {
            range: reading.range(&range),
            target: reading.state.editor.uri(&target.file),
            tooltip: None,
            data: None,
        };
        Some(reading.view.include_links().into_iter().map(link).collect())
    })
    .await
}

fn hierarchy_item(state: &State, item: CallItem) -> Option<CallHierarchyItem> {
    let encoding = state.abilities().encoding;
    Some(CallHierarchyItem {
        kind: symbols::kind(state, item.kind),
        uri: state.editor.uri(&item.range.file)?,
        range: encoding.range(&item.range),
        selection_range: encoding.range(&item.name_range),
        name: item.name,
        tags: None,
        detail: None,
        data: None,
    })
}

pub async fn call_item(
    state: &Arc<State>,
    at: TextDocumentPositionParams,
) -> Result<Option<Vec<CallHierarchyItem>>> {
    read_at(
        state,
        at,
        |_| Extent::Nearby,
        |reading, offset| {
            Some(vec![hierarchy_item(reading.state, reading.view.call_item_at(offset)?)?])
        },
    )
    .await
}

/// Each item that `find` gives for the function or block `item`, with the calls' ranges.
async fn calls(
    state: &Arc<State>,
    item: CallHierarchyItem,
    find: fn(&State, &Analysis, FileView, u32) -> Vec<Calls>,
) -> Result<Vec<(CallHierarchyItem, Vec<Range>)>> {
    let at = TextDocumentPositionParams::new(
        TextDocumentIdentifier::new(item.uri.clone()),
        item.selection_range.start,
    );
    let (program, state) = (host::program_at(state, &at).await?, state.clone());
    blocking(move || {
        let encoding = state.abilities().encoding;
        let open = program.map(|document| document.current().source().path.clone());
        let path = open.or_else(|| Some(canonical(&item.uri.to_file_path()?))).unwrap_or_default();
        let found = state.workspace.search().with_file(&path, |analysis, view| {
            find(&state, analysis, view, encoding.offset(view.source(), item.selection_range.start))
        });
        let convert = |calls: Calls| {
            Some((
                hierarchy_item(&state, calls.item)?,
                calls.sites.iter().map(|site| encoding.range(site)).collect(),
            ))
        };
        found.into_iter().flatten().filter_map(convert).collect()
    })
    .await
}

pub async fn incoming_calls(
    state: &Arc<State>,
    item: CallHierarchyItem,
) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
    let callers = calls(state, item, |state, analysis, view, offset| {
        match (view.block_parent(offset), view.function_entity_at(offset)) {
            (None, Some(entity)) => state
                .workspace
                .search()
                .uses(analysis, view, &entity, |view| view.calls_to(&entity))
                .into_iter()
                .flatten()
                .collect(),
            (parent, _) => parent.into_iter().collect(),
        }
    });
    Ok(Some(
        callers
            .await?
            .into_iter()
            .map(|(from, from_ranges)| CallHierarchyIncomingCall { from, from_ranges })
            .collect(),
    ))
}

pub async fn outgoing_calls(
    state: &Arc<State>,
    item: CallHierarchyItem,
) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
    let callees = calls(state, item, |_, _, view, offset| view.calls_from(offset));
    Ok(Some(
        callees
            .await?
            .into_iter()
            .map(|(to, from_ranges)| CallHierarchyOutgoingCall { to, from_ranges })
            .collect(),
    ))
}
