//! No module and no crate imports upwards.

mod module_tree;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use wavelens_tests::{Folder, Output, cargo, repository};

use module_tree::ModuleTree;

type Uses = BTreeMap<(String, String), String>;

/// The uses that are part of a cycle, each with its example.
fn cycles(uses: &Uses) -> Vec<String> {
    let reaches = |start: &String, goal: &String| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(module) = pending.pop() {
            let next = uses.keys().filter(|(user, _)| user == module).map(|(_, used)| used);
            pending.extend(next.filter(|used| seen.insert(*used)));
        }
        seen.contains(goal)
    };
    let in_cycles = uses.iter().filter(|((user, used), _)| reaches(used, user));
    in_cycles.map(|((user, used), example)| format!("{user} -> {used}: {example}")).collect()
}

fn uses_in(root: &str, parent: &[&str]) -> Uses {
    let uses = ModuleTree::read(&repository().join(root)).uses_under(parent);
    assert!(!uses.is_empty(), "nothing was found under {parent:?} in {root}");
    uses
}

#[test]
fn no_modules_form_a_cycle() {
    let places: [(&str, &[&str]); 12] = [
        ("analysis/src/lib.rs", &[]),
        ("analysis/generator/src/main.rs", &[]),
        ("host/src/lib.rs", &[]),
        ("host/library/src/lib.rs", &[]),
        ("codegen/src/lib.rs", &[]),
        ("codegen/dry_run/src/lib.rs", &[]),
        ("driver/src/lib.rs", &["capture"]),
        ("codegen/worker/src/lib.rs", &["llvm"]),
        ("driver/src/lib.rs", &[]),
        ("driver/src/lib.rs", &["pipeline"]),
        ("driver/src/lib.rs", &["workspace"]),
        ("lsp/src/lib.rs", &[]),
    ];
    let faults = places.iter().flat_map(|(root, parent)| {
        let cycles = cycles(&uses_in(root, parent));
        cycles.into_iter().map(move |step| format!("{root} {parent:?}: {step}"))
    });
    let faults = faults.collect_vec();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_server_does_not_import_the_command_line() {
    let uses = uses_in("lsp/src/lib.rs", &[]);
    let example = |user: &str, used: &str| uses.get(&(user.into(), used.into()));
    assert!(example("cli", "server").is_some(), "{uses:?}");
    assert_eq!(example("server", "cli"), None);
}

#[test]
fn a_cycle_is_found_however_it_is_spelt() {
    for (lower, is_cycle) in [
        ("", false),
        ("fn f(upper: u8) { println!(\"{}\", upper); }", false),
        ("#[cfg(test)] mod tests { use crate::upper::Top; }", false),
        ("use crate::upper::Top;", true),
        ("use super::{upper::{self as other}};", true),
        ("fn f() -> crate::Top {}", true),
        ("fn f() { vec![crate::upper::make()]; }", true),
        ("mod inner { use crate::*; fn f() { make() } }", true),
    ] {
        let folder = Folder::with(&[
            ("lib.rs", "mod lower; mod upper; pub use upper::*;"),
            ("upper/mod.rs", "pub struct Top(crate::lower::Base); pub fn make() {}"),
            ("lower.rs", &format!("pub struct Base; {lower}")),
        ]);
        let uses = ModuleTree::read(&folder.path().join("lib.rs")).uses_under(&[]);
        assert_eq!(cycles(&uses).len(), if is_cycle { 2 } else { 0 }, "{lower}");
    }
}

/// The names of a package and of all that it links, at any depth.
fn dependencies(package: &str) -> BTreeSet<String> {
    let tree = "tree --locked --edges normal --prefix none --package".split(' ');
    let output = Output::of(cargo().args(tree).arg(package));
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.stdout.lines().map(|line| line.split(' ').next().unwrap().into()).collect()
}

#[test]
fn no_crate_knows_what_is_above_it() {
    let from_the_bottom = [
        "tree-sitter-opencl",
        "wavelens-analysis",
        "wavelens-host",
        "wavelens-codegen",
        "wavelens-driver",
        "wavelens",
    ];
    let only_at_the_top = ["clap", "tower-lsp-server", "ls-types"];
    let top = dependencies("wavelens");
    for name in from_the_bottom.iter().chain(&only_at_the_top).chain(&["llvm-sys"]) {
        assert!(top.contains(*name), "{name} is not used any more");
    }
    for (level, package) in from_the_bottom[..5].iter().enumerate() {
        // Only the worker loads LLVM, so that a crash in it costs no more than one result.
        let above =
            from_the_bottom[level + 1..].iter().chain(&only_at_the_top).chain(&["llvm-sys"]);
        let known = dependencies(package);
        let known_above = above.filter(|name| known.contains(**name)).collect_vec();
        assert!(known_above.is_empty(), "{package} depends on {known_above:?}");
    }
    let worker = dependencies("wavelens-worker");
    assert!(
        from_the_bottom[4..].iter().chain(&only_at_the_top).all(|name| !worker.contains(*name))
    );
}
