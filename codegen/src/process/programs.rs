//! Finds LLVM's programs. Nothing in a project's own files can choose one.

use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Programs {
    pub worker: PathBuf,
    /// The programs of the LLVM that the worker was built with.
    pub llvm_folder: Option<PathBuf>,
}

impl Programs {
    /// One of LLVM 22's programs, unless `variable` names another.
    pub fn find(&self, name: &str, variable: &str) -> Option<PathBuf> {
        if let Some(chosen) = path_variable(variable) {
            return which::which(chosen).ok();
        }
        let versioned = format!("{name}-22");
        let folders = self.llvm_folder.iter().cloned().chain(setup_prefix("llvm/bin"));
        let known = folders.map(|folder| folder.join(name));
        let named = [versioned.as_str(), name].into_iter().filter_map(on_path);
        known
            .filter_map(|path| which::which(path).ok())
            .chain(named)
            .find(|path| path.is_absolute())
    }
}

/// A relative entry of PATH would be looked up in the project, and is passed over.
pub(crate) fn on_path(name: &str) -> Option<PathBuf> {
    which::which_all_global(name).ok()?.find(|path| path.is_absolute())
}

/// Reports get shared, and need not carry the user's name.
pub fn without_home(path: &Path) -> PathBuf {
    let inside = std::env::home_dir().and_then(|home| path.strip_prefix(home).ok());
    inside.map_or(path.into(), |inside| Path::new("~").join(inside))
}

pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Where `make setup` puts what it takes from conda-forge.
pub(crate) fn setup_prefix(name: &str) -> Option<PathBuf> {
    let data =
        path_variable("XDG_DATA_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    Some(data?.join("wavelens").join(name))
}
