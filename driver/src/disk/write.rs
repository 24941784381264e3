//! Writes a user's file whole or not at all.

use std::io;
use std::path::Path;

use super::read::canonical;

/// Writes a regular file, or the one that a link leads to, in one step, so that a full disk loses
/// nothing.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    if path.symlink_metadata().is_err() {
        return create_file(path, text);
    }
    let path = dunce::canonicalize(path).map_err(|_| io::Error::other("it is a broken link"))?;
    let old = path.metadata()?;
    if !old.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if old.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let draft = draft(&path, text)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        // A new file would leave the old one's other names, or its owner, behind.
        if old.nlink() > 1 || chown(&draft, Some(old.uid()), Some(old.gid())).is_err() {
            drop(draft);
            return std::fs::write(path, text);
        }
    }
    std::fs::set_permissions(&draft, old.permissions())?;
    Ok(draft.persist(path).map(drop)?)
}

/// The same, for a file that must not exist yet.
pub fn create_file(path: &Path, text: &str) -> io::Result<()> {
    Ok(draft(path, text)?.persist_noclobber(path).map(drop)?)
}

fn draft(path: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let draft = builder.tempfile_in(canonical(path).with_file_name(""))?;
    std::fs::write(&draft, text).map(|()| draft)
}
