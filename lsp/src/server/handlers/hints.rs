//! Inlay hints: the names of parameters, and each line's live registers and costs.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_codegen::Detail;
use wavelens_driver::workspace::HostView;

use super::{Extent, Reading, await_figures, blocking, host, read_each, read_in};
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
    let programs = host::programs(state, &uri).await?;
    // A client that cannot be told to ask again gets one chance.
    for program in programs.iter().filter(|_| !state.abilities().refreshes_hints) {
        if read_in(state, program.clone(), Extent::Nearby, move |reading| {
            Some(shows_pressure(&reading))
        })
        .await?
            == Some(true)
        {
            await_figures(state, program, Detail::PRESSURE, Duration::from_secs(10)).await;
        }
    }
    let mut hints = read_each(state, programs, move |reading| {
        let (source, encoding, mut hints) =
            (reading.view.source(), reading.state.abilities().encoding, Vec::new());
        // A program in strings need not be in its host's order.
        let wanted = match source.origin() {
            Some(_) => 0..source.text.len() as u32,
            None => encoding.offsets(source, range),
        };
        if reading.analysis.settings.get(|section| section.parameter_hints).unwrap_or(true) {
            let names = reading.view.parameter_hints(wanted.clone());
            hints.extend(names.iter().map(|parameter| {
                name_hint(encoding.position(source, parameter.offset), &parameter.name)
            }));
        }
        if shows_pressure(&reading) {
            hints.extend(pressure_hints(&reading, wanted));
        }
        hints
    })
    .await?;
    if let Some(view) = host::view(state, &uri).await? {
        let state = state.clone();
        hints.extend(blocking(move || argument_hints(&state, &view)).await?);
        hints.retain(|hint| (range.start.line..=range.end.line).contains(&hint.position.line));
        // Programs may share a string.
        hints = hints.into_iter().unique_by(|hint| hint.position).collect();
    }
    Ok(Some(hints))
}

/// The parameter's name, on each argument that a host sets.
fn argument_hints(state: &State, view: &HostView) -> Vec<InlayHint> {
    let (project, source) = (&state.workspace.project, view.snapshot.source());
    let settings = project.host_settings(&view.snapshot.request);
    let is_wanted =
        !settings.is_excluded && settings.get(|section| section.parameter_hints).unwrap_or(true);
    let names = view.linked(project).parameter_names().filter(|_| is_wanted);
    names
        .map(|(offset, name)| name_hint(state.abilities().encoding.position(source, offset), name))
        .collect()
}

fn name_hint(position: Position, name: &str) -> InlayHint {
    hint(position, format!("{name}:"), Some(InlayHintKind::PARAMETER))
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

fn pressure_hints(reading: &Reading, wanted: std::ops::Range<u32>) -> Vec<InlayHint> {
    let reader = reading.state.workspace.reader(reading.document);
    reader.keep_pressure(reading.snapshot);
    let (source, encoding) = (reading.view.source(), reading.state.abilities().encoding);
    let line_at = |offset| source.line_range(source.line_of(offset));
    let (within, written) = (
        source.range(line_at(wanted.start).start..line_at(wanted.end).end),
        source.range(0..0).written().file,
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
            encoding.position(&written, written.line_range(Line::new(line)).end),
            parts.join(" · "),
            None,
        )
    });
    hints.collect()
}
