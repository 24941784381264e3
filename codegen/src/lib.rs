//! Compiles OpenCL C in other processes, and reads figures and ISA from the result.
//!
//! Each module uses only those before it here: `process`, `isa`, `worker`, `libraries`, `kernel`,
//! `compiler`, `clang`.

mod clang;
mod compiler;
pub mod isa;
mod kernel;
mod libraries;
mod process;
mod worker;

pub use clang::Clang;
pub use compiler::{Build, BuildRequest, Compiler, Inputs, Refusal, Scope};
pub use kernel::*;
pub use libraries::{Libraries, with_clang_22_names};
pub use process::{
    Cancel, Failure, FileStamp, Limits, Programs, Tool, launch_if_asked, own_program,
};
pub use worker::protocol;
