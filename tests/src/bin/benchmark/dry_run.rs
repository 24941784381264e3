//! The dry run beside Oclgrind, what it adds to `check`, and how soon its warning comes in an editor.

use std::process::Command;

use itertools::Itertools;
use serde_json::json;
use wavelens_analysis::rules::dry_run::{ALL, SLOW};
use wavelens_codegen::dry_run::ir::Module;
use wavelens_codegen::dry_run::{DryRun, GroupSize, Launch, Number};
use wavelens_tests::client::Client;
use wavelens_tests::oclgrind::{RealKernel, real_kernels};
use wavelens_tests::{Output, corpus, llvm_tool, wavelens};

use crate::session::{Case, GPU, milliseconds};
use crate::table::{heading, median, percentile};

pub fn beside_oclgrind(_: &[Case]) {
    let times = real_kernels()
        .iter()
        .filter_map(|real| {
            let mut verdict = None;
            let whole = milliseconds(|| {
                verdict = real.launch.run(&real.corpus.root(), &real.file, &real.corpus.options())
            });
            let (peers, [running, reading, compiling]) =
                (verdict?.milliseconds, time_dry_run(real));
            Some([[running, peers], [reading, peers], [reading + compiling, whole]])
        })
        .collect_vec();
    heading(&[&format!("Median of {} kernels", times.len()), "Wavelens", "Oclgrind", "Ratio"]);
    for (row, measure) in [
        "one work-group",
        "the same, with our reading of the IR",
        "the same, with a compiler's run on the file",
    ]
    .iter()
    .enumerate()
    {
        let middle = |value: fn([f64; 2]) -> f64| {
            percentile(times.iter().map(|time| value(time[row])).collect(), 0.5)
        };
        let [ours, peers, ratio] =
            [middle(|time| time[0]), middle(|time| time[1]), middle(|time| time[1] / time[0])];
        println!("| {measure} | {ours:.2} | {peers:.1} | {ratio:.1}x |");
    }
}

/// The time to run the kernel, that to read and run it, and the compiler's time before that.
fn time_dry_run(real: &RealKernel) -> [f64; 3] {
    let mut clang = Command::new(llvm_tool("clang"));
    clang.current_dir(real.corpus.root()).args(["-nogpulib", "-target", "amdgcn-amd-amdhsa"]);
    clang.args([&format!("-mcpu={GPU}"), "-D__IMAGE_SUPPORT__"]);
    clang.args(
        "-O3 -S -emit-llvm -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers -w"
            .split(' '),
    );
    clang
        .args(["-gline-tables-only", "-fno-discard-value-names", "-o", "-", &real.file])
        .args(real.corpus.options());
    let mut text = String::new();
    let lowering = milliseconds(|| text = Output::of(&mut clang).stdout);
    let argument = |(name, value): &(String, i64)| (name.clone(), vec![Number::Integer(*value)]);
    let launch = [Launch {
        group_size: GroupSize::Shape(real.launch.size.to_vec()),
        global_size: real.launch.size.to_vec(),
        arguments: real.launch.arguments.iter().map(argument).collect(),
        ..Launch::default()
    }];
    let module = Module::new(&text);
    let examine = |dry_run: &mut DryRun| {
        let examination = dry_run.examine(&real.launch.kernel, &launch, &|| false);
        assert_eq!(examination.coverage[0].groups_run, 1, "{}", real.launch.kernel);
    };
    let with_reading = median(3, |_| milliseconds(|| examine(&mut DryRun::new(&module, 32))));
    // It keeps the functions that it has read.
    let mut prepared = DryRun::new(&module, 32);
    examine(&mut prepared);
    [median(3, |_| milliseconds(|| examine(&mut prepared))), with_reading, lowering]
}

pub fn cost_to_check(_: &[Case]) {
    heading(&["`check`", "Without the dry run", "With it", "Slower by"]);
    let off = ALL.iter().chain(&SLOW).map(|rule| format!("{} = \"off\"\n", rule.code)).join("");
    for (name, every) in [("darktable", 1), ("hashcat", 150)] {
        let corpus = corpus::named(name);
        let (folder, files) =
            (corpus.copy(), corpus.programs().into_iter().step_by(every).collect_vec());
        let words = ["check", "--gpu", GPU].into_iter().chain(files.iter().map(String::as_str));
        let words = words.chain(["--"]).chain(corpus.options()).collect_vec();
        let [without, with] = [format!("[rules]\n{off}"), String::new()].map(|settings| {
            folder.write("wavelens.toml", settings);
            median(3, |_| {
                milliseconds(|| assert!(wavelens(folder.path(), &words).stdout.contains("checked")))
            }) / 1000.0
        });
        let slowing = 100.0 * (with / without - 1.0);
        println!(
            "| {} files of {name} | {without:.2} s | {with:.2} s | {slowing:.0}% |",
            files.len()
        );
    }
}

/// Takes a barrier out of each kernel, and times the race's warning and the kernel's new figures.
pub fn in_an_editor(_: &[Case]) {
    let darktable = corpus::named("darktable").copy();
    let mut client = Client::start(darktable.path(), json!({ "gpus": [GPU] }));
    let mut times = Vec::new();
    for real in real_kernels().iter().filter(|real| real.corpus.name == "darktable") {
        let (file, text) = (&*real.file, darktable.read(&real.file));
        let is_race = |found: &serde_json::Value| found["code"] == "data-race";
        client.open(file);
        client.settle(file);
        client.edit(file, real.barriers[0].clone(), "");
        if client.diagnostics(file).iter().any(is_race) {
            let mut time = |wait: &dyn Fn(&mut Client)| {
                client.set_text(file, &text);
                client.settle(file);
                milliseconds(|| {
                    client.edit(file, real.barriers[0].clone(), " ");
                    wait(&mut client);
                })
            };
            let warning =
                time(&|client| drop(client.diagnostics_where(file, |all| all.iter().any(is_race))));
            let kernel = json!({ "kernel": real.launch.kernel });
            let figures =
                time(&|client| drop(client.request_about("wavelens/stats", file, kernel.clone())));
            times.push([warning, figures]);
        }
        client.close(file);
    }
    let late = times.iter().filter(|[warning, figures]| warning > figures).count();
    let [warning, figures] =
        [0, 1].map(|column| percentile(times.iter().map(|time| time[column]).collect(), 0.5));
    heading(&[
        "Kernels",
        "Edit to a race's warning",
        "Edit to figures",
        "Warnings that came later",
    ]);
    println!("| {} | {warning:.1} | {figures:.1} | {late} |", times.len());
}
