//! Where the compilers of a machine lie. Nothing is run, and no project is looked in.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::process::{on_path, path_variable};

/// The newest first. A runtime's own package may lack the name without a number.
const COMGR_NAMES: [&str; 6] = [
    "libamd_comgr.so.3",
    "libamd_comgr.so.2",
    "libamd_comgr.so",
    "amd_comgr_3.dll",
    "amd_comgr_2.dll",
    "amd_comgr.dll",
];

pub(super) fn comgr_in(folder: &Path) -> Option<PathBuf> {
    let folders = ["lib", "lib64", ""].map(|rest| folder.join(rest));
    folders
        .iter()
        .cartesian_product(COMGR_NAMES)
        .map(|(folder, name)| folder.join(name))
        .find(|file| file.is_file())
}

pub(super) fn clang_in(folder: &Path) -> Option<PathBuf> {
    let places = ["llvm/bin/clang", "lib/llvm/bin/clang", "bin/clang", "clang"];
    places.into_iter().map(|place| folder.join(place)).find(|file| file.is_file())
}

fn listed_in(variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}

/// The folders of AMD's OpenCL runtimes, where the loader's files name them by path.
fn registered_runtimes() -> Vec<PathBuf> {
    let vendors = path_variable("OCL_ICD_VENDORS").unwrap_or("/etc/OpenCL/vendors".into());
    let files = entries(&vendors).into_iter().filter(|file| file.is_file());
    let named = files.filter_map(|file| std::fs::read_to_string(file).ok());
    let amds = named.filter(|library| library.contains("amdocl"));
    amds.filter_map(|library| Some(Path::new(library.trim()).parent()?.to_owned())).collect()
}

fn system_folders() -> Vec<PathBuf> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let packaged = [&multiarch, "/usr/lib64", "/usr/lib"].map(PathBuf::from);
    path_variable("CONDA_PREFIX")
        .map(|prefix| prefix.join("lib"))
        .into_iter()
        .chain(packaged)
        .collect()
}

fn rocm_folders() -> Vec<PathBuf> {
    let is_rocm = |folder: &PathBuf| {
        folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rocm"))
    };
    let (usual, others): (Vec<_>, Vec<_>) = entries(Path::new("/opt"))
        .into_iter()
        .filter(is_rocm)
        .partition(|folder| folder.ends_with("rocm"));
    usual.into_iter().chain(others.into_iter().rev()).collect()
}

/// The comgr of each installed driver, the one that a host program would load first.
pub(super) fn drivers() -> impl Iterator<Item = PathBuf> {
    // Other programs bring comgr into a system's folders too, so there it counts only beside the runtime.
    let has_runtime = |folder: &PathBuf| {
        ["", "opencl"].iter().any(|rest| folder.join(rest).join("libamdocl64.so").is_file())
    };
    let windows = path_variable("SystemRoot").map(|root| root.join("System32"));
    (path_variable("ROCM_PATH").into_iter().chain(listed_in("LD_LIBRARY_PATH")))
        .chain(registered_runtimes())
        .chain(rocm_folders())
        .chain(system_folders().into_iter().filter(has_runtime))
        .chain(windows)
        .filter(|folder| folder.is_absolute())
        .filter_map(|folder| comgr_in(&folder))
}

/// A library by its file's name.
pub(super) fn library(name: &str) -> Option<PathBuf> {
    let beside_drivers = drivers().filter_map(|library| Some(library.parent()?.to_owned()));
    beside_drivers
        .chain(system_folders())
        .map(|folder| folder.join(name))
        .find(|file| file.is_file())
}

/// Every comgr and clang that there is. Several may be one file.
pub(super) fn all() -> impl Iterator<Item = PathBuf> {
    let rocm = path_variable("ROCM_PATH").into_iter().chain(rocm_folders());
    let numbered = (15..40).rev().map(|major| format!("clang-{major}"));
    drivers()
        .chain(system_folders().into_iter().filter_map(|folder| comgr_in(&folder)))
        .chain(rocm.filter(|folder| folder.is_absolute()).filter_map(|folder| clang_in(&folder)))
        .chain(numbered.filter_map(|name| on_path(&name)))
}
