//! Messages on standard input and output. A malformed one is answered here, and costs nothing else.

use std::io::{self, BufRead, Read, Write};

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp_server::ls_types::{MessageType, Uri};

const MOST_MESSAGE_BYTES: u64 = 256 << 20;

pub enum Incoming {
    Request(Request),
    Response(Response),
}

/// The well-formed messages. A thread reads them, so that the client never waits to write.
pub fn input() -> mpsc::UnboundedReceiver<Incoming> {
    let (sender, messages) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(Some(body)) = read_message(&mut stdin) {
            match parse(&body) {
                Ok(message) => drop(sender.send(message)),
                Err(refusal) => send(&refusal),
            }
        }
    });
    messages
}

/// Writes one message whole, from any thread.
pub fn send(message: &impl Serialize) {
    let Ok(body) = serde_json::to_vec(message) else { return };
    let framed = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat();
    // A client that has gone also closes the input, which ends the server.
    let _ = write_at_once(&framed);
}

/// Standard output's own buffer would send the header apart, and wake the client twice.
fn write_at_once(bytes: &[u8]) -> io::Result<()> {
    static OUTPUT: parking_lot::Mutex<Option<std::fs::File>> = parking_lot::Mutex::new(None);
    let mut output = OUTPUT.lock();
    if output.is_none() {
        #[cfg(unix)]
        let handle = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
        #[cfg(windows)]
        let handle =
            std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
        *output = Some(handle.into());
    }
    output.iter_mut().try_for_each(|file| file.write_all(bytes))
}

pub fn notify(method: &str, params: impl Serialize) {
    send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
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

fn parse(body: &[u8]) -> Result<Incoming, Box<Response>> {
    let refuse = |id, code, message: String| {
        Box::new(Response::from_error(id, Error { code, message: message.into(), data: None }))
    };
    let mut message: Value = serde_json::from_slice(body).map_err(|error| {
        refuse(Id::Null, ErrorCode::ParseError, format!("the message is not JSON: {error}"))
    })?;
    let id = message.get("id").map(|id| serde_json::from_value::<Id>(id.clone()));
    let known_id = id.as_ref().and_then(|id| id.as_ref().ok().cloned());
    let invalid = |reason: &str| {
        let text = format!("the message is not a JSON-RPC request: {reason}");
        refuse(known_id.clone().unwrap_or_default(), ErrorCode::InvalidRequest, text)
    };
    if message["jsonrpc"] != "2.0" {
        return Err(invalid("`jsonrpc` must be \"2.0\""));
    }
    if matches!(id, Some(Err(_))) {
        return Err(invalid("`id` must be an integer or a string"));
    }
    let Some(method) = message["method"].as_str().map(String::from) else {
        let response = serde_json::from_value(message);
        return response.map(Incoming::Response).map_err(|_| invalid("it has no method"));
    };
    // The framework would drop such a notification without a word.
    if let Some(uri) = message["params"]["textDocument"]["uri"].as_str()
        && method == "textDocument/didOpen"
        && uri.parse::<Uri>().is_err()
    {
        let text = format!("Wavelens: the editor sent {uri:?}, which is not a valid URI");
        notify("window/showMessage", json!({ "type": MessageType::ERROR, "message": text }));
    }
    // Some clients give `shutdown` empty parameters, which the framework would refuse.
    let params =
        Some(message["params"].take()).filter(|params| !params.is_null() && method != "shutdown");
    let request =
        params.into_iter().fold(Request::build(method), |request, params| request.params(params));
    Ok(Incoming::Request(known_id.into_iter().fold(request, |request, id| request.id(id)).finish()))
}
