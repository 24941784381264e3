//! The language server.

mod backend;
mod buffer;
mod compiler_choices;
mod configuration;
mod editor;
mod exports;
mod handlers;
mod lifetime;
mod listener;
mod memory;
mod protocol;
mod state;

use std::process::ExitCode;
use std::sync::atomic::Ordering;

use backend::Backend;
pub use exports::keep_folder;
use protocol::dispatch;
use tower_lsp_server::LspService;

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
            .custom_method("wavelens/compilers", Backend::compilers)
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
