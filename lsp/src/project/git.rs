//! A file as it is in git's HEAD.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wavelens_analysis::limits::FILE_BYTES;
use wavelens_analysis::source::SourceFile;
use wavelens_codegen::{Limits, Tool};

/// A repository's own configuration can make git wait for ever, or unpack without end.
const LIMITS: Limits = Limits { time: Duration::from_secs(10), memory_bytes: 1 << 30 };

pub fn committed(path: &Path) -> Result<Arc<SourceFile>> {
    let program = which::which_global("git").ok().filter(|git| git.is_absolute());
    let mut git = Tool::new("git", &program.context("git is not installed")?);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // Reading a blob runs no filter or hook, and fetching a missing one is forbidden.
    git.command
        .current_dir(path.with_file_name(""))
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "")
        .args(["cat-file", "blob", &format!("HEAD:./{name}")]);
    let answer = git.run(b"", LIMITS, FILE_BYTES as u64)?;
    ensure!(answer.is_success, "{} is not in git's HEAD", path.display());
    Ok(SourceFile::new(path, encoding_rs::UTF_8.decode(&answer.output).0.into()))
}
