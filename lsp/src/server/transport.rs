//! Standard input and output. The framework stops at the first malformed message, so those are
//! answered here and never reach it.

use std::io::{self, BufRead, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::{mpsc, oneshot};

const MOST_MESSAGE_BYTES: u64 = 256 << 20;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

pub struct Input {
    messages: mpsc::UnboundedReceiver<Vec<u8>>,
    current: io::Cursor<Vec<u8>>,
}

/// The well-formed messages, and a signal that there will be no more.
pub fn input() -> (Input, oneshot::Receiver<()>) {
    let ((sender, messages), (end, ended)) = (mpsc::unbounded_channel(), oneshot::channel());
    std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(Some(body)) = read_message(&mut stdin) {
            match check(&body) {
                Ok(is_exit) if sender.send(framed(&body)).is_err() || is_exit => break,
                Ok(_) => {}
                Err((id, code, message)) => {
                    let answer = json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } });
                    let _ = write_whole(&framed(answer.to_string().as_bytes()));
                }
            }
        }
        let _ = end.send(());
    });
    (Input { messages, current: io::Cursor::default() }, ended)
}

fn framed(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// Skips whatever is not a header, so that it finds the next message after any garbage.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(4096).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match (line.trim(), length) {
            ("", Some(length)) => {
                let mut body = Vec::new();
                input.by_ref().take(MOST_MESSAGE_BYTES.min(length)).read_to_end(&mut body)?;
                io::copy(
                    &mut input.by_ref().take(length.saturating_sub(MOST_MESSAGE_BYTES)),
                    &mut io::sink(),
                )?;
                return Ok(Some(body));
            }
            (header, _) => {
                length = header
                    .rsplit_once("content-length:")
                    .and_then(|(_, number)| number.trim().parse().ok())
                    .or(length)
            }
        }
    }
}

/// Whether the message is `exit`, or what to answer if the framework could not read it.
fn check(body: &[u8]) -> Result<bool, (Value, i32, String)> {
    #[derive(Deserialize)]
    struct Envelope {
        jsonrpc: String,
        id: Option<tower_lsp_server::jsonrpc::Id>,
        method: Option<String>,
        error: Option<tower_lsp_server::jsonrpc::Error>,
        #[serde(default, deserialize_with = "is_present")]
        result: bool,
    }
    fn is_present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
        IgnoredAny::deserialize(value).map(|_| true)
    }

    // Only a full parse finds lone surrogates and nesting that is too deep.
    let value: Value = serde_json::from_slice(body)
        .map_err(|error| (Value::Null, PARSE_ERROR, format!("the message is not JSON: {error}")))?;
    let id =
        Some(value["id"].clone()).filter(|id| id.is_i64() || id.is_string()).unwrap_or_default();
    let invalid = |reason: String| {
        (id.clone(), INVALID_REQUEST, format!("the message is not a JSON-RPC request: {reason}"))
    };
    let envelope = Envelope::deserialize(&value).map_err(|error| invalid(error.to_string()))?;
    let is_response = envelope.id.is_some() && (envelope.result || envelope.error.is_some());
    match envelope.method {
        _ if envelope.jsonrpc != "2.0" || !value.is_object() => {
            Err(invalid("`jsonrpc` must be \"2.0\"".into()))
        }
        None if !is_response => Err(invalid("it has no method".into())),
        method => Ok(method.as_deref() == Some("exit")),
    }
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = io::Cursor::new(
                std::task::ready!(self.messages.poll_recv(context)).unwrap_or_default(),
            );
        }
        Pin::new(&mut self.current).poll_read(context, buffer)
    }
}

/// Takes each batch of messages whole, so that the answers above cannot land inside one.
pub struct Output;

fn write_whole(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

impl AsyncWrite for Output {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(write_whole(bytes).map(|()| bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
