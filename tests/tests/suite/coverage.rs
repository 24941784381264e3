//! `check` passes only what it has checked, and every figure says what it rests on.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, Output, SLOW, binary};

use crate::back_end::lens_titles;
use crate::{PLAIN, kernel};

#[track_caller]
fn assert_unchecked(output: &Output, cause: &str) {
    let said = format!("{}{}", output.stdout, output.stderr);
    assert!(output.status == 2 && output.stderr.contains(cause), "{}: {said}", output.status);
}

#[test]
fn the_last_line_says_what_was_checked_and_how_deep() {
    let folder = Folder::with(&[
        ("k.cl", PLAIN),
        ("old.cl", "broken"),
        ("wavelens.toml", "exclude = ['old.cl']\nbudget = { max_vgprs = 9 }"),
    ]);
    let last_line = |arguments: &str| {
        let output = folder.run(arguments);
        assert_eq!(output.status, 0, "{}", output.stderr);
        output.stdout.lines().last().unwrap().to_owned()
    };
    assert_eq!(
        last_line("check --gpu gfx906 --gpu gfx1100 ."),
        "no faults; checked 1 file and 1 kernel on gfx906 and gfx1100, to depth backend; \
         1 file excluded by the settings"
    );
    assert_eq!(
        last_line("check --depth analysis k.cl"),
        "no faults; checked 1 file on gfx1100, to depth analysis (no compiler); budgets need depth backend"
    );
    assert_unchecked(&folder.run("check old.cl"), "nothing was checked");
}

#[test]
fn a_missing_tool_fails_every_depth_that_needs_it() {
    let folder = Folder::with(&[("k.cl", PLAIN)]);
    for (variable, depth, status) in [
        ("WAVELENS_CLANG", None, 2),
        ("WAVELENS_CLANG", Some("--depth=frontend"), 2),
        ("WAVELENS_CLANG", Some("--depth=analysis"), 0),
        ("WAVELENS_DEVICE_LIBS", None, 2),
        ("WAVELENS_DEVICE_LIBS", Some("--depth=frontend"), 0),
    ] {
        let mut command = Command::new(binary());
        command.current_dir(folder.path()).env(variable, "absent");
        let output = Output::of(command.args(["check", "k.cl"]).args(depth));
        assert_eq!(output.status, status, "{variable} {depth:?}: {}", output.stderr);
    }
}

#[test]
fn a_file_that_was_not_compiled_does_not_pass() {
    let crashing = kernel("int a[300]; for (int i = 0; i < 300; i++) a[i] = p[i]; *p = a[p[1]];");
    let image = "kernel void k(read_only image2d_t i, sampler_t s, global float4 *p) { *p = read_imagef(i, s, (int2)0); }";
    let lacking = format!("#include \"absent.h\"\n{PLAIN}");
    let ignoring = format!("#include \"absent.h\" // wavelens: ignore\n{PLAIN}");
    let undefined = format!("int f(void);\n{}", kernel("*p = f();"));
    for (text, settings, cause) in [
        (SLOW, "compile_seconds = 1", "1 s"),
        (SLOW, "compile_seconds = 1\nrules = { compiler-crash = 'off' }", "1 s"),
        (&crashing, "gpus = ['cayman']", "crashed"),
        (image, "gpus = ['cayman']\nrules = { back-end = 'off' }", "do not define"),
        (PLAIN, "gpus = ['rv770']", "--depth frontend"),
        (PLAIN, "gpus = ['cayman']\nbudget = { min_occupancy = 1 }", "no occupancy"),
        (&lacking, "rules = { missing-include = 'off' }", "absent.h"),
        (&lacking, "rules = { missing-include = 'warning' }", "absent.h"),
        (&ignoring, "", "absent.h"),
        (&undefined, "rules = { undefined-function = 'off' }", "never defined"),
        (&kernel("local int *l = p;"), "rules = { clang = 'off' }", "address space"),
    ] {
        let folder = Folder::with(&[("k.cl", text), ("wavelens.toml", settings)]);
        let output = folder.run("check k.cl");
        assert_unchecked(&output, cause);
        assert!(output.stdout.contains("checked 0 of 1 file"), "{}", output.stdout);
        assert!(!output.stdout.contains("no faults"), "{}", output.stdout);
        let log: Value =
            serde_json::from_str(&folder.run("check --format sarif .").stdout).unwrap();
        assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
    }
}

