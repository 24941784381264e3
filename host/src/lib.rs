//! Host programs. No LSP, no LLVM.

pub mod capture;
pub mod matching;
