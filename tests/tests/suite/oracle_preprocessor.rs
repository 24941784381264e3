//! Our tokens against `clang -E`'s.

use std::path::Path;

use rayon::prelude::*;
use wavelens_analysis::text::{SourceFile, SymbolText};
use wavelens_tests::{Folder, Output, corpus, reference, stride};

/// `None` if clang refuses the file.
fn clang_tokens(folder: &Path, file: &str, gpu: &str, options: &[&str]) -> Option<Vec<SymbolText>> {
    let output =
        Output::of(reference::clang(folder, gpu).arg("-E").args(options).arg(folder.join(file)));
    let (mut code, mut is_clangs_header) = (String::new(), false);
    for line in output.stdout.lines() {
        match line.strip_prefix('#') {
            Some(marker) if marker.starts_with(' ') => {
                is_clangs_header = marker.contains("opencl-c-base.h")
            }
            None if !is_clangs_header => code.extend([line, "\n"]),
            _ => {}
        }
    }
    (output.status == 0).then(|| {
        SourceFile::new("out", code)
            .lexed()
            .tokens
            .iter()
            .map(|token| token.symbol.text())
            .collect()
    })
}

/// Whether clang took the file.
fn compare(folder: &Path, file: &str, gpu: &str, options: &[&str]) -> bool {
    let Some(theirs) = clang_tokens(folder, file, gpu, options) else { return false };
    let program = corpus::analyse(folder, file, gpu, options);
    let expanded = &program.active().expanded;
    let ours: Vec<_> = expanded.tokens.iter().map(|token| token.symbol.text()).collect();
    let same = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    let around = |tokens: &[SymbolText]| {
        tokens[same.saturating_sub(6)..tokens.len().min(same + 6)].join(" ")
    };
    assert!(
        ours == theirs,
        "{file} on {gpu} {options:?}\n ours: {}\nclang: {}",
        around(&ours),
        around(&theirs)
    );
    assert!(expanded.problems.is_empty(), "{file}: {:?}", expanded.problems[0].kind);
    true
}

#[test]
fn the_corpus_expands_as_in_clang() {
    for corpus in corpus::all() {
        let every = if corpus.name == "hashcat" { stride(20) } else { 1 };
        let files: Vec<String> = corpus.programs().into_iter().step_by(every).collect();
        let compared = files
            .par_iter()
            .filter(|file| compare(&corpus.root(), file, "gfx1100", &corpus.options()))
            .count();
        assert!(compared * 10 > files.len() * 8, "{}: clang took only {compared}", corpus.name);
    }
}

#[test]
fn hard_cases_expand_as_in_clang() {
    let folder = Folder::with(&[
        ("main.cl", include_str!("../../data/hard_macros.cl")),
        ("once.h", "#pragma once\nonce __INCLUDE_LEVEL__ __FILE_NAME__"),
        ("a/next.h", "first\n#include_next <next.h>"),
        ("b/next.h", "second"),
    ]);
    assert!(compare(
        folder.path(),
        "main.cl",
        "gfx906",
        &["-Ia", "-Ib", "-DOPT(x)=x+1", "-DGONE", "-UGONE"]
    ));
}

#[test]
fn predefined_macros_follow_the_gpu_and_the_options() {
    let setups = [
        ("rv770", "-cl-std=CL1.0"),
        ("cayman", "-cl-std=CL3.0"),
        ("tahiti", "-cl-std=CL2.0"),
        ("gfx803", "-cl-fast-relaxed-math"),
        ("gfx90a:xnack+:sramecc-", "-O0"),
        ("gfx1030", "-mcumode"),
        ("gfx1201", "-cl-finite-math-only"),
        ("gfx11-generic", "-Os"),
    ];
    let folder = Folder::with(&[("empty.cl", "")]);
    let dump = |(gpu, option)| {
        Output::of(reference::clang(folder.path(), gpu).args(["-E", "-dM", option, "empty.cl"]))
            .stdout
    };
    let dumps: String = setups.into_iter().map(dump).collect();
    let names: std::collections::BTreeSet<&str> =
        dumps.lines().filter_map(|line| line.split([' ', '(']).nth(1)).collect();
    assert!(names.len() > 500 && names.contains("__gfx1201__"), "{names:?}");
    let names = names.into_iter().filter(|name| {
        !["__VERSION__", "__clang_version__", "__clang_patchlevel__"].contains(name)
    });
    folder.write(
        "all.cl",
        names.map(|name| format!("#ifdef {name}\n\"{name}\" {name}\n#endif\n")).collect::<String>(),
    );
    for (gpu, option) in setups {
        assert!(compare(folder.path(), "all.cl", gpu, &[option]));
    }
}
