//! Settings, headers, joined programs and files as people save them.

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, corpus, stride};

const NOTHING: [&str; 0] = [];

#[test]
fn a_missing_macro_is_one_diagnostic_whose_fix_keeps_the_settings_comments() {
    let text = "kernel void k(global int *p) {\n int a[WIDTH];\n for (int i = 0; i < WIDTH; i++) p[i] = a[WIDTH - 1 - i] = 0;\n}";
    let folder = Folder::with(&[
        ("k.cl", text),
        ("wavelens.toml", "# Ours.\ngpus = ['gfx906']   # the lab's\n"),
    ]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    let diagnostics = client.diagnostics("k.cl");
    assert!(
        diagnostics.len() == 1 && diagnostics[0]["code"] == "undeclared-name",
        "{diagnostics:?}"
    );
    let params = json!({ "textDocument": { "uri": client.uri("k.cl") }, "range": diagnostics[0]["range"], "context": { "diagnostics": diagnostics } });
    let command = client.request("textDocument/codeAction", params)[0]["command"].clone();
    client.request("workspace/executeCommand", command);
    client.diagnostics_where("k.cl", <[Value]>::is_empty);
    assert!(folder.read("wavelens.toml").starts_with("# Ours.\ngpus = ['gfx906']   # the lab's\n"));
    assert!(crate::back_end::lens_titles(&mut client, "k.cl")[0].contains("guess"));
}

#[test]
fn a_mistake_in_the_settings_is_located_and_the_last_good_ones_stay() {
    let folder = Folder::with(&[
        ("k.cl", "kernel void k() {}"),
        ("wavelens.toml", "gpus = ['gfx906']\n[variants.old]\ngpus = ['gfx803']\n"),
    ]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    assert_eq!(client.settle("k.cl")["gpu"], "gfx906");
    client.command("wavelens.setVariant", json!("old"));
    assert_eq!(client.settle("k.cl")["gpu"], "gfx803");
    folder.write("draft", "\ngpus = ['gfx9066']\n");
    std::fs::rename(folder.path().join("draft"), folder.path().join("wavelens.toml")).unwrap();
    assert_eq!(
        client.diagnostics_where("wavelens.toml", |all| !all.is_empty())[0]["range"]["start"]["line"],
        1
    );
    assert_eq!(client.settle("k.cl")["gpu"], "gfx803");
    assert_eq!(folder.run("check k.cl").status, 2);
}

#[test]
fn fragments_take_the_context_of_an_includer() {
    let folder = Folder::with(&[
        ("part.h", "sum += step;\n"),
        (
            "a.cl",
            "kernel void a(global int *p, int step) {\n int sum = 0;\n#include \"part.h\"\n *p = sum;\n}",
        ),
        (
            "b.cl",
            "kernel void b(global float *p, float step) {\n float sum = 0;\n#include \"part.h\"\n *p = sum;\n}",
        ),
    ]);
    assert_eq!(folder.check("part.h"), NOTHING);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("part.h");
    for (includer, expected) in [("a.cl", "int sum"), ("b.cl", "float sum")] {
        client.command(
            "wavelens.setIncluder",
            json!({ "uri": client.uri("part.h"), "includer": client.uri(includer) }),
        );
        assert!(
            client
                .request("textDocument/hover", client.at("part.h", "s|um"))
                .to_string()
                .contains(expected)
        );
    }
}

#[test]
fn compile_flags_and_compile_commands_are_read() {
    let text = "kernel void k(global int *p) { *p = WIDTH; }";
    let folder =
        Folder::with(&[("a/k.cl", text), ("a/compile_flags.txt", "-DWIDTH=4\n"), ("b/k.cl", text)]);
    folder.write("b/compile_commands.json", json!([{ "directory": folder.path().join("b"), "file": "k.cl", "command": "clang -c -DWIDTH=4 k.cl" }]).to_string());
    assert_eq!(folder.check("a/k.cl b/k.cl"), NOTHING);
}

#[test]
fn init_reads_the_hosts_defines_and_never_overwrites() {
    let folder = Folder::with(&[
        ("host.c", "const char *options = \"-DWIDTH=48\";"),
        ("include/util.h", "#define TWO 2\n"),
        (
            "kernels/k.cl",
            "#include <util.h>\nkernel void k(global int *p) { *p = WIDTH * HEIGHT * TWO + work_group_reduce_add(1); }",
        ),
    ]);
    assert_eq!(folder.run("init").status, 0);
    let written = folder.read("wavelens.toml");
    assert!(
        written.contains("WIDTH=48") && written.contains("guessed") && written.contains("CL2.0"),
        "{written}"
    );
    assert_eq!(folder.check("kernels"), NOTHING);
    assert!(folder.run("init").status == 2 && folder.read("wavelens.toml") == written);
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let clean = "#include \"sub/a.h\"\n// A comment.\nkernel void k(global int *p) {\n  *p = ONE;\n  local int *q = p;\n}\n";
    let saved: [Vec<u8>; 6] = [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace("A comment", "\x0c").trim_end().into(),
        clean
            .replace("A comment", "caf?")
            .bytes()
            .map(|byte| if byte == b'?' { 0xe9 } else { byte })
            .collect(),
        clean.replace("sub/", "sub\\").into(),
        format!("R\"cl({clean})cl\"\n").into(),
    ];
    let folder = Folder::with(&[
        ("sub/a.h", "#define ONE 1\n"),
        ("wavelens.toml", "\u{feff}gpus = ['gfx906']\r\n"),
    ]);
    for text in saved {
        folder.write("k.cl", &text);
        assert_eq!(
            folder.check("k.cl"),
            ["k.cl:5 clang gfx906"],
            "{}",
            String::from_utf8_lossy(&text)
        );
    }
}

#[test]
fn untitled_buffers_cpp_and_lisp_each_get_their_due() {
    let cpp = "template <class T> T twice(T x) { return 2 * x; }\nkernel void k(global int *p) { *p = twice(*p); }";
    let folder = Folder::with(&[
        ("lisp.cl", ";;; Not ours.\n(defun twice (x) (* 2 x))\n"),
        ("k.clcpp", cpp),
    ]);
    assert_eq!(folder.check("lisp.cl"), ["lisp.cl:1 not-opencl gfx1100"]);
    assert_eq!(folder.check("k.clcpp"), NOTHING);
    let mut client = Client::start(folder.path(), json!({}));
    client.open_as("untitled:Untitled-1", "kernel void k(global int *p) { *p = 1; }");
    client.open("k.clcpp");
    for name in ["untitled:Untitled-1", "k.clcpp"] {
        assert!(crate::back_end::lens_titles(&mut client, name)[0].contains("VGPRs"), "{name}");
    }
}

#[test]
fn with_no_settings_real_projects_open_quietly() {
    for corpus in corpus::all() {
        let files = corpus
            .programs()
            .into_iter()
            .step_by(if corpus.name == "hashcat" { stride(25) } else { stride(3) })
            .collect_vec();
        let arguments = ["check", "--depth", "frontend", "--format", "json"].map(String::from);
        let errors = |file: &String| {
            let output = wavelens_tests::wavelens(&corpus.root(), arguments.iter().chain([file]));
            let rows = output.rows();
            assert!(!rows.is_empty() || output.status == 0, "{file}: {}", output.stderr);
            rows.iter().filter(|row| row["severity"] == "error").count()
        };
        let loud = files.iter().filter(|file| errors(file) > 3).collect_vec();
        assert!(loud.len() * 20 <= files.len().max(20), "{}: {loud:?}", corpus.name);
    }
}

#[test]
fn an_error_directive_that_asks_for_a_macro_is_its_only_diagnostic() {
    let text = "#ifndef WIDTH\n#error \"Define WIDTH\"\n#endif\nkernel void k(global int *p) { *p = WIDTH; }";
    let folder = Folder::with(&[("k.cl", text)]);
    assert_eq!(folder.check("k.cl"), ["k.cl:2 error-directive gfx1100"]);
    folder.run("init");
    assert_eq!(folder.check("k.cl"), NOTHING);
}
