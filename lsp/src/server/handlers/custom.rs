//! The `wavelens/` requests, which docs/protocol.md describes.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{MarkupContent, Position, TextDocumentIdentifier, Uri};
use wavelens_analysis::gpu::{Gpus, processors};
use wavelens_analysis::text::Line;
use wavelens_codegen::Detail;
use wavelens_driver::pipeline::GpuFigures;
use wavelens_driver::report::isa_document::explanation;
use wavelens_driver::report::sheet::Sheet;
use wavelens_driver::report::{gpus, text};

use super::figures::{Choice, analysed, figures, interrupted, of_other};
use super::{Extent, hover, read};
use crate::server::editor::real_path;
use crate::server::protocol::blocking;
use crate::server::state::State;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    text_document: TextDocumentIdentifier,
    #[serde(flatten)]
    choice: Choice,
    position: Option<Position>,
    #[serde(default)]
    pressure: bool,
}

#[derive(Deserialize)]
pub struct ExplainParams {
    instruction: String,
}

#[derive(Deserialize)]
pub struct IncludedParams {
    uris: Vec<Uri>,
}

fn full_path(path: &Path) -> String {
    path.to_string_lossy().into()
}

/// The kernels on each GPU that `params` means: those that it names, or else the chosen ones. Each
/// chosen compiler builds them.
async fn sheet(
    state: &Arc<State>,
    params: Params,
    spell: fn(&Path) -> String,
    has_charts: bool,
) -> Result<Sheet> {
    let document = state.open_document(&params.text_document.uri)?;
    let snapshot = analysed(state, &document).await?;
    let chosen = &snapshot.analyse(&state.workspace.project).program.profile.gpus;
    let named = params.choice.gpu.as_ref().and_then(|gpu| Gpus::choose(&[gpu]).ok());
    let (detail, mut all) =
        (if params.pressure { Detail::PRESSURE } else { Detail::NONE }, Vec::new());
    for gpu in named.as_ref().unwrap_or(chosen).iter() {
        let choice = Choice { gpu: gpu.name.clone().try_into().ok(), ..params.choice.clone() };
        all.push(figures(state, &document, &choice, detail).await?);
        for (compiler, gpu) in
            snapshot.request.compilers.each().skip(1).cartesian_product(choice.gpu.clone())
        {
            let request = snapshot.request.on(gpu).by(compiler);
            all.push(of_other(state, &document, request, detail, &choice).await?);
        }
    }
    blocking(move || {
        let mut sheet = Sheet::default();
        for figures in &all {
            let wanted = figures.kernels.iter().filter(|kernel| {
                params.choice.kernel.as_ref().is_none_or(|name| *name == kernel.name)
            });
            sheet.add(&figures.report(), wanted, params.pressure, &spell, |report, kernel, row| {
                if has_charts { report.html_section(kernel, row) } else { String::new() }
            });
        }
        sheet.in_order()
    })
    .await
}

pub async fn stats(state: &Arc<State>, params: Params) -> Result<Value> {
    Ok(json!(sheet(state, params, full_path, false).await?.rows))
}

pub async fn report(state: &Arc<State>, params: Params) -> Result<Value> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into();
    let has_charts = params.pressure;
    let sheet = sheet(state, params, name, has_charts).await?;
    let table = sheet.table(None);
    let text =
        format!("{}\n{}\n", text::aligned(&table.cells, table.word_columns), sheet.provenance());
    Ok(json!({ "text": text, "html": sheet.html(None) }))
}

async fn figures_for(state: &Arc<State>, params: &Params, detail: Detail) -> Result<GpuFigures> {
    let choice = Choice { kernel: None, ..params.choice.clone() };
    figures(state, &state.open_document(&params.text_document.uri)?, &choice, detail).await
}

