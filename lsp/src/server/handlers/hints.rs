//! Inlay hints: the names of parameters, and each line's live registers and costs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use super::{Extent, Reading, read};
use crate::report::Report;
use crate::report::lines::LineFigures;
use crate::server::figures::{Figures, PRESSURE};
use crate::server::state::State;

pub async fn inlay_hints(
    state: &Arc<State>,
    params: InlayHintParams,
) -> Result<Option<Vec<InlayHint>>> {
    let (uri, range) = (params.text_document.uri, params.range);
    let shows_pressure =
        |reading: &Reading| reading.analysed.settings.get(|own| own.pressure_hints).unwrap_or(true);
    // A client that cannot be told to ask again gets one chance.
    if !state.abilities().refreshes_hints
        && let Some(document) = read(state, &uri, Extent::Nearby, move |reading| {
            shows_pressure(&reading).then(|| reading.document.clone())
        })
        .await?
    {
        state.await_figures(&document, PRESSURE, Duration::from_secs(10)).await;
    }
    read(state, &uri, Extent::File, move |reading| {
        let mut hints = Vec::new();
        if reading.analysed.settings.get(|own| own.parameter_hints).unwrap_or(true) {
            let (source, encoding) = (reading.view.source(), reading.state.abilities().encoding);
            let names = reading.view.parameter_hints(encoding.offsets(source, range));
            hints.extend(names.iter().map(|own| {
                hint(
                    encoding.position(source, own.offset),
                    format!("{}:", own.name),
                    Some(InlayHintKind::PARAMETER),
                )
            }));
        }
        if shows_pressure(&reading) {
            reading.state.request_build(reading.document, reading.snapshot, 0, PRESSURE, false);
            hints.extend(pressure_hints(&reading, range));
        }
        Some(hints)
    })
    .await
}

fn hint(position: Position, label: String, kind: Option<InlayHintKind>) -> InlayHint {
    let (padding_left, padding_right) = (Some(kind.is_none()), Some(kind.is_some()));
    InlayHint {
        position,
        label: label.into(),
        kind,
        padding_left,
        padding_right,
        text_edits: None,
        tooltip: None,
        data: None,
    }
}

/// For each line of the focus, the figures of the kernel that has the most live VGPRs there.
pub(super) fn by_line(
    report: &Report,
    figures: &Figures,
    within: &wavelens_analysis::source::FileRange,
) -> BTreeMap<u32, LineFigures> {
    let kernels = figures
        .exact()
        .filter(|kernel| kernel.pressure.is_some() && report.may_hold(kernel, within));
    let (mut known, mut lines) = (figures.snapshot.lines.lock(), Vec::new());
    for kernel in kernels {
        let index =
            known.iter().position(|(own, _)| Arc::ptr_eq(own, kernel)).unwrap_or_else(|| {
                known.push((kernel.clone(), report.lines(kernel, &|_| String::new())));
                known.len() - 1
            });
        lines.extend(known[index].1.iter().filter(|own| within.contains(&own.range)).cloned());
    }
    lines.into_iter().sorted_by_key(|own| own.live_vgprs).map(|own| (own.line - 1, own)).collect()
}

fn pressure_hints(reading: &Reading, range: Range) -> Vec<InlayHint> {
    let figures = reading.state.known_figures(reading.document, reading.snapshot, 0, PRESSURE);
    if figures.kernels.is_empty() {
        return Vec::new();
    }
    let (source, encoding) = (reading.view.source(), reading.state.abilities().encoding);
    let within = source
        .range(source.line_range(range.start.line).start..source.line_range(range.end.line).end);
    let describe = |(line, own): (u32, LineFigures)| {
        let live = format!("VGPR {}, SGPR {}", own.live_vgprs, own.live_sgprs);
        let label = own
            .is_measured()
            .then_some(live)
            .into_iter()
            .chain(own.costs.iter().map(ToString::to_string))
            .join(" · ");
        hint(encoding.position(source, source.line_range(line).end), label, None)
    };
    let lines = by_line(&figures.report(reading.state), &figures, &within).into_iter();
    lines.filter(|(_, own)| own.is_measured() || !own.costs.is_empty()).map(describe).collect()
}
