//! A captured program is found in the project's files, however the host put it together.

use wavelens_tests::{Folder, reference};

use super::{FILE, builds, capture, rows};

const HELPER: &str = "// Shared.\n#define ROOM (N * 4)\nint twice(int x) { return 2 * x; }\n";
const KERNEL: &str = "/* Main. */\nkernel void k(global int *p) {\n  local volatile char room[ROOM];\n  room[*p] = twice(*p);\n}\n";

/// After the capture the helper is edited, and the kernel's figures must follow.
#[track_caller]
fn assert_live(files: &[(&str, &str)], body: &str) -> Folder {
    let folder = Folder::with(files);
    let output = capture(&folder, &["gfx906"], body);
    assert!(
        !output.stderr.contains("warning") && !output.stderr.contains("no file"),
        "{}",
        output.stderr
    );
    assert_eq!(rows(&folder, ".", &["lds_bytes", "assumed"]), ["./src/k.cl k gfx906 64"]);
    folder.write(files[0].0, files[0].1.replace("N * 4", "N * 8"));
    assert_eq!(rows(&folder, "src/k.cl", &["lds_bytes"]), ["src/k.cl k gfx906 128"]);
    assert_eq!(folder.check("."), [""; 0]);
    folder
}

#[test]
fn joined_behind_defines_and_stripped_of_comments() {
    let body = r"
import re
strip = lambda name: re.sub(r'//.*|/\*.*\*/', '', read(name)).replace('  ', '')
build('#define N 16\n' + strip('src/a.cl') + '#line 1\n' + strip('src/k.cl'))";
    assert_live(&[("src/a.cl", HELPER), ("src/k.cl", KERNEL)], body);
}

#[test]
fn in_raw_strings() {
    let [helper, kernel] = [HELPER, KERNEL].map(|text| format!("// Licence.\nR\"({text})\"\n"));
    let body = "build(''.join(read(name).split('R\"(')[1][:-3] for name in ('src/a.opencl', 'src/k.cl')), '-DN=16')";
    assert_live(&[("src/a.opencl", &helper), ("src/k.cl", &kernel)], body);
}

#[test]
fn with_includes_pasted_or_stripped() {
    let kernel = format!("#include \"a.h\"\n#include \"for_the_ide.h\"\n{KERNEL}");
    let body = r#"build(read('src/k.cl').replace('#include "a.h"', read('inc/a.h')).replace('#include "for_the_ide.h"', ''), '-DN=16')"#;
    assert_live(&[("inc/a.h", HELPER), ("src/k.cl", &kernel)], body);
}

#[test]
fn within_a_conditional_that_the_host_adds() {
    let body = r"build('#if N\n' + read('src/a.cl') + read('src/k.cl') + '#endif\n', '-DN=16')";
    assert_live(&[("src/a.cl", HELPER), ("src/k.cl", KERNEL)], body);
}

#[test]
fn as_headers_that_are_handed_to_the_compiler() {
    let kernel = format!("#include \"config.h\"\n#include \"helper.h\"\n{KERNEL}");
    let body = r#"
texts = {'config.h': '#define N 16', 'helper.h': read('src/a.cl'), 'k.cl': read('src/k.cl')}
program = cl._cl._Program(context, '#include "k.cl"')
program.compile(b'', None, [(name, cl._cl._Program(context, text)) for name, text in texts.items()])
cl._cl._Program.link(context, [program], b'')"#;
    assert_live(&[("src/a.cl", HELPER), ("src/k.cl", &kernel)], body);
}

