//! Host files: the kernels in their strings, and their calls.

mod calls;
mod editing;
mod navigation;
mod strings;

use itertools::Itertools;
use serde_json::json;
use wavelens_tests::Folder;
use wavelens_tests::client::Client;

/// A host with a kernel in adjacent literals, and right calls of it.
pub const SCALING: &str = r#"#include <CL/cl.h>
static const char *source =
    "kernel void scale(global float *values, float gain) {\n"
    "\tvalues[get_global_id(0)] *= gain;\n"
    "}\n";

void prepare(cl_context context, cl_mem buffer) {
  float factor = 2;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  cl_kernel handle = clCreateKernel(program, "scale", NULL);
  clSetKernelArg(handle, 0, sizeof buffer, &buffer);
  clSetKernelArg(handle, 1, sizeof factor, &factor);
}
"#;

fn opened(folder: &Folder, name: &str) -> Client {
    let mut client = Client::start(folder.path(), json!({}));
    client.open(name);
    client
}

/// Each diagnostic as its code and the host's text under it.
#[track_caller]
fn marked(folder: &Folder, name: &str) -> Vec<String> {
    let (text, output) = (folder.read(name), folder.run(&format!("check --format json {name}")));
    assert_ne!(output.status, 2, "{}", output.stderr);
    let describe = |found: &serde_json::Value| {
        let [line, start, end] =
            ["line", "column", "end_column"].map(|key| found[key].as_u64().unwrap() as usize - 1);
        let under: String = text.lines().nth(line).unwrap().chars().take(end).skip(start).collect();
        format!("{} {under}", found["code"].as_str().unwrap())
    };
    output.rows().iter().map(describe).collect_vec()
}
