//! The `wavelens/` requests, which docs/protocol.md describes.

use std::collections::BTreeMap;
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
use wavelens_driver::workspace::DocumentKind;

use super::figures::{Choice, analysed, figures, interrupted, of_other};
use super::{Extent, host, hover, read_in};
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
    mut params: Params,
    spell: fn(&Path) -> String,
    has_charts: bool,
) -> Result<Sheet> {
    let uri = &params.text_document.uri;
    let programs = match params.choice.kernel {
        Some(_) => vec![host::program_for(state, uri, &mut params.choice.kernel, None).await?],
        None => state.open_document(uri).and(host::programs(state, uri).await)?,
    };
    let named = params.choice.gpu.as_ref().and_then(|gpu| Gpus::choose(&[gpu]).ok());
    let (detail, mut all) =
        (if params.pressure { Detail::PRESSURE } else { Detail::NONE }, Vec::new());
    for document in programs {
        let snapshot = analysed(state, &document).await?;
        let chosen = &snapshot.analyse(&state.workspace.project).program.profile.gpus;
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

async fn figures_for(
    state: &Arc<State>,
    params: &mut Params,
    detail: Detail,
) -> Result<GpuFigures> {
    let program = host::program_for(
        state,
        &params.text_document.uri,
        &mut params.choice.kernel,
        params.position,
    )
    .await?;
    figures(state, &program, &Choice { kernel: None, ..params.choice.clone() }, detail).await
}

pub async fn line_isa(state: &Arc<State>, mut params: Params) -> Result<Value> {
    let figures = figures_for(state, &mut params, Detail::LINES).await?;
    blocking(move || {
        let (report, focus) = (figures.report(), figures.snapshot.source());
        let line = focus.on_written_line(Line::new(params.position.unwrap_or_default().line));
        line.and_then(|line| figures.instructions_in(&line)).map_or(Value::Null, |(kernel, marked, lines)| {
            let instructions = lines.iter().map(|line| &line.text).collect_vec();
            json!({ "kernel": kernel.name, "gpu": report.gpu.name, "state": marked.state(), "instructions": instructions })
        })
    })
    .await
}

pub async fn pressure(state: &Arc<State>, mut params: Params) -> Result<Value> {
    let (editor, host) =
        (state.editor.clone(), host::view(state, &params.text_document.uri).await?);
    let mut all = Vec::new();
    for program in host.iter().flat_map(|host| &host.programs) {
        all.push(
            figures(
                state,
                program,
                &Choice { kernel: None, ..params.choice.clone() },
                Detail::PRESSURE,
            )
            .await?,
        );
    }
    let figures = figures_for(state, &mut params, Detail::PRESSURE).await?;
    blocking(move || {
        let (focus, version) = (figures.snapshot.source(), host.map_or(figures.snapshot.version, |host| host.snapshot.version));
        let whole = |figures: &GpuFigures| figures.snapshot.source().range(0..figures.snapshot.source().text.len() as u32);
        let each = all.iter().chain([&figures]).flat_map(|figures| figures.by_line(&whole(figures)));
        let lines = each.collect::<BTreeMap<_, _>>().into_iter();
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
        json!({ "version": version, "lines": lines.collect_vec(), "peak": peak })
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
    let Some(document) = state.document(&params.text_document.uri) else { return Ok(None) };
    let gpus = processors().iter().rev().map(gpus::describe).collect_vec();
    if document.kind == DocumentKind::Host {
        let variants = state.workspace.project.host_settings(&document.current().request).variants;
        return Ok(Some(json!({ "gpus": gpus, "variants": variants, "includers": [] })));
    }
    read_in(state, document, Extent::Unbounded, move |reading| {
        let includers = reading.state.workspace.project.includers(&reading.analysis.focus.path);
        let includers = includers
            .iter()
            .take(MOST_INCLUDERS)
            .filter_map(|path| reading.state.editor.uri_of(path));
        Some(json!({
            "gpus": gpus,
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
