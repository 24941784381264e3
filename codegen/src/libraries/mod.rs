//! Finds the device libraries.

mod bitstream;
mod controls;
mod generic_names;
mod renamed;

use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) use controls::{code_object_version, controls};
pub use generic_names::with_clang_22_names;
pub(crate) use renamed::RenamedLibraries;
use wavelens_analysis::gpu::Gpu;

use crate::process::{Failure, FileStamp, path_variable, setup_prefix};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Libraries {
    /// The folder of ROCm's opencl.bc, ocml.bc and ockl.bc.
    Rocm(PathBuf),
    /// One file of libclc, which has no images, subgroups or enqueue.
    Libclc(PathBuf),
}

/// A library's file as it is now. An upgrade keeps the path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileVersion {
    pub path: PathBuf,
    pub stamp: FileStamp,
}

impl FileVersion {
    pub fn of(path: PathBuf) -> Result<Self, Failure> {
        match FileStamp::of(&path) {
            Ok(stamp) => Ok(Self { path, stamp }),
            Err(error) => Err(Failure::io(&format!("read {}", path.display()), &error)),
        }
    }
}

const ROCM_FILES: [&str; 3] = ["opencl.bc", "ocml.bc", "ockl.bc"];

impl Libraries {
    pub fn find(gpu: &Gpu, setting: Option<&Path>) -> Result<Self, Failure> {
        let rocm = |folder: PathBuf| {
            ROCM_FILES.iter().all(|file| folder.join(file).is_file()).then_some(Self::Rocm(folder))
        };
        let libclc = |folder: PathBuf| {
            let file = if gpu.is_amdgcn() {
                "amdgcn-amd-amdhsa.bc".into()
            } else {
                format!("{}-r600--.bc", gpu.processor.name)
            };
            Some(folder.join(file)).filter(|file| file.is_file()).map(Self::Libclc)
        };
        if let Some(chosen) =
            setting.map(PathBuf::from).or_else(|| path_variable("WAVELENS_DEVICE_LIBS"))
        {
            let inside = ["", "amdgcn/bitcode", "lib/amdgcn/bitcode"]
                .map(|rest| chosen.join(rest).components().collect());
            let found = inside
                .into_iter()
                .filter(|_| gpu.is_amdgcn())
                .find_map(rocm)
                .or_else(|| libclc(chosen.clone()));
            if found.is_some() || gpu.is_amdgcn() {
                return found.ok_or_else(|| Failure::Unavailable(format!(
                    "there are no figures, because {} has no device libraries; install rocm-device-libs, and name the folder of its ocml.bc",
                    chosen.display()
                )));
            }
        }

        let rocm_roots = path_variable("ROCM_PATH").into_iter().chain([PathBuf::from("/opt/rocm")]);
        let prefixes = || {
            path_variable("CONDA_PREFIX")
                .into_iter()
                .chain(setup_prefix("device-libs"))
                .chain(setup_prefix("llvm"))
        };
        let multiarch = format!("/usr/lib/{}-linux-gnu/amdgcn/bitcode", std::env::consts::ARCH);
        let folders = rocm_roots
            .map(|root| root.join("amdgcn/bitcode"))
            .chain(prefixes().map(|prefix| prefix.join("lib/amdgcn/bitcode")));
        let folders = folders.chain(
            [&multiarch, "/usr/lib64/amdgcn/bitcode", "/usr/lib/amdgcn/bitcode"].map(PathBuf::from),
        );
        let libclc_folders =
            ["/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc"].map(PathBuf::from);
        let found = folders.filter(|_| gpu.is_amdgcn()).find_map(rocm);
        let found = found.or_else(|| {
            libclc_folders
                .into_iter()
                .chain(prefixes().map(|prefix| prefix.join("share/clc")))
                .find_map(libclc)
        });
        found.ok_or_else(|| {
            let package = if gpu.is_amdgcn() { "rocm-device-libs (conda-forge's is newer than Debian's)" } else { "libclc-22" };
            Failure::Unavailable(format!("there are no figures, because no device libraries were found; install {package}, or set WAVELENS_DEVICE_LIBS"))
        })
    }

    /// In link order. The first holds the builtins.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::Rocm(folder) => ROCM_FILES.iter().map(|file| folder.join(file)).collect(),
            Self::Libclc(file) => vec![file.clone()],
        }
    }

    /// Of `files`, in the same order.
    pub(crate) fn versions(&self) -> Result<Vec<FileVersion>, Failure> {
        self.files().into_iter().map(FileVersion::of).collect()
    }
}

impl fmt::Display for Libraries {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, path) = match self {
            Self::Rocm(folder) => ("ROCm device libraries", folder),
            Self::Libclc(file) => ("libclc", file),
        };
        // Reports get shared, and need not carry the user's name.
        match std::env::home_dir().and_then(|home| path.strip_prefix(home).ok()) {
            Some(inside) => write!(out, "{what} in {}", Path::new("~").join(inside).display()),
            None => write!(out, "{what} in {}", path.display()),
        }
    }
}
