//! Inlay hints: the names of parameters, and each line's live registers and costs.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_codegen::Detail;

use super::{Extent, Reading, await_figures, read};
use crate::server::state::State;
use wavelens_analysis::gpu::GpuId;
use wavelens_analysis::text::Line;

pub async fn inlay_hints(
    state: &Arc<State>,
    params: InlayHintParams,
) -> Result<Option<Vec<InlayHint>>> {
    let (uri, range) = (params.text_document.uri, params.range);
    let shows_pressure = |reading: &Reading| {
        reading.analysis.settings.get(|section| section.pressure_hints).unwrap_or(true)
    };
    // A client that cannot be told to ask again gets one chance.
    if !state.abilities().refreshes_hints
        && let Some(document) = read(state, &uri, Extent::Nearby, move |reading| {
            shows_pressure(&reading).then(|| reading.document.clone())
        })
        .await?
    {
        await_figures(state, &document, Detail::PRESSURE, Duration::from_secs(10)).await;
    }
    read(state, &uri, Extent::File, move |reading| {
        let mut hints = Vec::new();
        if reading.analysis.settings.get(|section| section.parameter_hints).unwrap_or(true) {
            let (source, encoding) = (reading.view.source(), reading.state.abilities().encoding);
            let names = reading.view.parameter_hints(encoding.offsets(source, range));
            hints.extend(names.iter().map(|parameter| {
                hint(
                    encoding.position(source, parameter.offset),
                    format!("{}:", parameter.name),
                    Some(InlayHintKind::PARAMETER),
                )
            }));
        }
        if shows_pressure(&reading) {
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

fn pressure_hints(reading: &Reading, range: Range) -> Vec<InlayHint> {
    let reader = reading.state.workspace.reader(reading.document);
    reader.keep_pressure(reading.snapshot);
    let (source, encoding) = (reading.view.source(), reading.state.abilities().encoding);
    let within = source.range(
        source.line_range(Line::new(range.start.line)).start
            ..source.line_range(Line::new(range.end.line)).end,
    );
    let figures = reader.figures(reading.snapshot, GpuId::ACTIVE);
    let lines = figures.by_line(&within).into_iter();
    let lines = lines.filter(|(_, (live, _))| live.is_measured() || !live.costs.is_empty());
    let hints = lines.map(|(line, (live, marked))| {
        let registers = live
            .is_measured()
            .then(|| format!("VGPR {}, SGPR {}", live.live_vgprs, live.live_sgprs));
        let mut parts = registers
            .into_iter()
            .chain(live.costs.iter().map(ToString::to_string))
            .chain(marked.mark());
        hint(
            encoding.position(source, source.line_range(Line::new(line)).end),
            parts.join(" · "),
            None,
        )
    });
    hints.collect()
}
