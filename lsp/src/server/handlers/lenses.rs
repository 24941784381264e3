//! A code lens over each kernel and each call that enqueues a block.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{CodeLens, Uri};
use wavelens_analysis::source::FileRange;

use super::{Extent, Reading, commands, read};
use crate::server::figures::LENSES;
use crate::server::state::State;

pub async fn code_lenses(state: &Arc<State>, uri: &Uri) -> Result<Option<Vec<CodeLens>>> {
    let Some(document) = state.document(uri) else { return Ok(None) };
    // With something to show and a client that will ask again, waiting only spares a flash of "stale".
    let has_figures = document.results.lock().slots.values().any(|slot| slot.early > 0);
    let patience = match (state.abilities().refreshes_lenses, has_figures) {
        (true, true) => Duration::from_millis(30),
        (true, false) => Duration::from_secs(5),
        (false, _) => Duration::from_secs(300),
    };
    state.await_figures(&document, LENSES, patience).await;
    read(state, uri, Extent::File, |reading| Some(lenses(&reading))).await
}

fn lenses(reading: &Reading) -> Vec<CodeLens> {
    let figures = reading.state.known_figures(reading.document, reading.snapshot, 0, LENSES);
    let report = figures.report(reading.state);
    let results = reading.document.results.lock();
    let slot = results.slots.get(&(report.gpu.name.clone(), LENSES));
    let is_compiling = slot.is_none_or(|slot| slot.finished != reading.snapshot.revision);
    let baseline = results.baseline.as_ref().map(|own| own.kernels.clone()).unwrap_or_default();
    drop(results);

    let mut lenses = Vec::new();
    let mut add = |range: FileRange, title: String, kernel: &str| {
        // A kernel of an included file is part of this program, and has its lens on the `#include`.
        let (program, focus) = (&reading.analysed.program, &reading.analysed.focus.path);
        let placed = match report.is_focus(&range.file.path) {
            true => Some((range, title)),
            false => program
                .include_leading_to(&range.file.path, focus)
                .map(|include| (include, format!("{title} · {kernel}"))),
        };
        lenses.extend(placed.map(|(range, title)| {
            let command = Some(commands::show_isa(title, &reading.document.uri, kernel));
            // A lens keeps to one line, and Neovim indents it to where its range starts.
            let mut range = reading.range(
                &range
                    .file
                    .range(range.start..range.end.min(range.file.line_range(range.line()).end)),
            );
            range.start.character = 0;
            CodeLens { range, command, data: None }
        }));
    };
    let baseline: FxHashMap<&str, _> = baseline.iter().map(|own| (&*own.name, &**own)).collect();
    let title = |(kernel, is_exact): &(Arc<wavelens_codegen::Kernel>, bool)| {
        report.lens(kernel, baseline.get(&*kernel.name).copied())
            + if *is_exact { "" } else { " · stale" }
    };
    let unit = reading.view.unit;
    let compiled: FxHashMap<&str, _> =
        figures.kernels.iter().map(|own| (&*own.0.name, own)).collect();
    for own in unit.kernels() {
        let (name, range) = (own.decl.name_text(), unit.name_range(own.decl));
        let known = compiled.get(name).copied().map(title);
        let Some(title) =
            known.or_else(|| is_compiling.then(|| format!("{} · compiling", report.gpu.name)))
        else {
            continue;
        };
        // Where one macro makes several kernels, their lenses share a line.
        let shares_line = unit.token(own.item, own.decl.token).origin != 0
            && unit.kernels().filter(|other| unit.name_range(other.decl) == range).count() > 1;
        add(range, if shares_line { format!("{title} · {name}") } else { title }, name);
    }
    let written: FxHashSet<&str> = unit.kernels().map(|own| own.decl.name_text()).collect();
    for entry @ (kernel, _) in
        figures.kernels.iter().filter(|(own, _)| !written.contains(&*own.name))
    {
        for enqueue in &kernel.enqueues {
            report.call_range(enqueue).into_iter().for_each(|call| {
                add(
                    call,
                    format!("{} · {} · handle {}", title(entry), kernel.name, enqueue.handle),
                    &kernel.name,
                )
            });
        }
        // A kernel that only the compiler could read, as in C++.
        if let Some(range) = kernel.range(&report.places).filter(|_| !kernel.is_block() && entry.1)
        {
            add(range, title(entry), &kernel.name);
        }
    }
    lenses.sort_by_key(|lens| lens.range.start);
    lenses
}
