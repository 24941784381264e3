//! The language server.

mod backend;
mod baseline;
mod builds;
mod capabilities;
mod changes;
mod convert;
mod dispatch;
mod document;
mod exports;
mod figures;
mod handlers;
mod index;
mod lane;
mod lifetime;
mod outbox;
mod pipeline;
mod private_folder;
mod publisher;
mod results;
mod search;
mod state;
mod transport;
mod watcher;
mod workspace_edit;

use std::process::ExitCode;
use std::sync::atomic::Ordering;

use backend::Backend;
pub use private_folder::keep_folder;
use tower_lsp_server::LspService;
use tower_lsp_server::jsonrpc::Error;

/// What the user is told of a panic.
const FAULT: &str = "the server failed, through a fault of its own; its log has the details";

fn fault() -> Error {
    Error { message: FAULT.into(), ..Error::internal_error() }
}

pub fn run() -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .expect("a runtime without threads starts");
    runtime.block_on(async {
        let (service, socket) = LspService::build(Backend::new)
            .custom_method("wavelens/stats", Backend::stats)
            .custom_method("wavelens/isa", Backend::isa)
            .custom_method("wavelens/lineIsa", Backend::line_isa)
            .custom_method("wavelens/pressure", Backend::pressure)
            .custom_method("wavelens/report", Backend::report)
            .custom_method("wavelens/explain", Backend::explain)
            .custom_method("wavelens/status", Backend::status)
            .custom_method("wavelens/choices", Backend::choices)
            .custom_method("wavelens/included", Backend::included)
            .finish();
        let state = service.inner().state.clone();
        tokio::select! {
            () = dispatch::serve(service, socket) => {}
            () = lifetime::terminated() => {}
        }
        state.stop();
        // The other threads may be blocked on input or on a compiler, and hold nothing to save.
        std::process::exit(i32::from(!state.is_shut_down.load(Ordering::Relaxed)))
    })
}
