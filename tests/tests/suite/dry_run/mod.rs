//! The dry run: its faults, their witnesses and their fixes.

mod cases;
mod editing;
mod launches;
mod memory;
mod oracle;

use serde_json::Value;
use wavelens_analysis::rules::dry_run::ALL;
use wavelens_tests::{Folder, Output};

pub const REVERSAL: &str = "kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void reverse(global int *p) {
  local int t[128];
  int i = get_local_id(0);
  t[i] = p[get_global_id(0)];
  p[get_global_id(0)] = t[127 - i];
}
";

/// The dry run's among the diagnostics that `check` printed as JSON.
fn faults(output: &Output) -> Vec<Value> {
    let is_fault = |found: &Value| ALL.iter().any(|rule| found["code"] == rule.code);
    output.rows().into_iter().filter(is_fault).collect()
}

fn faults_in(folder: &Folder) -> Vec<Value> {
    let output = folder.run("check --format json --depth frontend --gpu gfx1100 .");
    assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
    faults(&output)
}
