//! Tests of the built product, against clang as the oracle and in real editors.

mod back_end;
mod bounds;
mod command_line;
mod coverage;
mod editing;
mod editors;
mod faults;
mod formatting;
mod limits;
mod manual;
mod oracle_availability;
mod oracle_builtins;
mod oracle_edits;
mod oracle_figures;
mod oracle_neighbours;
mod oracle_preprocessor;
mod oracle_types;
mod projects;
mod protocol;
mod renaming;
mod runtime;
mod safety;
mod soak;
mod tuning;
mod writing;

const PLAIN: &str = "kernel void k(global int *p) { *p = 1; }\n";

fn kernel(statements: &str) -> String {
    format!("kernel void k(global int *p) {{ {statements} }}\n")
}
