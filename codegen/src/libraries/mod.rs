//! Finds the device libraries.

pub(crate) mod bitstream;
mod controls;
mod generic_names;
mod producer;
mod renamed;

use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) use controls::{code_object_version, controls, flushes_denormals};
pub use generic_names::with_clang_22_names;
pub(crate) use renamed::RenamedLibraries;
use wavelens_analysis::gpu::Gpu;

use crate::process::{Failure, FileStamp, path_variable, setup_prefix, without_home};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Libraries {
    /// The folder of ROCm's opencl.bc, ocml.bc and ockl.bc.
    Rocm(PathBuf),
    /// One file of libclc, which has no images, subgroups or enqueue.
    Libclc(PathBuf),
    /// Those within the comgr library at this path.
    Comgr(PathBuf),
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

/// A clang that is to link the libraries.
#[derive(Clone, Copy)]
pub struct LinkingClang<'a> {
    pub llvm_major: u32,
    /// Where it was chosen by name or path: the libraries that came with it are then preferred.
    pub program: Option<&'a Path>,
}

impl LinkingClang<'_> {
    pub const LLVM_22: Self = Self { llvm_major: 22, program: None };

    fn can_read(&self, libraries: &Libraries) -> bool {
        let producer = libraries.files().first().and_then(|file| producer::llvm_major(file));
        producer.is_none_or(|major| major <= self.llvm_major)
    }

    /// Where ROCm's releases, and conda-forge, put them beside a clang.
    fn folders(&self) -> Vec<PathBuf> {
        let real = self.program.and_then(|program| program.canonicalize().ok()).unwrap_or_default();
        let resources = format!("lib/clang/{}/lib", self.llvm_major);
        let prefixes = real.ancestors().skip(2).take(3).filter(|prefix| prefix.parent().is_some());
        let under = |prefix: &Path| [&resources, "", "lib"].map(|rest| prefix.join(rest));
        prefixes.flat_map(under).map(|folder| folder.join("amdgcn/bitcode")).collect()
    }
}

impl Libraries {
    pub fn find(gpu: &Gpu, setting: Option<&Path>, clang: LinkingClang) -> Result<Self, Failure> {
        let lack =
            |why: String| Failure::Unavailable(format!("there are no figures, because {why}"));
        let major = clang.llvm_major;
        if let Some(chosen) =
            setting.map(PathBuf::from).or_else(|| path_variable("WAVELENS_DEVICE_LIBS"))
        {
            let inside = ["", "amdgcn/bitcode", "lib/amdgcn/bitcode"]
                .map(|rest| chosen.join(rest).components().collect());
            let rocm = inside.into_iter().find_map(|folder| Self::rocm_in(gpu, folder));
            match (rocm.or_else(|| Self::libclc_in(gpu, &chosen)), chosen.display()) {
                (Some(found), _) if clang.can_read(&found) => return Ok(found),
                (Some(_), chosen) => {
                    return Err(lack(format!(
                        "the device libraries in {chosen} are too new for clang {major}"
                    )));
                }
                (None, chosen) if gpu.is_amdgcn() => {
                    return Err(lack(format!(
                        "{chosen} has no device libraries; install rocm-device-libs, and name the folder of its ocml.bc"
                    )));
                }
                (None, _) => {}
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
        let folders = (clang.folders().into_iter())
            .chain(rocm_roots.map(|root| root.join("amdgcn/bitcode")))
            .chain(prefixes().map(|prefix| prefix.join("lib/amdgcn/bitcode")))
            .chain(
                [&multiarch, "/usr/lib64/amdgcn/bitcode", "/usr/lib/amdgcn/bitcode"]
                    .map(PathBuf::from),
            );
        let libclc_folders =
            ["/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc"].map(PathBuf::from);
        let libclc_folders =
            libclc_folders.into_iter().chain(prefixes().map(|prefix| prefix.join("share/clc")));
        let mut found = (folders.filter_map(|folder| Self::rocm_in(gpu, folder)))
            .chain(libclc_folders.filter_map(|folder| Self::libclc_in(gpu, &folder)));
        found.find(|libraries| clang.can_read(libraries)).ok_or_else(|| {
            let package = match gpu.is_amdgcn() {
                true => "rocm-device-libs (conda-forge's is newer than Debian's)".into(),
                false => format!("libclc-{major}"),
            };
            lack(format!("no device libraries were found that clang {major} can read; install {package}, or set WAVELENS_DEVICE_LIBS"))
        })
    }

    fn rocm_in(gpu: &Gpu, folder: PathBuf) -> Option<Self> {
        let has_all = gpu.is_amdgcn() && ROCM_FILES.iter().all(|file| folder.join(file).is_file());
        has_all.then_some(Self::Rocm(folder))
    }

    fn libclc_in(gpu: &Gpu, folder: &Path) -> Option<Self> {
        let file = match gpu.is_amdgcn() {
            true => "amdgcn-amd-amdhsa.bc".into(),
            false => format!("{}-r600--.bc", gpu.processor.name),
        };
        Some(folder.join(file)).filter(|file| file.is_file()).map(Self::Libclc)
    }

    /// In link order. The first holds the builtins.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::Rocm(folder) => ROCM_FILES.iter().map(|file| folder.join(file)).collect(),
            Self::Libclc(file) => vec![file.clone()],
            Self::Comgr(_) => Vec::new(),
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
            Self::Comgr(file) => ("the device libraries", file),
        };
        write!(out, "{what} in {}", without_home(path).display())
    }
}
