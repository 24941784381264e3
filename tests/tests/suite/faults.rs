//! Limits, unsafe repositories, and tools that fail or are missing.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, Output, binary};

const PLAIN: &str = "kernel void k(global int *p) { *p = 1; }\n";

fn kernel(statements: &str) -> String {
    format!("kernel void k(global int *p) {{ {statements} }}\n")
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let doubling: String = (1..=40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    let folder = Folder::with(&[]);
    for (text, named) in [
        (kernel(&format!("*p = {}1{};", "(".repeat(2000), ")".repeat(2000))), "256"),
        (kernel(&format!("{}{}", "{".repeat(100_000), "}".repeat(100_000))), "256"),
        (kernel(&format!("*p = {}1;", "p[1] + ".repeat(100_000))), "10000"),
        (kernel(&format!("*p = {}1;", "- ".repeat(100_000))), "256"),
        (format!("#define M0 ;\n{doubling}M40\n"), "000000"),
        (format!("#define F(x) x\nint {}a{};", "F(".repeat(5000), ")".repeat(5000)), "256"),
        (format!("#if {}1{}\n#endif\n", "(".repeat(5000), ")".repeat(5000)), "256"),
        ("#include \"k.cl\"\n#include \"k.cl\"\n".into(), "200"),
    ] {
        folder.write("k.cl", &text);
        let rows = folder.run("check --format json k.cl").rows();
        assert!(
            rows.len() == 1
                && rows[0]["code"] == "limit"
                && rows[0]["message"].as_str().unwrap().contains(named),
            "{}: {rows:?}",
            &text[..30]
        );
    }
    folder.write("k.cl", vec![b' '; 33 << 20]);
    let large = folder.run("check k.cl");
    assert!(large.status != 0 && (large.stdout + &large.stderr).contains("32"));
}

#[test]
fn only_regular_files_are_read() {
    let folder = Folder::with(&[
        ("k.cl", "#include \"pipe.h\"\n"),
        ("asm.cl", &kernel("__asm__(\".incbin \\\"pipe.h\\\"\");")),
    ]);
    assert!(Command::new("mkfifo").arg(folder.path().join("pipe.h")).status().unwrap().success());
    assert_eq!(folder.check("k.cl"), ["k.cl:1 missing-include gfx1100"]);
    assert_eq!(folder.check("asm.cl"), ["asm.cl:1 inline-assembly gfx1100"]);
    assert_eq!(folder.run("check pipe.h").status, 2);
}

#[test]
fn a_compile_that_hangs_or_crashes_costs_one_result() {
    let folder = Folder::with(&[
        ("wavelens.toml", "compile_seconds = 2\n"),
        (
            "slow.cl",
            &kernel(
                "_Pragma(\"unroll 1000000\") for (int i = 1; i < 1000000; i++) p[i] += p[i + 1] / i;",
            ),
        ),
        (
            "crash.cl",
            &kernel(
                "void (^b)(void) = ^{}; enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), (b));",
            ),
        ),
        ("debug.cl", &format!("#pragma clang __debug crash\n{PLAIN}")),
    ]);
    assert_eq!(folder.check("slow.cl debug.cl"), ["slow.cl:1 compiler-crash gfx1100"]);
    let rows = folder.run("check --format json crash.cl -- -cl-std=CL2.0").rows();
    assert!(
        rows.len() == 1 && rows[0]["code"] == "compiler-crash" && rows[0]["severity"] == "warning",
        "{rows:?}"
    );
}

#[test]
fn a_repository_chooses_no_program_and_writes_no_file() {
    let options = "options = ['-fplugin=./a.so', '-o', 'written', '-I@more', '-Xclang', '-load', '-save-temps', '-Wp,-MD,written']";
    let folder = Folder::with(&[("k.cl", PLAIN), ("wavelens.toml", options)]);
    let rows = folder.run("check --format json k.cl").rows();
    assert!(
        rows.len() == 6
            && rows.iter().all(|row| row["code"] == "build-option" && row["severity"] == "warning"),
        "{rows:?}"
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    folder.write("wavelens.toml", "clang = './mine'");
    assert_eq!(folder.run("check k.cl").status, 2);
}

#[test]
fn source_text_stays_text() {
    let text = "/// <img src=x> [link](command:run)\nkernel void k(global int *p) { *p = 1; /* </pre><script> */ }\n";
    let folder = Folder::with(&[("k.cl", text)]);
    let page = folder.run("stats --format html k.cl").stdout;
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    let hover = client.request("textDocument/hover", client.at("k.cl", "void |k"));
    let hover = hover["contents"]["value"].as_str().unwrap();
    assert!(hover.contains("\\<img") && hover.contains("\\[link"), "{hover}");
}

#[test]
fn without_a_compiler_the_analysis_works_and_one_message_says_what_to_install() {
    let folder = Folder::with(&[("k.cl", PLAIN), ("bad.cl", "void f(int count) { cuont = 1; }")]);
    for variable in ["WAVELENS_CLANG", "WAVELENS_DEVICE_LIBS"] {
        let output = Output::of(
            Command::new(binary())
                .current_dir(folder.path())
                .env(variable, "absent")
                .args(["check", "."]),
        );
        assert!(
            output.stdout.contains("undeclared-name")
                && output.stderr.to_lowercase().matches("install").count() == 1,
            "{}{}",
            output.stdout,
            output.stderr
        );
    }
}

#[test]
fn killed_workers_are_replaced_and_nothing_outlives_the_server() {
    let (folder, temporary) = (Folder::with(&[("k.cl", PLAIN)]), Folder::with(&[]));
    let mut client = Client::spawn(
        Command::new(binary()).arg("lsp").env("TMPDIR", temporary.path()),
        folder.path(),
    )
    .initialised(json!({}), json!({}));
    client.open("k.cl");
    client.settle("k.cl");
    assert!(
        Command::new("kill")
            .arg("-9")
            .args(client.children().iter().map(u32::to_string))
            .status()
            .unwrap()
            .success()
    );
    client.replace("k.cl", "= 1", "+= 2");
    assert_eq!(client.request("wavelens/stats", client.document("k.cl"))[0]["kernel"], "k");
    client.command("wavelens.showIsa", client.document("k.cl"));

    // An editor that is killed closes the pipe.
    let children = client.children();
    drop(client);
    let is_running = |id: &u32| std::fs::read_link(Path::new(&format!("/proc/{id}/exe"))).is_ok();
    assert!((0..600).any(|_| !children.iter().any(is_running) || {
        std::thread::sleep(Duration::from_millis(100));
        false
    }));
    assert_eq!(std::fs::read_dir(temporary.path()).unwrap().count(), 0);
}
