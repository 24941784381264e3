//! Formatting, through clang-format and the project's own style file.

use std::sync::Arc;

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Range, TextEdit, Uri};

use super::{Extent, Reading, read, refusal};
use crate::server::state::State;

pub async fn format(
    state: &Arc<State>,
    uri: &Uri,
    range: Option<Range>,
) -> Result<Option<Vec<TextEdit>>> {
    let lines = range.map(|Range { start, end }| {
        let first = start.line.saturating_add(1);
        first..=end.line.saturating_add(u32::from(end.character > 0)).max(first)
    });
    let edits =
        read(state, uri, Extent::Unbounded, |Reading { state, snapshot, analysed, .. }| {
            let (source, programs) = (snapshot.source(), &state.project.compiler().programs);
            let text = programs.format(source, lines, analysed.settings.limits);
            Some(text.transpose()?.map(|text| state.abilities().encoding.edits(source, &text)))
        });
    edits.await?.transpose().map_err(refusal)
}
