//! The ISA document, its diffs and the IR, for our own clients and as files for any other.

use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::ide::{Block, Markup};
use wavelens_codegen::{Detail, Kernel};

use super::commands::open_document;
use super::{blocking, refusal};
use crate::config::{GpuName, Settings};
use crate::project::Subject;
use crate::report::Report;
use crate::report::isa_document::{IsaDocument, unified_diff};
use crate::server::document::Document;
use crate::server::figures::{Figures, IR, LENSES};
use crate::server::outbox::Message;
use crate::server::state::State;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IsaParams {
    text_document: TextDocumentIdentifier,
    kernel: Option<String>,
    /// Chooses the kernel where none is named.
    position: Option<Position>,
    gpu: Option<GpuName>,
    #[serde(default)]
    ir: bool,
    against: Option<Against>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Against {
    Baseline,
    Gpu(GpuName),
    Variant(String),
}

/// The subject with only this GPU chosen.
fn on_gpu(subject: &Subject, gpu: GpuName) -> Subject {
    Subject {
        active_gpu: None,
        ..subject.with(Settings { gpus: vec![gpu], ..Settings::default() })
    }
}

/// The figures for any GPU, chosen or not; for the active one if none is named.
pub(super) async fn figures_on(
    state: &Arc<State>,
    document: &Arc<Document>,
    gpu: Option<GpuName>,
    detail: Detail,
    kernel: Option<&str>,
) -> Result<Figures> {
    let snapshot = state.analysed(document).await?;
    let name = gpu
        .as_ref()
        .and_then(|gpu| wavelens_analysis::gpu::Gpus::choose(&[gpu]).ok())
        .map(|gpus| gpus[0].name.clone());
    let is_chosen = snapshot
        .analyse(&state.project)
        .program
        .profile
        .gpus
        .iter()
        .any(|own| Some(&own.name) == name.as_ref());
    match gpu.filter(|_| !is_chosen) {
        Some(gpu) => {
            state.figures_of(on_gpu(&snapshot.subject, gpu), detail, kernel.map(String::from)).await
        }
        None => state.figures(document, name.as_deref(), detail, kernel).await,
    }
}

/// The kernel that is written around `position` or, failing that, inlines what is.
pub(super) fn kernel_at<'a>(
    state: &State,
    report: &Report,
    figures: &'a Figures,
    position: Option<Position>,
) -> Option<&'a (Arc<Kernel>, bool)> {
    let (unit, focus) = (report.places.unit, &report.analysed.focus);
    let offset = state.abilities().encoding.offset(focus, position.unwrap_or_default());
    let line = focus.range(focus.line_range(focus.line_of(offset)));
    let is_around = |item: u32| {
        Some(unit.expanded.resolve(unit.item_span(item))).is_some_and(|own| {
            own.file.path == focus.path && own.start <= line.end && line.start <= own.end
        })
    };
    let named = unit.kernels().find(|own| is_around(own.item)).and_then(|own| {
        figures.kernels.iter().find(|(kernel, _)| kernel.name == own.decl.name_text())
    });
    named
        .or_else(|| figures.kernels.iter().find(|(kernel, _)| report.may_hold(kernel, &line)))
        .or(figures.kernels.first())
}

pub struct Listed {
    kernel: String,
    gpu: String,
    is_exact: bool,
    version: i32,
    document: IsaDocument,
    /// Both sides of a diff.
    sides: Option<[String; 2]>,
}

async fn list(state: &Arc<State>, params: &IsaParams) -> Result<Listed> {
    let document = open_document(state, &params.text_document.uri)?;
    let detail = if params.ir { IR } else { LENSES };
    let wait_for = |kernel| figures_on(state, &document, params.gpu.clone(), detail, kernel);
    let mut figures = wait_for(params.kernel.as_deref()).await?;
    // A preview may have figures and no source lines.
    if figures.exact().any(|kernel| kernel.anchor.is_none()) {
        figures = wait_for(None).await?;
    }
    let (kernel, is_exact) = match &params.kernel {
        Some(name) => figures.kernels.iter().find(|(kernel, _)| kernel.name == *name).cloned(),
        None => kernel_at(state, &figures.report(state), &figures, params.position).cloned(),
    }
    .ok_or_else(|| {
        refusal("there is no ISA, because the kernel has not compiled; see the diagnostics")
    })?;

    let subject = &figures.snapshot.subject;
    let other = match params.against.clone() {
        None => None,
        Some(Against::Gpu(gpu)) => Some(on_gpu(subject, gpu)),
        Some(Against::Variant(name)) => {
            Some(subject.with(Settings { variant: Some(name), ..Settings::default() }))
        }
        Some(Against::Baseline) => {
            let baseline = state
                .baseline_subject(&document, &document.current())
                .ok_or_else(|| refusal("there is no baseline"))?;
            Some(Subject { focus: baseline.1.focus, ..subject.clone() })
        }
    };
    let other = match other {
        Some(other) => Some(state.figures_of(other, LENSES, Some(kernel.name.clone())).await?),
        None => None,
    };
    let (state, is_ir) = (state.clone(), params.ir);
    blocking(move || {
        let report = figures.report(&state);
        let old = other.map(|other| {
            other
                .exact()
                .find(|own| own.name == kernel.name)
                .map(|own| other.report(&state).comparable(own))
                .unwrap_or_default()
        });
        let sides = old.map(|old| [old, report.comparable(&kernel)]);
        let document = match &sides {
            Some([old, new]) => IsaDocument::plain(&unified_diff(("other", old), ("current", new))),
            None if is_ir => report.ir_document(&kernel),
            None => report.isa_document(&kernel),
        };
        Listed {
            kernel: kernel.name.clone(),
            gpu: report.gpu.name.clone(),
            is_exact,
            version: figures.snapshot.version,
            document,
            sides,
        }
    })
    .await
}

