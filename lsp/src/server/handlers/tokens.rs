//! Semantic tokens, folding and selection.

use std::sync::Arc;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use super::{Extent, is_small, read, run};
use crate::server::buffer::Buffer;
use crate::server::state::State;
use wavelens_analysis::support::IdRange;
use wavelens_analysis::text::{Line, SourceFile};
use wavelens_driver::workspace::DocumentKind;

/// In the order of `HighlightKind`, and then the type for inactive lines.
pub const TOKEN_TYPES: [&str; 13] = [
    "function",
    "macro",
    "parameter",
    "variable",
    "property",
    "type",
    "struct",
    "enum",
    "enumMember",
    "label",
    "modifier",
    "decorator",
    "comment",
];

/// In the order of `HighlightModifiers`.
pub const TOKEN_MODIFIERS: [&str; 7] =
    ["declaration", "readonly", "defaultLibrary", "kernel", "global", "local", "constant"];

pub async fn semantic(
    state: &Arc<State>,
    uri: &Uri,
    range: Option<Range>,
) -> Result<Option<SemanticTokens>> {
    read(state, uri, Extent::File, move |reading| {
        let (source, abilities) = (reading.view.source(), reading.state.abilities());
        let wanted = range.map_or(0..u32::MAX, |range| abilities.encoding.offsets(source, range));
        let inactive = reading.view.inactive_ranges();
        let is_active = |offset: u32| {
            inactive
                .get(inactive.partition_point(|range| range.end <= offset))
                .is_none_or(|range| offset < range.start)
        };
        let names = reading
            .view
            .highlights(wanted.clone())
            .into_iter()
            .filter(|name| is_active(name.range.start));
        let names = names.map(|name| (name.range, name.kind as u32, name.modifiers.bits()));
        // Our own clients dim these, and keep their colours.
        let dimmed = inactive
            .iter()
            .filter(|_| !abilities.is_ours)
            .flat_map(|range| {
                IdRange { start: range.line(), end: source.line_of(range.end) + 1 }.iter()
            })
            .map(|line| source.line_range(line));
        let dimmed = dimmed
            .filter(|line| !line.is_empty() && wanted.contains(&line.start))
            .map(|line| (line, TOKEN_TYPES.len() as u32 - 1, 0));

        let (mut line, mut line_range, mut last) =
            (Line::FIRST, source.line_range(Line::FIRST), (Position::default(), 0));
        let encode =
            |(range, token_type, token_modifiers_bitset): (std::ops::Range<u32>, u32, u32)| {
                if range.start > line_range.end {
                    line = source.line_of(range.start);
                    line_range = source.line_range(line);
                }
                let delta_line = line.get() - last.0.line;
                let delta_start =
                    abilities.encoding.length(source.slice(
                        if delta_line == 0 { last.1 } else { line_range.start }..range.start,
                    ));
                last = (Position::new(line.get(), 0), range.start);
                let length = abilities
                    .encoding
                    .length(source.slice(range.start..range.end.min(line_range.end)));
                SemanticToken {
                    delta_line,
                    delta_start,
                    length,
                    token_type,
                    token_modifiers_bitset,
                }
            };
        Some(SemanticTokens {
            result_id: None,
            data: names.merge_by(dimmed, |a, b| a.0.start <= b.0.start).map(encode).collect(),
        })
    })
    .await
}

fn code(state: &State, uri: &Uri) -> Option<(Arc<SourceFile>, Arc<Buffer>)> {
    let document =
        state.document(uri).filter(|document| document.kind != DocumentKind::Settings)?;
    Some((document.current().source().clone(), state.buffer(&document)?))
}

pub async fn folds(state: &Arc<State>, uri: &Uri) -> Result<Option<Vec<FoldingRange>>> {
    let Some((source, buffer)) = code(state, uri) else { return Ok(None) };
    let most = state.abilities().most_folds;
    run(is_small(&source), move || {
        let folds = buffer
            .with_syntax(&source, |tree| tree.folds(&source))
            .into_iter()
            .take(most.unwrap_or(usize::MAX));
        let convert = |fold: wavelens_analysis::ide::Fold| {
            let kind = fold.is_comment.then_some(FoldingRangeKind::Comment);
            FoldingRange {
                start_line: fold.first_line.get(),
                end_line: fold.last_line.get(),
                kind,
                ..FoldingRange::default()
            }
        };
        Some(folds.map(convert).collect())
    })
    .await
}

pub async fn selections(
    state: &Arc<State>,
    params: SelectionRangeParams,
) -> Result<Option<Vec<SelectionRange>>> {
    /// JSON readers, and the destructor, recurse once for each level.
    const MOST_LEVELS: usize = 64;
    let Some((source, buffer)) = code(state, &params.text_document.uri) else {
        return Ok(None);
    };
    let encoding = state.abilities().encoding;
    run(is_small(&source) || buffer.is_parsed(), move || {
        let chain =
            |position: &Position| {
                let ranges = buffer.with_syntax(&source, |tree| {
                    tree.selections(&source, encoding.offset(&source, *position))
                });
                let link = |parent: Option<SelectionRange>, range| {
                    Some(SelectionRange {
                        range: encoding.range(&source.range(range)),
                        parent: parent.map(Box::new),
                    })
                };
                ranges.into_iter().take(MOST_LEVELS).rev().fold(None, link).unwrap_or(
                    SelectionRange { range: Range::new(*position, *position), parent: None },
                )
            };
        Some(params.positions.iter().map(chain).collect())
    })
    .await
}
