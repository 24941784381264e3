//! Compiles OpenCL C: clang to bitcode, then LLVM in a worker process to ISA and figures.

mod back_end;
mod build;
mod clang;
mod compiler;
pub mod cost;
mod failure;
pub mod isa;
mod kernel;
mod launcher;
mod libraries;
mod metadata;
pub mod occupancy;
mod pressure;
mod process;
pub mod protocol;
mod scratch_file;
mod source_hashes;
mod worker;

pub use build::{Build, Detail, KernelCache, Wanted};
pub use compiler::{Compiler, Programs};
pub use failure::Failure;
pub use kernel::*;
pub use launcher::launch_if_asked;
pub use libraries::Libraries;
pub use process::{Cancel, Limits};
pub use source_hashes::SourceHashes;
