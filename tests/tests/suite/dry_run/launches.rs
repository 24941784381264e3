//! Where the dry run's launch comes from.

use itertools::Itertools;
use serde_json::json;
use wavelens_tests::Folder;

use super::faults_in;

const KERNEL: &str = "kernel void k(global int *p, local int *room, int n) {
  local int t[16][8];
  if (get_global_id(0) >= n) return;
  t[get_local_id(1)][get_local_id(0)] = 1;
  room[get_local_id(1) * 8 + get_local_id(0)] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void alone(global int *count) { *count += 1; }
";

/// Each as `line code severity`.
fn found(files: &[(&str, &str)]) -> Vec<String> {
    let faults = faults_in(&Folder::with(&[&[("k.cl", KERNEL)], files].concat()));
    let summary = |fault: &serde_json::Value| {
        format!("{} {} {}", fault["line"], fault["code"], fault["severity"])
    };
    faults.iter().map(|fault| summary(fault).replace('"', "")).collect_vec()
}

const HINT: &str = "6 divergent-barrier hint";

#[test]
fn settings_give_the_launch() {
    let with = |settings: &str| found(&[("wavelens.toml", settings)]);
    assert_eq!(with(""), [HINT]);
    assert_eq!(with("work_group_size = 128"), [HINT]);
    assert_eq!(with("work_group_size = [8, 32]"), ["4 out-of-bounds warning", HINT]);
    assert_eq!(
        with("[kernels.k]\nwork_group_size = [8, 16]\nlocal_argument_bytes = 508"),
        ["5 out-of-bounds warning", HINT]
    );
    assert_eq!(with("[kernels.alone]\nwork_group_size = 2"), [HINT, "8 data-race warning"]);
    assert_eq!(
        with("work_group_size = [8, 16]\narguments = { n = 500 }"),
        ["6 divergent-barrier warning"]
    );
    let grid = "work_group_size = [8, 16]\nglobal_size = [1024, 16]\n";
    assert_eq!(with(&format!("{grid}arguments = {{ n = 500 }}")), ["6 divergent-barrier warning"]);
    assert_eq!(with(&format!("{grid}arguments = {{ n = 504 }}")), [""; 0]);
    assert_eq!(with("[rules]\ndivergent-barrier = \"error\""), [HINT]);
    assert_eq!(with("[rules]\ndivergent-barrier = \"off\""), [""; 0]);
}

#[test]
fn a_capture_gives_the_launch() {
    let launch = json!({
        "kernel": "k", "global_size": [64, 16], "work_group_size": [8, 16],
        "arguments": { "n": 60 }, "local_bytes": { "room": 256 },
    });
    let build = json!({ "sources": ["k.cl"], "gpu": "gfx1100", "device": "gfx1100", "options": [], "launches": [launch] });
    let builds = json!({ "wavelens_builds": 1, "builds": [build] }).to_string();
    let captured = ("wavelens-builds.json", &*builds);
    assert_eq!(found(&[captured]), ["5 out-of-bounds warning", "6 divergent-barrier warning"]);
    assert_eq!(
        found(&[captured, ("wavelens.toml", "arguments = { n = 64 }")]),
        ["5 out-of-bounds warning"]
    );
}

#[test]
fn mistakes_in_a_launch_are_named() {
    for (settings, complaint) in [
        ("global_size = [1, 2, 3, 4]", "one, two or three dimensions"),
        ("work_group_size = [8, 0]", "a number above 0"),
        ("arguments = { n = \"many\" }", "expected a number"),
        ("[kernels.k]\narguments = { m = 1 }", "`m`, which is none of its parameters"),
    ] {
        let output =
            Folder::with(&[("k.cl", KERNEL), ("wavelens.toml", settings)]).run("check k.cl");
        assert!(output.stdout.contains(complaint), "{}{}", output.stdout, output.stderr);
    }
}
