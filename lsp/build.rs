//! Ties the worker to the LLVM that wavelens-worker's build script found.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Ok(folder) = var("DEP_WAVELENS_LLVM_BINDIR") {
        println!("cargo::rustc-env=WAVELENS_LLVM_BINDIR={folder}");
    }
    if let (Ok(folder), Ok(_)) = (var("DEP_WAVELENS_LLVM_LIBDIR"), var("CARGO_CFG_UNIX")) {
        println!("cargo::rustc-link-arg-bin=wavelens-worker=-Wl,-rpath,{folder}");
    }
}
