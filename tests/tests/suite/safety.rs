//! Repositories that try to run code, to read what is no file, or to write.

use std::process::Command;

use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, llvm_tool};

use crate::{PLAIN, kernel};

#[test]
fn only_regular_files_are_read() {
    let folder = Folder::with(&[
        ("k.cl", "#include \"pipe.h\"\n"),
        ("asm.cl", &kernel("__asm__(\".incbin \\\"pipe.h\\\"\");")),
    ]);
    assert!(Command::new("mkfifo").arg(folder.path().join("pipe.h")).status().unwrap().success());
    assert_eq!(folder.check("k.cl"), ["k.cl:1 missing-include gfx1100"]);
    assert_eq!(folder.check("asm.cl"), ["asm.cl:1 inline-assembly gfx1100"]);
    folder.write("asm.cl", format!("{PLAIN}__asm__(\".inc\" \"\\x6cude \\\"pipe.h\\\"\");"));
    assert_eq!(folder.check("asm.cl"), ["asm.cl:2 inline-assembly gfx1100"]);
    assert_eq!(folder.run("check pipe.h").status, 2);

    // clang must not find it either, by a way that the analysis does not take.
    folder.write("wavelens.toml", "compile_seconds = 5");
    folder.write("k.cl", "#if __has_include(\"pipe.h\")\n#include \"pipe.h\"\n#endif\n");
    assert!(folder.check("k.cl").is_empty());
    folder.write(
        "k.cl",
        "#if __has_embed(\"pipe.h\")\n#error\n#endif\n#pragma GCC dependency \"pipe.h\"\n",
    );
    assert_eq!(folder.check("k.cl"), ["k.cl:4 clang gfx1100"]);
    for name in ["pipe.h", "/dev/zero"] {
        folder.write("k.cl", format!("constant char bytes[] = {{\n#embed \"{name}\"\n}};\n"));
        assert!(folder.check("k.cl").contains(&"k.cl:2 clang gfx1100".into()), "{name}");
    }
}

#[test]
fn a_repository_chooses_no_program_and_writes_no_file() {
    let options = "options = ['-fplugin=./a.so', '-o', 'written', '-I@more', '-Xclang', '-load', '-save-temps', '-Wp,-MD,written']";
    let folder = Folder::with(&[("k.cl", PLAIN), ("wavelens.toml", options)]);
    let rows = folder.run("check --format json k.cl").rows();
    assert!(
        rows.len() == 5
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
    folder.write("error.cl", "#error [link](command:run) {0}\n");
    let log = folder.run("check --format sarif error.cl").stdout;
    assert!(log.contains(r"\\[link\\](command:run) {{0}}"), "{log}");
    let page = folder.run("stats --format html k.cl").stdout;
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    let hover = client.request("textDocument/hover", client.at("k.cl", "void |k"));
    let hover = hover["contents"]["value"].as_str().unwrap();
    assert!(hover.contains("\\<img") && hover.contains("\\[link"), "{hover}");
}

#[test]
fn a_repositorys_own_device_libraries_cannot_include_files() {
    let folder = Folder::with(&[
        ("k.cl", PLAIN),
        ("opencl.c", "__asm__(\".include \\\"more.s\\\"\");"),
        ("ocml.c", ""),
        ("ockl.c", ""),
        ("more.s", ""),
        ("wavelens.toml", "device_libs = '.'"),
    ]);
    let flags = "-target amdgcn-amd-amdhsa -mcode-object-version=5 -nogpulib -c -emit-llvm";
    let mut clang = Command::new(llvm_tool("clang"));
    clang.current_dir(folder.path()).args(flags.split(' ')).args(["opencl.c", "ocml.c", "ockl.c"]);
    assert!(clang.status().unwrap().success());
    folder.write("more.s", ".error \"it was read\"\n");
    for standard in ["CL1.2", "CL2.0"] {
        let output = folder.run(&format!("stats --format json k.cl -- -cl-std={standard}"));
        let is_refused = output.stderr.contains("are refused, since they can read files");
        assert!(is_refused && !output.stderr.contains("it was read"), "{}", output.stderr);
        assert!(output.status != 0 && output.rows().is_empty(), "{}", output.stdout);
    }
    folder.write("opencl.bc", "not bitcode");
    let output = folder.run("stats k.cl");
    assert!(
        output.status == 2 && output.stderr.contains("opencl.bc cannot be used"),
        "{}",
        output.stderr
    );
}
