//! For each class of GPU and each standard: the analysis rejects what clang rejects, and no more.

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use wavelens_tests::{Folder, Output, reference};

const GPUS: [&str; 6] = ["rv770", "cedar", "cayman", "gfx600", "gfx906", "gfx1100"];
const STANDARDS: [&str; 5] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"];

const PRELUDE: &str = "#define FP16 _Pragma(\"OPENCL EXTENSION cl_khr_fp16 : enable\")
#define K(...) kernel void k(global int *i, global long *l, global float *f, global half *h) { __VA_ARGS__ }\n";

#[test]
fn the_analysis_and_clang_reject_the_same_constructs() {
    let constructs = include_str!("../../data/constructs.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect_vec();
    assert!(constructs.len() > 50, "{}", constructs.len());
    let folder = Folder::with(&[]);
    for (index, construct) in constructs.iter().enumerate() {
        folder.write(
            &format!("{index}.cl"),
            format!("{PRELUDE}{}\n", construct.trim_start_matches('!')),
        );
    }
    let chosen = GPUS.map(|gpu| format!("--gpu {gpu}")).join(" ");
    let ours = STANDARDS.map(|standard| {
        folder
            .run(&format!("check --depth analysis --format json {chosen} . -- -cl-std={standard}"))
            .rows()
    });
    let differences: Vec<String> = iproduct!(0..constructs.len(), 0..STANDARDS.len(), GPUS)
        .collect_vec()
        .into_par_iter()
        .filter_map(|(index, standard, gpu)| {
            let (file, option) =
                (format!("./{index}.cl"), format!("-cl-std={}", STANDARDS[standard]));
            let options = [
                "-nogpulib",
                "-fsyntax-only",
                "-Xclang",
                "-emit-llvm-only",
                "-Xclang",
                "-disable-llvm-passes",
                "-fno-crash-diagnostics",
                &option,
                &file,
            ];
            let clang = Output::of(reference::clang(folder.path(), gpu).args(options));
            let is_ours = |row: &&serde_json::Value| {
                row["file"] == file
                    && row["severity"] == "error"
                    && row["gpus"].as_array().unwrap().contains(&gpu.into())
            };
            let error = ours[standard].iter().find(is_ours);
            let may_be_stricter = constructs[index].starts_with('!') && clang.status == 0;
            let said = error
                .map_or(clang.stderr.lines().next().unwrap_or_default().into(), |row| {
                    format!("only we say {}", row["message"])
                });
            (error.is_some() != (clang.status != 0) && !may_be_stricter)
                .then(|| format!("{} on {gpu} {option}: {said}", constructs[index]))
        })
        .collect();
    assert!(
        differences.is_empty(),
        "{}",
        differences.iter().unique_by(|line| line.split(" on ").next()).join("\n")
    );
}
