//! Our figures and instructions against the whole-program clang build.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use wavelens_analysis::gpu::processors;
use wavelens_tests::{Folder, corpus, reference, stride, wavelens};

fn run(folder: &Path, arguments: &str, options: &[&str]) -> wavelens_tests::Output {
    wavelens(folder, arguments.split(' ').chain(["--"]).chain(options.iter().copied()))
}

/// Compares all kernels compiled together, and every `alone`th compiled by itself. Returns how many.
pub fn compare(folder: &Path, file: &str, gpu: &str, options: &[&str], alone: usize) -> usize {
    let expected = reference::build(folder, file, gpu, options).unwrap_or_default();
    let rows = run(folder, &format!("stats --format json --gpu {gpu} {file}"), options).rows();
    let ours: BTreeMap<&str, _> =
        rows.iter().map(|row| (row["kernel"].as_str().unwrap(), reference::figures(row))).collect();
    assert_eq!(
        ours,
        expected.iter().map(|(name, kernel)| (name.as_str(), kernel.figures.clone())).collect(),
        "{file} on {gpu} {options:?}"
    );
    // This build has line information, and must still be the same to the last instruction.
    for (name, kernel) in expected.iter().step_by(alone) {
        let listing =
            run(folder, &format!("isa --gpu {gpu} --kernel {name} {file}"), options).stdout;
        let instructions = reference::instructions(&listing);
        let same =
            instructions.iter().zip(&kernel.instructions).take_while(|(a, b)| a == b).count();
        assert_eq!(
            same,
            kernel.instructions.len(),
            "{name} in {file} on {gpu} {options:?}: {:?}",
            (instructions.get(same), &kernel.instructions[same])
        );
        let figures = format!("{gpu} · {} VGPRs", kernel.figures[0]);
        assert!(
            listing.contains(&figures)
                && listing.contains(&format!(" {} SGPRs", kernel.figures[1])),
            "{name} in {file} on {gpu}"
        );
    }
    expected.len()
}

#[test]
fn darktable_is_exact() {
    let Some(darktable) = corpus::named("darktable") else { return };
    let jobs = iproduct!(darktable.programs(), ["gfx906", "gfx1100", "gfx1201"]).collect_vec();
    let kernels: usize = jobs
        .par_iter()
        .map(|(file, gpu)| compare(&darktable.root(), file, gpu, &darktable.options(), stride(6)))
        .sum();
    assert!(kernels > 800, "{kernels}");
}

#[test]
fn hashcats_kernels_that_share_calls_are_exact() {
    let Some(hashcat) = corpus::named("hashcat") else { return };
    let mut files =
        ["m00000_a0-pure.cl", "m01300_a3-pure.cl", "m00000_a3-optimized.cl", "m00400-pure.cl"]
            .map(String::from)
            .to_vec();
    files.extend(hashcat.programs().into_iter().step_by(83).filter(|_| stride(2) == 1));
    assert!(files.par_iter().all(|file| compare(
        &hashcat.root(),
        file,
        "gfx1100",
        &hashcat.options(),
        stride(3)
    ) > 0));
}

#[test]
fn options_and_other_projects_are_exact() {
    let Some((darktable, silx)) = corpus::named("darktable").zip(corpus::named("silx")) else {
        return;
    };
    let options = [
        "-cl-fast-relaxed-math",
        "-cl-mad-enable",
        "-cl-unsafe-math-optimizations",
        "-cl-finite-math-only",
        "-cl-denorms-are-zero",
        "-mwavefrontsize64",
        "-mcumode",
        "-O1",
        "-O2",
        "-Os",
        "-O0",
        "-cl-std=CL2.0",
    ];
    let jobs = iproduct!(["filmic.cl", "bilateral.cl"], ["gfx803", "gfx1030"], options)
        .filter(|(_, gpu, option)| *gpu != "gfx803" || !option.starts_with("-m"));
    jobs.collect_vec().par_iter().for_each(|(file, gpu, option)| {
        assert!(compare(&darktable.root(), file, gpu, &["-I.", option], 3) > 0)
    });
    silx.programs()
        .par_iter()
        .map(|file| compare(&silx.root(), file, "gfx90a:xnack+", &silx.options(), stride(4)))
        .sum::<usize>()
        .checked_sub(40)
        .expect("too few of silx's kernels compiled");
}

const PRESSURES: &str = "#define K(name, n, lds) kernel void name(global float *p) { local float shared[lds]; float v[n]; \
    _Pragma(\"unroll\") for (int i = 0; i < n; i++) v[i] = ((volatile global float *)p)[get_local_id(0) + i]; \
    if (lds > 1) { shared[(int)v[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); v[0] = shared[(int)v[1]]; } \
    _Pragma(\"unroll\") for (int i = 0; i < n; i++) ((volatile global float *)p)[i] = v[i]; }
    K(a, 2, 1) K(b, 30, 1) K(c, 58, 1) K(d, 90, 1) K(e, 120, 1) K(f, 200, 1) K(g, 2, 5120) K(h, 2, 7680)";

#[test]
fn every_gpu_is_exact_and_has_llvms_occupancy_where_no_correction_applies() {
    let folder = Folder::with(&[("k.cl", PRESSURES)]);
    let compared: usize = processors()
        .par_iter()
        .filter(|gpu| gpu.is_amdgcn())
        .map(|gpu| {
            // The reference needs a file of the libraries for each GPU, which the newest do not have.
            let Some(expected) = reference::build(folder.path(), "k.cl", gpu.name, &[]) else {
                return 0;
            };
            for row in folder.run(&format!("stats --format json --gpu {} k.cl", gpu.name)).rows() {
                let kernel = &expected[row["kernel"].as_str().unwrap()];
                assert_eq!(reference::figures(&row), kernel.figures, "{row}");
                // The trap handler's SGPRs are a correction; these sizes of LDS are whole granules.
                // On gfx6 LLVM takes the 32 KB that one group may have for the whole pool.
                if row["occupancy_limiter"] != "sgprs"
                    && (gpu.local_memory > 32768 || row["lds_bytes"].as_u64() < Some(8))
                {
                    assert_eq!(row["occupancy"].as_u64(), kernel.occupancy, "{row}");
                }
            }
            1
        })
        .sum();
    assert!(compared > 25, "{compared}");
}

#[test]
fn piglits_kernels_which_call_every_kind_of_builtin_are_exact() {
    let Some(piglit) = corpus::named("piglit") else { return };
    let files = piglit
        .programs()
        .into_iter()
        .filter(|file| file.starts_with("execute"))
        .step_by(stride(8))
        .collect_vec();
    let is_linked = |file: &&String| {
        !run(&piglit.root(), &format!("check --format json {file}"), &[])
            .stdout
            .contains("\"code\"")
    };
    assert!(
        files
            .par_iter()
            .filter(is_linked)
            .map(|file| compare(&piglit.root(), file, "gfx1100", &[], stride(8) * 3))
            .sum::<usize>()
            > 50
    );
}
