//! Typing in host files, beside clangd where it reads their language.

use std::process::{Command, Stdio};

use itertools::Itertools;
use serde_json::json;
use wavelens_tests::client::{Client, full_capabilities};
use wavelens_tests::{Folder, corpus, llvm_tool};

use crate::session::{GPU, milliseconds};
use crate::table::{heading, median};

const ROUNDS: usize = 7;
const ARGUMENTS: usize = 16;

/// A C host with ten kernels in strings, and functions that each set one's arguments.
fn generated_host(functions: usize) -> String {
    let parameters = (0..ARGUMENTS).map(|index| format!("int a{index}")).join(", ");
    let calls = (1..=ARGUMENTS)
        .map(|index| format!("  clSetKernelArg(kernel, {index}, sizeof size, &size);\n"))
        .join("");
    let source = |number| {
        format!(
            "const char *source{number} = \"kernel void k{number}(global int *p, {parameters}) {{\\n\"\n\
             \"  p[get_global_id(0)] = a0; }}\";\n"
        )
    };
    let function = |number| {
        format!(
            "void launch{number}(cl_program program, int size) {{\n  \
             cl_kernel kernel = clCreateKernel(program, \"k{}\", 0);\n{calls}}}\n",
            number % 10
        )
    };
    format!(
        "#include <CL/cl.h>\n{}{}",
        (0..10).map(source).join(""),
        (0..functions).map(function).join("")
    )
}

/// The time from inserting each round's text before `place` to diagnostics that hold `word`.
fn typing(client: &mut Client, file: &str, place: &str, text: &str, word: &str) -> f64 {
    median(ROUNDS, |_| {
        let start = client.text(file).rfind(place).expect("the file has a place to edit");
        let mut change = client.prepare_edit(file, start..start, text);
        change["wantDiagnostics"] = json!(true);
        let time = milliseconds(|| {
            client.notify("textDocument/didChange", change);
            client.diagnostics_where(file, |all| json!(all).to_string().contains(word));
        });
        client.edit(file, start..start + text.len(), "");
        let rest = client.ask(
            "wavelens/status",
            json!({ "textDocument": { "uri": client.uri(file) }, "wait": true }),
        );
        client.answer(rest);
        std::thread::sleep(std::time::Duration::from_millis(300));
        time
    })
}

fn row(folder: &Folder, file: &str) {
    let mut client = Client::start(folder.path(), json!({ "gpus": [GPU], "compiler": "llvm" }));
    let opening = milliseconds(|| {
        client.open(file);
        client.diagnostics_where(file, |_| true);
    });
    client.settle(file);
    let inside = typing(&mut client, file, "get_global_id", "absent + ", "absent");
    let (outside, clangd) = if file.ends_with(".c") {
        let mut command = Command::new(llvm_tool("clangd"));
        let mut clangd = Client::spawn(command.stderr(Stdio::null()), folder.path())
            .initialised(full_capabilities(), json!({}));
        clangd.open(file);
        clangd.diagnostics_where(file, |_| true);
        let peer = typing(&mut clangd, file, "sizeof size", "absent + ", "absent");
        (typing(&mut client, file, "sizeof size", "2 * ", "host-argument"), format!("{peer:.1}"))
    } else {
        (typing(&mut client, file, "import ", "pass; ", ""), String::new())
    };
    let lines = client.text(file).lines().count();
    println!("| {file} | {lines} | {opening:.1} | {inside:.1} | {outside:.1} | {clangd} |");
}

pub fn run() {
    heading(&["File", "Lines", "Open", "Edit in a string", "Edit outside", "clangd's edit"]);
    let folder = corpus::python_hosts();
    for file in ["transpose.py", "black-hole-accretion.py", "test_wrapper.py"] {
        row(&folder, file);
    }
    for functions in [10, 200] {
        let file = format!("{functions}-functions.c");
        row(&Folder::with(&[(&file, &generated_host(functions))]), &file);
    }
}
