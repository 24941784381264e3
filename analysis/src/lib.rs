//! Understands OpenCL C for a set of AMD GPUs. Plain data in and out: no LSP, no LLVM, no disk.
//!
//! The folders are layers. Each imports only from those above it in this table.
//!
//! | Folder | Job |
//! |---|---|
//! | `support` | Limits, cancellation and containers, which know nothing of C |
//! | `text` | Files, positions, interned spellings and the lexer |
//! | `options` | Build options |
//! | `gpu` | What each GPU is and has |
//! | `types` | OpenCL C's types, and the ranking of overloads |
//! | `builtins` | What the language and the compiler declare by themselves |
//! | `preprocess` | From written tokens to expanded ones |
//! | `semantic` | The parser, which resolves names and types as it reads |
//! | `program` | A main file, preprocessed and parsed for each class of GPUs; the cache |
//! | `diagnostic` | What is reported to the user |
//! | `rules` | From a parsed program to diagnostics |
//! | `ide` | The editing features |

pub mod builtins;
pub mod diagnostic;
pub mod gpu;
pub mod ide;
pub mod options;
pub mod preprocess;
mod program;
pub mod rules;
pub mod semantic;
pub mod support;
pub mod text;
pub mod types;

#[cfg(test)]
mod fixture;

pub use preprocess::Profile;
pub use program::{Cache, Function, Program, Unit, anchor, compiler_input, reach};
pub use support::{Cancellation, Cancelled, uncancelled};
