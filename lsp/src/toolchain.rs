//! The compiler that this installation runs.

use std::path::PathBuf;
use std::sync::Arc;

use wavelens_codegen::{Clang, Programs};
use wavelens_driver::disk::Files;
use wavelens_driver::project::Project;

pub fn programs() -> Programs {
    let this = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
    Programs {
        worker: this.with_file_name(format!("wavelens-worker{}", std::env::consts::EXE_SUFFIX)),
        llvm_folder: option_env!("WAVELENS_LLVM_BINDIR").map(PathBuf::from),
    }
}

pub fn project(files: Files, cache_bytes: u64) -> Project {
    Project::new(files, cache_bytes).with_compiler(Arc::new(Clang::new(programs())))
}
