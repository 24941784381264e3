//! Tests of the built product, against clang as the oracle and in real editors.

mod back_end;
mod baselines;
mod bounds;
mod capture;
mod command_line;
mod compilers;
mod coverage;
mod disk_changes;
mod drafting;
mod dry_run;
mod editing;
mod editors;
mod exactness;
mod faults;
mod formatting;
mod gate;
mod host_settings;
mod hosts;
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

use std::os::unix::fs::PermissionsExt;

use wavelens_tests::Folder;
use wavelens_tests::client::Client;

const PLAIN: &str = "kernel void k(global int *p) { *p = 1; }\n";

fn kernel(statements: &str) -> String {
    format!("kernel void k(global int *p) {{ {statements} }}\n")
}

/// A kernel with `bytes` of LDS: a figure that the test chooses, and that every view shows.
fn lds_kernel(bytes: &str) -> String {
    kernel(&format!("local volatile char room[{bytes}]; room[*p] = 1;"))
}

fn messages(client: &Client) -> Vec<&str> {
    let shown = client.inbox.iter().filter(|message| message["method"] == "window/showMessage");
    shown.map(|message| message["params"]["message"].as_str().unwrap()).collect()
}

fn write_script(folder: &Folder, name: &str, text: &str) {
    folder.write(name, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
}
