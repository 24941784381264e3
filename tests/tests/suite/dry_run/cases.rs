//! Kernels of our own, on both sides of each rule.

use std::collections::BTreeSet;

use itertools::Itertools;
use wavelens_tests::{Folder, comgr, repository, wavelens};

use super::{REVERSAL, faults, faults_in};

fn agrees_with_its_comments(file: &str, compiler: &str) {
    let folder = repository().join("tests/data/dry_run");
    let text = std::fs::read_to_string(folder.join(file)).unwrap();
    let comments = (1..)
        .zip(text.lines())
        .filter_map(|(number, line)| Some((number, line.split_once("; // ")?.1)));
    let expected: BTreeSet<_> =
        comments.map(|(number, comment)| format!("{number} {comment}")).collect();
    assert_eq!(expected.is_empty(), file == "quiet.cl");
    let options =
        "check --format json --depth frontend --gpu gfx906 --gpu gfx1100 --compiler".split(' ');
    let output = wavelens(&folder, options.chain([compiler, file, "--", "-cl-std=CL2.0"]));
    assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
    let summary = |fault: serde_json::Value| {
        let hint = if fault["severity"] == "hint" { " hint" } else { "" };
        let gpu = fault["gpus"]
            .as_array()
            .unwrap()
            .iter()
            .exactly_one()
            .ok()
            .and_then(|gpu| gpu.as_str());
        let gpu = gpu.map(|gpu| format!(" on {gpu}")).unwrap_or_default();
        format!("{} {}{hint}{gpu}", fault["line"], fault["code"].as_str().unwrap())
    };
    let found: BTreeSet<_> = faults(&output).into_iter().map(summary).collect();
    let (missed, false_alarms) = (&expected - &found, &found - &expected);
    assert!(found == expected, "{file} with {compiler}: missed {missed:?}, false {false_alarms:?}");
}

const FILES: [&str; 5] = ["races.cl", "quiet.cl", "bounds.cl", "barriers.cl", "waves.cl"];

#[test]
fn each_marked_line_and_no_other_is_reported() {
    FILES.iter().for_each(|file| agrees_with_its_comments(file, "llvm"));
}

#[test]
fn older_compilers_and_comgr_give_the_same_faults() {
    for (compiler, file) in
        ["clang-15", comgr().to_str().unwrap()].into_iter().cartesian_product(FILES)
    {
        agrees_with_its_comments(file, compiler);
    }
}

#[test]
fn a_race_names_its_work_items_its_element_and_its_launch() {
    let [race] = &faults_in(&Folder::with(&[("k.cl", REVERSAL)]))[..] else { panic!() };
    assert_eq!(
        race["message"],
        "work-item 0 reads `t[127]`, which work-item 127 writes on line 5, with no barrier between; \
        seen in `reverse` with work-groups of 128"
    );
    assert_eq!([&race["line"], &race["column"], &race["end_column"]], [6, 25, 35]);
    assert_eq!([&race["notes"][0]["line"], &race["notes"][0]["column"]], [5, 3]);
}

#[test]
fn a_fault_in_a_header_is_shown_on_the_call() {
    let header = "static int last(local int *t) {\n  return t[128];\n}\n";
    let kernel = format!("#include \"last.h\"\n{}", REVERSAL.replace("t[127 - i]", "last(t)"));
    let [fault] = &faults_in(&Folder::with(&[("k.cl", &kernel), ("last.h", header)]))[..] else {
        panic!()
    };
    assert!(fault["file"].as_str().unwrap().ends_with("k.cl") && fault["line"] == 7, "{fault}");
    assert!(fault["notes"][0]["file"].as_str().unwrap().ends_with("last.h"), "{fault}");
}

#[test]
fn cpp_is_run_too() {
    let text = format!("template <class T> T at(local T *t, int i) {{ return t[i]; }}\n{REVERSAL}");
    let text = text.replace("t[127 - i]", "at(t, 127 - i)");
    let found = faults_in(&Folder::with(&[
        ("k.cl", &text),
        ("wavelens.toml", "options = \"-cl-std=CLC++\""),
    ]));
    assert_eq!(found.iter().map(|fault| &fault["code"]).collect_vec(), ["data-race"]);
}

#[test]
fn endless_loops_and_huge_arrays_end_at_a_limit_that_is_named() {
    let text = "kernel void endless(global int *p) { for (;;) p[get_global_id(0)] = 1; }
        kernel void huge(global int *p) {
          int words[1L << 28] = {0};
          for (long i = 0; i < 1L << 28; i++) words[i] = i;
          *p = words[*p];
        }";
    let output = Folder::with(&[("k.cl", text)]).run("check --depth frontend k.cl");
    assert_eq!(output.status, 0, "{}", output.stdout);
    assert_eq!(
        output.stderr,
        "note: in endless the dry run gave up at its limit of 3 million steps\n"
    );
}
