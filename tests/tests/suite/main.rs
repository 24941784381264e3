//! Tests of the built product, against clang as the oracle and in real editors.

mod back_end;
mod baselines;
mod bounds;
mod command_line;
mod coverage;
mod disk_changes;
mod editing;
mod editors;
mod exactness;
mod faults;
mod formatting;
mod indirect_changes;
mod layers;
mod limits;
mod manual;
mod oracle_availability;
mod oracle_builtins;
mod oracle_edits;
mod oracle_figures;
mod oracle_preprocessor;
mod oracle_types;
mod projects;
mod protocol;
mod renaming;
mod runtime;
mod safety;
mod soak;
mod states;
mod tuning;
mod writing;

const PLAIN: &str = "kernel void k(global int *p) { *p = 1; }\n";

fn kernel(statements: &str) -> String {
    format!("kernel void k(global int *p) {{ {statements} }}\n")
}

/// A kernel with `bytes` of LDS: a figure that the test chooses, and that every view shows.
fn lds_kernel(bytes: &str) -> String {
    kernel(&format!("local volatile char room[{bytes}]; room[*p] = 1;"))
}
