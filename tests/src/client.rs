//! A small LSP client that drives a real server process: ours, or clangd.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(90);

/// The requests that `ask_at` has the parameters for.
pub const POSITION_REQUESTS: [&str; 18] = [
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "declaration",
    "typeDefinition",
    "references",
    "documentHighlight",
    "prepareCallHierarchy",
    "prepareRename",
    "rename",
    "documentSymbol",
    "documentLink",
    "semanticTokens/full",
    "foldingRange",
    "selectionRange",
    "inlayHint",
    "codeAction",
];

pub struct Client {
    pub process: Child,
    pub root: PathBuf,
    messages: Receiver<Value>,
    /// What the server has sent and no test has taken yet.
    pub inbox: VecDeque<Value>,
    /// The latest diagnostics for each URI.
    pub published: HashMap<String, Value>,
    /// The answer to `workspace/configuration`.
    pub configuration: Value,
    pub documents: HashMap<String, (i64, String)>,
    next_id: i64,
}

pub fn full_capabilities() -> Value {
    json!({
        "textDocument": {
            "hover": { "contentFormat": ["markdown"] },
            "completion": { "completionItem": { "snippetSupport": true } },
            "publishDiagnostics": { "relatedInformation": true },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } } },
            "rename": { "prepareSupport": true },
        },
        "workspace": { "configuration": true, "applyEdit": true },
        "window": { "workDoneProgress": true, "showDocument": { "support": true } },
    })
}

impl Client {
    /// Our server, initialised with `options`.
    pub fn start(root: &Path, options: Value) -> Self {
        Self::spawn(Command::new(crate::binary()).arg("lsp"), root)
            .initialised(full_capabilities(), options)
    }

    /// Our server, for a client that asks again when told to, and so is not kept waiting for a compile.
    pub fn start_refreshing(root: &Path, options: Value) -> Self {
        let mut capabilities = full_capabilities();
        for feature in ["codeLens", "inlayHint"] {
            capabilities["workspace"][feature] = json!({ "refreshSupport": true });
        }
        Self::spawn(Command::new(crate::binary()).arg("lsp"), root)
            .initialised(capabilities, options)
    }

    /// Our server, with all that it logs in the file `log` of `root`.
    pub fn start_logging(root: &Path, options: Value) -> Self {
        let log = std::fs::File::create(root.join("log")).unwrap();
        let mut server = Command::new(crate::binary());
        Self::spawn(server.arg("lsp").env("WAVELENS_LOG", "debug").stderr(log), root)
            .initialised(full_capabilities(), options)
    }

    /// Our server, bound by the permissions of files even if the tests run as root.
    pub fn start_unprivileged(root: &Path, capabilities: Value) -> Self {
        let mut command = Command::new("setpriv");
        if std::os::unix::fs::MetadataExt::uid(&root.metadata().unwrap()) == 0 {
            command.arg("--bounding-set=-dac_override,-dac_read_search");
        }
        Self::spawn(command.arg(crate::binary()).arg("lsp"), root)
            .initialised(capabilities, json!({}))
    }

