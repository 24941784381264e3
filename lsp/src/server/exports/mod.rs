//! Read-only files in a private folder, for what an editor can only open by a path: a builtin's
//! declaration, a captured text that has no file, and the ISA for clients that know nothing of Wavelens.

mod private_folder;

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::{fs, io};

use dashmap::DashMap;
use parking_lot::Mutex;
use private_folder::PrivateFolder;
pub use private_folder::keep_folder;
use rustc_hash::FxBuildHasher;
use tower_lsp_server::ls_types::Location;
use wavelens_analysis::text::SourceFile;

#[derive(Default)]
pub struct Exports {
    folder: Mutex<Option<PrivateFolder>>,
    /// For each copy of a captured text, the path that the text has in the project.
    pub originals: DashMap<PathBuf, PathBuf>,
    /// For each ISA file: where each of its lines came from.
    pub listings: DashMap<PathBuf, Vec<Option<Location>>>,
}

impl Exports {
    pub fn holds(&self, path: &Path) -> bool {
        self.folder.lock().as_ref().is_some_and(|folder| path.starts_with(&folder.path))
    }

    /// The file's path, or what to tell the user.
    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf, String> {
        let name = name.replace(|c: char| !c.is_alphanumeric() && !"_-.+".contains(c), "");
        let write = || -> io::Result<PathBuf> {
            let mut slot = self.folder.lock();
            // A cleaner of temporary files may have removed it.
            let known = slot.take().filter(|folder| folder.path.is_dir());
            let folder = &slot.insert(known.map_or_else(PrivateFolder::new, Ok)?).path;
            let path = folder.join(name);
            if !fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                let draft = tempfile::NamedTempFile::new_in(folder)?;
                fs::write(&draft, text)?;
                #[cfg(unix)]
                fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o400))?;
                draft.persist(&path)?;
            }
            Ok(path)
        };
        write().map_err(|error| format!("cannot write a temporary file: {error}"))
    }

    pub fn write_stored(&self, text: &SourceFile) -> Result<PathBuf, String> {
        // Two projects, or two builds' headers, may have texts of one name.
        let mark = FxBuildHasher.hash_one(&text.path) >> 48;
        let copy = self.write(&format!("captured-{mark:04x}-{}", text.name()), &text.text)?;
        self.originals.insert(copy.clone(), text.path.clone());
        Ok(copy)
    }

    pub fn remove_all(&self) {
        self.folder.lock().take();
    }
}
