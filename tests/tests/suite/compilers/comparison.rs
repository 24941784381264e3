//! Compilers side by side.

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_tests::client::Client;
use wavelens_tests::reference::Plain;
use wavelens_tests::views::{self, State};
use wavelens_tests::{Folder, corpus};

use super::run;

const BOTH: [Plain; 2] = [Plain::Clang19, Plain::Llvm22];
const MISMATCH: &str = "void f(local float *p) { *p = 1; }\n\
    kernel void k(local uint *u) { f(u); }\nconstant int both = 1.5;\n";
/// LLVM 19 and 22 give it different registers on gfx1100.
const SINE: &str =
    "kernel void k(global float *p) { p[get_global_id(0)] = sin(p[get_global_id(0)]); }\n";

#[test]
fn an_upgrade_shows_lost_waves_first() {
    let folder = corpus::named("darktable").copy();
    let arguments = "--gpu gfx906 sharpen.cl demosaic_vng.cl -- -I.";
    let rows = run(&folder, &BOTH, &format!("stats --format json {arguments}")).rows();
    let lost = |(old, new): (&Value, &Value)| {
        assert_eq!((&old["kernel"], &old["compiler"]), (&new["kernel"], &json!("clang 19.1.7")));
        assert_eq!(new["against"]["vgprs"], old["vgprs"]);
        old["occupancy"].as_u64().unwrap().saturating_sub(new["occupancy"].as_u64().unwrap())
    };
    let lost = rows.iter().tuples().map(lost).collect_vec();
    assert!(lost.len() > 5 && lost[0] > 0 && lost.iter().rev().is_sorted(), "{lost:?}");

    let text = run(&folder, &BOTH, &format!("stats {arguments}")).stdout;
    let count = lost.iter().filter(|lost| **lost > 0).count();
    assert!(
        text.lines().nth(2).unwrap().contains(&format!("(-{})  ⚠ loses waves", lost[0])),
        "{text}"
    );
    assert!(
        text.contains(&format!("of {} compared: {count} with fewer waves", lost.len())),
        "{text}"
    );
}

#[test]
fn a_diagnostic_names_the_compilers_that_give_it() {
    let folder = Folder::with(&[("k.cl", MISMATCH)]);
    let found = run(&folder, &BOTH, "check --format json k.cl");
    let summary = |found: &Value| {
        let names =
            found["compilers"].as_array().unwrap().iter().map(|name| &name.as_str().unwrap()[..7]);
        format!("{} {} {}", found["line"], found["severity"].as_str().unwrap(), { names }.join("+"))
    };
    let summaries = found.rows().iter().map(summary).collect_vec();
    assert_eq!(summaries, ["2 error LLVM 22", "2 warning clang 1", "3 warning clang 1+LLVM 22"]);
    assert_eq!(found.status, 1);

    let mut client = Client::start(folder.path(), json!({ "compiler": ["clang-19", "llvm"] }));
    client.open("k.cl");
    let shown = client.diagnostics("k.cl");
    let label = |found: &Value| {
        found["message"]
            .as_str()
            .unwrap()
            .split_once(" [with ")
            .map(|(_, rest)| rest[..7].to_owned())
    };
    assert_eq!(
        shown.iter().map(label).collect_vec(),
        [Some("LLVM 22".into()), Some("clang 1".into()), None]
    );
}

#[test]
fn a_diff_names_both_compilers() {
    let folder = Folder::with(&[("k.cl", SINE)]);
    let diff = run(&folder, &[Plain::Llvm22], "isa --diff-compiler clang-19 k.cl").stdout;
    assert!(diff.starts_with("--- clang 19.1.7\n+++ LLVM 22."), "{diff}");
    for (sign, plain) in ['-', '+'].into_iter().zip(BOTH) {
        let vgprs = plain.build(folder.path(), "k.cl", "gfx1100", &[]).unwrap()["k"].figures[0];
        assert!(diff.contains(&format!("\n{sign}; k: gfx1100 · {vgprs} VGPRs")), "{diff}");
    }
}

#[test]
fn a_baseline_is_compared_with_its_own_compiler_or_says_whose_it_is() {
    let folder = Folder::with(&[("k.cl", SINE)]);
    assert_eq!(run(&folder, &BOTH, "stats --save-baseline both.json k.cl").status, 0);
    let same = run(&folder, &[Plain::Llvm22], "stats --baseline both.json k.cl").stdout;
    assert!(same.contains("gfx1100") && !same.contains(['(', '+']), "{same}");
    run(&folder, &[Plain::Clang19], "stats --save-baseline old.json k.cl");
    let mixed = run(&folder, &[Plain::Llvm22], "stats --baseline old.json k.cl").stdout;
    assert!(mixed.contains("the baseline is by clang 19.1.7"), "{mixed}");
}

#[test]
fn a_lens_never_mixes_two_compilers() {
    let folder = Folder::with(&[("k.cl", SINE)]);
    let mut client = Client::start_refreshing(folder.path(), json!({ "compiler": "llvm" }));
    client.open("k.cl");
    let mut titles = vec![views::settled_title(&mut client, "k.cl")];
    for plain in [Plain::Comgr, Plain::Llvm22] {
        let built = plain.build(folder.path(), "k.cl", "gfx1100", &[]);
        client.command("wavelens.setCompiler", json!(plain.choice()));
        loop {
            let lens = views::lenses(&mut client, "k.cl").remove(0);
            assert!(!lens.text.contains('(') && lens.untruth(&built).is_none(), "{}", lens.text);
            match lens.state {
                State::Exact => break,
                state => assert_eq!(state, State::Absent, "{}", lens.text),
            }
        }
        titles.push(views::settled_title(&mut client, "k.cl"));
    }
    assert!(
        titles[0] != titles[1] && titles[0] == titles[2] && !titles[1].contains('('),
        "{titles:?}"
    );
}
