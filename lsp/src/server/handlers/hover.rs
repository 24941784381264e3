//! Hovers: what the analysis knows, then what the compiler made of it.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::ide::{Markup, portability};
use wavelens_codegen::cost::Mix;

use super::{Extent, Reading, isa, read_at};
use crate::config::Settings;
use crate::report::details::{comparison, excerpt};
use crate::server::figures::LENSES;
use crate::server::state::State;

/// How long a hover on a kernel waits for its figures.
const PATIENCE: Duration = Duration::from_secs(3);

pub async fn hover(state: &Arc<State>, at: TextDocumentPositionParams) -> Result<Option<Hover>> {
    let Some(document) = state.document(&at.text_document.uri) else { return Ok(None) };
    let source = document.current().source().clone();
    let found = match state.exports.listings.contains_key(&source.path) {
        true => Some((None, isa::explanation(source.line_text(at.position.line)), false)),
        false => {
            read_at(state, at.clone(), Extent::Hover, |reading, offset| {
                Some(compose(&reading, offset))
            })
            .await?
        }
    };
    let found = match found {
        Some((.., true)) => {
            state.await_figures(&document, LENSES, PATIENCE).await;
            read_at(state, at, Extent::Hover, |reading, offset| Some(compose(&reading, offset)))
                .await?
        }
        ready => ready,
    };
    let hover = |(range, markup, _): (_, Markup, _)| Hover {
        contents: HoverContents::Markup(content(state, &markup)),
        range,
    };
    Ok(found.filter(|(_, markup, _)| !markup.0.is_empty()).map(hover))
}

pub(super) fn content(state: &State, markup: &Markup) -> MarkupContent {
    match state.abilities().markdown_hover {
        true => MarkupContent { kind: MarkupKind::Markdown, value: markup.to_markdown() },
        false => MarkupContent { kind: MarkupKind::PlainText, value: markup.to_plain_text() },
    }
}

/// The hover, and whether it is worth waiting for a compile to have more.
fn compose(reading: &Reading, offset: u32) -> (Option<Range>, Markup, bool) {
    let (range, mut markup) = reading
        .view
        .hover(offset)
        .map(|(range, markup)| (Some(reading.range(&range)), markup))
        .unwrap_or_default();
    let kernel = reading.view.kernel_at(offset);
    let statement = reading.view.statement_at(offset).filter(|_| kernel.is_none());
    let is_built = |slot: &crate::server::results::Slot| slot.finished == reading.snapshot.revision;
    let is_compiling = !reading
        .document
        .results
        .lock()
        .slots
        .get(&(reading.analysed.program.profile.gpus[0].name.clone(), LENSES))
        .is_some_and(is_built);
    let wants_more =
        is_compiling && (kernel.is_some() || statement.is_some() && markup.0.is_empty());
    if let Some(name) = kernel {
        add_kernel(reading, name, &mut markup);
        add_portability(reading, name, &mut markup);
    }
    // While the user types, a hover is about the name; working out what is stale would slow it.
    if let Some(statement) = statement.filter(|_| !is_compiling) {
        add_statement(reading, offset, &statement, &mut markup);
    }
    (range, markup, wants_more)
}

fn add_kernel(reading: &Reading, name: &str, markup: &mut Markup) {
    const MOST_GPUS: usize = 12;
    let (state, chosen) = (reading.state, reading.analysed.program.profile.gpus.len());
    let all = (0..chosen.min(MOST_GPUS))
        .map(|gpu| state.known_figures(reading.document, reading.snapshot, gpu, LENSES))
        .collect_vec();
    let compiled = all
        .iter()
        .filter_map(|figures| {
            Some((figures.report(state), figures.exact().find(|kernel| kernel.name == name)?))
        })
        .collect_vec();
    let Some((report, kernel)) = compiled.first() else { return };
    markup.0.push(comparison(
        &compiled.iter().map(|(report, kernel)| (report, &***kernel)).collect_vec(),
    ));
    report.details(kernel, markup);
    markup.0.push(excerpt(&kernel.listing.instructions().collect_vec(), 10));
    markup.text(report.provenance());
}

fn add_portability(reading: &Reading, name: &str, markup: &mut Markup) {
    let project = &reading.state.project;
    let everywhere = reading.snapshot.everywhere.get_or_init(|| {
        let mut subject = reading.snapshot.subject.with(Settings {
            gpus: "all".to_owned().try_into().into_iter().collect(),
            ..Settings::default()
        });
        (subject.includer, subject.active_gpu) =
            (Some(reading.analysed.program.main.path.clone()), None);
        project.analyse(&subject)
    });
    if let Some((runs_on, reasons)) =
        portability(&everywhere.program, everywhere.own_diagnostics(project), name)
    {
        markup.text([format!("Runs on {runs_on}.")].into_iter().chain(reasons).join("\n"));
    }
}

fn add_statement(
    reading: &Reading,
    offset: u32,
    statement: &wavelens_analysis::source::FileRange,
    markup: &mut Markup,
) {
    let figures = reading.state.known_figures(reading.document, reading.snapshot, 0, LENSES);
    let report = figures.report(reading.state);
    let cursor = reading.view.source().range(offset..offset);
    let is_called_here = |enqueue: &wavelens_codegen::Enqueue| {
        report.call_range(enqueue).is_some_and(|call| call.contains(&cursor))
    };
    if let Some(block) = figures.exact().find(|kernel| {
        kernel.enqueues.iter().any(is_called_here)
            || kernel.is_block() && report.range(kernel).contains(&cursor)
    }) {
        markup.text(format!("{}: {}", block.name, report.lens(block, None)));
        return report.details(block, markup);
    }
    let mut users = figures
        .exact()
        .filter(|kernel| report.may_hold(kernel, statement))
        .map(|kernel| (kernel, report.instructions_in(kernel, statement)));
    if let Some((kernel, lines)) = users.find(|(_, lines)| !lines.is_empty()) {
        markup.text(format!(
            "This statement in {} on {}: {}.",
            kernel.name,
            report.gpu.name,
            Mix::of(lines.iter().copied())
        ));
        markup.0.push(excerpt(&lines, 16));
    }
}
