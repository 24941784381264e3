//! The `wavelens/` requests, which docs/protocol.md describes.

use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{MarkupContent, Position, TextDocumentIdentifier};
use wavelens_analysis::gpu::{Gpus, processors};
use wavelens_codegen::Detail;

use super::commands::open_document;
use super::isa::{self, IsaParams, figures_on};
use super::{Extent, blocking, hints, hover, read};
use crate::config::GpuName;
use crate::report::{Row, html, table};
use crate::server::backend::Backend;
use crate::server::figures::{Figures, LENSES, PRESSURE};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    text_document: TextDocumentIdentifier,
    kernel: Option<String>,
    gpu: Option<GpuName>,
    position: Option<Position>,
    #[serde(default)]
    pressure: bool,
    /// For `wavelens/status`: answer only once all compiles have ended.
    #[serde(default)]
    wait: bool,
}

#[derive(Deserialize)]
pub struct ExplainParams {
    instruction: String,
}

fn full_path(path: &Path) -> String {
    path.to_string_lossy().into()
}

impl Backend {
    /// The figures of each GPU that `params` means: those that it names, or else the chosen ones.
    async fn all_figures(&self, params: &Params, detail: Detail) -> Result<Vec<Figures>> {
        let (state, document) =
            (&self.state, open_document(&self.state, &params.text_document.uri)?);
        let chosen =
            state.analysed(&document).await?.analyse(&state.project).program.profile.gpus.clone();
        let gpus = params.gpu.as_ref().and_then(|gpu| Gpus::choose(&[gpu]).ok()).unwrap_or(chosen);
        let mut all = Vec::new();
        for gpu in gpus.iter() {
            all.push(
                figures_on(
                    state,
                    &document,
                    gpu.name.clone().try_into().ok(),
                    detail,
                    params.kernel.as_deref(),
                )
                .await?,
            );
        }
        Ok(all)
    }

