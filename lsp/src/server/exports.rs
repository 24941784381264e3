//! Read-only files in a private folder, for what an editor can only open by a path: a builtin's
//! declaration, and the ISA for clients that know nothing of Wavelens.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use dashmap::DashMap;
use tower_lsp_server::ls_types::{Location, Uri};
use wavelens_analysis::source::SourceFile;

use crate::project::canonical;

const PREFIX: &str = "wavelens-";

#[derive(Default)]
pub struct Exports {
    folder: OnceLock<Option<PathBuf>>,
    /// For each ISA file: the document that it follows, and where each of its lines came from.
    pub listings: DashMap<PathBuf, (Uri, Vec<Option<Location>>)>,
}

impl Exports {
    fn folder(&self) -> Option<&Path> {
        let create = || {
            remove_abandoned();
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = builder.prefix(&format!("{PREFIX}{}-", std::process::id())).tempdir();
            folder
                .inspect_err(|error| tracing::error!("cannot make a temporary folder: {error}"))
                .ok()
                .map(|folder| canonical(&folder.keep()))
        };
        self.folder.get_or_init(create).as_deref()
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.folder.get().and_then(Option::as_ref).is_some_and(|folder| path.starts_with(folder))
    }

    pub fn write(&self, name: &str, text: &str) -> Option<PathBuf> {
        let path = self
            .folder()?
            .join(name.replace(|c: char| !c.is_alphanumeric() && !"_-.+".contains(c), ""));
        let write = || {
            let draft = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
            fs::write(&draft, text)?;
            #[cfg(unix)]
            fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o400))?;
            draft.persist(&path).map(drop).map_err(|error| error.error)
        };
        let is_there = fs::read(&path).is_ok_and(|old| old == text.as_bytes());
        (is_there
            || write()
                .inspect_err(|error| tracing::error!("cannot write {}: {error}", path.display()))
                .is_ok())
        .then_some(path)
    }

    pub fn write_declaration(&self, file: &SourceFile) -> Option<PathBuf> {
        self.write(&format!("{}.cl", file.path.to_string_lossy()), &file.text)
    }

    /// Stops the ISA files of a document from following it.
    pub fn forget(&self, uri: &Uri) {
        self.listings.retain(|_, (own, _)| own != uri);
    }

    pub fn remove_all(&self) {
        if let Some(Some(folder)) = self.folder.get() {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// Removes the folders of servers that were killed outright.
fn remove_abandoned() {
    let is_abandoned = |entry: &fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let owner = name
            .strip_prefix(PREFIX)
            .and_then(|rest| rest.split_once('-'))
            .filter(|(_, random)| random.len() == 6);
        let process = owner.and_then(|(process, _)| process.parse::<u32>().ok());
        let holds_only_ours = || {
            fs::read_dir(entry.path()).is_ok_and(|mut files| {
                files.all(|file| {
                    file.and_then(|file| file.metadata())
                        .is_ok_and(|own| own.is_file() && own.permissions().readonly())
                })
            })
        };
        process.is_some_and(|process| !Path::new(&format!("/proc/{process}")).exists())
            && holds_only_ours()
    };
    if cfg!(target_os = "linux") {
        let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
        entries.filter(is_abandoned).for_each(|entry| drop(fs::remove_dir_all(entry.path())));
    }
}
