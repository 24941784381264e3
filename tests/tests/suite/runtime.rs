//! What ROCm's runtime adds to clang, and what the devices lack that clang accepts.

use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_analysis::gpu::processors;
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, Output, llvm_tool, reference};

use crate::PLAIN;

const LOOP: &str = "kernel void k(global float *p, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += p[i] * p[i + n];
    p[get_global_id(0)] = sum;
}\n";

fn column(rows: &[Value], name: &str) -> String {
    rows.iter().map(|row| row[name].to_string().replace('"', "")).join(" ")
}

#[test]
fn a_gpu_has_images_if_the_assembler_has_image_instructions_for_it() {
    let folder = Folder::with(&[("load.s", "image_load\n")]);
    let mut lacking = Vec::new();
    for gpu in processors().iter().filter(|gpu| gpu.is_amdgcn()) {
        let said = Output::of(
            Command::new(llvm_tool("llvm-mc"))
                .args(["-triple=amdgcn", &format!("-mcpu={}", gpu.name)])
                .arg(folder.path().join("load.s")),
        );
        assert_eq!(gpu.has_images(), !said.stderr.contains("not supported"), "{}", gpu.name);
        lacking.extend((!gpu.has_images()).then_some(gpu.name));
    }
    assert_eq!(lacking, ["gfx942", "gfx950", "gfx1250", "gfx1251", "gfx9-4-generic"]);
}

#[test]
fn without_images_only_the_kernels_that_take_none_have_figures() {
    let text = "constant sampler_t linear = CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_TRUE;
        float4 pixel(read_only image2d_t in, float2 at) { return read_imagef(in, linear, at); }
        kernel void samples(global float4 *out,
                            read_only image2d_t in) { *out = sin(pixel(in, out->xy)); }
        kernel void plain(global float4 *out) { *out = sin(out[1]); }";
    let folder = Folder::with(&[("k.cl", text)]);
    for option in ["-cl-std=CL1.2", "-cl-std=CLC++"] {
        let gpus = "--gpu gfx90a --gpu gfx942 --gpu gfx950 --gpu gfx1250";
        let stats = folder.run(&format!("stats --format json {gpus} k.cl -- {option}"));
        let rows = stats.rows();
        let (samples, plain): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row["kernel"] == "samples");
        assert_eq!(column(&samples, "gpu"), "gfx90a", "{option}");
        assert_eq!(column(&plain, "gpu"), "gfx90a gfx942 gfx950 gfx1250", "{option}");
        assert!(stats.status == 1 && stats.stderr.contains("missing-images"), "{}", stats.stderr);
        let whole = reference::build(folder.path(), "k.cl", "gfx942", &[option]).unwrap();
        assert_eq!(reference::figures(&plain[1]), whole["plain"].figures, "{option}");
    }
    assert_eq!(folder.check("--gpu gfx90a --gpu gfx942 k.cl"), ["k.cl:4 missing-images gfx942"]);
}

#[test]
fn clang_and_the_analysis_see_the_runtimes_macros_and_extensions() {
    let text = "#ifdef __IMAGE_SUPPORT__
        #pragma OPENCL EXTENSION cl_khr_depth_images : enable
        kernel void depths(read_only image2d_depth_t in, global float *out) { *out = read_imagef(in, (int2)(0)); }
        #endif
        kernel void size(global float *out) { *out = CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE; }";
    let folder = Folder::with(&[("k.cl", text)]);
    let kernels = |arguments: &str| {
        assert_eq!(folder.check(arguments), [""; 0]);
        column(&folder.run(&format!("stats --format json {arguments}")).rows(), "kernel")
    };
    assert_eq!(kernels("--gpu gfx1100 k.cl -- -cl-std=CL2.0"), "depths size");
    assert_eq!(kernels("--gpu gfx942 k.cl -- -cl-std=CL2.0"), "size");
    assert_eq!(kernels("--gpu gfx1100 k.cl -- -cl-std=CL2.0 -mno-image-support"), "size");
    assert_eq!(folder.check("--gpu gfx1100 k.cl"), ["k.cl:5 needs-standard gfx1100"]);
}

#[test]
fn optimisation_levels_mean_what_they_do_to_the_runtime() {
    let folder = Folder::with(&[("k.cl", LOOP)]);
    let levels = [
        ("-cl-opt-disable", "-O0"),
        ("-O2 -cl-opt-disable", "-O0"),
        ("-cl-opt-disable -O3", "-O3"),
        ("-O0 -O4", "-O4"),
        ("-O0 -O5", "-O5"),
        ("-O0 -O", "-O3"),
        ("-Og", "-Og"),
    ];
    for (given, level) in levels {
        let expected = &reference::build(folder.path(), "k.cl", "gfx906", &[level]).unwrap()["k"];
        let listing = folder.run(&format!("isa --gpu gfx906 k.cl -- {given}"));
        assert!(!listing.stderr.contains("build-option"), "{}", listing.stderr);
        // The functions that it calls follow it.
        let ours = reference::instructions(&listing.stdout);
        assert!(ours.starts_with(&expected.instructions), "{given}");
    }
}

#[test]
fn inert_options_are_quiet_and_write_nothing_and_the_others_are_reported() {
    let folder = Folder::with(&[("k.cl", PLAIN)]);
    let inert = "-fno-bin-source -fbin-exe -save-temps -save-temps=kept -save-temps-all \
        -dump-flags=255 -buildlog=log -m64 -x clc -code-object-version=5 -Werror -O4 -O5";
    assert_eq!(folder.check(&format!("--gpu gfx906 k.cl -- {inert}")), [""; 0]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    for option in ["-fuse-native", "-Wb,-unroll-count=2", "-code-object-version=4", "-x clc++"] {
        let found = folder.check(&format!("--gpu gfx906 k.cl -- {option}"));
        assert_eq!(found, ["k.cl:1 build-option gfx906"], "{option}");
    }
}

#[test]
fn polaris_has_eight_waves_and_fiji_ten() {
    let settings = "gpus = ['RX 580', 'RX Vega M GH', 'R9 Fury X']\nbudget = { min_occupancy = 9 }";
    let folder = Folder::with(&[("k.cl", PLAIN), ("wavelens.toml", settings)]);
    let rows = folder.run("stats --format json k.cl").rows();
    assert_eq!(column(&rows, "gpu"), "polaris10 polaris11 gfx803");
    assert_eq!(column(&rows, "occupancy"), "8 8 10");
    assert_eq!(folder.check("k.cl"), ["k.cl:1 budget polaris10,polaris11"]);
    assert!(folder.run("isa k.cl").stdout.contains(" 8/8 waves"));

    let mut client = Client::start(folder.path(), json!({ "gpus": ["RX 580"] }));
    client.open("k.cl");
    let rows = client.request("wavelens/stats", client.document("k.cl"));
    assert_eq!(rows[0]["occupancy"], 8);
    let lenses = client.request("textDocument/codeLens", client.document("k.cl"));
    assert!(lenses.to_string().contains(" 8/8 waves"), "{lenses}");
}
