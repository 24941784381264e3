//! Every other request, on a small, a large and a huge file.

use itertools::Itertools;
use serde_json::json;

use crate::session::{Case, Server, Session, milliseconds};
use crate::table::{heading, percentile};

const FILES: [&str; 3] = ["sharpen.cl", "basic.cl", "inc_common.cl"];
const STANDARD: &str = "hover completion signatureHelp definition declaration typeDefinition references documentHighlight \
    prepareCallHierarchy rename documentSymbol documentLink semanticTokens/full foldingRange selectionRange inlayHint codeAction rangeFormatting";
const OURS: [&str; 6] = [
    "textDocument/codeLens",
    "wavelens/stats",
    "wavelens/isa",
    "wavelens/lineIsa",
    "wavelens/pressure",
    "wavelens/report",
];

/// The median and the 99th percentile, or nothing if the server refuses the request.
fn time(session: &mut Session, method: &str) -> String {
    let mut params = session.client.at(session.file, "min(pro|be");
    let line = params["position"]["line"].as_u64().unwrap();
    let screen = json!({ "start": { "line": line.saturating_sub(25), "character": 0 }, "end": { "line": line + 10, "character": 0 } });
    let more = json!({
        "positions": [params["position"]], "range": screen, "newName": "renamed", "query": "sw", "options": { "tabSize": 2, "insertSpaces": true },
        "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
    });
    params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let mut ask = || {
        let id = session.client.ask(method, params.clone());
        session.client.answer(id)["error"].is_null()
    };
    if !ask() {
        return String::new();
    }
    // A slow request gets fewer rounds.
    let rounds = (300.0 / milliseconds(|| assert!(ask()))).clamp(3.0, 100.0) as usize;
    let samples = (0..rounds).map(|_| milliseconds(|| assert!(ask()))).collect_vec();
    format!("{:.2} / {:.2}", percentile(samples.clone(), 0.5), percentile(samples, 0.99))
}

pub fn run(cases: &[Case]) {
    let shared = STANDARD
        .split_whitespace()
        .map(|name| format!("textDocument/{name}"))
        .chain(["workspace/symbol".into()]);
    let methods = shared.chain(OURS.map(String::from)).collect_vec();
    let column = |(case, server): (&Case, Server)| {
        let mut session = Session::open(case, server);
        session.edit("int probe = 0; probe = min(probe, 1);", true, |_, _, _| ());
        session.rest();
        methods.iter().map(|method| time(&mut session, method)).collect_vec()
    };
    let chosen = cases.iter().filter(|case| FILES.contains(&case.file));
    let columns =
        chosen.cartesian_product([Server::Wavelens, Server::Clangd]).map(column).collect_vec();
    heading(
        &["Request"].into_iter().chain(FILES.into_iter().interleave(["clangd"; 3])).collect_vec(),
    );
    for (index, method) in methods.iter().enumerate() {
        println!(
            "| {} | {} |",
            method.trim_start_matches("textDocument/"),
            columns.iter().map(|column| &column[index]).join(" | ")
        );
    }
}
