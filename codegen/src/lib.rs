//! Compiles OpenCL C: clang to bitcode, then LLVM in a worker process to ISA and figures.

mod back_end;
mod bitcode;
mod build;
mod clang;
mod compiler;
pub mod cost;
mod failure;
mod formatter;
pub mod inline_assembly;
pub mod isa;
mod kernel;
mod kernel_cache;
mod launcher;
mod libraries;
mod metadata;
pub mod occupancy;
mod pressure;
mod preview;
mod process;
pub mod protocol;
mod pruned_libraries;
mod scratch_file;
mod source_hashes;
mod stand_ins;
pub mod substitutes;
mod worker;

pub use build::{Build, Detail, Wanted};
pub use compiler::{Compiler, Pass, Programs};
pub use failure::Failure;
pub use kernel::*;
pub use kernel_cache::KernelCache;
pub use launcher::{launch_if_asked, own_program};
pub use libraries::Libraries;
pub use process::{Cancel, Limits};
pub use source_hashes::SourceHashes;
