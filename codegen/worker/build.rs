//! Finds LLVM 22. Without it the worker is built as a program that says what to install.

use std::path::PathBuf;
use std::process::Command;

fn ask(config: &PathBuf, question: &str) -> Option<String> {
    let output = Command::new(config).arg(question).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

fn main() {
    println!("cargo::rustc-check-cfg=cfg(llvm)");
    let under = |variable: &str, rest: &str| {
        println!("cargo::rerun-if-env-changed={variable}");
        std::env::var_os(variable).map(|prefix| PathBuf::from(prefix).join(rest))
    };
    let candidates = [
        under("LLVM_SYS_221_PREFIX", "bin/llvm-config"),
        Some("llvm-config-22".into()),
        under("XDG_DATA_HOME", "wavelens/llvm/bin/llvm-config"),
        under("HOME", ".local/share/wavelens/llvm/bin/llvm-config"),
        under("CONDA_PREFIX", "bin/llvm-config"),
        Some("llvm-config".into()),
    ];
    let is_22 = |config: &PathBuf| {
        ask(config, "--version").is_some_and(|version| version.starts_with("22."))
    };
    let Some(config) = candidates.into_iter().flatten().find(is_22) else {
        println!("cargo::warning=LLVM 22 was not found, so Wavelens will show no figures or ISA");
        // A path that does not exist makes Cargo ask again at the next build.
        println!("cargo::rerun-if-changed=llvm-not-found");
        return;
    };
    let answer = |question| ask(&config, question).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cfg=llvm");
    println!("cargo::rustc-link-search=native={}", answer("--libdir"));
    println!("cargo::rustc-link-lib=dylib={}", if cfg!(windows) { "LLVM-C" } else { "LLVM-22" });
    println!("cargo::metadata=libdir={}", answer("--libdir"));
    println!("cargo::metadata=bindir={}", answer("--bindir"));
}
