//! The corners of LSP 3.17.

use std::process::Command;

use serde_json::{Value, json};
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, binary};

const TEXT: &str = "kernel void k(global int *p) { /* 𝛑 */ int value = 1; *p = value; }\n";

const SLOW: &str = "kernel void k(global volatile int *p) {\n#pragma unroll 1000000\n for (int i = 1; i < p[0]; i++) p[i] += p[i + 1] / i;\n}";

fn spawn(folder: &Folder) -> Client {
    Client::spawn(Command::new(binary()).args(["lsp", "--stdio"]), folder.path())
}

fn error_code(client: &mut Client, method: &str, params: Value) -> Value {
    let id = client.ask(method, params);
    client.answer(id)["error"]["code"].clone()
}

#[test]
fn requests_outside_the_session_are_refused_and_exit_does_not_wait_for_stdin() {
    let folder = Folder::with(&[]);
    let mut client = spawn(&folder);
    assert_eq!(error_code(&mut client, "workspace/symbol", json!({ "query": "" })), -32002);
    let mut client = client.initialised(json!({}), Value::Null);
    assert_eq!(error_code(&mut client, "wavelens/unknown", json!({})), -32601);
    client.request("shutdown", Value::Null);
    assert_eq!(error_code(&mut client, "workspace/symbol", json!({ "query": "" })), -32600);
    client.notify("exit", Value::Null);
    let stdin = client.process.stdin.take();
    assert_eq!(client.process.wait().unwrap().code(), Some(0));
    drop(stdin);
}

#[test]
fn malformed_messages_are_answered_and_the_server_goes_on() {
    let folder = Folder::with(&[]);
    let mut client = Client::start(folder.path(), json!({}));
    for (body, code) in [
        (&b"{\"jsonrpc\": "[..], -32700),
        (b"\xff\xfe", -32700),
        (b"[]", -32600),
        (b"{\"id\": 7}", -32600),
    ] {
        client.send_raw(body);
        assert_eq!(client.wait_for(|message| message["error"].is_object())["error"]["code"], code);
    }
    assert_eq!(error_code(&mut client, "textDocument/hover", json!({ "position": 3 })), -32602);
    assert_eq!(client.request("workspace/symbol", json!({ "query": "k" })), json!([]));
}

#[test]
fn a_minimal_client_gets_plain_answers_and_no_requests() {
    let folder = Folder::with(&[("k.cl", TEXT)]);
    let mut client = spawn(&folder).initialised(json!({}), Value::Null);
    client.open("k.cl");
    assert_eq!(
        client.request("textDocument/hover", client.at("k.cl", "val|ue"))["contents"]["kind"],
        "plaintext"
    );
    assert!(
        client.request("textDocument/documentSymbol", client.document("k.cl"))[0]["location"]
            .is_object()
    );
    assert!(
        !client
            .request("textDocument/completion", client.at("k.cl", "= v|alue"))
            .to_string()
            .contains("${")
    );
    assert!(
        client
            .request("textDocument/codeLens", client.document("k.cl"))
            .to_string()
            .contains("VGPRs")
    );
    assert!(
        client.inbox.iter().all(|message| message["method"] == "textDocument/publishDiagnostics"),
        "{:?}",
        client.inbox
    );
}

#[test]
fn positions_are_utf_16_or_utf_8_and_are_clamped() {
    let folder = Folder::with(&[("k.cl", TEXT)]);
    let before = &TEXT[..TEXT.find("value").unwrap()];
    for (encoding, column) in [("utf-16", before.encode_utf16().count()), ("utf-8", before.len())] {
        let mut client = spawn(&folder)
            .initialised(json!({ "general": { "positionEncodings": [encoding] } }), Value::Null);
        client.open("k.cl");
        let uri = client.uri("k.cl");
        let at = |line, character| json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": character } });
        assert_eq!(
            client.request("textDocument/hover", at(0, column))["range"]["start"]["character"],
            column
        );
        assert!(client.request("textDocument/hover", at(99, 99)).is_null());

        // One edit starts inside the 𝛑, and one past the end.
        let insert = |line, character, text| json!({ "range": { "start": at(line, character)["position"], "end": at(line, character)["position"] }, "text": text });
        let changes =
            [insert(0, TEXT.find('𝛑').unwrap() + 1, "x"), insert(50, 50, "void added(void) {}")];
        client.notify(
            "textDocument/didChange",
            json!({ "textDocument": { "uri": uri, "version": 2 }, "contentChanges": changes }),
        );
        assert_eq!(
            client.request("textDocument/documentSymbol", client.document("k.cl"))[1]["name"],
            "added"
        );
    }
}