    /// Each wanted kernel's row, with what `extra` makes of it.
    async fn rows<T: Send + 'static>(
        &self,
        params: Params,
        detail: Detail,
        spell: fn(&Path) -> String,
        extra: fn(&crate::report::Report, &wavelens_codegen::Kernel, &Row) -> T,
    ) -> Result<Vec<(Row, T)>> {
        let (state, all) = (self.state.clone(), self.all_figures(&params, detail).await?);
        blocking(move || {
            let of_gpu = |figures: &Figures| {
                let report = figures.report(&state);
                let wanted = figures.exact().filter(|own| {
                    params.kernel.as_ref().is_none_or(|name| *name == own.name)
                        && report.is_shown(own)
                });
                let rows = wanted.map(|kernel| (kernel, report.row(kernel, &spell)));
                rows.map(|(kernel, row)| (extra(&report, kernel, &row), row))
                    .map(|(extra, row)| (row, extra))
                    .collect_vec()
            };
            all.iter()
                .flat_map(of_gpu)
                .sorted_by_key(|(row, _)| (row.file.clone(), row.line))
                .collect()
        })
        .await
    }

    pub async fn stats(&self, params: Params) -> Result<Vec<Row>> {
        let detail = if params.pressure { PRESSURE } else { LENSES };
        Ok(self
            .rows(params, detail, full_path, |_, _, _| ())
            .await?
            .into_iter()
            .map(|(row, ())| row)
            .collect())
    }

    pub async fn report(&self, params: Params) -> Result<Value> {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into();
        let (rows, sections): (Vec<Row>, Vec<String>) = match params.pressure {
            true => self
                .rows(params, PRESSURE, name, |report, kernel, row| {
                    report.html_section(kernel, row)
                })
                .await?
                .into_iter()
                .unzip(),
            false => {
                self.rows(params, LENSES, name, |_, _, _| String::new()).await?.into_iter().unzip()
            }
        };
        let (table, provenance) = (table::table(&rows, None), table::provenance(&rows));
        let text = format!(
            "{}\n{provenance}\n",
            anstream::adapter::strip_str(&crate::cli::output::table(
                &table.cells,
                table.word_columns
            ))
        );
        Ok(
            json!({ "text": text, "html": html::page(&table.cells, table.word_columns, &provenance, &sections) }),
        )
    }

    pub async fn isa(&self, params: IsaParams) -> Result<Value> {
        isa::answer(&self.state, params).await
    }

    pub async fn line_isa(&self, params: Params) -> Result<Value> {
        let (state, document) =
            (self.state.clone(), open_document(&self.state, &params.text_document.uri)?);
        let figures = figures_on(&state, &document, params.gpu, LENSES, None).await?;
        blocking(move || {
            let report = figures.report(&state);
            let line = report.analysed.focus.range(report.analysed.focus.line_range(params.position.unwrap_or_default().line));
            let mut users = figures.exact().filter(|kernel| report.may_hold(kernel, &line)).map(|kernel| (kernel, report.instructions_in(kernel, &line)));
            let found = users.find(|(_, lines)| !lines.is_empty());
            found.map_or(Value::Null, |(kernel, lines)| {
                json!({ "kernel": kernel.name, "gpu": report.gpu.name, "instructions": lines.iter().map(|line| &line.text).collect_vec() })
            })
        })
        .await
    }

    pub async fn pressure(&self, params: Params) -> Result<Value> {
        let (state, document) =
            (self.state.clone(), open_document(&self.state, &params.text_document.uri)?);
        let figures = figures_on(&state, &document, params.gpu, PRESSURE, None).await?;
        blocking(move || {
            let report = figures.report(&state);
            let focus = &report.analysed.focus;
            let lines = hints::by_line(&report, &figures, &focus.range(0..focus.text.len() as u32));
            let lines = lines.into_iter().filter(|(_, own)| own.is_measured()).map(|(line, own)| json!({ "line": line, "vgprs": own.live_vgprs, "sgprs": own.live_sgprs, "costs": own.costs }));
            let named = figures.kernels.iter().find(|(kernel, _)| Some(&kernel.name) == params.kernel.as_ref());
            let peak = named.or_else(|| isa::kernel_at(&state, &report, &figures, params.position)).and_then(|(kernel, _)| {
                let lines = report.lines(kernel, &full_path);
                let highest = lines.iter().max_by_key(|own| (own.live_vgprs, own.instructions))?;
                Some(json!({ "kernel": kernel.name, "vgprs": highest.live_vgprs, "location": state.locations([&highest.range]).pop() }))
            });
            json!({ "version": figures.snapshot.version, "lines": lines.collect_vec(), "peak": peak })
        })
        .await
    }

    pub async fn explain(&self, params: ExplainParams) -> Result<Option<MarkupContent>> {
        Ok(Some(isa::explanation(&params.instruction))
            .filter(|markup| !markup.0.is_empty())
            .map(|markup| hover::content(&self.state, &markup)))
    }

    pub async fn status(&self, params: Params) -> Result<Value> {
        let (state, document) =
            (&self.state, open_document(&self.state, &params.text_document.uri)?);
        let mut changed = document.changed.subscribe();
        loop {
            changed.mark_unchanged();
            let snapshot = state.analysed(&document).await?;
            if !params.wait || state.is_ready(&document, &snapshot) {
                return Ok(state.status(&document, &snapshot));
            }
            let _ = changed.changed().await;
        }
    }

    pub async fn choices(&self, params: Params) -> Result<Option<Value>> {
        const MOST_INCLUDERS: usize = 200;
        read(&self.state, &params.text_document.uri, Extent::Unbounded, |reading| {
            let includers = reading.state.project.includers(&reading.analysed.focus.path);
            Some(json!({
                "gpus": processors().iter().rev().map(crate::cli::gpus::describe).collect_vec(),
                "variants": reading.analysed.settings.variants,
                "includers": includers.iter().take(MOST_INCLUDERS).filter_map(|path| reading.state.uri_of(path)).collect_vec(),
            }))
        })
        .await
    }
}
