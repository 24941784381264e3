//! Messages to the client from any thread, sent in order.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::notification::{Notification, Progress};
use tower_lsp_server::ls_types::{
    Diagnostic, MessageType, ProgressParams, ProgressParamsValue, ProgressToken, Uri,
    WorkDoneProgress,
};

pub enum Message {
    Diagnostics(Uri, Vec<Diagnostic>, Option<i32>),
    Show(MessageType, String),
    Progress(ProgressToken, WorkDoneProgress),
    Status(Value),
    InactiveRegions(Value),
}

#[derive(Clone, Copy)]
pub enum Refresh {
    Lenses,
    Hints,
    Tokens,
}

enum Status {}

impl Notification for Status {
    type Params = Value;
    const METHOD: &'static str = "wavelens/status";
}

enum InactiveRegions {}

impl Notification for InactiveRegions {
    type Params = Value;
    const METHOD: &'static str = "wavelens/inactiveRegions";
}

pub struct Outbox {
    pub client: Client,
    pub runtime: tokio::runtime::Handle,
    queue: mpsc::UnboundedSender<Message>,
    refreshing: [Arc<AtomicBool>; 3],
    said: Mutex<HashSet<String>>,
}

impl Outbox {
    pub fn new(client: Client) -> Self {
        let (queue, mut queued) = mpsc::unbounded_channel();
        let sender = client.clone();
        tokio::spawn(async move {
            while let Some(message) = queued.recv().await {
                match message {
                    Message::Diagnostics(uri, diagnostics, version) => {
                        sender.publish_diagnostics(uri, diagnostics, version).await
                    }
                    Message::Show(level, text) => sender.show_message(level, text).await,
                    Message::Progress(token, value) => {
                        sender
                            .send_notification::<Progress>(ProgressParams {
                                token,
                                value: ProgressParamsValue::WorkDone(value),
                            })
                            .await;
                    }
                    Message::Status(status) => sender.send_notification::<Status>(status).await,
                    Message::InactiveRegions(regions) => {
                        sender.send_notification::<InactiveRegions>(regions).await
                    }
                }
            }
        });
        Self {
            client,
            runtime: tokio::runtime::Handle::current(),
            queue,
            refreshing: Default::default(),
            said: Mutex::default(),
        }
    }

    pub fn send(&self, message: Message) {
        let _ = self.queue.send(message);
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
