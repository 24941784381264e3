//! Debian's hosts get figures with no settings, equal to a plain build of what they gave the driver.

use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;
use wavelens_tests::{Folder, Output, corpus, reference, repository, tool};

use super::{FILE, builds, capture, capturing};

/// Of each kernel of each build, by clang alone, from the joined sources under the recorded options.
fn plain_figures(folder: &Folder) -> Vec<(String, String, Vec<u64>)> {
    let file: Value = serde_json::from_str(&folder.read(FILE)).unwrap();
    let strings = |list: &Value| {
        list.as_array()
            .into_iter()
            .flatten()
            .map(|text| text.as_str().unwrap().to_owned())
            .collect_vec()
    };
    let text = |name: &String| match name.strip_prefix(&format!("{FILE}/")) {
        Some(stored) => strings(&file["texts"][stored]).join("\n"),
        None => folder.read(name),
    };
    let build = |build: &Value| {
        let plain =
            Folder::with(&[("k.cl", &strings(&build["sources"]).iter().map(text).join("\n"))]);
        let root = folder.path().to_str().unwrap();
        let options =
            strings(&build["options"]).into_iter().map(|word| word.replace("${root}", root));
        let folders = strings(&build["include_paths"])
            .into_iter()
            .map(|name| format!("-I{}", folder.path().join(name).display()));
        let (words, gpu) = (options.chain(folders).collect_vec(), build["gpu"].as_str().unwrap());
        let kernels = reference::build(
            plain.path(),
            "k.cl",
            gpu,
            &words.iter().map(String::as_str).collect_vec(),
        );
        kernels
            .unwrap()
            .into_iter()
            .map(|(name, kernel)| (name, gpu.to_owned(), kernel.figures))
            .collect_vec()
    };
    builds(folder).par_iter().flat_map(build).collect()
}

/// Returns the rows. `FILE` stands for every captured program, and for no other file.
#[track_caller]
fn assert_exact(folder: &Folder, least_kernels: usize) -> Vec<Value> {
    let output = folder.run(&format!("stats --format json {FILE}"));
    assert_eq!(output.status, 0, "{}", output.stderr);
    let rows = output.rows();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let ours =
        rows.iter().map(|row| (text(&row["kernel"]), text(&row["gpu"]), reference::figures(row)));
    assert_eq!(
        ours.sorted().collect_vec(),
        plain_figures(folder).into_iter().sorted().collect_vec()
    );
    assert!(rows.len() >= least_kernels, "{}", rows.len());
    assert!(rows.iter().all(|row| row["state"] == "exact" && row["assumed"].is_null()));
    rows
}

#[test]
fn hashcat_is_captured_and_its_installed_kernels_are_found_in_the_project() {
    let folder = corpus::named("hashcat").copy();
    let arguments = "hashcat -m 0 -a 3 -O --self-test-disable --potfile-disable 8743b52063cd84097a65d1633f5c74f5 ?d?d?d";
    let output =
        Output::of(&mut capturing(&folder, &["gfx1100"], &arguments.split(' ').collect_vec()));
    // It has tried every candidate, in vain.
    assert_eq!(output.status, 1, "{}{}", output.stdout, output.stderr);
    let sources = builds(&folder).iter().map(|build| build["sources"].to_string()).join("");
    assert_eq!(sources, r#"["m00000_a3-optimized.cl"]["markov_le.cl"]["shared.cl"]"#);
    assert!(!folder.read(FILE).contains("/usr/") && folder.read(FILE).len() < 10_000);
    assert_exact(&folder, 14);

    let neighbour = folder.run("check --depth frontend m00100_a3-optimized.cl inc_hash_md5.cl");
    assert!(
        neighbour.status == 0 && neighbour.stdout.contains("1 file not captured"),
        "{}",
        neighbour.stdout
    );
}

#[test]
fn darktable_is_captured() {
    let folder = corpus::named("darktable").copy();
    let output = Output::of(&mut capturing(&folder, &["gfx906"], &["darktable-cltest"]));
    assert_eq!(output.status, 0, "{}", output.stderr);
    assert_eq!(builds(&folder).len(), 36);
    assert!(builds(&folder).iter().all(|build| build["include_paths"] == serde_json::json!(["."])));
    assert_exact(&folder, 289);
}

#[test]
fn clblast_is_captured_for_two_gpus() {
    let folder = Folder::with(&[]);
    let mut cc = Command::new(tool("cc"));
    cc.args(["-Wall", "-Werror", "-o"]).arg(folder.path().join("host"));
    let compiled = Output::of(
        cc.arg(repository().join("tests/clblast_host.c")).args(["-lclblast", "-lOpenCL"]),
    );
    assert_eq!(compiled.status, 0, "{}", compiled.stderr);
    let output = Output::of(&mut capturing(&folder, &["MI300X", "RX 580"], &["./host"]));
    assert_eq!(output.status, 0, "{}", output.stderr);
    let gpus = builds(&folder)
        .iter()
        .map(|build| build["gpu"].to_string())
        .dedup_with_count()
        .collect_vec();
    assert_eq!(gpus, [(3, "\"gfx942\"".into()), (3, "\"polaris10\"".into())]);
    assert_exact(&folder, 30);
}

#[test]
fn pyopencls_generated_kernels_are_captured_with_their_launches() {
    let folder = Folder::with(&[]);
    let body = "
import pyopencl.array as array
from pyopencl.scan import InclusiveScanKernel
numbers = array.to_device(queue, np.arange(1000, dtype=np.complex64))
array.sum(numbers * numbers).get()
InclusiveScanKernel(context, np.int32, 'a+b', neutral='0')(array.zeros(queue, 1000, np.int32))";
    let output = capture(&folder, &["gfx1100"], body);
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);
    let rows = assert_exact(&folder, 6);
    let launches = builds(&folder).into_iter().map(|build| build["launches"][0].clone());
    let scan = launches.into_iter().find(|launch| launch["kernel"] == "scan_lev1").unwrap();
    let row = rows.iter().find(|row| row["kernel"] == "scan_lev1").unwrap();
    assert_eq!(
        (&row["work_group_size"], &scan["arguments"]["N"]),
        (&scan["work_group_size"][0], &1000.into())
    );
}
