//! A code lens over each kernel and each call that enqueues a block.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{CodeLens, Uri};
use wavelens_codegen::Detail;
use wavelens_driver::report::Lens;
use wavelens_driver::workspace::Document;

use super::{Reading, await_figures, commands, host, read_each};
use crate::server::editor::document_uri;
use crate::server::state::State;
use wavelens_analysis::gpu::GpuId;

pub async fn code_lenses(state: &Arc<State>, uri: &Uri) -> Result<Option<Vec<CodeLens>>> {
    let (programs, start) = (host::programs(state, uri).await?, Instant::now());
    for program in &programs {
        let patience = patience(state, program).saturating_sub(start.elapsed());
        await_figures(state, program, Detail::NONE, patience).await;
    }
    read_each(state, programs, |reading| lenses(&reading)).await.map(Some)
}

fn patience(state: &State, document: &Document) -> Duration {
    let snapshot = document.current();
    let has_history = || document.run(&state.workspace.project, &snapshot).has_history();
    // A client that will ask again waits only for its first lenses, which would move the text.
    let seconds = match state.abilities().refreshes_lenses {
        true if snapshot.analysis().is_none() && snapshot.version > 1 => 0,
        true if snapshot.analysis().is_some() && has_history() => 0,
        true => 5,
        false => 300,
    };
    Duration::from_secs(seconds)
}

fn lenses(reading: &Reading) -> Vec<CodeLens> {
    let reader = reading.state.workspace.reader(reading.document);
    let (figures, baseline) =
        (reader.figures(reading.snapshot, GpuId::ACTIVE), reader.baseline(reading.snapshot));
    let uri = document_uri(reading.document);
    let convert = |Lens { range, title, kernel }| {
        // A lens keeps to one line, and Neovim indents it to where its range starts.
        let (range, kernel) = (range.written(), host::qualified(reading.analysis, &kernel));
        let line = range.file.line_range(range.line());
        let range = reading.range(&range.file.range(line.start..range.end.min(line.end)));
        CodeLens { range, command: Some(commands::show_isa(title, &uri, &kernel)), data: None }
    };
    figures
        .report()
        .lenses(&figures.kernels, baseline.as_deref())
        .into_iter()
        .map(convert)
        .collect()
}
