//! Hovers: what the analysis knows, then what the compiler made of it.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::gpu::GpuId;
use wavelens_analysis::ide::{Markup, portability};
use wavelens_analysis::text::{FileRange, Line};
use wavelens_codegen::cost::Mix;
use wavelens_codegen::{Detail, Enqueue};
use wavelens_driver::pipeline::dry_run;
use wavelens_driver::report::details::{comparison, excerpt};
use wavelens_driver::report::isa_document::explanation;
use wavelens_driver::report::provenance;

use super::{Extent, Reading, await_figures, host, read_at};
use crate::server::state::State;

/// How long a hover on a kernel waits for its figures.
const PATIENCE: Duration = Duration::from_secs(3);

pub async fn hover(state: &Arc<State>, at: TextDocumentPositionParams) -> Result<Option<Hover>> {
    if let Some(hover) = host::read_name(state, &at, host::describe).await? {
        return Ok(Some(hover));
    }
    let Some(document) = host::program_at(state, &at).await? else { return Ok(None) };
    let source = document.current().source().clone();
    let found = match state.editor.exports.listings.contains_key(&source.path) {
        true => Some((None, explanation(source.line_text(Line::new(at.position.line))), false)),
        false => {
            read_at(state, at.clone(), Extent::Hover, |reading, offset| {
                Some(compose(&reading, offset))
            })
            .await?
        }
    };
    let found = match found {
        Some((.., true)) => {
            await_figures(state, &document, Detail::LINES, PATIENCE).await;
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
    if let Some(branches) = reading.view.branches_at(offset) {
        let everywhere = reading.snapshot.analyse_everywhere(&reading.state.workspace.project);
        let table = reading.analysis.program.branch_table(&everywhere.program, &branches);
        return (None, Markup(vec![table]), false);
    }
    let (range, mut markup) = reading
        .view
        .hover(offset)
        .map(|(range, markup)| (Some(reading.range(&range)), markup))
        .unwrap_or_default();
    let kernel = reading.view.kernel_at(offset);
    let statement = reading.view.statement_at(offset).filter(|_| kernel.is_none());
    let run = reading.document.run(&reading.state.workspace.project, reading.snapshot);
    let is_compiling =
        !run.has_built(GpuId::ACTIVE, if kernel.is_some() { Detail::NONE } else { Detail::LINES });
    let wants_more =
        is_compiling && (kernel.is_some() || statement.is_some() && markup.0.is_empty());
    if let Some(name) = kernel {
        add_kernel(reading, &name, &mut markup);
        add_portability(reading, &name, &mut markup);
    }
    // While the user types, a hover is about the name; working out what is stale would slow it.
    if let Some(statement) = statement.filter(|_| !is_compiling) {
        add_statement(reading, offset, &statement, &mut markup);
    }
    (range, markup, wants_more)
}

fn add_kernel(reading: &Reading, name: &str, markup: &mut Markup) {
    const MOST_GPUS: usize = 12;
    let (reader, chosen) = (
        reading.state.workspace.reader(reading.document),
        reading.analysis.program.profile.gpus.all(),
    );
    let all = chosen
        .iter()
        .take(MOST_GPUS)
        .map(|gpu| reader.figures(reading.snapshot, gpu))
        .collect_vec();
    let columns =
        all.iter().map(|figures| (figures.report(), figures.named(name).figures)).collect_vec();
    markup.0.push(comparison(&columns));
    markup.text(dry_run::describe(
        reading.document.run(&reading.state.workspace.project, reading.snapshot),
        name,
    ));
    let count = chosen.len() as usize;
    if count > MOST_GPUS {
        markup.text(format!("Compare GPUs shows the other {}.", count - MOST_GPUS));
    }
    if let Some((report, kernel)) =
        columns.iter().find_map(|(report, figures)| Some((report, figures.current()?)))
    {
        report.details(kernel, markup);
        markup.0.push(excerpt(&kernel.listing.instructions().collect_vec(), 10));
        markup.text(provenance(kernel));
    }
}

fn add_portability(reading: &Reading, name: &str, markup: &mut Markup) {
    let project = &reading.state.workspace.project;
    let everywhere = reading.snapshot.analyse_everywhere(project);
    if let Some((runs_on, reasons)) =
        portability(&everywhere.program, everywhere.rule_diagnostics(project), name)
    {
        let source = if reading.analysis.compiler().is_llvm_22() {
            ""
        } else {
            ", by what LLVM 22 supports"
        };
        markup.text([format!("Runs on {runs_on}{source}.")].into_iter().chain(reasons).join("\n"));
    }
}

fn add_statement(reading: &Reading, offset: u32, statement: &FileRange, markup: &mut Markup) {
    let figures =
        reading.state.workspace.reader(reading.document).figures(reading.snapshot, GpuId::ACTIVE);
    let (report, cursor) = (figures.report(), reading.view.source().range(offset..offset));
    let is_called_here =
        |enqueue: &Enqueue| report.call_range(enqueue).is_some_and(|call| call.contains(&cursor));
    let block = figures.current().find(|(kernel, _)| {
        kernel.enqueues.iter().any(is_called_here)
            || kernel.is_block() && report.range(kernel).contains(&cursor)
    });
    if let Some((block, marked)) = block {
        markup.text(format!("{}: {}", block.name, report.lens(marked, None)));
        report.details(block, markup);
    } else if let Some((kernel, marked, lines)) = figures.instructions_in(statement) {
        let mark = marked.mark().map(|mark| format!(" ({mark})")).unwrap_or_default();
        let mix = Mix::of(lines.iter().copied());
        markup.text(format!(
            "This statement in {} on {}{mark}: {mix}.",
            kernel.name, report.gpu.name
        ));
        markup.0.push(excerpt(&lines, 16));
    }
}