#[test]
fn waiting_requests_block_nothing_and_can_be_cancelled() {
    let folder = Folder::with(&[("k.cl", SLOW)]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    let waiting: Vec<i64> =
        (0..12).map(|_| client.ask("wavelens/stats", client.document("k.cl"))).collect();
    assert_eq!(
        client.request("textDocument/documentSymbol", client.document("k.cl"))[0]["name"],
        "k"
    );
    client.notify("$/cancelRequest", json!({ "id": waiting[0] }));
    assert_eq!(client.answer(waiting[0])["error"]["code"], -32800);
    client.replace("k.cl", "1000000", "2");
    assert_eq!(client.answer(waiting[11])["result"][0]["kernel"], "k");
}

#[test]
fn messages_that_do_not_wait_for_an_answer_are_taken_in_order() {
    let folder = Folder::with(&[("k.cl", TEXT)]);
    let mut client = spawn(&folder);
    client.ask("initialize", json!({ "capabilities": {} }));
    client.notify("initialized", json!({}));
    client.open("k.cl");
    client.replace("k.cl", "void k", "void renamed");
    assert_eq!(
        client.request("textDocument/documentSymbol", client.document("k.cl"))[0]["name"],
        "renamed"
    );
    assert_eq!(error_code(&mut client, "initialize", json!({ "capabilities": {} })), -32600);
    client.notify("$/unknown", json!({}));
    assert_eq!(error_code(&mut client, "$/unknown", json!({})), -32601);
    client.notify("exit", Value::Null);
    assert_eq!(client.process.wait().unwrap().code(), Some(1));
}

#[test]
fn shutdown_answers_the_requests_that_wait() {
    let folder = Folder::with(&[("k.cl", SLOW)]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    let waiting = client.ask("wavelens/stats", client.document("k.cl"));
    client.request("shutdown", json!({}));
    assert!(client.answer(waiting)["error"].is_object());
}

#[test]
fn a_uri_comes_back_as_the_client_spelt_it() {
    let folder = Folder::with(&[("a [1] #%.cl", TEXT)]);
    let mut client = Client::start(folder.path(), json!({}));
    let uri = format!("{}%61%20%5b1%5D%20%23%25.cl", client.uri(""));
    client.open_as(&uri, &TEXT.replace("= value", "= valve"));
    assert_eq!(client.diagnostics(&uri)[0]["code"], "undeclared-name");
    assert_eq!(
        client.request("textDocument/definition", client.at(&uri, "*|p = v"))[0]["uri"],
        uri
    );
    client.open_as("file:///a b.cl", TEXT);
    let shown = client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(shown.to_string().contains("not a valid URI"));
}

#[test]
fn each_kind_of_line_ending_gives_the_same_lines() {
    let text =
        "\u{c}// \u{2028}\nkernel void k(global int *p) {\n  int value = 1;\n  *p = valve;\n}\n";
    let folder = Folder::with(&[]);
    let answers = ["\n", "\r\n", "\r"].map(|ending| {
        let mut client = Client::start(folder.path(), json!({}));
        client.open_as("k.cl", &text.replace('\n', ending));
        client.request("textDocument/foldingRange", client.document("k.cl"));
        let at = json!({ "line": 3, "character": 0 });
        let change = json!({ "range": { "start": at, "end": at }, "text": format!("  value++;{ending}") });
        client.notify("textDocument/didChange", json!({ "textDocument": { "uri": client.uri("k.cl"), "version": 2 }, "contentChanges": [change] }));
        let folds = client.request("textDocument/foldingRange", client.document("k.cl"));
        (folds, client.diagnostics("k.cl")[0]["range"]["start"].clone())
    });
    let expected =
        (json!([{ "startLine": 1, "endLine": 4 }]), json!({ "line": 4, "character": 7 }));
    assert_eq!(answers, [(); 3].map(|()| expected.clone()));
}

#[test]
fn a_fix_needs_a_client_that_can_take_it() {
    let folder = Folder::with(&[("k.cl", &TEXT.replace("= value", "= valve"))]);
    for (capabilities, count) in
        [(json!({}), 0), (json!({ "workspace": { "applyEdit": true } }), 1)]
    {
        let mut client = spawn(&folder).initialised(capabilities, Value::Null);
        client.open("k.cl");
        let id = client.ask_at("codeAction", "k.cl", 0);
        assert_eq!(client.answer(id).to_string().matches("wavelens.applyEdit").count(), count);
    }
}

#[test]
fn the_format_that_a_client_lists_first_is_used() {
    let folder = Folder::with(&[("k.cl", TEXT)]);
    for formats in [["plaintext", "markdown"], ["markdown", "plaintext"]] {
        let capabilities = json!({ "textDocument": { "hover": { "contentFormat": formats } } });
        let mut client = spawn(&folder).initialised(capabilities, Value::Null);
        client.open("k.cl");
        let hover = client.request("textDocument/hover", client.at("k.cl", "val|ue"));
        assert_eq!(hover["contents"]["kind"], formats[0]);
    }
}

#[test]
fn a_lens_keeps_to_one_line_and_no_hint_is_empty() {
    let text = "kernel void k(global int *p) {\n  enqueue_kernel(get_default_queue(), 0, ndrange_1D(1),\n    ^{\n      *p = 1;\n    });\n}\n";
    let folder = Folder::with(&[("k.cl", text)]);
    let mut client = Client::start(folder.path(), json!({ "options": ["-cl-std=CL2.0"] }));
    client.open("k.cl");
    let lenses = client.request("textDocument/codeLens", client.document("k.cl"));
    let lines =
        |lens: &Value| ["start", "end"].map(|end| lens["range"][end]["line"].as_u64().unwrap());
    assert_eq!(lenses.as_array().unwrap().iter().map(lines).collect::<Vec<_>>(), [[0, 0], [1, 1]]);
    let hints = client.request("textDocument/inlayHint", client.around("k.cl", 0));
    assert!(hints.to_string().contains("VGPR"));
    assert!(hints.as_array().unwrap().iter().all(|hint| hint["label"] != ""), "{hints}");
}
