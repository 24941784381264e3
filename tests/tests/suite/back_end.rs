//! clang's diagnostics, lenses and the back end's errors.

use serde_json::{Value, json};
use wavelens_tests::Folder;
use wavelens_tests::client::Client;

pub fn lens_titles(client: &mut Client, name: &str) -> Vec<String> {
    client.settle(name);
    let lenses = client.request("textDocument/codeLens", client.document(name));
    lenses
        .as_array()
        .unwrap()
        .iter()
        .map(|lens| lens["command"]["title"].as_str().unwrap().into())
        .collect()
}

#[test]
fn an_edit_compiles_only_its_kernel_and_a_comment_none() {
    let text = "#define COPY(name) kernel void name(global int *p) { p[0] = p[1]; }\nCOPY(first)\nkernel void second(global float *p) {\n  p[0] = p[1] * p[2];\n}\n";
    let folder = Folder::with(&[("k.cl", text)]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    let titles = lens_titles(&mut client, "k.cl");
    assert!(
        titles.len() == 2
            && titles[0].starts_with("gfx1100 · 2 VGPRs · ")
            && titles[0].ends_with("16/16 waves"),
        "{titles:?}"
    );
    let hover = |client: &mut Client, marked| {
        client.request("textDocument/hover", client.at("k.cl", marked)).to_string()
    };
    assert!(hover(&mut client, "sec|ond").contains("s_load_b64"));
    assert!(hover(&mut client, "p[1] |* p[2]").contains("v_mul_f32"));

    client.replace("k.cl", "p[1] * p[2]", "tan(p[1])");
    assert_eq!(client.settle("k.cl")["compiled"], json!(["second"]));
    assert!(lens_titles(&mut client, "k.cl")[1].contains(" VGPRs (+"));
    client.replace("k.cl", "COPY(first)", "// A comment.\nCOPY(first)");
    assert_eq!(client.settle("k.cl")["compiled"], json!([]));
    assert!(hover(&mut client, "p[0] |= tan").contains("VALU"));
}

#[test]
fn clang_reads_unsaved_headers_and_gives_notes() {
    let folder = Folder::with(&[
        ("a.h", "void take(global int *p);\n"),
        ("k.cl", "#include \"a.h\"\nvoid f(global int *p) { take(p); }\n"),
    ]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    client.open("a.h");
    assert_eq!(client.diagnostics("k.cl"), Vec::<Value>::new());
    client.replace("a.h", "global", "local");
    let diagnostics = client.diagnostics("k.cl");
    assert!(
        diagnostics[0]["message"].as_str().unwrap().contains("address space"),
        "{diagnostics:?}"
    );
    assert_eq!(diagnostics[0]["range"]["start"], client.at("k.cl", "take(|p)")["position"]);
    assert_eq!(diagnostics[0]["relatedInformation"][0]["location"]["uri"], client.uri("a.h"));
}

#[test]
fn back_end_errors_land_on_their_line_and_their_gpus() {
    let folder = Folder::with(&[
        (
            "lds.cl",
            "kernel void k(global int *p) {\n local int big[10000];\n big[p[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); p[1] = big[p[2]];\n}",
        ),
        (
            "asm.cl",
            "kernel void k(global int *p) {\n int a;\n __asm__(\"v_add3_u32 %0, 1, 2, 3\" : \"=v\"(a));\n *p = a;\n}",
        ),
        (
            "undefined.cl",
            "int elsewhere(int);\nkernel void k(global int *p) {\n *p = elsewhere(1);\n}",
        ),
    ]);
    let check = |file| folder.check(&format!("--gpu gfx600 --gpu gfx900 {file}"));
    assert_eq!(check("lds.cl"), ["lds.cl:1 local-memory gfx600"]);
    assert_eq!(check("asm.cl"), ["asm.cl:3 inline-assembly gfx600"]);
    assert_eq!(check("undefined.cl"), ["undefined.cl:3 undefined-function gfx600,gfx900"]);
    assert_eq!(folder.run("stats --format json undefined.cl").rows(), Vec::<Value>::new());
}

#[test]
fn the_r600_family_has_gprs_a_stack_and_isa() {
    let folder = Folder::with(&[(
        "k.cl",
        "kernel void k(global int *p) { for (int i = 0; i < p[0]; i++) p[get_global_id(0) + i] += i; }",
    )]);
    let row = &folder.run("stats --format json --gpu cayman k.cl").rows()[0];
    assert!(row["vgprs"].as_u64() > Some(0) && row["stack_size"].as_u64() > Some(0), "{row}");
    assert!(folder.run("isa --gpu cayman k.cl").stdout.contains("LOOP_START"));
}
