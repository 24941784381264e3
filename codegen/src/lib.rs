//! Compiles OpenCL C in other processes, and reads figures and ISA from the result.
//!
//! Each module uses only those before it here: `process`, `isa`, `worker`, `libraries`, `kernel`,
//! `compiler`, `clang`, `installed`.

mod clang;
mod compiler;
mod installed;
pub mod isa;
mod kernel;
mod libraries;
mod process;
mod worker;

pub use clang::BLOCK_MARK;
pub use clang::serve_comgr_if_asked;
pub use compiler::{Build, BuildRequest, Compiler, Identity, Inputs, Refusal, Scope};
pub use installed::{AUTO, Compilers, LLVM};
pub use kernel::*;
pub use libraries::{Libraries, LinkingClang, with_clang_22_names};
pub use process::{
    Cancel, Failure, FileStamp, Limits, Programs, Tool, launch_if_asked, own_program, without_home,
};
pub use wavelens_dry_run as dry_run;
pub use worker::{protocol, worker_llvm_version};
