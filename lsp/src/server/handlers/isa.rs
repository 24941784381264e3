//! The ISA document, its diffs and the IR, for our own clients and as files for any other.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::text::FileRange;
use wavelens_codegen::Detail;
use wavelens_driver::figures::{self, KernelFigures};
use wavelens_driver::pipeline::GpuFigures;
use wavelens_driver::report::isa_document::{IsaDocument, unified_diff};
use wavelens_driver::settings::{GpuName, Settings};
use wavelens_driver::workspace::{Document, baseline_request};

use super::figures::{Choice, figures, of_other};
use super::host;
use crate::server::protocol::outbox::Message;
use crate::server::protocol::{blocking, refusal};
use crate::server::state::State;
use crate::toolchain;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IsaParams {
    text_document: TextDocumentIdentifier,
    #[serde(flatten)]
    choice: Choice,
    /// Chooses the kernel where none is named.
    position: Option<Position>,
    #[serde(default)]
    ir: bool,
    against: Option<Against>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Against {
    Baseline,
    Gpu(GpuName),
    Variant(String),
    Compiler(String),
}

struct Listed {
    kernel: KernelFigures,
    gpu: String,
    compiler: String,
    version: i32,
    document: IsaDocument,
    /// Both sides of a diff.
    sides: Option<[String; 2]>,
}

async fn list(state: &Arc<State>, params: &IsaParams) -> Result<Listed> {
    let choice = &mut params.choice.clone();
    let document =
        host::program_for(state, &params.text_document.uri, &mut choice.kernel, params.position)
            .await?;
    let figures =
        figures(state, &document, choice, if params.ir { Detail::IR } else { Detail::LINES })
            .await?;
    let offset = state
        .abilities()
        .encoding
        .offset(figures.snapshot.source(), params.position.unwrap_or_default());
    let kernel = match &choice.kernel {
        Some(name) => figures.named(name),
        None => figures.kernel_at(offset).cloned().ok_or_else(|| {
            let reason = figures.obstacle.as_ref().map(ToString::to_string);
            refusal(format!(
                "there is no ISA: {}",
                reason.as_deref().unwrap_or("the file has no kernel")
            ))
        })?,
    };
    let other = match &params.against {
        Some(against) => Some(other_side(state, &document, &figures, against, choice).await?),
        None => None,
    };
    let version = document.file_version(&figures.snapshot);
    let (is_ir, is_by_compiler) = (params.ir, matches!(params.against, Some(Against::Compiler(_))));
    blocking(move || {
        let report = figures.report();
        let sides = other.map(|other| {
            let compilers = [&other, &figures].map(|side| side.analysis().compilers.label());
            let [old, new] =
                if is_by_compiler { compilers } else { ["other", "current"].map(String::from) };
            [other.report().side(&old, [&other.named(&kernel.name)]), report.side(&new, [&kernel])]
        });
        let document = match &sides {
            Some([old, new]) => IsaDocument::plain(&unified_diff(old, new)),
            None if is_ir => report.ir_document(&kernel),
            None => report.isa_document(&kernel),
        };
        let sides = sides.map(|sides| sides.map(|side| side.text));
        Listed {
            kernel: KernelFigures {
                name: host::qualified(report.analysis, &kernel.name),
                ..kernel
            },
            gpu: report.gpu.name.clone(),
            compiler: report.analysis.compilers.label(),
            version,
            document,
            sides,
        }
    })
    .await
}

async fn other_side(
    state: &Arc<State>,
    document: &Arc<Document>,
    figures: &GpuFigures,
    against: &Against,
    choice: &Choice,
) -> Result<GpuFigures> {
    let gpu = GpuName::try_from(figures.report().gpu.name.clone()).map_err(refusal)?;
    let request = match against.clone() {
        Against::Gpu(other) => figures.snapshot.request.on(other),
        Against::Variant(name) => figures
            .snapshot
            .request
            .on(gpu)
            .with(Settings { variant: Some(name), ..Settings::default() }),
        Against::Compiler(choice) => {
            let other = toolchain::choose_existing(&[choice], None).map_err(refusal)?;
            figures.snapshot.request.on(gpu).by(other)
        }
        Against::Baseline => {
            let (project, document) = (state.workspace.project.clone(), document.clone());
            let request = move || baseline_request(document.run(&project, &document.current()));
            blocking(request).await?.map_err(|error| refusal(format!("{error:#}")))?.on(gpu)
        }
    };
    of_other(state, document, request, Detail::NONE, choice).await
}

pub async fn answer(state: &Arc<State>, params: IsaParams) -> Result<Value> {
    let listed = list(state, &params).await?;
    let (lines, figures) = (&listed.document.lines, &listed.kernel.figures);
    let files = lines.iter().flat_map(|line| &line.sources).map(|source| &source.file);
    let files = files.unique_by(|file| &file.path).collect_vec();
    let place = |source: &FileRange| {
        json!([files.iter().position(|file| file.path == source.file.path), source.line().get()])
    };
    Ok(json!({
        "kernel": listed.kernel.name,
        "gpu": listed.gpu,
        "compiler": listed.compiler,
        "version": listed.version,
        "state": figures.state(),
        "reason": figures.reason().map(ToString::to_string),
        "stale": figures.state() >= figures::State::Stale,
        "text": listed.document.text(),
        "sides": listed.sides,
        "files": files.iter().map(|file| state.editor.uri(file)).collect_vec(),
        "sources": lines.iter().map(|line| line.sources.iter().map(place).collect_vec()).collect_vec(),
    }))
}

/// Writes the document to a file that follows edits, and asks the client to show it.
pub(super) async fn show_as_file(state: &Arc<State>, mut params: IsaParams) -> Result<Value> {
    let (document, listed) =
        (state.open_document(&params.text_document.uri)?, list(state, &params).await?);
    params.choice.kernel = Some(listed.kernel.name.clone());
    let name = file_name(&document, &params, &listed.kernel.name);
    let (path, was_shown) = export(state, &name, &listed)?;
    let uri =
        Uri::from_file_path(&path).ok_or_else(|| refusal("the temporary folder has no URI"))?;
    if !was_shown {
        tokio::spawn(follow(state.clone(), document, params, name, path.clone()));
    }
    let outbox = &state.editor.outbox;
    if state.abilities().show_document {
        let show = ShowDocumentParams {
            uri: uri.clone(),
            external: None,
            take_focus: Some(true),
            selection: None,
        };
        let _ = outbox.client.show_document(show).await;
    } else {
        outbox.send(Message::Show(MessageType::INFO, format!("The ISA is in {}", path.display())));
    }
    Ok(json!(uri))
}

/// One for each view, also where two files have kernels of one name.
fn file_name(document: &Document, params: &IsaParams, kernel: &str) -> String {
    let view = format!("{:?}", (&document.id, &params.choice.gpu, &params.against));
    let extension = match params {
        IsaParams { against: Some(_), .. } => "diff",
        IsaParams { ir: true, .. } => "ll",
        _ => "gcn",
    };
    let file = document.named.file_stem().unwrap_or_default().to_string_lossy();
    format!("{file}.{kernel}.{:08x}.{extension}", rustc_hash::FxBuildHasher.hash_one(view) as u32)
}

/// The file's path, and whether it was being followed already.
fn export(state: &State, name: &str, listed: &Listed) -> Result<(std::path::PathBuf, bool)> {
    let editor = &state.editor;
    let path = editor.exports.write(name, &listed.document.text()).map_err(refusal)?;
    let sources =
        listed.document.lines.iter().map(|line| editor.locations(line.sources.first()).pop());
    let was_shown = editor.exports.listings.insert(path.clone(), sources.collect()).is_some();
    Ok((path, was_shown))
}

async fn follow(
    state: Arc<State>,
    document: Arc<Document>,
    mut params: IsaParams,
    name: String,
    path: impl AsRef<Path>,
) {
    let mut changed = document.subscribe();
    while !document.is_closed() {
        changed.mark_unchanged();
        // What is known now is marked, and a diff's other side may take a compile of its own.
        for waits in [false, true] {
            params.choice.wait = Some(waits);
            let listed = tokio::select! {
                listed = list(&state, &params) => listed,
                _ = changed.changed(), if waits => { changed.mark_changed(); break }
            };
            let _ = match listed {
                Ok(listed) => export(&state, &name, &listed).map(drop),
                Err(error) => state
                    .editor
                    .exports
                    .write(&name, &format!("; {}\n", error.message))
                    .map(drop)
                    .map_err(refusal),
            };
        }
        let _ = changed.changed().await;
        // One keystroke is several changes.
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    if state.editor.exports.listings.remove(path.as_ref()).is_some() && path.as_ref().exists() {
        let _ = state
            .editor
            .exports
            .write(&name, "; There is no ISA, since the source file was closed.\n");
    }
}
