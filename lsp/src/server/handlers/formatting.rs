//! Formatting, through clang-format and the project's own style file.

use std::sync::Arc;

use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Range, TextEdit, Uri};
use wavelens_analysis::ide::adopt_layout;

use super::{Extent, Reading, read, refusal};
use crate::server::state::State;
use wavelens_driver::editing::{check_line_ends, line_edits, related_files};

pub async fn format(
    state: &Arc<State>,
    uri: &Uri,
    range: Option<Range>,
) -> Result<Option<Vec<TextEdit>>> {
    let lines = range.map(|Range { start, end }| {
        let first = start.line.saturating_add(1);
        first..=end.line.saturating_add(u32::from(end.character > 0)).max(first)
    });
    let edits = read(state, uri, Extent::Unbounded, |reading| {
        let Reading { state, document, snapshot, analysis, .. } = reading;
        let (source, programs) = (snapshot.source(), crate::toolchain::programs());
        let formatted = programs.format(source, lines, analysis.settings.limits).transpose()?;
        Some(formatted.map_err(refusal).and_then(|formatted| {
            check_line_ends(source).map_err(refusal)?;
            let related = related_files(&state.workspace.project, &analysis.program);
            let text =
                adopt_layout(source, formatted, &analysis.program, &related).map_err(refusal)?;
            // These edits carry no version.
            if document.current().source().hash != source.hash {
                return Err(Error::content_modified());
            }
            let encoding = state.abilities().encoding;
            Ok(line_edits(source, &text).iter().map(|edit| encoding.edit(edit)).collect())
        }))
    });
    edits.await?.transpose()
}
