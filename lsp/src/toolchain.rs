//! The compilers that this installation runs.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use wavelens_codegen::{AUTO, Compilers, Failure, Programs};
use wavelens_driver::compilers::ChosenCompilers;

static COMPILERS: LazyLock<Compilers> = LazyLock::new(|| Compilers::new(programs()));

pub fn programs() -> Programs {
    let this = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
    Programs {
        worker: this.with_file_name(format!("wavelens-worker{}", std::env::consts::EXE_SUFFIX)),
        llvm_folder: option_env!("WAVELENS_LLVM_BINDIR").map(PathBuf::from),
    }
}

fn from_environment() -> Option<String> {
    std::env::var("WAVELENS_COMPILER").ok().filter(|choice| !choice.is_empty())
}

/// With no `choices`, WAVELENS_COMPILER or `auto`. Only a path that was typed in `folder` may be relative.
pub fn choose(choices: &[String], folder: Option<&Path>) -> ChosenCompilers {
    let variable = from_environment();
    let by_default =
        choices.is_empty().then(|| COMPILERS.choose(variable.as_deref().unwrap_or(AUTO), None));
    ChosenCompilers::new(
        choices.iter().map(|choice| COMPILERS.choose(choice, folder)).chain(by_default),
    )
}

/// As `choose`, but fails if one that is named does not exist. A missing LLVM 22 may not be needed.
pub fn choose_existing(
    choices: &[String],
    folder: Option<&Path>,
) -> Result<ChosenCompilers, Failure> {
    let chosen = choose(choices, folder);
    for each in chosen.each() {
        each.active()
            .filter(|compiler| !compiler.is_llvm_22())
            .map(|named| named.path())
            .transpose()?;
    }
    Ok(chosen)
}

#[derive(Serialize)]
pub struct Listed {
    pub choice: String,
    pub name: String,
    pub path: Option<PathBuf>,
    /// Why it cannot be used.
    pub problem: Option<String>,
}

/// `auto`, the machine's compilers and the `configured` ones. Each is run, to ask its name.
pub fn list(configured: &[String]) -> Vec<Listed> {
    let choices = [AUTO.into()]
        .into_iter()
        .chain(COMPILERS.installed())
        .chain(configured.iter().cloned())
        .chain(from_environment());
    let describe = |choice: String| {
        let compiler = COMPILERS.choose(&choice, None);
        let (path, identity) = (compiler.path().ok().map(PathBuf::from), compiler.identity());
        let name = identity.as_ref().map_or(choice.clone(), |identity| identity.name.clone());
        Listed { choice, name, path, problem: identity.err().map(|failure| failure.to_string()) }
    };
    let listed: Vec<_> = choices.unique().collect_vec().into_par_iter().map(describe).collect();
    let key = |listed: &Listed| {
        (
            listed.choice == AUTO,
            listed.name.clone(),
            listed.path.as_ref().map(|path| path.canonicalize().ok()),
        )
    };
    listed.into_iter().unique_by(key).collect()
}