#[test]
fn what_cannot_be_read_does_not_pass() {
    for name in ["lost.cl", "wavelens.toml"] {
        let folder = Folder::with(&[("k.cl", PLAIN)]);
        symlink("nowhere", folder.path().join(name)).unwrap();
        assert_unchecked(&folder.run("check --depth analysis ."), name);
        assert_unchecked(&folder.run("stats ."), name);
    }

    // Even root cannot open a folder whose path is longer than the system allows.
    let folder = Folder::with(&[("k.cl", PLAIN)]);
    let dig = "for i in $(seq 20); do mkdir $0 && mv d $0/ 2>/dev/null; mv $0 d; mkdir $0 && mv d $0/$0 && mv $0 d; done";
    let mut shell = Command::new("sh");
    shell.current_dir(folder.path()).args(["-c", dig, &"d".repeat(250)]);
    assert_eq!(Output::of(&mut shell).status, 0);
    assert_unchecked(&folder.run("check --depth analysis ."), "cannot read");
}

#[test]
fn a_walk_follows_links_and_says_where_it_stops() {
    let (folder, elsewhere) = (Folder::with(&[("k.cl", PLAIN)]), Folder::with(&[("bad.cl", "}")]));
    symlink(elsewhere.path(), folder.path().join("linked")).unwrap();
    symlink(".", folder.path().join("loop")).unwrap();
    assert_eq!(folder.check("--depth analysis ."), ["./linked/bad.cl:1 syntax gfx1100"]);

    elsewhere.write("bad.cl", PLAIN);
    for number in 0..100_000 {
        std::fs::File::create(elsewhere.path().join(number.to_string())).unwrap();
    }
    assert_unchecked(&folder.run("check --depth analysis ."), "100000");
}

#[test]
fn a_section_for_no_kernel_is_reported() {
    let others = "#define MAKE(n) kernel void made_##n(void) {}\nMAKE(1)\nvoid helper(void) {}\n\
        #ifdef NEVER\nkernel void inactive(void) {}\n#endif\n";
    let folder = Folder::with(&[("k.cl", PLAIN), ("others.cl", others)]);
    let check = |name: &str, key: &str| {
        folder.write("wavelens.toml", format!("# Ours.\n[kernels.{name}]\n{key}"));
        folder.run("check k.cl")
    };
    for name in ["k", "made_1", "inactive"] {
        let output = check(name, "budget = { max_vgprs = 9 }");
        assert!(output.stdout.starts_with("no faults"), "{name}: {}", output.stdout);
    }
    let misspelt = check("made_l", "budget = { max_vgprs = 9 }");
    assert!(misspelt.status == 1 && misspelt.stdout.contains("did you mean `made_1`?"));
    assert_eq!(check("helper", "work_group_size = 64").status, 0);
    assert_eq!(folder.check("k.cl"), ["wavelens.toml:2 configuration "]);
}

#[test]
fn a_budget_for_no_file_is_an_error() {
    let folder = Folder::with(&[("k.cl", PLAIN), ("sub/other.cl", PLAIN)]);
    let check = |pattern: &str, key: &str| {
        folder.write("wavelens.toml", format!("[[files]]\nmatch = ['{pattern}']\n{key}"));
        folder.check("k.cl")
    };
    for key in ["budget = { max_vgprs = 9 }", "kernels.k.budget = { max_vgprs = 9 }"] {
        assert!(check("k.cl", key).is_empty() && check("sub/*.cl", key).is_empty());
        assert_eq!(check("kk.cl", key), ["wavelens.toml:2 configuration "]);
    }
    assert!(check("generated/*.cl", "defines = ['N=1']").is_empty());
}

