//! Messages to the client from any thread, sent in order.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{
    Diagnostic, MessageType, ProgressToken, PublishDiagnosticsParams, Uri, WorkDoneProgress,
};

use super::transport::notify;

pub enum Message {
    Diagnostics(Uri, Vec<Diagnostic>, Option<i32>),
    Show(MessageType, String),
    Progress(ProgressToken, WorkDoneProgress),
    Status(Value),
    InactiveRegions(Value),
    IncludesChanged,
}

#[derive(Clone, Copy)]
pub enum Refresh {
    Lenses,
    Hints,
    Tokens,
}

pub struct Outbox {
    pub client: Client,
    pub runtime: tokio::runtime::Handle,
    refreshing: [Arc<AtomicBool>; 3],
    said: Mutex<HashSet<String>>,
}

impl Outbox {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            runtime: tokio::runtime::Handle::current(),
            refreshing: Default::default(),
            said: Mutex::default(),
        }
    }

    pub fn send(&self, message: Message) {
        match message {
            Message::Diagnostics(uri, diagnostics, version) => notify(
                "textDocument/publishDiagnostics",
                PublishDiagnosticsParams { uri, diagnostics, version },
            ),
            Message::Show(level, text) => {
                notify("window/showMessage", json!({ "type": level, "message": text }))
            }
            Message::Progress(token, value) => {
                notify("$/progress", json!({ "token": token, "value": value }))
            }
            Message::Status(status) => notify("wavelens/status", status),
            Message::InactiveRegions(regions) => notify("wavelens/inactiveRegions", regions),
            Message::IncludesChanged => notify("wavelens/includesChanged", json!({})),
        }
    }

    pub fn warn_once(&self, text: String) {
        if self.said.lock().insert(text.clone()) {
            self.send(Message::Show(MessageType::WARNING, format!("Wavelens: {text}")));
        }
    }

    /// Asks the client to ask again. Requests that come close together become one.
    pub fn refresh(&self, what: Refresh) {
        let (client, is_pending) = (self.client.clone(), self.refreshing[what as usize].clone());
        if is_pending.swap(true, Ordering::Relaxed) {
            return;
        }
        self.runtime.spawn(async move {
            tokio::time::sleep(Duration::from_millis(2)).await;
            is_pending.store(false, Ordering::Relaxed);
            let _ = match what {
                Refresh::Lenses => client.code_lens_refresh().await,
                Refresh::Hints => client.inlay_hint_refresh().await,
                Refresh::Tokens => client.semantic_tokens_refresh().await,
            };
        });
    }
}
