//! What a project's CI relies on: baselines, budgets, SARIF and the size of the code.

use std::process::Command;

use serde_json::Value;
use wavelens_tests::{Folder, Output, llvm_tool, reference, wavelens};

const VARIANCE: &str = include_str!("../../../examples/variance.cl");

#[test]
fn check_fails_on_lost_waves_and_new_spills_alone() {
    let with_frames = |frames| VARIANCE.replace("320", frames);
    let folder = Folder::with(&[("k.cl", &with_frames("160"))]);
    assert_eq!(folder.run("stats --save-baseline base.json k.cl").status, 0);
    for (frames, status, regressions) in [("160", 0, 0), ("40", 0, 0), ("220", 1, 1), ("320", 1, 2)]
    {
        folder.write("k.cl", with_frames(frames));
        let output = folder.run("check --baseline base.json --format json .");
        let found = output.rows().iter().filter(|found| found["code"] == "regression").count();
        assert_eq!((output.status, found), (status, regressions), "{frames}: {}", output.stdout);
    }
    folder.write("k.cl", with_frames("160") + crate::PLAIN);
    let with_new = folder.run("check --baseline base.json k.cl");
    assert!(
        with_new.status == 0 && with_new.stderr.contains("lacks `k` on gfx1100"),
        "{}",
        with_new.stderr
    );
    for arguments in ["base.json --gpu gfx906", "base.json --depth frontend", "absent.json"] {
        assert_eq!(
            folder.run(&format!("check --baseline {arguments} k.cl")).status,
            2,
            "{arguments}"
        );
    }
}

#[test]
fn a_budget_can_be_for_one_gpu() {
    let folder = Folder::with(&[("k.cl", &crate::lds_kernel("64"))]);
    for settings in [
        "gpu.gfx906.budget.max_lds_bytes = 32",
        "budget.max_lds_bytes = 32\ngpu.rdna3.budget.max_lds_bytes = 64",
        "gpu.gfx906.budget.max_lds_bytes = 64\nkernels.k.gpu.gfx906.budget.max_lds_bytes = 32",
    ] {
        folder.write("wavelens.toml", settings);
        assert_eq!(
            folder.check("--gpu gfx1100 --gpu gfx906 k.cl"),
            ["k.cl:1 budget gfx906"],
            "{settings}"
        );
    }
}

#[test]
fn sarif_has_paths_from_the_root_and_fingerprints_that_outlast_a_move() {
    let twice = "kernel void k(global int *p) {\n*p = (int2)(0).z;\n*p = (int2)(0).z;\n}\n";
    let folder = Folder::with(&[]);
    folder.git("init");
    let run = |text: &str| -> Value {
        folder.write("src/k.cl", text);
        let output = wavelens(&folder.path().join("src"), "check --format sarif k.cl".split(' '));
        serde_json::from_str::<Value>(&output.stdout).unwrap()["runs"][0].take()
    };
    let prints =
        |run: &Value| [0, 1].map(|index| run["results"][index]["partialFingerprints"].to_string());
    let (first, moved) = (run(twice), run(&format!("\n\n{twice}")));
    assert_eq!(
        first["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "src/k.cl"
    );
    assert!(prints(&first) == prints(&moved) && prints(&first)[0] != prints(&first)[1]);
    let rule = &first["tool"]["driver"]["rules"][0];
    assert!(
        ["shortDescription", "fullDescription", "help"]
            .iter()
            .all(|key| rule[key]["text"].is_string())
    );
}

#[test]
fn code_bytes_and_instruction_counts_are_the_objects() {
    let text = crate::kernel(
        "local volatile int t[64]; t[*p] = 1; barrier(CLK_GLOBAL_MEM_FENCE); p[1] = t[2] * (double)p[3];",
    );
    let folder = Folder::with(&[("k.cl", &text)]);
    let row = &folder.run("stats --format json --gpu gfx1100 k.cl").rows()[0];
    let run = |tool: &str, arguments: Vec<String>| {
        let output =
            Output::of(Command::new(llvm_tool(tool)).current_dir(folder.path()).args(arguments));
        assert_eq!(output.status, 0, "{}", output.stderr);
        output.stdout
    };
    let words = |text: &str| text.split(' ').map(String::from).collect::<Vec<_>>();
    run("clang", [reference::flags("gfx1100"), words("-c k.cl -o k.o")].concat());
    let symbols = run("llvm-nm", words("--portability --radix=d k.o"));
    assert!(
        symbols
            .lines()
            .any(|line| line.starts_with("k T")
                && line.ends_with(&format!(" {}", row["code_bytes"]))),
        "{row} {symbols}"
    );
    let code = run("llvm-objdump", words("--disassemble-symbols=k k.o"));
    for (class, start) in [
        ("barriers", "\ts_barrier"),
        ("cache_controls", "\tbuffer_gl"),
        ("lds", "\tds_"),
        ("valu", "\tv_"),
    ] {
        assert_eq!(row["instructions"][class], code.matches(start).count(), "{class}: {code}");
    }
    assert_eq!(
        row["instructions"]["fp64"],
        code.lines().filter(|line| line.contains("_f64")).count()
    );
}
