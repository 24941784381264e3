//! The files that the analysis and the settings are read from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_analysis::text::{SourceFile, Sources, defines};

use super::{AnalysisRequest, Project};
use crate::disk::Era;
use crate::settings::{Layer, Resolved, SettingsFile, SettingsFiles, resolve};

/// The project's files as they are now or, for a request, as it has found them.
pub struct View<'a> {
    pub(super) project: &'a Project,
    pub(super) request: Option<&'a AnalysisRequest>,
}

impl View<'_> {
    pub fn config(&self, file: &Path) -> Option<Arc<SettingsFile>> {
        match self.request.map(|request| &request.era) {
            None | Some(Era::Now) => self.project.configs.above(file, self),
            // An earlier text must not become the last good settings.
            Some(_) => SettingsFiles::default().above(file, self),
        }
    }

    pub fn settings(&self, file: &Path, layers: &[Layer]) -> Resolved {
        let from_file = self.config(file).map(|config| config.layer.clone());
        let stored = self.project.configs.compile_flags(file, self).into_iter().chain(from_file);
        resolve(&stored.chain(layers.iter().cloned()).collect::<Vec<_>>(), file)
    }

    pub fn root(&self, file: &Path) -> PathBuf {
        let folders = &self.project.folders;
        let folder =
            || folders.read().iter().filter(|folder| file.starts_with(folder)).max().cloned();
        let configured = self.config(file).map(|config| config.layer.folder.clone());
        configured.or_else(folder).unwrap_or_else(|| file.with_file_name("").components().collect())
    }
}

impl Sources for View<'_> {
    fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let files = &self.project.files;
        let Some(AnalysisRequest { focus, lookups, era, .. }) = self.request else {
            return files.read(path);
        };
        let pinned = |path: &Path| (focus.path == path).then(|| focus.clone());
        pinned(path).or_else(|| {
            lookups.read(path, files, era).map(|source| pinned(&source.path).unwrap_or(source))
        })
    }

    fn list(&self, folder: &Path) -> Vec<(String, bool)> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .map(|entry| (entry.file_name().to_string_lossy().into(), entry.path().is_dir()))
            .collect()
    }

    fn project_defines(&self, main: &Path, name: &str) -> bool {
        let tree = self.project.tree(&self.root(main));
        tree.remember(name, || {
            tree.texts().any(|(path, text)| path != main && defines(&text, name))
        })
    }
}
