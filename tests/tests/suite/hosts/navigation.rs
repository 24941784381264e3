//! From a host to a kernel in another file, and back.

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_tests::Folder;
use wavelens_tests::client::{Client, edited};

use super::opened;

const KERNEL: &str = "kernel void blur_rows(global float *pixels, int width) {}\n";
const HOST: &str = r#"void prepare(cl_program program, cl_mem image, cl_int size) {
  cl_kernel blur_rows = clCreateKernel(program, "blur_rows", NULL);
  clSetKernelArg(blur_rows, 0, sizeof image, &image);
  clSetKernelArg(blur_rows, 1, sizeof size, &size);
  puts("blur_rows");
}
"#;

fn project(first: &str) -> (Folder, Client) {
    let folder = Folder::with(&[("k.cl", KERNEL), ("host.c", HOST)]);
    let client = opened(&folder, first);
    (folder, client)
}

fn values<'a>(items: &'a Value, key: &str) -> Vec<&'a Value> {
    items.as_array().unwrap().iter().map(|item| &item[key]).collect_vec()
}

#[test]
fn a_name_leads_to_its_kernel_and_is_completed() {
    let (_folder, mut client) = project("host.c");
    let name = client.at("host.c", "\"blu|r_rows\"");
    let found = client.request("textDocument/definition", name.clone());
    assert_eq!(values(&found, "uri"), [&client.uri("k.cl")]);
    assert!(client.request("textDocument/hover", name.clone()).to_string().contains("int width"));
    assert_eq!(values(&client.request("textDocument/completion", name), "label"), ["blur_rows"]);
}

#[test]
fn arguments_are_named_and_follow_the_kernels_edits() {
    let (_folder, mut client) = project("host.c");
    let hints = |client: &mut Client| {
        let all = client.request("textDocument/inlayHint", client.around("host.c", 0));
        values(&all, "label").iter().map(|label| label.as_str().unwrap()).join(" ")
    };
    assert_eq!(hints(&mut client), "pixels: width:");
    assert_eq!(client.diagnostics("host.c"), [Value::Null; 0]);
    client.open("k.cl");
    client.replace("k.cl", "int width", "long pitch");
    client.diagnostics_where("host.c", |all| all.len() == 1 && all[0]["code"] == "host-argument");
    assert_eq!(hints(&mut client), "pixels: pitch:");
}

#[test]
fn a_kernel_leads_to_the_hosts_that_name_it() {
    let (_folder, mut client) = project("k.cl");
    let mut params = client.at("k.cl", "blur|_rows");
    params["context"] = json!({ "includeDeclaration": false });
    let found = client.request("textDocument/references", params);
    assert_eq!(values(&found, "uri"), [&client.uri("host.c")]);
}

#[test]
fn a_rename_from_either_side_changes_the_kernel_and_the_string_alone() {
    for (file, marked) in [("k.cl", "blur|_rows"), ("host.c", "\"blur|_rows")] {
        let (_folder, mut client) = project(file);
        let mut params = client.at(file, marked);
        params["newName"] = json!("smooth");
        let changes = &client.request("textDocument/rename", params)["changes"];
        assert_eq!(
            edited(KERNEL, &changes[client.uri("k.cl")]),
            KERNEL.replace("blur_rows", "smooth")
        );
        assert_eq!(
            edited(HOST, &changes[client.uri("host.c")]),
            HOST.replacen("\"blur_rows", "\"smooth", 1)
        );
    }
}

#[test]
fn a_path_tells_files_of_one_name_apart() {
    let host =
        "import pyopencl as cl\ncl.Program(context, open('../k.cl').read()).build().blur_rows\n";
    let folder =
        Folder::with(&[("a/k.cl", KERNEL), ("b/k.cl", KERNEL), ("b/python/host.py", host)]);
    let mut client = opened(&folder, "b/python/host.py");
    let found =
        client.request("textDocument/definition", client.at("b/python/host.py", "blur|_rows"));
    assert_eq!(values(&found, "uri"), [&client.uri("b/k.cl")]);
}
