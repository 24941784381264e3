//! The language server.

mod backend;
mod capabilities;
mod convert;
mod document;
mod exports;
mod figures;
mod handlers;
mod index;
mod lane;
mod outbox;
mod pipeline;
mod results;
mod state;
mod transport;
mod watcher;

use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tower_lsp_server::{LspService, Server};

use backend::Backend;

/// Handlers that wait for a compile must never keep an edit from being read.
const CONCURRENT_REQUESTS: usize = 4096;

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
            .finish();
        let state = service.inner().state.clone();
        let (input, ended) = transport::input();
        let serving = Server::new(input, transport::Output, socket)
            .concurrency_level(CONCURRENT_REQUESTS)
            .serve(service);
        let input_ended = async {
            let _ = ended.await;
            // Long enough to answer what is quick, and not to wait for a compile.
            tokio::time::sleep(Duration::from_millis(300)).await;
        };
        tokio::select! {
            () = serving => {}
            () = input_ended => {}
            () = terminated() => {}
        }
        state.stop();
        // The other threads may be blocked on input or on a compiler, and hold nothing to save.
        std::process::exit(i32::from(!state.is_shut_down.load(Ordering::Relaxed)))
    })
}

#[cfg(unix)]
async fn terminated() {
    use tokio::signal::unix::{SignalKind, signal};
    let received = |kind| async move {
        match signal(kind) {
            Ok(mut signals) => drop(signals.recv().await),
            Err(_) => std::future::pending().await,
        }
    };
    tokio::select! {
        () = received(SignalKind::terminate()) => {}
        () = received(SignalKind::hangup()) => {}
        () = received(SignalKind::interrupt()) => {}
    }
}

#[cfg(not(unix))]
async fn terminated() {
    let _ = tokio::signal::ctrl_c().await;
}
