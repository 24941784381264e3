//! Our figures and instructions against each compiler's own plain build.

use std::collections::BTreeMap;

use itertools::iproduct;
use rayon::prelude::*;
use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::reference::{self, Plain};
use wavelens_tests::views::{self, State};
use wavelens_tests::{Folder, corpus, eventually, stride, wavelens};

use super::OTHERS;

/// Returns how many kernels there are.
fn compare(
    plain: Plain,
    folder: &std::path::Path,
    file: &str,
    gpu: &str,
    options: &[&str],
    lists: bool,
) -> usize {
    let case = format!("{file} on {gpu} with {plain:?} {options:?}");
    let expected =
        plain.build(folder, file, gpu, options).unwrap_or_else(|said| panic!("{case}: {said}"));
    let choice = plain.choice();
    let run = |command: &[&str]| {
        wavelens(
            folder,
            [command, &["--compiler", &choice, "--gpu", gpu, file, "--"], options].concat(),
        )
    };
    let stats = run(&["stats", "--format=json"]);
    let rows = stats.rows();
    assert!(
        stats.status == 0 && rows.iter().all(|row| row["state"] == "exact"),
        "{case}: {}",
        stats.stderr
    );
    let ours = rows.iter().map(|row| (row["kernel"].as_str().unwrap(), reference::figures(row)));
    let theirs = expected.iter().map(|(name, kernel)| (name.as_str(), kernel.figures.clone()));
    assert_eq!(ours.collect::<BTreeMap<_, _>>(), theirs.collect(), "{case}");
    if let Some((name, kernel)) = expected.iter().next().filter(|_| lists) {
        assert_eq!(
            kernel.difference(&run(&["isa", "--kernel", name]).stdout),
            None,
            "{name} in {case}"
        );
    }
    expected.len()
}

fn compare_darktable(plain: Plain) {
    let darktable = corpus::named("darktable");
    let (root, options) = (darktable.root(), darktable.options());
    for gpu in ["gfx906", "gfx1100"] {
        let files = darktable.programs().into_par_iter().enumerate();
        let compare = |(index, file): (usize, String)| {
            compare(plain, &root, &file, gpu, &options, index % stride(7) == 0)
        };
        let kernels: usize = files.map(compare).sum();
        assert!(kernels >= 289, "{kernels} on {gpu}");
    }
}

#[test]
fn darktable_equals_clang_19s_build() {
    compare_darktable(Plain::Clang19);
}

#[test]
fn darktable_equals_comgrs_build() {
    compare_darktable(Plain::Comgr);
}

#[test]
fn options_and_standards_reach_each_compiler() {
    let text = "kernel void k(global float *p) {\n  float whole, x = p[get_global_id(0)];\n  \
        p[1] = sqrt(x) / fract(x * M_PI_F, &whole) + pow(whole, x) * FLT_MAX;\n}\n";
    let folder = Folder::with(&[("k.cl", text)]);
    let options = [
        "-cl-std=CL2.0",
        "-cl-fast-relaxed-math",
        "-cl-denorms-are-zero",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-mwavefrontsize64",
        "-O1",
    ];
    for (plain, option) in iproduct!(OTHERS, options) {
        assert_eq!(compare(plain, folder.path(), "k.cl", "gfx1030", &[option], true), 1);
    }
}

#[test]
fn an_unsaved_edit_is_previewed_and_then_exact() {
    let darktable = corpus::named("darktable");
    for plain in OTHERS {
        let (folder, file, kernel) = (darktable.copy(), "retouch.cl", "retouch_fill");
        let settings = json!({ "compiler": plain.choice(), "options": darktable.options() });
        let mut client = Client::start_logging(folder.path(), settings);
        client.open(file);
        client.open("common.h");
        client.settle(file);
        eventually(|| client.is_idle().then_some(()));
        let before = views::rows(&mut client, file, json!({ "kernel": kernel })).remove(0);
        client.replace("common.h", "#pragma once", "#pragma once\n#define UNSAVED 3.0f");
        client.settle(file);
        let body = client.text(file).find(kernel).unwrap();
        let at = body + client.text(file)[body..].find("{\n").unwrap() + 2;
        client.edit(file, at..at, "volatile float room[40]; room[get_local_id(0)] = UNSAVED;\n");
        let first = views::rows(&mut client, file, json!({ "kernel": kernel })).remove(0);
        let status = client.settle(file);
        assert_eq!((&status["state"], &status["compiled"]), (&json!("ready"), &json!([kernel])));
        let mut settled = views::rows(&mut client, file, json!({}));
        settled.push(views::isa(&mut client, file, kernel));

        client.save("common.h");
        client.save(file);
        let built = plain.build(folder.path(), file, "gfx1100", &darktable.options());
        assert!(
            settled.len() > 10 && settled.iter().all(|sighting| sighting.state == State::Exact)
        );
        assert_eq!(settled.iter().find_map(|sighting| sighting.untruth(&built)), None, "{plain:?}");
        let figures =
            |row: &views::Sighting| reference::figures(&serde_json::from_str(&row.text).unwrap());
        assert_ne!(figures(&first), figures(&before));
        assert_eq!(figures(&first), built.unwrap()[kernel].figures);
        assert!(!folder.read("log").contains("WARN"), "{}", folder.read("log"));
    }
}
