//! The dry run: runs a kernel's first work-groups on clang's unoptimised IR, to find the faults that no
//! compiler reports.
//!
//! Each module uses only those before it here: `ir`, `values`, `code`, `lower`, `fault`, `launch`,
//! `machine`, `trials`.

mod code;
mod fault;
pub mod ir;
mod launch;
mod lower;
mod machine;
mod trials;
mod values;

pub use fault::{Action, Actor, Coverage, Examination, Fault, Gap, Memory, Problem, Sample};
pub use launch::{GroupSize, Launch, MOST_UNREQUIRED, Number};
pub use trials::DryRun;
