//! The dry run beside Oclgrind, on random kernels and on real ones.

use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_tests::oclgrind::{Launch, real_kernels};
use wavelens_tests::{Folder, corpus, is_full_run, stride, wavelens};

use super::{faults, faults_in};

/// Mostly a different element for each work-item, and mostly in bounds.
fn index(random: &mut Rng) -> String {
    let number = random.u32(1..8);
    match random.u32(..24) {
        0..10 => "i".into(),
        10..14 => "31 - i".into(),
        14..17 => format!("i ^ {number}"),
        17..20 => format!("(i * 3 + {number}) % 32"),
        20 => format!("min(i + {number}, 31)"),
        21 => format!("{number}"),
        22 => "i / 2".into(),
        _ => format!("i + {number}"),
    }
}

/// No two writes store the same value, since Oclgrind and the dry run excuse different ones that do.
fn statement(random: &mut Rng, depth: u32) -> String {
    let place = format!("{}[{}]", ["t", "t", "own"][random.usize(..3)], index(random));
    let is_local = place.starts_with('t');
    match random.u32(..if depth < 2 { 14 } else { 11 }) {
        0..3 => {
            format!("put_{}(&{place}, stamp += 64);", if is_local { "local" } else { "global" })
        }
        3..6 => format!("sum += {place};"),
        6 if is_local => format!("atomic_add(&{place}, 1 << 20);"),
        6..10 => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".into(),
        10 => format!(
            "barrier({});",
            ["CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"][random.usize(..2)]
        ),
        11 => format!(
            "for (int r = 0; r < 2; r++) {{ {} {} }}",
            statement(random, depth + 1),
            statement(random, depth + 1)
        ),
        _ => {
            let inner = std::iter::repeat_with(|| statement(random, depth + 1))
                .find(|inner| !inner.contains("barrier"));
            format!("if (i % {} == 0) {{ {} }}", random.u32(2..6), inner.unwrap())
        }
    }
}

fn random_kernel(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let statements = (0..random.u32(2..8)).map(|_| statement(&mut random, 0)).join("\n  ");
    format!(
        "void put_local(local int *p, int value) {{ *p = value; }}
        void put_global(global int *p, int value) {{ *p = value; }}
        kernel void k(global int *shared, global int *out) {{
          local int t[32];
          global int *own = shared + 32 * get_group_id(0);
          int i = get_local_id(0), stamp = get_global_id(0), sum = 0;
          t[i] = -1;
          barrier(CLK_LOCAL_MEM_FENCE);
          {statements}
          out[get_global_id(0)] = sum;
        }}"
    )
}

#[test]
fn random_kernels_get_oclgrinds_verdicts() {
    let launch = Launch { kernel: "k".into(), size: [32, 1], groups: 2, arguments: Vec::new() };
    let verdicts = (0..if is_full_run() { 3000 } else { 120 }).into_par_iter().map(|seed| {
        let text = random_kernel(seed);
        let folder = Folder::with(&[("k.cl", &text), ("wavelens.toml", &launch.settings())]);
        let oracle = launch.run(folder.path(), "k.cl", &["-cl-opt-disable"]).unwrap();
        let ours = faults_in(&folder);
        let has = |code: &str| ours.iter().any(|fault| fault["code"] == code);
        let verdict = [has("data-race"), has("out-of-bounds"), has("divergent-barrier")];
        assert_eq!(
            verdict,
            [oracle.has_race, oracle.has_invalid_access, oracle.has_divergence],
            "{seed}: {text}\n{ours:?}"
        );
        (verdict[0], verdict[1])
    });
    let counts = verdicts.collect::<Vec<_>>().into_iter().counts();
    assert!(
        counts[&(false, false)] > 25 && counts[&(true, false)] > 25 && counts[&(false, true)] > 0,
        "{counts:?}"
    );
}

#[test]
fn barriers_that_are_taken_from_real_kernels_are_missed() {
    let outcomes = real_kernels().into_par_iter().flat_map_iter(|real| {
        let (folder, options, launch) = (real.corpus.copy(), real.corpus.options(), &real.launch);
        let text = folder.read(&real.file);
        let has_race =
            || launch.run(folder.path(), &real.file, &options).map(|verdict| verdict.has_race);
        let is_ours = |fault: &serde_json::Value| {
            fault["code"] == "data-race"
                && fault["message"].as_str().unwrap().contains(&format!("`{}`", launch.kernel))
        };
        let finds_race = |settings: &str| {
            folder.write("wavelens.toml", settings);
            let command = "check --format json --depth frontend --gpu gfx1100"
                .split(' ')
                .chain([&*real.file, "--"]);
            faults(&wavelens(folder.path(), command.chain(options.iter().copied())))
                .iter()
                .any(is_ours)
        };
        let mut outcomes = Vec::new();
        let is_sound = has_race() == Some(false);
        assert!(!is_sound || !finds_race(&launch.settings()), "a false race in {}", launch.kernel);
        for barrier in real.barriers.iter().filter(|_| is_sound) {
            folder.write(&real.file, [&text[..barrier.start], &text[barrier.end..]].concat());
            if has_race() == Some(true) {
                let place = format!("{}:{}", real.file, text[..barrier.end].lines().count());
                outcomes.push((place, finds_race(&launch.settings()), finds_race("")));
            }
        }
        outcomes
    });
    let outcomes: Vec<_> = outcomes.collect();
    let missed =
        outcomes.iter().filter(|(_, is_found, _)| !is_found).map(|(place, ..)| place).collect_vec();
    let missed_unaided =
        outcomes.iter().filter(|(.., is_found)| !is_found).map(|(place, ..)| place).collect_vec();
    let tally = format!(
        "of {}, missed {missed:?}, and without a launch {missed_unaided:?}",
        outcomes.len()
    );
    println!("{tally}");
    assert!(outcomes.len() >= 30 && missed.len() * 10 <= outcomes.len(), "{tally}");
}

#[test]
fn the_corpus_is_quiet() {
    let mut warnings = Vec::new();
    for corpus in corpus::all() {
        let files = corpus.programs().into_iter().step_by(if corpus.name == "hashcat" {
            stride(60)
        } else {
            1
        });
        let output =
            corpus.run("check --format json --depth frontend --gpu gfx1100", &files.collect_vec());
        let shown = faults(&output).into_iter().filter(|fault| fault["severity"] != "hint");
        warnings.extend(
            shown.map(|fault| format!("{}:{}", fault["file"].as_str().unwrap(), fault["line"])),
        );
    }
    // This kernel races in any launch but the one group of four that piglit gives it.
    assert_eq!(warnings, ["execute/global-memory.cl:82"]);
}
