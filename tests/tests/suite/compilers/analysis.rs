//! The analysis goes by the chosen compiler's macros, builtins and GPUs.

use serde_json::json;
use wavelens_tests::Folder;
use wavelens_tests::client::{Client, edited};
use wavelens_tests::reference::Plain;

use super::run;
use crate::{PLAIN, kernel, messages};

/// Whether the analysis, and the compiler itself, take the branch under `condition`.
fn takes(plain: Plain, condition: &str) -> [bool; 2] {
    let folder = Folder::with(&[
        ("analysed.cl", &format!("#if {condition}\n{}#endif\n", kernel("*p = undeclared;"))),
        ("compiled.cl", &format!("#if {condition}\n#warning taken\n#endif\n{PLAIN}")),
    ]);
    let analysed = run(&folder, &[plain], "check --depth analysis analysed.cl");
    let compiled = run(&folder, &[plain], "check compiled.cl");
    assert_eq!((compiled.status, &*analysed.stderr), (0, ""), "{}", compiled.stdout);
    [analysed.stdout.contains("undeclared-name"), compiled.stdout.contains("-W#warnings")]
}

#[test]
fn the_standard_macros_are_whole_under_comgr() {
    let uses =
        "*p = NAN + INFINITY + M_PI_F + FLT_MAX + MAXFLOAT + CLK_ADDRESS_CLAMP + (p == NULL);";
    let folder = Folder::with(&[("k.cl", &kernel(uses))]);
    let output = run(&folder, &[Plain::Comgr], "check k.cl");
    assert!(output.status == 0 && !output.stdout.contains("error"), "{}", output.stdout);
}

#[test]
fn the_analysis_takes_the_branch_that_the_compiler_takes() {
    for (condition, expected) in [
        ("defined __gfx1100__ || defined __HAS_FMAF__", [false, true, true]),
        ("__clang_major__ == 19", [true, true, false]),
        ("__AMDGCN_WAVEFRONT_SIZE == 32", [false, true, false]),
        ("__has_builtin(__builtin_amdgcn_wave_reduce_add_u32)", [false, false, true]),
        ("__has_builtin(__builtin_amdgcn_permlanex16)", [true, true, true]),
        (
            "__has_attribute(noinline) && __has_builtin(__builtin_elementwise_popcount)",
            [false, false, true],
        ),
        ("__has_attribute(noinline) && __has_builtin(__builtin_expect)", [true, true, true]),
        ("CHAR_BIT == 8 && CLK_GLOBAL_MEM_FENCE == 2 && __IMAGE_SUPPORT__", [true, true, true]),
    ] {
        let taken =
            [Plain::Comgr, Plain::Clang19, Plain::Llvm22].map(|plain| takes(plain, condition));
        assert_eq!(taken, expected.map(|is_taken| [is_taken; 2]), "{condition}");
    }
}

#[test]
fn a_guard_uses_a_test_that_the_compiler_has() {
    let text = "kernel void k(global int *p) {\n  __builtin_amdgcn_buffer_wbinvl1();\n}\n";
    for (plain, test) in [(Plain::Comgr, "__has_builtin"), (Plain::Clang19, "defined(__gfx1100__)")]
    {
        let folder = Folder::with(&[("k.cl", text)]);
        let mut client = Client::start(
            folder.path(),
            json!({ "compiler": plain.choice(), "gpus": ["gfx1100", "gfx906"] }),
        );
        client.open("k.cl");
        let diagnostic = client.diagnostics("k.cl").remove(0);
        let params =
            json!({ "range": diagnostic["range"], "context": { "diagnostics": [diagnostic] } });
        let actions = client.request_about("textDocument/codeAction", "k.cl", params);
        assert!(actions[0]["title"].as_str().unwrap().contains(test), "{actions}");
        folder.write("k.cl", edited(text, &actions[0]["edit"]["changes"][client.uri("k.cl")]));
        for (gpu, has_call) in [("gfx1100", false), ("gfx906", true)] {
            let built = plain.build(folder.path(), "k.cl", gpu, &[]).unwrap();
            assert_eq!(
                built["k"].instructions.concat().contains("buffer_wbinvl1"),
                has_call,
                "{gpu}"
            );
        }
    }
}

#[test]
fn what_a_compiler_does_not_take_is_one_message() {
    let folder = Folder::with(&[("k.cl", PLAIN), ("l.cl", PLAIN)]);
    for (plain, arguments, cause) in [
        (Plain::Comgr, "--gpu gfx950 --gpu gfx906 .", "does not know gfx950"),
        (Plain::Comgr, "--gpu cayman --gpu gfx906 .", "does not know cayman"),
        (Plain::Clang19, "--gpu gfx906 --gpu gfx1250 .", "does not know gfx1250"),
        (Plain::Comgr, ". -- -cl-std=CL3.0", "takes CL1.0 to CL2.0"),
    ] {
        for command in ["check", "stats"] {
            let output = run(&folder, &[plain], &format!("{command} {arguments}"));
            let is_one_line = output.stderr.lines().count() == 1;
            assert!(
                output.status == 2 && is_one_line && output.stderr.contains(cause),
                "{}",
                output.stderr
            );
        }
    }
    let analysed = run(&folder, &[Plain::Comgr], "check --depth analysis --gpu gfx950 .");
    assert!(analysed.status == 0 && analysed.stderr.contains("went by LLVM 22's macros"));

    let mut client = Client::start(
        folder.path(),
        json!({ "compiler": Plain::Comgr.choice(), "gpus": ["gfx950"] }),
    );
    for file in ["k.cl", "l.cl"] {
        client.open(file);
        assert_eq!(client.settle(file)["state"], "unavailable");
        assert!(client.diagnostics(file).is_empty());
    }
    assert!(matches!(messages(&client)[..], [only] if only.contains("does not know gfx950")));
}
