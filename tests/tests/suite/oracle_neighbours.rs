//! Kernels that change each other's code, after each edit against the whole-program clang build.

use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;
use wavelens_tests::client::Client;
use wavelens_tests::shared_helpers::Program;
use wavelens_tests::{Folder, reference, stride};

use crate::oracle_edits::{confirmed_previews, first_instructions, start};

const FILE: &str = "k.cl";

/// Asks for the `first` kernel, if any, before anything has settled.
fn assert_all_exact(
    client: &mut Client,
    folder: &Folder,
    (gpu, option): (&str, &str),
    first: Option<String>,
) {
    let early = first.and_then(|name| first_instructions(client, FILE, &name).zip(Some(name)));
    let text = client.text(FILE).to_owned();
    folder.write("saved.cl", &text);
    let all = reference::build(folder.path(), "saved.cl", gpu, &[option]).unwrap();
    let rows = client.request("wavelens/stats", client.document(FILE));
    let rows = rows.as_array().unwrap();
    assert_eq!(rows.len(), all.len(), "{gpu} {option}: {text}");
    let settled = rows.iter().map(|row| {
        let name = row["kernel"].as_str().unwrap();
        assert_eq!(reference::figures(row), all[name].figures, "{name}, {gpu} {option}: {text}");
        (first_instructions(client, FILE, name).unwrap(), name.to_owned())
    });
    for (ours, name) in settled.chain(early) {
        assert!(ours.starts_with(&all[&name].instructions), "{name}, {gpu} {option}: {text}");
    }
}

fn edit_in_turn(text: &str, option: &str, edits: &[(&str, &str)]) {
    let folder = Folder::with(&[(FILE, text)]);
    let mut client = start(&[option], &folder, FILE, "gfx1100");
    for (old, new) in edits {
        client.settle(FILE);
        client.replace(FILE, old, new);
        assert_all_exact(&mut client, &folder, ("gfx1100", option), None);
    }
}

#[test]
fn an_edit_of_one_kernel_reaches_the_others_that_it_changes() {
    // Once `second` passes the same constant as `first`, it is folded into `scale` for both.
    let text = "__attribute__((noinline)) static float scale(float x, int n) { for (int i = 0; i < n; i++) x = x * x + i; return x; }
        static float small(float x, int n) { return n > 2 ? sin(x) : x; }
        kernel void first(global float *p) { p[0] = scale(p[1], 3); }
        kernel void second(global float *p) { p[0] = scale(p[2], (int)p[3]); }
        kernel void third(global float *p) { p[0] = small(p[1], 4); }
        kernel void fourth(global float *p) { p[0] = small(p[1], 1); }
        kernel void fifth(global float *p) { p[0] = pow(fabs(p[1]), p[2]); }
        kernel void sixth(global float *p) { p[0] = fmod(p[1], p[2]); }";
    let edits = [
        ("(int)p[3]", "3"),
        ("small(p[1], 1)", "small(p[1], 4)"),
        ("sin(x)", "tan(x)"),
        ("scale(p[2], 3)", "pow(p[2], p[3])"),
        ("p[1], 4", "p[1], p[2]"),
        ("fmod", "powr"),
        ("fabs(p[1])", "fabs(p[5])"),
        ("powr", "fmod"),
        ("pow(fabs(p[5]), p[2])", "native_powr(p[5], 0.5f)"),
        ("fmod(p[1], p[2])", "native_sqrt(p[1])"),
    ];
    edit_in_turn(text, "-O3", &edits);
}

#[test]
fn a_substituted_call_follows_the_kernel_that_brought_its_function_in() {
    let text = "kernel void lender(global float *p, int n) { p[0] = pown(p[1], n) + sqrt(p[2]); }
        kernel void borrower(global float *p, int n) { p[0] = pow(p[1], n); }
        static float root(float x) { return pow(x, 0.5f); }
        kernel void folded(global float *p) { p[0] = root(2.0f) * p[1]; }";
    edit_in_turn(text, "-O3", &[("pown(p[1], n)", "pown(p[1], 40)")]);
    edit_in_turn(text, "-cl-fast-relaxed-math", &[("* p[1]", "* p[2]")]);
}

#[test]
fn a_kernel_that_prints_follows_the_whole_program() {
    let text = r#"void unused(void) { printf("first"); }
        __attribute__((noinline)) static float16 wide(global float16 *p) { return sin(p[1]) * cos(p[2]) + p[3]; }
        kernel void prints(int n) { printf("%d", n); }
        kernel void other(global float16 *p) { p[0] = p[1]; }"#;
    edit_in_turn(text, "-O3", &[("= p[1]", "= wide(p)"), (r#"printf("first");"#, "")]);
}

#[test]
fn kernels_that_share_random_helpers_are_exact_after_each_edit() {
    const OPTIONS: [&str; 7] = [
        "-O3",
        "-cl-fast-relaxed-math",
        "-cl-std=CL2.0",
        "-O1",
        "-cl-opt-disable",
        "-cl-unsafe-math-optimizations",
        "-Os",
    ];
    let edit = |seed: usize| {
        let gpu = ["gfx1100", "gfx906", "gfx1201", "gfx942", "gfx803"][seed % 5];
        let (option, mut random) = (OPTIONS[seed % 7], fastrand::Rng::with_seed(seed as u64));
        let mut program = Program::new(seed as u64);
        let folder = Folder::with(&[(FILE, &program.text())]);
        let mut client = start(&[option], &folder, FILE, gpu);
        for _ in 0..5 {
            client.settle(FILE);
            let mut edited = None;
            for _ in 0..random.usize(1..4) {
                // Each may interrupt the build of the one before, at any stage.
                std::thread::sleep(Duration::from_millis(random.u64(..150)));
                edited = program.edit();
                client.edit(FILE, 0..client.text(FILE).len(), &program.text());
            }
            assert_all_exact(&mut client, &folder, (gpu, option), edited);
        }
        confirmed_previews(&folder)
    };
    let seeds = (0..300).step_by(stride(31)).collect_vec();
    let previews: usize = seeds.into_par_iter().map(edit).sum();
    println!("{previews} edits had a preview");
    assert!(previews > 10, "{previews}");
}
