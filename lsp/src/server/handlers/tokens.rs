//! Semantic tokens, folding and selection.

use std::sync::Arc;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use super::{Extent, Reading, host, is_small, read, read_each, run};
use crate::server::protocol::convert::Encoding;
use crate::server::state::State;
use wavelens_analysis::ide::{self, Highlight, HighlightKind};
use wavelens_analysis::support::IdRange;
use wavelens_analysis::text::{Line, SourceFile};
use wavelens_driver::workspace::{Document, DocumentKind};

/// In the order of `HighlightKind`.
pub const TOKEN_TYPES: [&str; 17] = [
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
    "keyword",
    "number",
    "string",
    "operator",
];

/// In the order of `HighlightModifiers`.
pub const TOKEN_MODIFIERS: [&str; 7] =
    ["declaration", "readonly", "defaultLibrary", "kernel", "global", "local", "constant"];

pub async fn semantic(
    state: &Arc<State>,
    uri: &Uri,
    range: Option<Range>,
) -> Result<Option<SemanticTokens>> {
    if let Some(view) = host::view(state, uri).await? {
        let (source, encoding) = (view.snapshot.source(), state.abilities().encoding);
        let all = read_each(state, view.programs.clone(), |reading| in_strings(&reading)).await?;
        let wanted = range.map_or(0..u32::MAX, |range| encoding.offsets(source, range));
        // Programs may share a string.
        let mut end = wanted.start;
        let apart =
            all.into_iter().sorted_by_key(|(range, ..)| range.start).filter(|(range, ..)| {
                let is_new = (end..wanted.end).contains(&range.start);
                end = end.max(range.end);
                is_new
            });
        return match view.snapshot.cancel.is_cancelled() {
            true => Err(Error::content_modified()),
            false => {
                Ok(Some(encoded(source, encoding, apart)).filter(|_| !view.programs.is_empty()))
            }
        };
    }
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
            .map(|line| (line, HighlightKind::Comment as u32, 0));

        Some(encoded(
            source,
            abilities.encoding,
            names.merge_by(dimmed, |a, b| a.0.start <= b.0.start),
        ))
    })
    .await
}

/// A range, its type and its modifiers.
type Coloured = (std::ops::Range<u32>, u32, u32);

/// All of a program's text, line by line, where its host has it.
fn in_strings(reading: &Reading) -> Vec<Coloured> {
    let (Some(origin), inactive) = (reading.view.source().origin(), reading.view.inactive_ranges())
    else {
        return Vec::new();
    };
    let mut all = Vec::new();
    for Highlight { range, kind, modifiers } in reading.view.all_highlights() {
        let is_inactive =
            inactive.iter().any(|lines| (lines.start..lines.end).contains(&range.start));
        let kind = if is_inactive { HighlightKind::Comment } else { kind };
        for part in origin.quoted_parts(range) {
            let lines = IdRange {
                start: origin.host.line_of(part.start),
                end: origin.host.line_of(part.end) + 1,
            };
            let cut = lines
                .iter()
                .map(|line| origin.host.line_range(line))
                .map(|line| line.start.max(part.start)..line.end.min(part.end));
            all.extend(
                cut.filter(|range| !range.is_empty())
                    .map(|range| (range, kind as u32, modifiers.bits())),
            );
        }
    }
    all
}

fn encoded(
    source: &SourceFile,
    encoding: Encoding,
    tokens: impl Iterator<Item = Coloured>,
) -> SemanticTokens {
    let (mut line, mut line_range, mut last) =
        (Line::FIRST, source.line_range(Line::FIRST), (Position::default(), 0));
    let encode = |(range, token_type, token_modifiers_bitset): Coloured| {
        if range.start > line_range.end {
            line = source.line_of(range.start);
            line_range = source.line_range(line);
        }
        let delta_line = line.get() - last.0.line;
        let delta_start = encoding.length(
            source.slice(if delta_line == 0 { last.1 } else { line_range.start }..range.start),
        );
        last = (Position::new(line.get(), 0), range.start);
        let length = encoding.length(source.slice(range.start..range.end.min(line_range.end)));
        SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset }
    };
    SemanticTokens { result_id: None, data: tokens.map(encode).collect() }
}

fn code(state: &State, uri: &Uri) -> Option<Arc<SourceFile>> {
    let is_ours = |document: &Arc<Document>| {
        !matches!(document.kind, DocumentKind::Settings | DocumentKind::Host)
    };
    Some(state.document(uri).filter(is_ours)?.current().source().clone())
}

pub async fn folds(state: &Arc<State>, uri: &Uri) -> Result<Option<Vec<FoldingRange>>> {
    let Some(source) = code(state, uri) else { return Ok(None) };
    let most = state.abilities().most_folds;
    run(is_small(&source), move || {
        let folds = ide::folds(&source).into_iter().take(most.unwrap_or(usize::MAX));
        let convert = |fold: ide::Fold| {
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
    let Some(source) = code(state, &params.text_document.uri) else {
        return Ok(None);
    };
    let encoding = state.abilities().encoding;
    run(is_small(&source) || source.has_tree(), move || {
        let chain =
            |position: &Position| {
                let ranges = ide::selections(&source, encoding.offset(&source, *position));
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