pub(super) async fn answer(state: &Arc<State>, params: IsaParams) -> Result<Value> {
    let listed = list(state, &params).await?;
    let sources = || listed.document.lines.iter().flat_map(|line| &line.sources);
    let files = sources().map(|source| &source.file).unique_by(|file| file.hash).collect_vec();
    let place = |source: &wavelens_analysis::source::FileRange| {
        json!([files.iter().position(|file| file.hash == source.file.hash), source.line()])
    };
    Ok(json!({
        "kernel": listed.kernel,
        "gpu": listed.gpu,
        "version": listed.version,
        "stale": !listed.is_exact,
        "text": listed.document.text(),
        "sides": listed.sides,
        "files": files.iter().map(|file| state.uri(file)).collect_vec(),
        "sources": listed.document.lines.iter().map(|line| line.sources.iter().map(place).collect_vec()).collect_vec(),
    }))
}

/// Writes the document to a file that follows edits, and asks the client to show it.
pub(super) async fn show_as_file(state: &Arc<State>, params: IsaParams) -> Result<Value> {
    let export = async |state: &Arc<State>, params: &IsaParams| {
        let listed = list(state, params).await?;
        let extension = if params.against.is_some() {
            "diff"
        } else if params.ir {
            "ll"
        } else {
            "gcn"
        };
        let path = state.exports.write(
            &format!("{}.{}.{extension}", listed.kernel, listed.gpu),
            &listed.document.text(),
        );
        let path = path.map_err(refusal)?;
        let sources = listed
            .document
            .lines
            .iter()
            .map(|line| state.locations(line.sources.first()).pop())
            .collect();
        let was_shown = state
            .exports
            .listings
            .insert(path.clone(), (params.text_document.uri.clone(), sources))
            .is_some();
        Result::Ok((path, listed.kernel, was_shown))
    };
    let (path, kernel, was_shown) = export(state, &params).await?;
    let uri =
        Uri::from_file_path(&path).ok_or_else(|| refusal("the temporary folder has no URI"))?;
    if !was_shown {
        let (state, params) = (state.clone(), IsaParams { kernel: Some(kernel), ..params });
        let document = open_document(&state, &params.text_document.uri)?;
        tokio::spawn(async move {
            let (mut changed, mut shown) =
                (document.changed.subscribe(), document.current().revision);
            while changed.changed().await.is_ok() && state.documents.contains_key(&document.uri) {
                if std::mem::replace(&mut shown, document.current().revision) != shown {
                    let _ = export(&state, &params).await;
                }
            }
        });
    }
    match state.abilities().show_document {
        true => drop(
            state
                .outbox
                .client
                .show_document(ShowDocumentParams {
                    uri: uri.clone(),
                    external: None,
                    take_focus: Some(true),
                    selection: None,
                })
                .await,
        ),
        false => state
            .outbox
            .send(Message::Show(MessageType::INFO, format!("The ISA is in {}", path.display()))),
    }
    Ok(json!(uri))
}

/// What a line of an ISA document does.
pub(super) fn explanation(line: &str) -> Markup {
    let mut markup = Markup::default();
    for own in wavelens_codegen::isa::explain(line.split(';').next().unwrap_or_default()) {
        markup.0.push(Block::Code { language: "gcn", text: own.mnemonic });
        markup.text(format!("{}\nRuns on the {}.", own.description, own.unit));
        let rows = own
            .modifiers
            .into_iter()
            .map(|(written, meaning)| vec![written, meaning])
            .collect_vec();
        markup.0.extend((!rows.is_empty()).then(|| {
            Block::Table(
                [vec!["Modifier".into(), "Meaning".into()]].into_iter().chain(rows).collect(),
            )
        }));
    }
    markup
}
