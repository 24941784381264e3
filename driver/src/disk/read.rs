//! Reads regular files, within the limit on their size.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use wavelens_analysis::support::limits::FILE_BYTES;

/// One path for each file, even one that does not exist yet.
pub fn canonical(path: &Path) -> PathBuf {
    let absolute =
        std::path::absolute(if path.as_os_str().is_empty() { Path::new(".") } else { path })
            .unwrap_or_else(|_| path.into());
    let through_folder =
        || Some(dunce::canonicalize(absolute.parent()?).ok()?.join(absolute.file_name()?));
    dunce::canonicalize(&absolute).ok().or_else(through_folder).unwrap_or(absolute)
}

/// A regular file's text. One that is too large is cut just past the limit, which the analysis reports.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path)?).0.into_owned())
}

pub fn read_standard_input() -> io::Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(FILE_BYTES as u64 + 4).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a FIFO would block, and a device may never end.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let length = metadata.len().min(FILE_BYTES as u64 + 4);
    let mut bytes = Vec::with_capacity(length as usize);
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A regular file's text with no byte lost, for a caller that will change the file.
pub fn read_exactly(path: &Path) -> io::Result<String> {
    let bytes = read_bytes(path)?;
    if bytes.len() > FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", FILE_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8"))
}
