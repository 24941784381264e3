//! Requests about a host's file: which of its programs one is for, and the answers about its own calls.

use std::sync::Arc;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use wavelens_analysis::ide::Markup;
use wavelens_analysis::text::{FileRange, Line};
use wavelens_driver::project::Analysis;
use wavelens_driver::workspace::{Document, DocumentKind, HostView};
use wavelens_host::checks::Words;
use wavelens_host::reading::KernelName;

use super::{blocking, hover, refusal};
use crate::server::state::State;

/// Between a kernel's name and its program's label, where several programs of a host have the name.
const QUALIFIER: char = '@';

/// `None` for a file that is no host.
pub async fn view(state: &Arc<State>, uri: &Uri) -> Result<Option<Arc<HostView>>> {
    let Some(document) = state.document(uri).filter(|open| open.kind == DocumentKind::Host) else {
        return Ok(None);
    };
    let (reader, version) = (state.workspace.reader(&document), document.current().version);
    let view = match reader.host_if_read() {
        Some(view) => Some(view),
        None => blocking(move || reader.host()).await?,
    };
    // The request's positions are in the text that it came after.
    match view {
        Some(view) if view.snapshot.version != version => Err(Error::content_modified()),
        view => Ok(view),
    }
}

/// The file itself or, for a host, those in its strings.
pub async fn programs(state: &Arc<State>, uri: &Uri) -> Result<Vec<Arc<Document>>> {
    Ok(match view(state, uri).await? {
        Some(view) => view.programs.clone(),
        None => Vec::from_iter(state.document(uri)),
    })
}

pub async fn program_at(
    state: &Arc<State>,
    at: &TextDocumentPositionParams,
) -> Result<Option<Arc<Document>>> {
    Ok(match view(state, &at.text_document.uri).await? {
        Some(view) => view.programs_at(offset(state, &view, at.position)).next().cloned(),
        None => state.document(&at.text_document.uri),
    })
}

/// The program that has `kernel`, or else the one nearest to `position`. The name is left without its label.
pub async fn program_for(
    state: &Arc<State>,
    uri: &Uri,
    kernel: &mut Option<String>,
    position: Option<Position>,
) -> Result<Arc<Document>> {
    let Some(view) = view(state, uri).await? else { return state.open_document(uri) };
    let label = kernel
        .as_mut()
        .and_then(|name| Some(name.split_off(name.find(QUALIFIER)?)[1..].to_owned()));
    let line = Line::new(position.unwrap_or_default().line);
    let distance = |(program, embedded): &(&Arc<Document>, &wavelens_host::reading::Embedded)| {
        let source = program.current().source().clone();
        let lacks_it = kernel.as_ref().is_some_and(|name| {
            !Words::kernels_in(&source.text)
                .iter()
                .any(|own| name == own || name.starts_with(&format!("__{own}_")))
        });
        let strings = source.origin().map(|origin| origin.strings()).unwrap_or_default();
        let lines = strings.iter().map(|string| {
            line.get().abs_diff(line.clamp(string.line(), string.file.line_of(string.end)).get())
        });
        (label.as_ref().is_some_and(|label| *label != embedded.label), lacks_it, lines.min())
    };
    let nearest = view.programs.iter().zip(&view.file.programs).min_by_key(distance);
    nearest
        .map(|(program, _)| program.clone())
        .ok_or_else(|| refusal("the file has no kernel in its strings"))
}

/// The name by which a client asks for the kernel again.
pub fn qualified(analysis: &Analysis, kernel: &str) -> String {
    let label = analysis.from_host.as_ref().and_then(|host| host.label.as_ref());
    label.map_or(kernel.into(), |label| format!("{kernel}{QUALIFIER}{label}"))
}

pub fn offset(state: &State, view: &HostView, position: Position) -> u32 {
    state.abilities().encoding.offset(view.snapshot.source(), position)
}

/// A host's use of a kernel's name.
pub struct Naming<'a> {
    pub state: &'a Arc<State>,
    pub view: &'a HostView,
    pub name: &'a KernelName,
}

impl Naming<'_> {
    pub fn range(&self) -> Range {
        self.state
            .abilities()
            .encoding
            .range(&self.view.snapshot.source().range(self.name.range.clone()))
    }

    /// The name in each definition that it may mean.
    pub fn definitions(&self) -> Vec<FileRange> {
        let heads = self.view.linked(&self.state.workspace.project).heads_of(self.name);
        heads
            .iter()
            .map(|head| head.name.clone())
            .dedup_by(|first, next| first.written() == next.written())
            .collect()
    }
}

/// Answers if the position is on a kernel's name in a host's call.
pub async fn read_name<T: Send + 'static>(
    state: &Arc<State>,
    at: &TextDocumentPositionParams,
    answer: impl FnOnce(Naming) -> Option<T> + Send + 'static,
) -> Result<Option<T>> {
    let Some(view) = view(state, &at.text_document.uri).await? else { return Ok(None) };
    let (state, offset) = (state.clone(), offset(state, &view, at.position));
    let Some(name) = view.file.name_at(offset).cloned() else { return Ok(None) };
    blocking(move || answer(Naming { state: &state, view: &view, name: &name })).await
}

pub fn describe(naming: Naming) -> Option<Hover> {
    let heads = naming.view.linked(&naming.state.workspace.project).heads_of(naming.name);
    let mut markup = Markup::default();
    for head in heads.iter().take(4) {
        markup.code(head.signature());
        markup.text(format!(
            "In {}, on line {}.",
            head.name.file.name(),
            head.name.written().line().number()
        ));
    }
    let contents = HoverContents::Markup(hover::content(naming.state, &markup));
    (!heads.is_empty()).then(|| Hover { contents, range: Some(naming.range()) })
}

pub fn complete(naming: Naming) -> Option<CompletionResponse> {
    let HostView { file, snapshot, .. } = naming.view;
    let item = |label: String| CompletionItem {
        kind: Some(CompletionItemKind::FUNCTION),
        detail: Some("kernel".into()),
        text_edit: Some(TextEdit::new(naming.range(), label.clone()).into()),
        label,
        ..CompletionItem::default()
    };
    let kernels = naming.state.workspace.project.kernels_for(file, &snapshot.request, naming.name);
    Some(CompletionResponse::Array(kernels.into_iter().map(item).collect()))
}
