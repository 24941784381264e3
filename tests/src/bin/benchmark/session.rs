//! The files that are timed, and a server with one of them open.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wavelens_tests::client::{Client, full_capabilities};
use wavelens_tests::corpus::{self, Corpus};
use wavelens_tests::{Folder, binary, llvm_tool, reference};

pub const GPU: &str = "gfx1100";

/// Corpus, file, and whether it is kept out of profiling.
const FILES: [(&str, &str, bool); 9] = [
    ("darktable", "sharpen.cl", false),
    ("darktable", "basic.cl", false),
    ("hashcat", "m00000_a3-optimized.cl", false),
    ("hashcat", "m01300_a3-pure.cl", false),
    ("hashcat", "inc_common.cl", false),
    ("darktable", "bloom.cl", true),
    ("darktable", "extended.cl", true),
    ("hashcat", "m01400_a1-optimized.cl", true),
    ("hashcat", "m00100_a0-pure.cl", true),
];

/// darktable's other files of ten kernels or more.
const MANY_KERNELS: [(&str, &str, bool); 8] = [
    ("darktable", "basecurve.cl", false),
    ("darktable", "blendop.cl", false),
    ("darktable", "demosaic_rcd.cl", false),
    ("darktable", "retouch.cl", false),
    ("darktable", "demosaic_markesteijn.cl", true),
    ("darktable", "demosaic_ppg.cl", true),
    ("darktable", "denoiseprofile.cl", true),
    ("darktable", "filmic.cl", true),
];

pub struct Case {
    pub corpus: Corpus,
    pub folder: Folder,
    pub file: &'static str,
    pub is_held_out: bool,
}

impl Case {
    fn new((name, file, is_held_out): (&str, &'static str, bool)) -> Self {
        let corpus = corpus::named(name);
        Self { folder: corpus.copy(), corpus, file, is_held_out }
    }

    pub fn all() -> Vec<Self> {
        FILES.map(Self::new).into()
    }

    pub fn with_many_kernels() -> Vec<Self> {
        MANY_KERNELS.map(Self::new).into()
    }

    pub fn is_header(&self) -> bool {
        self.file.starts_with("inc_")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    Wavelens,
    /// Wavelens with another compiler than LLVM 22.
    With(&'static str),
    Clangd,
}

pub struct Session<'a> {
    pub client: Client,
    pub file: &'a str,
    server: Server,
    /// The line that edits rewrite, inside a function.
    pub slot: std::ops::Range<usize>,
    pub opening: f64,
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

impl<'a> Session<'a> {
    pub fn open(case: &'a Case, server: Server) -> Self {
        let mut session = Self::start(case, server);
        session.rest();
        session
    }

    /// Returns at the first diagnostics.
    pub fn start(case: &'a Case, server: Server) -> Self {
        let (root, mut options) = (case.folder.path(), case.corpus.options());
        if case.is_header() {
            options.extend(["-include", "inc_vendor.h"]);
        }
        let wavelens = |compiler: &str| {
            let settings = json!({ "gpus": [GPU], "options": options, "compiler": compiler });
            Client::spawn(Command::new(binary()).arg("lsp"), root)
                .initialised(full_capabilities(), settings)
        };
        let mut client = match server {
            Server::Wavelens => wavelens("llvm"),
            Server::With(compiler) => wavelens(compiler),
            Server::Clangd => {
                let flags = [
                    reference::flags(GPU),
                    options.iter().map(|option| option.to_string()).collect(),
                ]
                .concat();
                let mut clangd = Command::new(llvm_tool("clangd"));
                Client::spawn(clangd.arg("--log=error").stderr(Stdio::null()), root)
                    .initialised(full_capabilities(), json!({ "fallbackFlags": flags }))
            }
        };
        let text = case.folder.read(case.file);
        let opening = milliseconds(|| {
            client.open_as(case.file, &text);
            client.diagnostics_where(case.file, |_| true);
        });
        let slot = match text.match_indices("get_global_id").count() {
            _ if case.is_header() => text
                .find("DECLSPEC u32 hc_swap32_S")
                .and_then(|at| Some(at + text[at..].find("{\n")? + 2)),
            count => text
                .match_indices("get_global_id")
                .nth(count / 2)
                .and_then(|(at, _)| Some(at + text[at..].find('\n')? + 1)),
        };
        let slot = slot.expect("the file has a place to edit");
        Self { client, file: case.file, server, slot: slot..slot, opening }
    }

    /// Lets background work end, as a pause in typing does.
    pub fn rest(&mut self) {
        match self.server {
            Server::Wavelens | Server::With(_) => drop(self.client.settle(self.file)),
            Server::Clangd => drop(
                self.client.request("textDocument/documentSymbol", self.client.document(self.file)),
            ),
        }
        std::thread::sleep(Duration::from_millis(150));
        self.client.inbox.clear();
    }

    /// Times an edit, and then `wait`, which gets the position of the `|` in `line`.
    pub fn edit(
        &mut self,
        line: &str,
        skips_debounce: bool,
        wait: impl FnOnce(&mut Client, &str, Value),
    ) -> f64 {
        let new = line.replace('|', "") + "\n";
        let mut change = self.client.prepare_edit(self.file, self.slot.clone(), &new);
        if skips_debounce {
            change["wantDiagnostics"] = json!(true);
        }
        self.slot.end = self.slot.start + new.len();
        let mut cursor = self.client.document(self.file);
        cursor["position"] =
            self.client.position(self.file, self.slot.start + line.find('|').unwrap_or(0));
        milliseconds(|| {
            self.client.notify("textDocument/didChange", change);
            wait(&mut self.client, self.file, cursor);
        })
    }
}
