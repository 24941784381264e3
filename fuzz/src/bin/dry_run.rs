//! Reads any text as LLVM's, and runs its kernels.
#![no_main]

use std::cell::Cell;

use wavelens_codegen::dry_run::ir::Module;
use wavelens_codegen::dry_run::{DryRun, Launch};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let module = Module::new(text);
    let mut dry_run = DryRun::new(&module, 32);
    // Most changes to a loop make it endless, and the whole limit would slow the search.
    let pauses = Cell::new(0);
    let is_cancelled = || pauses.replace(pauses.get() + 1) > 8;
    for kernel in dry_run.kernels() {
        dry_run.examine(&kernel, &[Launch::default()], &is_cancelled);
    }
});