#[test]
fn with_a_generated_header_that_is_gone_afterwards_and_in_another_folder_later() {
    let kernel = format!("#include <config.h>\n#include <a.h>\n{KERNEL}");
    let body = r#"
import tempfile
with tempfile.TemporaryDirectory() as folder:
    open(folder + '/config.h', 'w').write('#define N 16')
    os.chdir('src')
    build(read('k.cl'), f'-I {folder} -I"{os.getcwd()}/../inc"')"#;
    let folder = assert_live(&[("inc/a.h", HELPER), ("src/k.cl", &kernel)], body);
    assert!(!folder.read(FILE).contains(std::env::temp_dir().to_str().unwrap()));
    let moved = Folder::copy_of(folder.path());
    drop(folder);
    for compiler in [reference::Plain::Llvm22, reference::Plain::Comgr] {
        assert_eq!(
            rows(&moved, &format!("--compiler {} .", compiler.choice()), &["lds_bytes"]),
            ["./src/k.cl k gfx906 128"]
        );
    }
}

#[test]
fn sources_that_are_linked_are_joined_and_say_so() {
    let kernel = format!("int twice(int);\n#define ROOM (N * 4)\n{KERNEL}");
    let folder = Folder::with(&[("a.cl", HELPER), ("k.cl", &kernel)]);
    let body = "
parts = [cl._cl._Program(context, read(name)) for name in ('k.cl', 'a.cl')]
[part.compile(b'-DN=16', None, []) for part in parts]
cl.Kernel(cl._cl._Program.link(context, parts, b''), 'k')";
    capture(&folder, &["gfx906"], body);
    assert_eq!(rows(&folder, ".", &["assumed"]), ["./k.cl k gfx906 joined, where the host links"]);
}

#[test]
fn a_file_with_the_same_tokens_and_another_meaning_is_not_taken() {
    let text = "#define F(x) 8\nkernel void k(global int *p) { *p = F(1); }\n";
    let folder = Folder::with(&[("k.cl", &text.replace("F(x)", "F (x)"))]);
    capture(&folder, &["gfx906"], &format!("build({text:?})"));
    let stored = builds(&folder)[0]["sources"][0].as_str().unwrap().to_owned();
    assert!(stored.starts_with(&format!("{FILE}/k-")), "{stored}");
    assert!(folder.run(&format!("isa {stored}")).stdout.contains("v_mov_b32_e32 v1, 8"));
}

#[test]
fn linked_sources_that_would_clash_as_one_text_stay_apart_with_no_error() {
    let kernel = "int twice(int);\nkernel void k(global int *p) {\n#ifndef FAST\n*p = 1;\n#endif\n*p = twice(*p); }\n";
    let record = "typedef struct { float x; } S;\n";
    for (in_helper, in_kernel) in [("#define FAST\n", ""), (record, record)] {
        let folder = Folder::with(&[
            ("a.cl", &format!("{in_helper}{HELPER}")),
            ("k.cl", &format!("{in_kernel}{kernel}")),
        ]);
        let body = "
parts = [cl._cl._Program(context, read(name)) for name in ('k.cl', 'a.cl')]
[part.compile(b'', None, []) for part in parts]
cl._cl._Program.link(context, parts, b'')";
        capture(&folder, &["gfx906"], body);
        let output = folder.run("check --format json .");
        let found = output
            .rows()
            .into_iter()
            .map(|found| format!("{} {}", found["severity"], found["code"]));
        assert_eq!(
            (output.status, found.collect::<Vec<_>>()),
            (2, vec![r#""info" "undefined-function""#.to_owned()])
        );
    }
}

#[test]
fn a_file_that_was_not_captured_borrows_no_more_than_it_needs() {
    let folder = Folder::with(&[
        ("a.cl", HELPER),
        ("k.cl", KERNEL),
        ("alike.cl", &KERNEL.replace("void k", "void alike")),
        ("whole.cl", &format!("{HELPER}{}", KERNEL.replace("void k", "void whole"))),
    ]);
    capture(&folder, &["gfx906"], "build(read('a.cl') + read('k.cl'), '-DN=16')");
    let expected = [
        "alike.cl alike gfx906 options and preludes of k.cl",
        "whole.cl whole gfx906 options of k.cl",
    ];
    assert_eq!(rows(&folder, "alike.cl whole.cl", &["assumed"]), expected);
}
