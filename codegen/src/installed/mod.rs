//! From a user's choice of compiler to the compiler.

mod search;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::clang::Clang;
use crate::compiler::Compiler;
use crate::process::{Failure, Programs, on_path};

/// The installed driver's comgr, or else LLVM 22.
pub const AUTO: &str = "auto";
/// The LLVM 22 that Wavelens is made with.
pub const LLVM: &str = "llvm";

pub struct Compilers {
    programs: Programs,
    /// Each keeps what it has been asked. LLVM 22 is under `None`.
    opened: Mutex<FxHashMap<Option<PathBuf>, Arc<Clang>>>,
}

impl Compilers {
    pub fn new(programs: Programs) -> Self {
        Self { programs, opened: Mutex::default() }
    }

    /// `choice` is `auto`, `llvm`, a clang's name or path, a comgr library, or a ROCm folder. A
    /// relative path starts at `folder`, and is refused without one, since it could lead into a
    /// project. Where there is no such compiler, the result says so to every request.
    pub fn choose(&self, choice: &str, folder: Option<&Path>) -> Arc<dyn Compiler> {
        let path = match choice {
            AUTO => search::drivers().next(),
            LLVM => None,
            _ => match locate(choice, folder) {
                Ok(path) => Some(path),
                Err(reason) => {
                    let message = format!(
                        "there is no compiler `{choice}`: {reason}; `wavelens doctor` lists them"
                    );
                    return Arc::new(Clang::program(Err(Failure::Unavailable(message))));
                }
            },
        };
        let open = |path: &Option<PathBuf>| match path.clone() {
            None => Clang::llvm_22(&self.programs),
            Some(library) if is_library(&library) => Clang::comgr(library),
            Some(program) => Clang::program(Ok(program)),
        };
        self.opened.lock().entry(path).or_insert_with_key(|path| Arc::new(open(path))).clone()
    }

    /// A choice for each compiler that this machine has.
    pub fn installed(&self) -> Vec<String> {
        let llvm = self.programs.find("clang", "WAVELENS_CLANG");
        let real = |path: &PathBuf| path.canonicalize().ok();
        let others =
            search::all().unique_by(real).filter(|path| real(path) != llvm.as_ref().and_then(real));
        [LLVM.into()].into_iter().chain(others.map(|path| path.to_string_lossy().into())).collect()
    }
}

fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').skip(1).any(|ending| ["so", "dll", "dylib"].contains(&ending))
}

fn locate(choice: &str, folder: Option<&Path>) -> Result<PathBuf, &'static str> {
    let is_name = !choice.contains(std::path::is_separator);
    let by_name =
        || if is_library(choice.as_ref()) { search::library(choice) } else { on_path(choice) };
    if let Some(found) = is_name.then(by_name).flatten() {
        return Ok(found);
    }
    let in_home =
        choice.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let path = in_home.unwrap_or_else(|| folder.unwrap_or(Path::new("")).join(choice));
    match path {
        // A project may have a file or a folder of that name.
        _ if is_name && folder.is_some() && path.exists() => {
            Err("nothing is installed under that name; for the one here, put `./` before it")
        }
        _ if is_name => Err("nothing is installed under that name"),
        _ if path.is_relative() => Err("a path must be absolute here"),
        _ if path.is_dir() => (search::comgr_in(&path).or_else(|| search::clang_in(&path)))
            .ok_or("that folder has neither libamd_comgr nor clang"),
        _ if path.is_file() => Ok(path),
        _ => Err("there is no such file"),
    }
}
