//! The editing features, through the server.

use serde_json::{Value, json};
use wavelens_tests::Folder;
use wavelens_tests::client::Client;

const HEADER: &str = "/// Twice as much.\nstatic float twice(float value) { return 2 * value; }\ntypedef struct { char tag; float4 colour; } Pixel;\n";
const MAIN: &str = "#include \"util.h\"
#define APPLY(f, x) f(x)
kernel void shade(global Pixel *pixels)
{
    float4 colour = pixels[0].colour; // 𝛑
    colour.x = APPLY(twice, colour.y);
#ifdef NEVER
    colour.y = twice(1);
#endif
    pixels[0].colour = clamp(colour, 0.0f, 1.0f);
}
";

fn project() -> (Folder, Client) {
    let other = "#include \"util.h\"\nkernel void other(global float *p) { *p = twice(*p); }\n";
    let folder = Folder::with(&[("util.h", HEADER), ("k.cl", MAIN), ("other.cl", other)]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    (folder, client)
}

fn at(client: &mut Client, method: &str, marked: &str) -> Value {
    client.request(&format!("textDocument/{method}"), client.at("k.cl", marked))
}

fn labels(client: &mut Client, marked: &str) -> Vec<String> {
    let items = at(client, "completion", marked)["items"].as_array().unwrap().clone();
    items.iter().map(|item| item["label"].as_str().unwrap().into()).collect()
}

#[test]
fn hovers_read_as_people_write() {
    let (_folder, mut client) = project();
    for (marked, expected) in [
        ("tw|ice, colour", "Twice as much"),
        ("twice, col|our", "float4 colour"),
        ("global Pi|xel", "32 bytes"),
        ("= AP|PLY", "twice(colour.y)"),
        ("cl|amp", "gentype"),
    ] {
        let hover = at(&mut client, "hover", marked).to_string();
        assert!(hover.contains(expected), "{marked}: {hover}");
    }
}

#[test]
fn completion_works_in_half_typed_code() {
    let (_folder, mut client) = project();
    client.replace(
        "k.cl",
        "    colour.x =",
        "    pixels->\n    colour.\n    get_glob\n    colour.x =",
    );
    assert_eq!(labels(&mut client, "pixels->|\n"), ["tag", "colour"]);
    client.replace("k.cl", "pixels->\n", "");
    let swizzles = labels(&mut client, "colour.|\n");
    assert!(swizzles.contains(&"w".into()) && !swizzles.contains(&"s4".into()), "{swizzles:?}");
    client.replace("k.cl", "colour.\n", "");
    assert!(labels(&mut client, "get_glob|").contains(&"get_global_id".into()));
    client.replace("k.cl", "#define", "#pragma OPENCL EXTENSION cl_khr_fp\n#define");
    assert!(labels(&mut client, "cl_khr_fp|").contains(&"cl_khr_fp64".into()));
}

#[test]
fn signature_help_folds_overloads() {
    let (_folder, mut client) = project();
    let help = at(&mut client, "signatureHelp", "clamp(colour, |0.0f");
    assert!(help["signatures"].as_array().unwrap().len() <= 4, "{help}");
    assert_eq!(help["activeParameter"], 1);
}

#[test]
fn navigation_crosses_files_and_macros() {
    let (_folder, mut client) = project();
    let definition = &at(&mut client, "definition", "tw|ice, colour")[0];
    assert_eq!(
        (definition["uri"].as_str().unwrap(), &definition["range"]["start"]["line"]),
        (client.uri("util.h").as_str(), &json!(1))
    );
    let builtin = at(&mut client, "definition", "cl|amp");
    let path =
        url::Url::parse(builtin[0]["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    assert!(std::fs::read_to_string(path).unwrap().contains("clamp("));

    let item = at(&mut client, "prepareCallHierarchy", "tw|ice, colour")[0].clone();
    let callers = client.request("callHierarchy/incomingCalls", json!({ "item": item }));
    let mut names: Vec<_> = callers
        .as_array()
        .unwrap()
        .iter()
        .map(|call| call["from"]["name"].as_str().unwrap())
        .collect();
    names.sort();
    assert_eq!(names, ["other", "shade"]);
    assert_eq!(client.request("workspace/symbol", json!({ "query": "othe" }))[0]["name"], "other");
    assert_eq!(
        client.request("textDocument/documentLink", client.document("k.cl"))[0]["target"],
        client.uri("util.h")
    );
}

#[test]
fn rename_reaches_inactive_branches_and_refuses_clashes() {
    let (_folder, mut client) = project();
    let mut params = client.at("k.cl", "tw|ice, colour");
    params["newName"] = json!("doubled");
    let edit = client.request("textDocument/rename", params.clone());
    let counts = ["k.cl", "util.h", "other.cl"]
        .map(|name| edit["changes"][client.uri(name)].as_array().map(Vec::len));
    assert_eq!(counts, [Some(2), Some(1), Some(1)], "{edit}");

    params["newName"] = json!("colour");
    let id = client.ask("textDocument/rename", params);
    assert!(client.answer(id)["error"]["message"].as_str().unwrap().contains("colour"));

    let mut params = client.at("k.cl", "sh|ade");
    params["newName"] = json!("paint");
    client.request("textDocument/rename", params);
    client.wait_for(|message| {
        message["method"] == "window/showMessage" && message.to_string().contains("clCreateKernel")
    });
}

#[test]
fn the_whole_document_has_symbols_tokens_folds_hints_and_a_format() {
    let (folder, mut client) = project();
    folder.write(".clang-format", "IndentWidth: 3\n");
    let mut params = client.document("k.cl");
    params["options"] = json!({ "tabSize": 8, "insertSpaces": true });
    params["range"] =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 11, "character": 0 } });
    params["positions"] = json!([{ "line": 5, "character": 6 }]);
    for (method, expected) in [
        ("documentSymbol", "\"shade\""),
        ("foldingRange", "\"startLine\":6"),
        ("inlayHint", "minval:"),
        ("selectionRange", "\"parent\""),
        ("semanticTokens/full", "\"data\":[1,8,5"),
        ("formatting", "n   float4 colour"),
    ] {
        let answer = client.request(&format!("textDocument/{method}"), params.clone()).to_string();
        assert!(answer.contains(expected), "{method}: {answer}");
    }
}

#[test]
fn a_misspelling_has_one_diagnostic_and_a_fix() {
    let (_folder, mut client) = project();
    client.replace("k.cl", "clamp(colour", "clamp(color");
    let diagnostics = client.diagnostics("k.cl");
    assert_eq!(diagnostics.len(), 1, "{diagnostics:?}");
    let params = json!({ "textDocument": { "uri": client.uri("k.cl") }, "range": diagnostics[0]["range"], "context": { "diagnostics": diagnostics } });
    let actions = client.request("textDocument/codeAction", params);
    assert_eq!(
        actions[0]["edit"]["changes"][client.uri("k.cl")][0]["newText"],
        "colour",
        "{actions}"
    );
}
