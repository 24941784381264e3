//! Looks for a name in the files of the workspace, open or not.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_analysis::ide::{Entity, FileView};

use super::document::Snapshot;
use super::state::State;
use crate::project::Analysed;

impl State {
    /// Gives `read` a file within its program, whether or not it is open.
    pub fn with_file<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&Analysed, FileView) -> T,
    ) -> Option<T> {
        let snapshot = match self.document_at(path) {
            Some(document) => document.current(),
            None => Snapshot::new(0, self.subject(path, self.project.files.read_once(path).ok()?)),
        };
        let analysed = Some(snapshot.analyse(&self.project))
            .filter(|analysed| !analysed.settings.is_excluded)?;
        Some(read(analysed, analysed.program.view(&analysed.focus.path)?))
    }

    /// Calls `search` for each file that may use `entity`, those of its own program first.
    pub fn search<T: Send>(
        &self,
        analysed: &Analysed,
        own: FileView,
        entity: &Entity,
        search: impl Fn(FileView) -> T + Sync,
    ) -> Vec<T> {
        if !entity.is_shared() {
            return vec![search(own)];
        }
        let program = &analysed.program;
        let mentions = |file: &&Arc<wavelens_analysis::source::SourceFile>| {
            file.path == own.source().path || file.text.contains(entity.name.as_str())
        };
        let mut found: Vec<T> = program
            .files()
            .filter(mentions)
            .filter_map(|file| program.view(&file.path))
            .map(&search)
            .collect();

        // What a program's own file declares is seen by no other, unless that file is part of one.
        let is_private = |home: &Path| {
            let options = &program.profile.options;
            home == program.main.path
                && analysed.settings.program.is_empty()
                && options.preludes.is_empty()
                && !self.project.is_part(home)
        };
        if entity.homes().is_empty() || !entity.homes().into_iter().all(is_private) {
            let mut others = self.files_mentioning(entity.name, &analysed.focus.path);
            others.retain(|path| program.view(path).is_none());
            found.par_extend(
                others.par_iter().filter_map(|path| self.with_file(path, |_, view| search(view))),
            );
        }
        found
    }
}
