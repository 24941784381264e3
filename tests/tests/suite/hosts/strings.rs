//! Programs in strings, on the command line.

use std::process::Command;

use itertools::Itertools;
use serde_json::Value;
use wavelens_tests::{Folder, Output, binary, corpus};

use super::{SCALING, marked};
use crate::capture::capture;

/// Each way to write one kernel, with `@` where an expression goes.
const SPELLINGS: [(&str, &str); 11] = [
    (
        "adjacent.c",
        "const char *s = \"kernel void k(global int *p) {\\n\"\n  /* é */ \"\\t*p = \\040@; }\";\n",
    ),
    ("continued.c", "const char *s = \"kernel void k(global int *p) {\\n\\\n *p = @; }\";\n"),
    (
        "lines.c",
        "const char *s[] = {\n  \"kernel void k(global int *p) {\\n\",\n  \"*p = @;\\n\",\n  \"}\\n\" };\n",
    ),
    (
        "stringified.c",
        "#define TEXT(...) #__VA_ARGS__\nconst char *s = TEXT(\n  kernel void k(global int *p) {\n    *p = @;\n  }\n);\n",
    ),
    ("raw.cpp", "auto s = R\"cl(\nkernel void k(global int *p) { /* \"\\n */ *p = @; }\n)cl\";\n"),
    (
        "joined.cpp",
        "const std::string head = \"kernel void k(global int *p)\";\nconst std::string s = head + \"{ *p = @; }\";\n",
    ),
    ("triple.py", "s = \"\"\"\nkernel void k(global int *p) {\n    *p = @;\n}\"\"\"\n"),
    ("percent.py", "s = \"kernel void k(global %s *p) { *p = @; }\" % \"int\"\n"),
    ("formatted.py", "T = 'int'\ns = f\"kernel void k(global {T} *p) {{ *p = @; }}\"\n"),
    ("raw.rs", "const S: &str = r#\"\nkernel void k(global int *p) { *p = @; }\"#;\n"),
    ("plain.rs", "fn main() { let s = \"kernel void k(global int *p) {\\n\\\n    *p = @; }\"; }\n"),
];

fn figures(row: &Value) -> [Value; 4] {
    ["kernel", "vgprs", "sgprs", "state"].map(|key| row[key].clone())
}

#[test]
fn a_fault_is_marked_at_its_columns_in_every_kind_of_string() {
    for ((name, text), ending) in SPELLINGS.into_iter().cartesian_product(["\n", "\r\n"]) {
        let host = text.replace('@', "absent + 1").replace('\n', ending);
        assert_eq!(
            marked(&Folder::with(&[(name, &host)]), name),
            ["undeclared-name absent"],
            "{host}"
        );
    }
}

#[test]
fn figures_are_those_of_the_same_text_in_a_file() {
    let value = "p[1] * p[get_global_id(0)] / p[7]";
    let folder = Folder::with(&[("k.cl", &crate::kernel(&format!("*p = {value};")))]);
    SPELLINGS.iter().for_each(|(name, text)| folder.write(name, text.replace('@', value)));
    let rows = folder.run("stats --format json .").rows();
    assert_eq!(rows.len(), SPELLINGS.len() + 1);
    assert!(rows.iter().map(figures).all_equal(), "{rows:?}");
}

#[test]
fn clang_and_the_dry_run_report_in_the_host() {
    let constant = SCALING.replace("*= gain;", "= 1; const int fixed = 1; fixed++;");
    let folder = Folder::with(&[("host.c", &constant)]);
    folder.write("race.py", format!("s = '''{}'''\n", crate::dry_run::REVERSAL));
    assert_eq!(
        folder.check("host.c race.py"),
        ["host.c:4 clang gfx1100", "race.py:6 data-race gfx1100"]
    );
}

#[test]
fn other_languages_and_prose_get_nothing() {
    let others = r##"
cuda = """extern "C" __global__ void k(float *p) { p[threadIdx.x] = absent; }"""
metal = """#include <metal_stdlib>
kernel void k(device float *p [[buffer(0)]], uint i [[thread_position_in_grid]]) { p[i] = 1; }"""
glsl = """#version 450
void main() { gl_Position = vec4(0); }"""
prose = "Each __kernel function has kernel void before its name."
"##;
    let folder = Folder::with(&[("others.py", others), ("k.cl", crate::PLAIN)]);
    assert_eq!(folder.check("."), [""; 0]);
    assert_eq!(folder.run("stats --format json .").rows().len(), 1);
}

const TEMPLATE: &str = r#"def source(n):
    return """kernel void k(global int *p) {
        local volatile char room[%d]; room[*p] = 1;
        *p = (int2)(0).x;
    }""" % n
"#;

#[test]
fn a_hole_silences_only_what_depends_on_it() {
    let folder = Folder::with(&[("host.py", TEMPLATE)]);
    assert_eq!(folder.check("host.py"), [""; 0]);
    let stats = folder.run("stats host.py");
    assert!(stats.status == 2 && (stats.stdout + &stats.stderr).contains("%d"));
    folder.write("host.py", TEMPLATE.replace(").x", ").z"));
    assert_eq!(folder.check("host.py"), ["host.py:4 bad-swizzle gfx1100"]);
}

