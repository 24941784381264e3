//! Compiles the capture library to a shared object, which the program then carries within itself.
//! `cargo install` installs programs only.

use std::env::var;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=library/src");
    let setting = |name| var(name).expect("Cargo sets it");
    if setting("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.args(["library/src/lib.rs", "--edition=2024", "--crate-type=cdylib"]);
    rustc.args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.args(["--target", &setting("TARGET"), "-o", &(setting("OUT_DIR") + "/capture.so")]);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().is_ok_and(|status| status.success()), "{rustc:?} failed");
}
