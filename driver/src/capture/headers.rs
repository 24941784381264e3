//! Decides where a recorded program's headers are read from afterwards: where they were, from their twins
//! in the project, or from texts that are stored.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::text::SourceFile;
use wavelens_host::matching::{folder_with, has_same_tokens};

use super::recording::{GIVEN_FOLDER, Header, Recording};
use crate::disk::{Files, canonical};

pub struct Surroundings<'a> {
    pub root: &'a Path,
    pub files: &'a Files,
    pub project: &'a [Arc<SourceFile>],
}

#[derive(Default)]
pub struct Headers {
    /// Folders whose headers the project has too, as where they are installed, each with the project's.
    pub moved: Vec<(PathBuf, PathBuf)>,
    pub folders: Vec<PathBuf>,
    /// Each name with its text.
    pub stored: Vec<(PathBuf, String)>,
}

impl Surroundings<'_> {
    pub fn place(&self, recording: &Recording) -> Headers {
        let mut placed = Headers::default();
        let by_folder = recording.headers.iter().into_group_map_by(|header| &header.folder);
        for (folder, headers) in by_folder.into_iter().sorted_by_key(|(folder, _)| *folder) {
            let is_in_project = |header: &&Header| {
                self.project
                    .iter()
                    .any(|file| file.path == header.source.path && file.hash == header.source.hash)
            };
            if headers.iter().all(is_in_project) {
                placed.moved.extend(
                    Some(canonical(folder))
                        .filter(|real| real != folder)
                        .map(|real| (folder.clone(), real)),
                );
                continue;
            }
            let has_all = |twin: &&Path| {
                headers.iter().all(|header| self.twin_folders(header).contains(twin))
            };
            match self.twin_folders(headers[0]).find(has_all) {
                Some(twin) if folder == Path::new(GIVEN_FOLDER) => placed.folders.push(twin.into()),
                Some(twin) => placed.moved.push((folder.clone(), twin.into())),
                None => {
                    let gone = headers.into_iter().filter(|header| !self.is_still_there(header));
                    placed
                        .stored
                        .extend(gone.map(|header| (header.name.clone(), self.text_for(header))));
                }
            }
        }
        let moved = |folder: &PathBuf| {
            let found = placed.moved.iter().find(|(from, _)| from == folder);
            found.map_or_else(|| canonical(folder), |(_, to)| to.clone())
        };
        let lasting = recording.folders.iter().map(moved).filter(|folder| self.is_lasting(folder));
        placed.folders.extend(lasting.collect_vec());
        placed
    }

    fn twin_folders(&self, header: &Header) -> impl Iterator<Item = &Path> {
        let named = self
            .project
            .iter()
            .filter_map(|file| Some((file, folder_with(&file.path, &header.name)?)));
        named.filter(|(file, _)| has_same_tokens(file, &header.source)).map(|(_, folder)| folder)
    }

    /// Its own, or an include of the project's file that has it.
    fn text_for(&self, header: &Header) -> String {
        let is_twin = |file: &&Arc<SourceFile>| {
            !file.lexed().tokens.is_empty() && has_same_tokens(file, &header.source)
        };
        let twins = self.project.iter().filter(is_twin);
        match twins.min_by_key(|file| !file.path.ends_with(&header.name)) {
            Some(file) => format!("#include \"{}\"\n", file.path.display()),
            None => header.source.text.clone(),
        }
    }

    fn is_still_there(&self, header: &Header) -> bool {
        self.is_lasting(&header.source.path)
            && self
                .files
                .read(&header.source.path)
                .is_some_and(|now| now.hash == header.source.hash)
    }

    /// A host's temporary files may outlive it, but not for long.
    fn is_lasting(&self, path: &Path) -> bool {
        let temporary = canonical(&std::env::temp_dir());
        let outermost =
            |path: &Path| Some(path.strip_prefix(&temporary).ok()?.iter().next()?.to_owned());
        path.exists()
            && (path.starts_with(self.root)
                || !path.starts_with(&temporary)
                || outermost(path).is_some_and(|name| Some(name) == outermost(self.root)))
    }
}
