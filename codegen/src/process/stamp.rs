//! What the file system says of a file, which changes whenever its bytes do.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileStamp {
    pub bytes: u64,
    modified: Option<SystemTime>,
    /// Unlike `modified`, a program that copies or unpacks a file cannot set this.
    changed: Option<SystemTime>,
    inode: u64,
}

impl FileStamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        path.metadata().map(|metadata| Self::from(&metadata))
    }

    pub fn has_changed_since(&self, time: SystemTime) -> bool {
        self.changed.is_none_or(|changed| changed >= time)
    }

    /// Whether a later write must give another stamp. Some file systems count in whole seconds.
    pub fn is_settled(&self) -> bool {
        !self.has_changed_since(SystemTime::now() - Duration::from_secs(2))
    }
}

impl From<&Metadata> for FileStamp {
    fn from(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok();
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            let since = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
            (SystemTime::UNIX_EPOCH.checked_add(since), metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0);
        Self { bytes: metadata.len(), modified, changed, inode }
    }
}
