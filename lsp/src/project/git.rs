//! A file as it is in git's HEAD.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use wavelens_analysis::source::SourceFile;

pub fn committed(path: &Path) -> Option<Arc<SourceFile>> {
    // Reading a blob runs no filter or hook, and fetching a missing one is forbidden.
    let mut git = Command::new(which::which_global("git").ok().filter(|git| git.is_absolute())?);
    git.current_dir(path.parent()?)
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "")
        .stdin(Stdio::null());
    let output = git
        .args(["cat-file", "blob"])
        .arg(format!("HEAD:./{}", path.file_name()?.to_str()?))
        .output()
        .ok()?;
    output
        .status
        .success()
        .then(|| SourceFile::new(path, encoding_rs::UTF_8.decode(&output.stdout).0.into()))
}
