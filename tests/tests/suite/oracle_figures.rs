//! Our figures and instructions against the whole-program clang build.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use wavelens_analysis::gpu::processors;
use wavelens_tests::corpus::{self, Corpus};
use wavelens_tests::reference::{self, Kernels};
use wavelens_tests::{Folder, is_full_run, stride, wavelens};

fn run(folder: &Path, arguments: &str, options: &[&str]) -> wavelens_tests::Output {
    wavelens(folder, arguments.split(' ').chain(["--"]).chain(options.iter().copied()))
}

/// Compares all kernels' figures, and every `listed`th one's instructions. Returns how many there are.
pub fn compare(folder: &Path, file: &str, gpu: &str, options: &[&str], listed: usize) -> usize {
    let expected = reference::build(folder, file, gpu, options)
        .unwrap_or_else(|said| panic!("{file} on {gpu} {options:?}: {said}"));
    compare_with(&expected, folder, file, gpu, options, listed)
}

fn compare_with(
    expected: &Kernels,
    folder: &Path,
    file: &str,
    gpu: &str,
    options: &[&str],
    listed: usize,
) -> usize {
    let case = format!("{file} on {gpu} {options:?}");
    let stats = run(folder, &format!("stats --format json --gpu {gpu} {file}"), options);
    let rows = stats.rows();
    assert_eq!(rows.len(), expected.len(), "{case}: {}", stats.stderr);
    assert!(rows.iter().all(|row| row["state"] == "exact"), "{case}: {rows:?}");
    let ours: BTreeMap<&str, _> =
        rows.iter().map(|row| (row["kernel"].as_str().unwrap(), reference::figures(row))).collect();
    let theirs = expected.iter().map(|(name, kernel)| (name.as_str(), kernel.figures.clone()));
    assert_eq!(ours, theirs.collect(), "{case}");
    // This build has line information, and must still be the same to the last instruction.
    for (name, kernel) in expected.iter().step_by(listed) {
        let listing =
            run(folder, &format!("isa --gpu {gpu} --kernel {name} {file}"), options).stdout;
        assert_eq!(kernel.difference(&listing), None, "{name} in {case}");
        let figures = format!("{gpu} · {} VGPRs", kernel.figures[0]);
        assert!(
            listing.contains(&figures)
                && listing.contains(&format!(" {} SGPRs", kernel.figures[1])),
            "{name} in {case}"
        );
    }
    expected.len()
}

/// As `compare`, for a file that may be a part of a program, for which clang has no figures.
fn compare_if_whole(corpus: &Corpus, file: &str, gpu: &str, listed: usize) -> usize {
    let (root, options) = (corpus.root(), corpus.options());
    match reference::build(&root, file, gpu, &options) {
        Ok(expected) => compare_with(&expected, &root, file, gpu, &options, listed),
        Err(_) => 0,
    }
}

#[test]
fn darktable_is_exact() {
    let darktable = corpus::named("darktable");
    let (root, options) = (darktable.root(), darktable.options());
    for gpu in ["gfx906", "gfx1100", "gfx1201"] {
        let files = darktable.programs().into_par_iter();
        let kernels: usize =
            files.map(|file| compare(&root, &file, gpu, &options, stride(6))).sum();
        assert!(kernels >= 289, "{kernels} on {gpu}");
    }
}

#[test]
fn hashcats_kernels_that_share_calls_are_exact() {
    let hashcat = corpus::named("hashcat");
    let mut files =
        ["m00000_a0-pure.cl", "m01300_a3-pure.cl", "m00000_a3-optimized.cl", "m00400-pure.cl"]
            .map(String::from)
            .to_vec();
    files.extend(hashcat.programs().into_iter().step_by(83).filter(|_| is_full_run()));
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
    let (darktable, silx) = (corpus::named("darktable"), corpus::named("silx"));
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
    let files = silx.programs().into_par_iter();
    let kernels: usize =
        files.map(|file| compare_if_whole(&silx, &file, "gfx90a:xnack+", stride(4))).sum();
    assert!(kernels >= 40, "{kernels}");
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
            let expected = match reference::build(folder.path(), "k.cl", gpu.name, &[]) {
                // The reference needs a file of the libraries for each GPU, which the newest lack.
                Err(said) if said.contains("cannot find ROCm device library") => return 0,
                built => built.unwrap(),
            };
            let rows = folder.run(&format!("stats --format json --gpu {} k.cl", gpu.name)).rows();
            assert_eq!((rows.len(), expected.len()), (8, 8), "{}", gpu.name);
            for row in rows {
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
    let piglit = corpus::named("piglit");
    let files = piglit
        .programs()
        .into_iter()
        .filter(|file| file.starts_with("execute"))
        .step_by(stride(8))
        .collect_vec();
    let root = piglit.root();
    let compare_if_linked = |file: &String| {
        let expected = reference::build(&root, file, "gfx1100", &[]).ok()?;
        // clang takes a call of a function that nothing defines, and we give no figures for it.
        let mut callees = expected.values().flat_map(|kernel| &kernel.callees);
        let is_linked = callees.all(|(name, code)| code.is_some() || name == "__printf_alloc");
        is_linked.then(|| compare_with(&expected, &root, file, "gfx1100", &[], stride(8) * 3))
    };
    let kernels: Vec<usize> = files.par_iter().filter_map(compare_if_linked).collect();
    assert!(kernels.len() * 10 > files.len() * 8, "{} of {} files", kernels.len(), files.len());
    assert!(kernels.iter().sum::<usize>() > 50, "{kernels:?}");
}
