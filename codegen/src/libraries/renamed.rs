//! Copies of the device libraries with clang 22's names, each made once for a version of its file.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{FileVersion, with_clang_22_names};
use crate::process::{Failure, ScratchFile};

/// ROCm's largest has 3 MB. A project can name any file, and this one is read outside the worker.
const MOST_BYTES: u64 = 32 << 20;

pub(crate) struct RenamedLibrary {
    original: FileVersion,
    /// `None` where the original has the names already.
    copy: Option<ScratchFile>,
}

impl RenamedLibrary {
    fn new(original: FileVersion) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if original.stamp.bytes <= MOST_BYTES {
            bytes.reserve(original.stamp.bytes as usize);
            std::fs::File::open(&original.path)?
                .take(original.stamp.bytes)
                .read_to_end(&mut bytes)?;
        }
        let copy = with_clang_22_names(&bytes).map(|renamed| ScratchFile::holding(&renamed));
        tracing::debug!("read the names in {}", original.path.display());
        Ok(Self { original, copy: copy.transpose()? })
    }

    /// What clang is to link. It lasts as long as `self`.
    pub fn path(&self) -> &Path {
        self.copy.as_ref().map_or(&self.original.path, |copy| &copy.path)
    }
}

#[derive(Default)]
pub(crate) struct RenamedLibraries(Mutex<FxHashMap<PathBuf, Arc<RenamedLibrary>>>);

impl RenamedLibraries {
    pub fn get(&self, library: &FileVersion) -> Result<Arc<RenamedLibrary>, Failure> {
        // Held throughout, so that builds for several GPUs do not each do the work.
        let mut known = self.0.lock();
        if let Some(current) = known.get(&library.path).filter(|known| known.original == *library) {
            return Ok(current.clone());
        }
        let renamed = RenamedLibrary::new(library.clone())
            .map_err(|error| Failure::io(&format!("copy {}", library.path.display()), &error))?;
        let renamed = Arc::new(renamed);
        known.insert(library.path.clone(), renamed.clone());
        Ok(renamed)
    }
}
