//! Understands OpenCL C for a set of AMD GPUs. Plain data in and out: no LSP, no LLVM, no disk.

pub mod anchor;
pub mod builtins;
mod cache;
pub mod chunked;
pub mod compiler_input;
pub mod diagnostic;
pub mod gpu;
pub mod ide;
mod lexer;
pub mod limits;
pub mod literal;
mod operator;
pub mod options;
pub mod preprocess;
mod program;
mod raw_string;
pub mod reach;
pub mod rules;
pub mod semantic;
pub mod shift;
pub mod source;
pub mod suggest;
pub mod symbol;
pub mod token;
mod unit;

#[cfg(test)]
mod fixture;

pub use cache::Cache;
pub use preprocess::Profile;
pub use program::Program;
pub use unit::{Function, Unit};
