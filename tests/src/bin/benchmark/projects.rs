//! The command line on whole projects, cold, beside clang on one file after another.

use itertools::Itertools;
use wavelens_tests::{Output, corpus, reference, stride};

use crate::session::{Case, GPU, milliseconds};
use crate::table::heading;

fn print(measure: &str, ours: f64, peers: f64) {
    println!(
        "| {measure} | {:.2} s | {:.2} s | {:.1}x |",
        ours / 1000.0,
        peers / 1000.0,
        peers / ours
    );
}

pub fn run(_: &[Case]) {
    heading(&["Measure", "Wavelens", "clang", "Ratio"]);
    for (name, every) in [("darktable", 1), ("silx", 1), ("hashcat", 150)] {
        let corpus = corpus::named(name);
        let (files, root) =
            (corpus.programs().into_iter().step_by(every).collect_vec(), corpus.root());
        let ours = milliseconds(|| {
            assert!(
                !corpus.run(&format!("stats --format json --gpu {GPU}"), &files).rows().is_empty()
            )
        });
        let peers = milliseconds(|| {
            files
                .iter()
                .for_each(|file| drop(reference::build(&root, file, GPU, &corpus.options())))
        });
        print(&format!("`stats` on {} files of {name}", files.len()), ours, peers);
    }

    let hashcat = corpus::named("hashcat");
    let (files, every) = (hashcat.programs(), stride(25));
    let ours =
        milliseconds(|| drop(hashcat.run(&format!("check --depth analysis --gpu {GPU}"), &files)));
    let check = |file| {
        drop(Output::of(
            reference::clang(&hashcat.root(), GPU)
                .arg("-fsyntax-only")
                .args(hashcat.options())
                .arg(file),
        ))
    };
    let sample = files.iter().step_by(every).collect_vec();
    let peers =
        milliseconds(|| sample.iter().for_each(check)) * files.len() as f64 / sample.len() as f64;
    print(
        &format!(
            "`check --depth analysis` on {} files of hashcat (clang scaled from {})",
            files.len(),
            sample.len()
        ),
        ours,
        peers,
    );

    heading(&["`check --depth analysis`", "One GPU", "All GPUs", "Cost"]);
    for corpus in [hashcat, corpus::named("darktable")] {
        let [one, all] = [GPU, "all"].map(|gpu| {
            milliseconds(|| {
                drop(corpus.run(
                    &format!("check --depth analysis --format json --gpu {gpu}"),
                    &corpus.programs(),
                ))
            })
        });
        print(&corpus.name, one, all);
    }
}