pub async fn line_isa(state: &Arc<State>, params: Params) -> Result<Value> {
    let figures = figures_for(state, &params, Detail::LINES).await?;
    blocking(move || {
        let (report, focus) = (figures.report(), figures.snapshot.source());
        let line = focus.range(focus.line_range(Line::new(params.position.unwrap_or_default().line)));
        figures.instructions_in(&line).map_or(Value::Null, |(kernel, marked, lines)| {
            let instructions = lines.iter().map(|line| &line.text).collect_vec();
            json!({ "kernel": kernel.name, "gpu": report.gpu.name, "state": marked.state(), "instructions": instructions })
        })
    })
    .await
}

pub async fn pressure(state: &Arc<State>, params: Params) -> Result<Value> {
    let (editor, figures) =
        (state.editor.clone(), figures_for(state, &params, Detail::PRESSURE).await?);
    blocking(move || {
        let focus = figures.snapshot.source();
        let lines = figures.by_line(&focus.range(0..focus.text.len() as u32)).into_iter();
        let lines = lines.filter(|(_, (live, _))| live.is_measured()).map(|(line, (live, marked))| {
            json!({ "line": line, "vgprs": live.live_vgprs, "sgprs": live.live_sgprs, "costs": live.costs, "state": marked.state() })
        });
        let offset = editor.abilities().encoding.offset(focus, params.position.unwrap_or_default());
        let named = figures.kernels.iter().find(|kernel| Some(&kernel.name) == params.choice.kernel.as_ref());
        let peak = named.or_else(|| figures.kernel_at(offset)).and_then(|kernel| {
            let lines = figures.report().lines(kernel.figures.current()?, &full_path);
            let highest = lines.iter().filter(|line| line.is_measured()).max_by_key(|line| (line.live_vgprs, line.instructions))?;
            let location = editor.locations([&highest.range]).pop();
            Some(json!({ "kernel": kernel.name, "vgprs": highest.live_vgprs, "location": location, "state": kernel.figures.state() }))
        });
        json!({ "version": figures.snapshot.version, "lines": lines.collect_vec(), "peak": peak })
    })
    .await
}

pub fn explain(state: &State, params: &ExplainParams) -> Option<MarkupContent> {
    let markup = Some(explanation(&params.instruction)).filter(|markup| !markup.0.is_empty())?;
    Some(hover::content(state, &markup))
}

pub async fn status(state: &State, params: Params) -> Result<Value> {
    let document = state.open_document(&params.text_document.uri)?;
    let status = state.workspace.reader(&document).status(params.choice.wait == Some(true)).await;
    Ok(state.editor.status(&document, &status.map_err(|why| interrupted(&document, why))?))
}

pub async fn choices(state: &Arc<State>, params: Params) -> Result<Option<Value>> {
    const MOST_INCLUDERS: usize = 200;
    read(state, &params.text_document.uri, Extent::Unbounded, |reading| {
        let includers = reading.state.workspace.project.includers(&reading.analysis.focus.path);
        let includers = includers
            .iter()
            .take(MOST_INCLUDERS)
            .filter_map(|path| reading.state.editor.uri_of(path));
        Some(json!({
            "gpus": processors().iter().rev().map(gpus::describe).collect_vec(),
            "variants": reading.analysis.settings.variants,
            "includers": includers.collect_vec(),
        }))
    })
    .await
}

pub async fn compilers(state: &State) -> Result<Value> {
    let configured = {
        let choices = state.compiler_choices.lock();
        [choices.of_settings(), &choices.earlier].concat()
    };
    blocking(move || json!(crate::toolchain::list(&configured))).await
}

/// For each URI, whether an OpenCL program includes that file.
pub async fn included(state: &State, params: IncludedParams) -> Result<Vec<bool>> {
    let workspace = state.workspace.clone();
    let is_included =
        move |uri: &Uri| real_path(uri).is_some_and(|path| workspace.is_included(&path));
    blocking(move || params.uris.iter().map(is_included).collect()).await
}