#[test]
fn a_file_can_be_a_template() {
    let text = "// ${x} in a comment is no hole.\nkernel void k(global ${TYPE} *p, global int *q) {\n*q = (int2)(0).z;\n}\n";
    let folder = Folder::with(&[
        ("k.cl", text),
        ("plain.cl", &text.replace("${TYPE}", "int").replace(".z", ".x")),
    ]);
    assert_eq!(folder.check("."), ["./k.cl:3 bad-swizzle gfx1100"]);
    assert_eq!(super::opened(&folder, "k.cl").diagnostics("k.cl").len(), 1);
    assert_eq!(folder.run("stats --format json plain.cl").rows()[0]["state"], "exact");
}

#[test]
fn a_guess_takes_the_hosts_constant_of_that_name() {
    let host = format!(
        "const size_type N = 48;\nconst char *s = {:?};\nvoid f() {{ options << \"-DN=\" << N; }}\n",
        crate::lds_kernel("N")
    );
    let rows = Folder::with(&[("host.cpp", &host)]).run("stats --format json host.cpp").rows();
    assert!(rows[0]["lds_bytes"] == 48 && rows[0]["guessed"].is_array(), "{rows:?}");
}

#[test]
fn a_capture_fills_a_hole() {
    let folder = Folder::with(&[("templates.py", TEMPLATE)]);
    capture(&folder, &["gfx1100"], "exec(read('templates.py'))\nbuild(source(96))");
    let rows = folder.run("stats --format json templates.py").rows();
    assert_eq!(rows.iter().map(|row| &row["lds_bytes"]).collect_vec(), [96]);
}

#[test]
fn constant_options_are_the_programs_own() {
    let host = SCALING.replace("*= gain;", "*= gain; local volatile char room[N]; room[1] = 1;");
    let folder = Folder::with(&[("host.c", &host.replace("NULL, \"\"", "NULL, \"-DN=\" \"48\""))]);
    assert_eq!(folder.run("stats --format json host.c").rows()[0]["lds_bytes"], 48);
}

#[test]
fn figures_that_may_lack_the_hosts_options_are_marked() {
    let switch = "#ifdef WIDE\n#endif\n";
    for (head, options, assumed) in [
        (switch, "'-DWIDE'", None),
        (switch, "", None),
        ("", "options()", None),
        (switch, "options()", Some("no WIDE assumed")),
        (switch, "'-DWIDE' if wide else ''", Some("no WIDE assumed")),
        ("", "options('-cl-mad-enable')", Some("default options assumed")),
    ] {
        let source = format!("{head}{}", crate::PLAIN);
        let host =
            format!("import pyopencl as cl\ncl.Program(context, {source:?}).build({options})\n");
        let rows = Folder::with(&[("host.py", &host)]).run("stats --format json host.py").rows();
        assert_eq!(rows[0]["assumed"].as_str(), assumed, "{host}");
    }
}

#[test]
fn a_text_that_a_host_includes_is_read_in_its_own_file() {
    let host = "const std::string source =\n#include \"kernels/k.cl\"\n#include \"kernels/k.cl\"\n;\n\
        void build(cl::Context context) { cl::Program(context, source); }\n";
    let kernel = "// Ours.\nSTRINGIFY(\n\\n#define ONE 1\n\\n\nkernel void k(global int *p) { *p = ONE + absent; }\n)\n";
    let folder = Folder::with(&[("host.cpp", host), ("kernels/k.cl", kernel)]);
    assert_eq!(folder.check("host.cpp"), [""; 0]);
    assert_eq!(marked(&folder, "kernels/k.cl"), ["undeclared-name absent"]);
    assert_eq!(super::opened(&folder, "kernels/k.cl").diagnostics("kernels/k.cl").len(), 1);
}

#[test]
fn standard_input_is_read_under_its_name() {
    let folder = Folder::with(&[("input", &SCALING.replace("*= gain", "*= gian"))]);
    let mut command = Command::new(binary());
    command.args("check --format json --stdin-filename host.c -".split(' '));
    let input = std::fs::File::open(folder.path().join("input")).unwrap();
    let rows = Output::of(command.current_dir(folder.path()).stdin(input)).rows();
    let places = rows.iter().map(|row| format!("{} {}", row["file"], row["line"]));
    assert_eq!(places.collect_vec(), ["\"host.c\" 4"]);
}

#[test]
fn pyopencls_examples_have_figures_and_no_error() {
    let folder = corpus::python_hosts();
    // Its tests hold faults on purpose.
    let names = std::fs::read_dir(folder.path()).unwrap().flatten().map(|entry| entry.file_name());
    let examples = names
        .map(|name| name.into_string().unwrap())
        .filter(|name| !name.starts_with("test_") && folder.read(name).contains("kernel void"));
    let examples = examples.sorted().join(" ");
    let check = folder.run(&format!("check --format json {examples}"));
    let ours = check
        .rows()
        .into_iter()
        .filter(|found| {
            found["code"] != "-Wunsequenced"
                && found["severity"] != "hint"
                && found["severity"] != "info"
        })
        .collect_vec();
    assert!(check.status == 0 && ours.is_empty(), "{}{}", check.stdout, check.stderr);
    let rows = folder.run(&format!("stats --format json {examples}")).rows();
    assert!(rows.len() >= 25, "{}", rows.len());
}
