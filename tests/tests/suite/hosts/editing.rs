//! A host's file in the server.

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_tests::Folder;
use wavelens_tests::client::{Client, POSITION_REQUESTS, edited};

use super::{SCALING, opened};

fn scaling() -> (Folder, Client) {
    let folder = Folder::with(&[("host.c", SCALING)]);
    let client = opened(&folder, "host.c");
    (folder, client)
}

fn lenses(client: &mut Client, name: &str) -> Vec<(u64, String)> {
    client.settle(name);
    let all = client.request("textDocument/codeLens", client.document(name));
    let describe = |lens: &Value| {
        (lens["range"]["start"]["line"].as_u64().unwrap(), lens["command"]["title"].to_string())
    };
    all.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_string_has_hovers_completion_tokens_and_isa() {
    let (_folder, mut client) = scaling();
    let hover = client.request("textDocument/hover", client.at("host.c", "*= ga|in"));
    assert!(hover["contents"]["value"].as_str().unwrap().contains("float gain"), "{hover}");
    assert_eq!(hover["range"]["start"], client.at("host.c", "*= |gain")["position"]);
    let items = client.request("textDocument/completion", client.at("host.c", "get_glo|bal"));
    assert!(items.to_string().contains("get_global_size"));
    let tokens = client.request("textDocument/semanticTokens/full", client.document("host.c"));
    let steps = tokens["data"].as_array().unwrap().iter().step_by(5);
    let lines = steps.scan(0, |line, step| {
        *line += step.as_u64().unwrap();
        Some(*line)
    });
    assert_eq!(lines.dedup().collect_vec(), [2, 3, 4]);
    let isa = client.request("wavelens/lineIsa", client.at("host.c", "*= |gain"));
    assert!(isa["instructions"].to_string().contains("v_mul_f32"), "{isa}");
}

#[test]
fn an_edit_outside_the_strings_moves_the_lens_and_compiles_nothing() {
    let folder = Folder::with(&[("host.c", SCALING)]);
    let mut client = Client::start_logging(folder.path(), json!({}));
    client.open("host.c");
    let [(2, title)] = &lenses(&mut client, "host.c")[..] else { panic!() };
    let compiles = || folder.read("log").matches(" took ").count();
    let before = compiles();
    client.replace("host.c", "static", "int half_typed(;\n\nstatic");
    assert_eq!(lenses(&mut client, "host.c"), [(4, title.clone())]);
    assert_eq!(compiles(), before);
    client.replace("host.c", "*= gain", "/= gain");
    assert_ne!(&lenses(&mut client, "host.c")[0].1, title);
    assert!(compiles() > before);
}

#[test]
fn programs_of_one_file_are_kept_apart() {
    let [small, large] = ["16", "64"].map(crate::lds_kernel);
    let folder = Folder::with(&[("host.py", &format!("a = '''{small}'''\nb = '''{large}'''\n"))]);
    let mut client = opened(&folder, "host.py");
    client.settle("host.py");
    let all = client.request("textDocument/codeLens", client.document("host.py"));
    let header = |lens: &Value| {
        let isa = client.request("wavelens/isa", lens["command"]["arguments"][0].clone());
        isa["text"].as_str().unwrap().lines().next().unwrap().to_owned()
    };
    let headers = all.as_array().unwrap().iter().map(header).collect_vec();
    assert!(headers[0].contains("16 B") && headers[1].contains("64 B"), "{headers:?}");
}

#[test]
fn the_hosts_own_code_gets_no_answer() {
    let (_folder, mut client) = scaling();
    client.settle("host.c");
    let offset = SCALING.find("factor").unwrap() + 2;
    let whole_file = ["semanticTokens/full", "inlayHint", "codeAction"];
    let requests = POSITION_REQUESTS.iter().filter(|request| !whole_file.contains(request));
    for request in requests.chain(&["formatting", "rangeFormatting"]) {
        let id = client.ask_at(request, "host.c", offset);
        let answer = client.answer(id);
        assert!(answer["error"].is_null(), "{request}: {answer}");
        assert!(answer["result"].is_null() || answer["result"] == json!([]), "{request}: {answer}");
    }
}

/// The host after the first fix, which must leave no diagnostic.
fn fixed(name: &str, text: &str) -> String {
    let folder = Folder::with(&[(name, text)]);
    let mut client = opened(&folder, name);
    let range = client.diagnostics(name)[0]["range"].clone();
    let params = json!({ "range": range, "context": { "diagnostics": [], "only": ["quickfix"] } });
    let actions = client.request_about("textDocument/codeAction", name, params);
    let text = edited(text, &actions[0]["edit"]["changes"][client.uri(name)]);
    client.set_text(name, &text);
    assert_eq!(client.diagnostics(name), [Value::Null; 0], "{text}");
    text
}

#[test]
fn a_fix_is_escaped_for_its_string() {
    let race = crate::dry_run::REVERSAL;
    let mended = race.replace("  p[get", "  barrier(CLK_LOCAL_MEM_FENCE);\n  p[get");
    let literals = |text: &str| text.lines().map(|line| format!("\"{line}\\n\"\n")).join("");
    let in_c = |text: &str| format!("const char *s =\n{};\n", literals(text));
    assert_eq!(fixed("host.c", &in_c(race)), in_c(&mended));
    let on_one_line = |text: &str| format!("s = {text:?}\n");
    assert_eq!(fixed("host.py", &on_one_line(race)), on_one_line(&mended));
    let raw = |text: &str| format!("const S: &str = r\"{text}\";\n");
    assert_eq!(fixed("host.rs", &raw(race)), raw(&mended));
}

#[test]
fn any_edits_leave_what_a_fresh_reading_gives() {
    let (folder, mut client) = scaling();
    let mut random = fastrand::Rng::with_seed(18);
    for round in 0..30 {
        client.set_text("host.c", SCALING);
        for _ in 0..3 {
            let start = random.usize(0..client.text("host.c").len() - 4);
            let new = random.choice(["\"", "\n", "x", "", "(", "/*", "\\", "1"]).unwrap();
            client.edit("host.c", start..start + random.usize(0..4), new);
            client.ask_at(random.choice(POSITION_REQUESTS).unwrap(), "host.c", start);
        }
        let (kept, text) = (client.diagnostics("host.c"), client.text("host.c").to_owned());
        let mut fresh = Client::start(folder.path(), json!({}));
        fresh.open_as("host.c", &text);
        assert_eq!(kept, fresh.diagnostics("host.c"), "round {round}:\n{text}");
    }
    let has_panicked = |message: &&Value| message["error"]["code"] == -32603;
    assert_eq!(client.inbox.iter().find(has_panicked), None);
}
