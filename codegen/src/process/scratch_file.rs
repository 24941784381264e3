//! Files for other processes to read, which are private and cannot outlive this one.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

pub struct ScratchFile {
    pub file: File,
    pub path: PathBuf,
    #[cfg(not(target_os = "linux"))]
    _removed_on_drop: tempfile::TempPath,
}

impl ScratchFile {
    /// In memory and without a name, so that neither a full disk nor a kill matters.
    #[cfg(target_os = "linux")]
    pub fn empty() -> io::Result<Self> {
        use std::os::fd::AsRawFd;
        let file =
            File::from(rustix::fs::memfd_create("wavelens", rustix::fs::MemfdFlags::CLOEXEC)?);
        let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into();
        Ok(Self { file, path })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn empty() -> io::Result<Self> {
        let (file, path) = tempfile::NamedTempFile::new()?.into_parts();
        Ok(Self { file, path: path.to_path_buf(), _removed_on_drop: path })
    }

    pub fn holding(bytes: &[u8]) -> io::Result<Self> {
        let mut scratch = Self::empty()?;
        scratch.file.write_all(bytes)?;
        Ok(scratch)
    }

    /// What another process has written to it.
    pub fn text(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.file.rewind()?;
        self.file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}