    pub fn spawn(command: &mut Command, root: &Path) -> Self {
        let mut process =
            command.current_dir(root).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            while let Some(message) = read_message(&mut output) {
                let _ = sender.send(message);
            }
        });
        let (inbox, published, documents) = Default::default();
        Self {
            process,
            root: root.into(),
            messages,
            inbox,
            published,
            configuration: Value::Null,
            documents,
            next_id: 0,
        }
    }

    pub fn initialised(mut self, capabilities: Value, options: Value) -> Self {
        let root = self.uri("");
        self.request("initialize", json!({ "rootUri": root, "capabilities": capabilities, "initializationOptions": options }));
        self.notify("initialized", json!({}));
        self
    }

    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') {
            name.into()
        } else {
            url::Url::from_file_path(self.root.join(name)).unwrap().into()
        }
    }

    pub fn send_raw(&mut self, body: &[u8]) {
        let message = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        self.process.stdin.as_mut().unwrap().write_all(&message).unwrap();
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        self.send_raw(message.to_string().as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn ask(&mut self, method: &str, params: Value) -> i64 {
        self.next_id += 1;
        self.send(json!({ "id": self.next_id, "method": method, "params": params }));
        self.next_id
    }

    /// Parameters that suit any request at `offset`, with a screen of text around it.
    pub fn around(&self, name: &str, offset: usize) -> Value {
        let position = self.position(name, offset);
        let line = position["line"].as_u64().unwrap();
        let start = |line: u64| json!({ "line": line, "character": 0 });
        json!({
            "textDocument": { "uri": self.uri(name) }, "position": position, "positions": [position],
            "range": { "start": start(line.saturating_sub(25)), "end": start(line + 10) },
            "newName": "renamed", "query": "sw", "options": { "tabSize": 2, "insertSpaces": true },
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
        })
    }

    pub fn ask_at(&mut self, request: &str, name: &str, offset: usize) -> i64 {
        self.ask(&format!("textDocument/{request}"), self.around(name, offset))
    }

    /// The whole response, which may be an error.
    pub fn answer(&mut self, id: i64) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let mut answer = self.answer(id);
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].take()
    }

    /// A request whose `params` gain the document.
    #[track_caller]
    pub fn request_about(&mut self, method: &str, name: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri(name) });
        self.request(method, params)
    }

    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.inbox.iter().position(&wanted) {
            return self.inbox.remove(index).unwrap();
        }
        loop {
            let message = self
                .messages
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|error| panic!("{error}; the server sent {:?}", self.inbox));
            match message["method"].as_str() {
                Some("textDocument/publishDiagnostics") => {
                    self.published.insert(
                        message["params"]["uri"].as_str().unwrap().into(),
                        message["params"].clone(),
                    );
                }
                Some(method) if !message["id"].is_null() => {
                    let result = match method {
                        "workspace/configuration" => json!([self.configuration]),
                        "workspace/applyEdit" => json!({ "applied": true }),
                        "window/showDocument" => json!({ "success": true }),
                        _ => Value::Null,
                    };
                    self.send(json!({ "id": message["id"], "result": result }));
                }
                _ => {}
            }
            if wanted(&message) {
                return message;
            }
            self.inbox.push_back(message);
        }
    }

    pub fn open(&mut self, name: &str) {
        self.open_as(name, &String::from_utf8_lossy(&std::fs::read(self.root.join(name)).unwrap()));
    }

    pub fn open_as(&mut self, name: &str, text: &str) {
        self.documents.insert(name.into(), (1, text.into()));
        let language = match name.rsplit('.').next() {
            Some(language @ ("c" | "cpp")) => language,
            Some("py") => "python",
            Some("rs") => "rust",
            _ => "opencl",
        };
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": self.uri(name), "languageId": language, "version": 1, "text": text } }));
    }

    pub fn close(&mut self, name: &str) {
        self.documents.remove(name);
        self.notify("textDocument/didClose", self.document(name));
    }

    pub fn save(&mut self, name: &str) {
        std::fs::write(self.root.join(name), self.text(name)).unwrap();
        self.notify("textDocument/didSave", self.document(name));
    }

    pub fn text(&self, name: &str) -> &str {
        &self.documents[name].1
    }

    pub fn document(&self, name: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) } })
    }

    pub fn position(&self, name: &str, offset: usize) -> Value {
        let before = &self.text(name)[..offset];
        json!({ "line": before.matches('\n').count(), "character": before[before.rfind('\n').map_or(0, |at| at + 1)..].encode_utf16().count() })
    }

    /// The parameters for the first place where `marked` stands; a `|` in it is the cursor.
    #[track_caller]
    pub fn at(&self, name: &str, marked: &str) -> Value {
        let start = self
            .text(name)
            .find(&marked.replace('|', ""))
            .unwrap_or_else(|| panic!("no `{marked}` in {name}"));
        json!({ "textDocument": { "uri": self.uri(name) }, "position": self.position(name, start + marked.find('|').unwrap_or(0)) })
    }

    /// Applies an edit to our copy, and returns the notification that tells the server of it.
    pub fn prepare_edit(&mut self, name: &str, range: std::ops::Range<usize>, new: &str) -> Value {
        let change = json!({ "range": { "start": self.position(name, range.start), "end": self.position(name, range.end) }, "text": new });
        let uri = self.uri(name);
        let (version, text) = self.documents.get_mut(name).unwrap();
        *version += 1;
        text.replace_range(range, new);
        json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] })
    }

    pub fn edit(&mut self, name: &str, range: std::ops::Range<usize>, new: &str) {
        let change = self.prepare_edit(name, range, new);
        self.notify("textDocument/didChange", change);
    }

    pub fn set_text(&mut self, name: &str, text: &str) {
        self.edit(name, 0..self.text(name).len(), text);
    }

    #[track_caller]
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let start = self.text(name).find(old).unwrap_or_else(|| panic!("no `{old}` in {name}"));
        self.edit(name, start..start + old.len(), new);
    }

    /// The first diagnostics for the current version for which `wanted` holds.
    #[track_caller]
    pub fn diagnostics_where(
        &mut self,
        name: &str,
        wanted: impl Fn(&[Value]) -> bool,
    ) -> Vec<Value> {
        let (uri, version) =
            (self.uri(name), self.documents.get(name).map(|(version, _)| *version));
        let is_wanted = |message: &Value| {
            let params = &message["params"];
            message["method"] == "textDocument/publishDiagnostics"
                && params["uri"] == uri
                && params["version"].as_i64() == version
                && wanted(params["diagnostics"].as_array().unwrap())
        };
        self.wait_for(is_wanted)["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Waits until all compiles of the document have ended, and gives its status.
    #[track_caller]
    pub fn settle(&mut self, name: &str) -> Value {
        self.request(
            "wavelens/status",
            json!({ "textDocument": { "uri": self.uri(name) }, "wait": true }),
        )
    }

    /// The diagnostics that stand once all compiles have ended.
    #[track_caller]
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.settle(name);
        self.published[&self.uri(name)]["diagnostics"].as_array().unwrap().clone()
    }

    pub fn command(&mut self, name: &str, argument: Value) -> Value {
        self.request(
            "workspace/executeCommand",
            json!({ "command": name, "arguments": [argument] }),
        )
    }

    /// The processes under this one, each before its descendants.
    pub fn children(&self) -> Vec<u32> {
        descendants(self.process.id())
    }

    /// Whether its compilers are all waiting, and stay so for a moment.
    pub fn is_idle(&self) -> bool {
        let is_running = |process: &u32| {
            std::fs::read_to_string(format!("/proc/{process}/stat"))
                .is_ok_and(|stat| stat.contains(") R "))
        };
        (0..10).all(|_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            !self.children().iter().any(is_running)
        })
    }
}

