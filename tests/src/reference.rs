//! The whole-program clang build that defines what an exact figure is.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use wavelens_analysis::gpu::Gpus;
use wavelens_codegen::Libraries;

use crate::{Output, llvm_tool};

/// clang with ROCm's defaults. The caller adds what to produce, the options and the file.
pub fn clang(folder: &Path, gpu: &str) -> Command {
    static CLANG: LazyLock<std::path::PathBuf> = LazyLock::new(|| llvm_tool("clang"));
    let mut command = Command::new(&*CLANG);
    command.current_dir(folder).args(flags(gpu));
    command
}

pub fn flags(name: &str) -> Vec<String> {
    let gpu = &Gpus::choose(&[name]).unwrap()[0];
    let text = format!(
        "-x cl -target {} -mcpu={name} -O3 -D__OPENCL_VERSION__={}",
        gpu.triple(),
        gpu.runtime_version()
    );
    let mut flags: Vec<String> = text.split(' ').map(String::from).collect();
    if gpu.has_images() {
        flags.push("-D__IMAGE_SUPPORT__=1".into());
    }
    if gpu.is_amdgcn() {
        flags.extend(["-Xclang", "-cl-ext=+cl_khr_depth_images"].map(String::from));
    }
    match Libraries::find(gpu, None) {
        Ok(Libraries::Rocm(folder)) => {
            flags.push(format!("-mcode-object-version={}", if gpu.is_generic() { 6 } else { 5 }));
            flags.push(format!("--rocm-device-lib-path={}", folder.display()));
        }
        _ => flags.push("-nogpulib".into()),
    }
    flags
}

/// `options` as the runtime hands them to clang.
fn as_passed_on<'a>(options: &[&'a str]) -> Vec<&'a str> {
    let level = |option: &&'a str| if *option == "-cl-opt-disable" { "-O0" } else { *option };
    let mut passed: Vec<&str> = options.iter().map(level).collect();
    let standard = options.iter().rev().find_map(|option| option.strip_prefix("-cl-std="));
    if standard.is_some_and(|name| !name.starts_with("CL1")) {
        passed.push("-DCL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE=1073741824");
    }
    passed
}

pub const BUILD: [&str; 3] = ["-w", "-mllvm", "-amdgpu-internalize-symbols"];

pub struct Kernel {
    /// In the order of `FIGURES`.
    pub figures: Vec<u64>,
    pub instructions: Vec<String>,
    pub occupancy: Option<u64>,
}

/// Each figure's name in our rows, and in the code object's metadata.
const FIGURES: [(&str, &str); 7] = [
    ("vgprs", "vgpr_count"),
    ("sgprs", "sgpr_count"),
    ("scratch_bytes", "private_segment_fixed_size"),
    ("lds_bytes", "group_segment_fixed_size"),
    ("vgpr_spills", "vgpr_spill_count"),
    ("sgpr_spills", "sgpr_spill_count"),
    ("wave_size", "wavefront_size"),
];

pub fn figures(row: &Value) -> Vec<u64> {
    FIGURES.iter().map(|(name, _)| row[name].as_u64().unwrap()).collect()
}

/// A function's instructions, with labels that do not depend on its place in the file.
pub fn instructions(listing: &str) -> Vec<String> {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.L(BB\d+_|post_getpc\d+|tmp\d+)").unwrap());
    let lines = listing
        .lines()
        .take_while(|line| !line.starts_with(".Lfunc_end") && !line.contains(".amdhsa_kernel"));
    let code = lines.map(|line| line.split(';').next().unwrap_or_default().trim());
    let code =
        code.filter(|line| !line.is_empty() && !line.starts_with('.') && !line.ends_with(':'));
    code.map(|line| LABEL.replace_all(&line.replace('\t', " "), "L").into_owned()).collect()
}

/// `None` if clang refuses the program.
pub fn build(
    folder: &Path,
    file: &str,
    gpu: &str,
    options: &[&str],
) -> Option<BTreeMap<String, Kernel>> {
    let output = Output::of(
        clang(folder, gpu)
            .args(BUILD)
            .args(["-S", "-o", "-"])
            .args(as_passed_on(options))
            .arg(file),
    );
    let (code, metadata) =
        output.stdout.split_once("amdhsa.kernels:").filter(|_| output.status == 0)?;
    let kernel = |entry: &str| {
        let field = |name: &str| {
            entry
                .split_once(&format!(" .{name}:"))
                .and_then(|(_, rest)| rest.split_whitespace().next())
        };
        let name = field("symbol")?.trim_matches('\'').strip_suffix(".kd")?;
        let listing = code.split_once(&format!("; @{name}\n"))?.1;
        let occupancy = listing
            .split_once("; Occupancy: ")
            .and_then(|(_, rest)| rest.lines().next()?.parse().ok());
        let figures =
            FIGURES.iter().map(|(_, key)| field(key)?.parse().ok()).collect::<Option<_>>()?;
        Some((name.to_owned(), Kernel { figures, instructions: instructions(listing), occupancy }))
    };
    Some(metadata.split("\n  - ").filter_map(kernel).collect())
}
