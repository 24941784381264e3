//! Hands each message to its handler, in order. Any number of handlers may be waiting at once.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, SinkExt, StreamExt};
use serde_json::json;
use tower_lsp_server::jsonrpc::{Error, Request, Response};
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

use super::transport::{self, Incoming};

/// Returns at `exit`, or when the input ends.
pub async fn serve<S: LanguageServer>(mut service: LspService<S>, mut socket: ClientSocket) {
    let (mut input, mut running) = (transport::input(), FuturesUnordered::new());
    let reply = |response: Option<Response>| response.iter().for_each(transport::send);
    loop {
        // Biased, so that a notification has taken effect before the next message is read.
        let message = tokio::select! {
            biased;
            Some(response) = running.next() => {
                reply(release(&mut service, response).await);
                continue;
            }
            Some(request) = socket.next() => { transport::send(&request); continue }
            message = input.recv() => message,
        };
        match message {
            Some(Incoming::Response(response)) => drop(socket.send(response).await),
            Some(Incoming::Request(request)) if request.method() == "exit" => return,
            // What a client sends before it has the answer would be refused as too early.
            Some(Incoming::Request(request)) if request.method() == "initialize" => {
                reply(answer(&mut service, request).await)
            }
            Some(Incoming::Request(request)) => running.push(answer(&mut service, request)),
            None => break,
        }
    }
    // Long enough to answer what is quick, and not to wait for a compile.
    let remaining = running.for_each(async |response| reply(response));
    let _ = tokio::time::timeout(Duration::from_millis(300), remaining).await;
}

/// Every request gets a response, also one whose handler panics.
fn answer<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
) -> impl Future<Output = Option<Response>> + use<S> {
    let id = request.id().cloned();
    AssertUnwindSafe(service.call(request)).catch_unwind().map(|outcome| {
        let error = match outcome {
            Ok(Ok(Some(response))) => return Some(response),
            // The framework says nothing to an unknown request that starts with `$/`.
            Ok(_) => Error::method_not_found(),
            Err(_) => super::fault(),
        };
        Some(Response::from_error(id?, error))
    })
}

/// The framework keeps the id of a request that panicked, and would refuse a later one with it.
async fn release<S: LanguageServer>(
    service: &mut LspService<S>,
    response: Option<Response>,
) -> Option<Response> {
    if let Some(failed) =
        response.as_ref().filter(|response| response.error() == Some(&super::fault()))
    {
        let cancel = Request::build("$/cancelRequest").params(json!({ "id": failed.id() }));
        answer(service, cancel.finish()).await;
    }
    response
}

#[cfg(test)]
mod tests {
    use tower_lsp_server::jsonrpc::{ErrorCode, Result};

    use super::*;
    use crate::server::backend::Backend;
    use crate::server::protocol::blocking;

    impl Backend {
        async fn divide(&self, by: u32) -> Result<u32> {
            Ok(6 / by)
        }

        async fn divide_on_another_thread(&self, by: u32) -> Result<u32> {
            blocking(move || 6 / by).await
        }
    }

    #[tokio::test]
    async fn a_panic_fails_that_request_alone() {
        let (mut service, _socket) = LspService::build(Backend::new)
            .custom_method("here", Backend::divide)
            .custom_method("there", Backend::divide_on_another_thread)
            .finish();
        let mut ask = async |method: &'static str, params| {
            let request = Request::build(method).id(1).params(params).finish();
            let response = answer(&mut service, request).await;
            release(&mut service, response).await.unwrap().into_parts().1
        };
        ask("initialize", json!({ "capabilities": {} })).await.unwrap();
        for method in ["here", "there"] {
            assert_eq!(ask(method, json!(0)).await.unwrap_err().code, ErrorCode::InternalError);
            assert_eq!(ask(method, json!(2)).await, Ok(json!(3)));
        }
    }
}
