//! The Language Server Protocol's plumbing: messages in and out, capabilities and positions.

pub mod capabilities;
pub mod convert;
pub mod dispatch;
pub mod outbox;
mod transport;

use std::fmt::Display;

use tower_lsp_server::jsonrpc::{Error, ErrorCode};

/// What the user is told of a panic.
pub const FAULT: &str = "the server failed, through a fault of its own; its log has the details";

pub fn fault() -> Error {
    Error { message: FAULT.into(), ..Error::internal_error() }
}

/// A request that was understood, and cannot be met.
pub fn refusal(reason: impl Display) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: reason.to_string().into(),
        data: None,
    }
}

/// Runs `work` off the thread that reads edits.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|_| fault())
}
