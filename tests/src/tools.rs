//! The programs that the tests run. One that is missing fails its test, which says what to install.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use crate::repository;

/// `$WAVELENS`, or else the product as cargo builds it from the present sources.
pub fn binary() -> PathBuf {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| match std::env::var_os("WAVELENS") {
        Some(path) => std::fs::canonicalize(&path)
            .unwrap_or_else(|error| panic!("WAVELENS names {}: {error}", path.display())),
        None => build_product(),
    });
    BINARY.clone()
}

/// In the caller's profile: `cargo test` runs a debug build, and the benchmark a release build.
fn build_product() -> PathBuf {
    let output = cargo()
        .args(["build", "--quiet", "--locked", "--package", "wavelens"])
        .args((!cfg!(debug_assertions)).then_some("--release"))
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()
        .expect("cargo cannot be run");
    assert!(output.status.success(), "the product does not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages
        .map(Result::unwrap)
        .filter(|message| message["target"]["name"] == "wavelens")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .expect("cargo built no program called wavelens")
}

/// The cargo that built the tests, in the repository.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository());
    cargo
}

/// One of LLVM 22's programs, from Debian or from `make setup`'s conda prefix.
pub fn llvm_tool(name: &str) -> PathBuf {
    let programs = wavelens_codegen::Programs { worker: PathBuf::new(), llvm_folder: None };
    programs
        .find(name, "WAVELENS_NO_OVERRIDE")
        .unwrap_or_else(|| panic!("{name} 22 is not installed; `make tools` installs it"))
}

/// From `make tools`' conda prefix, or else from PATH.
pub fn tool(name: &str) -> PathBuf {
    which::which(repository().join(".tools/editors/bin").join(name))
        .or_else(|_| which::which(name))
        .unwrap_or_else(|_| panic!("{name} is not installed; `make tools` installs it"))
}

/// conda-forge's rocm-comgr 6.3.3, which is built on LLVM 19.
pub fn comgr() -> PathBuf {
    let library = repository().join(".tools/comgr/lib/libamd_comgr.so");
    assert!(library.is_file(), "rocm-comgr is not installed; `make tools` installs it");
    library
}