#[test]
fn local_arguments_that_do_not_fit_are_an_error_and_leave_no_waves() {
    let text = format!("{PLAIN}kernel void shares(local int *p) {{ *p = 1; }}\n");
    let folder = Folder::with(&[("k.cl", &text)]);
    for (bytes, faults) in [(65536, &[][..]), (65537, &["k.cl:2 local-memory gfx1100"])] {
        folder.write("wavelens.toml", format!("local_argument_bytes = {bytes}"));
        assert_eq!(folder.check("k.cl"), faults);
        let rows = folder.run("stats --format json k.cl").rows();
        assert_eq!(rows[1]["occupancy"] == 0, !faults.is_empty());
    }
}

#[test]
fn a_group_size_that_cannot_be_launched_is_reported() {
    let text = format!(
        "{PLAIN}__attribute__((reqd_work_group_size(512, 1, 1))) kernel void big(void) {{}}\n"
    );
    let folder = Folder::with(&[("k.cl", &text)]);
    for (settings, expected) in [
        ("work_group_size = 256", &[][..]),
        ("kernels.big.work_group_size = 512", &[]),
        ("work_group_size = 512", &["k.cl:1 work-group-size gfx1100"]),
        ("kernels.big.work_group_size = 64", &["k.cl:2 work-group-size gfx1100"]),
    ] {
        folder.write("wavelens.toml", settings);
        assert_eq!(folder.check("k.cl"), expected, "{settings}");
        let mut client = Client::start(folder.path(), json!({}));
        client.open("k.cl");
        assert_eq!(client.diagnostics("k.cl").len(), expected.len(), "{settings}");
        let rows = folder.run("stats --format json k.cl").rows();
        assert!(rows[0]["work_group_size"] == 256 && rows[1]["work_group_size"] == 512);
    }
}

#[test]
fn every_view_says_what_a_figure_rests_on() {
    let text = "kernel void k(global int *p) { *p = N; }\nkernel void other(void) {}\n";
    let libclc = wavelens_codegen::Libraries::find(
        wavelens_analysis::gpu::Gpus::choose(&["cayman"]).unwrap().active(),
        None,
        wavelens_codegen::LinkingClang::LLVM_22,
    );
    let libclc = libclc.unwrap().files()[0].with_file_name("");
    for (settings, label, field, kernels) in [
        ("guessed = ['N']".into(), "guessed: N", "guessed", 1),
        (format!("device_libs = {libclc:?}"), "libclc, not ROCm", "libclc_for_rocm", 2),
    ] {
        let folder = Folder::with(&[("k.cl", text)]);
        folder.write("wavelens.toml", format!("defines = ['N=1']\n{settings}"));
        assert_eq!(folder.run("stats k.cl").stdout.matches(label).count(), kernels);
        assert_eq!(folder.run("isa k.cl").stdout.matches(label).count(), kernels);
        assert_eq!(
            folder.run("stats --format html k.cl").stdout.matches(label).count(),
            2 * kernels
        );
        let rows = folder.run("stats --format json k.cl").rows();
        assert_eq!(rows.iter().filter(|row| !row[field].is_null()).count(), kernels);
        let mut client = Client::start(folder.path(), json!({}));
        client.open("k.cl");
        let titles = lens_titles(&mut client, "k.cl");
        assert_eq!(titles.iter().filter(|title| title.contains(label)).count(), kernels);
        match field {
            "guessed" => assert!(!folder.run("stats k.cl -- -DN=2").stdout.contains("guessed")),
            _ => assert!(folder.run("doctor").stdout.contains("INEXACT")),
        }
    }
}