/// `text` after the protocol's `edits`, which are in order and count UTF-16.
pub fn edited(text: &str, edits: &Value) -> String {
    let starts: Vec<usize> =
        [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let offset = |position: &Value| {
        let [line, units] =
            ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
        let start = starts.get(line).copied().unwrap_or(text.len());
        let before: Vec<u16> = text[start..].encode_utf16().take(units).collect();
        start + String::from_utf16(&before).unwrap().len()
    };
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        result.replace_range(range, edit["newText"].as_str().unwrap());
    }
    result
}

fn descendants(process: u32) -> Vec<u32> {
    let tasks = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: String = tasks
        .filter_map(|task| std::fs::read_to_string(task.path().join("children")).ok())
        .collect();
    let children = lists.split_whitespace().filter_map(|id| id.parse().ok());
    children.flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

/// A field of /proc's memory summary for a process, such as `Rss` or `Pss`.
pub fn megabytes(process: u32, field: &str) -> f64 {
    let summary =
        std::fs::read_to_string(format!("/proc/{process}/smaps_rollup")).unwrap_or_default();
    let line = summary.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    line.and_then(|line| line.split_whitespace().next()?.parse::<f64>().ok()).unwrap_or(0.0)
        / 1024.0
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut length = 0;
    loop {
        let mut line = String::new();
        output.read_line(&mut line).ok().filter(|read| *read > 0)?;
        match line.trim().strip_prefix("Content-Length: ") {
            Some(number) => length = number.parse().unwrap(),
            None if line.trim().is_empty() => break,
            None => panic!("the server wrote something that is not the protocol: {line}"),
        }
    }
    let mut body = Vec::new();
    output.take(length).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
