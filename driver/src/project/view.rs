//! The files that the analysis and the settings are read from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::text::{SourceFile, Sources, defines};

use super::{AnalysisRequest, Project};
use crate::disk::Era;
use crate::disk::builds_file::is_stored;
use crate::settings::captures::Captures;
use crate::settings::{Layer, Resolved, SettingsFile, SettingsFiles, Target, resolve};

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

    pub fn captures(&self, file: &Path) -> Option<Result<Arc<Captures>, String>> {
        self.project.configs.captures(file, self)
    }

    pub fn settings(&self, file: &Path, layers: &[Layer]) -> Resolved {
        self.settings_of(
            Target { main: file, focus: file, active_gpu: None, loan: None, from_host: None },
            layers,
        )
    }

    pub(super) fn settings_of(&self, target: Target, layers: &[Layer]) -> Resolved {
        let (captures, mistake) =
            self.captures(target.main).into_iter().partition_result::<Vec<_>, Vec<_>, _, _>();
        // A stored text lies beside no wavelens.toml but the outermost, so the focus's applies.
        let config = self.config(if is_stored(target.main) { target.focus } else { target.main });
        let layers =
            config.map(|config| config.layer.clone()).into_iter().chain(layers.iter().cloned());
        let database = self.project.configs.compile_flags(target.main, self);
        let mut resolved = resolve(captures.first(), database, &layers.collect_vec(), target);
        resolved.refusals.extend(mistake);
        resolved
    }

    pub fn root(&self, file: &Path) -> PathBuf {
        let folders = &self.project.folders;
        let folder =
            || folders.read().iter().filter(|folder| file.starts_with(folder)).max().cloned();
        let configured = self.config(file).map(|config| config.layer.folder.clone());
        let captured = || Some(self.captures(file)?.ok()?.folder.clone());
        configured
            .or_else(folder)
            .or_else(captured)
            .unwrap_or_else(|| file.with_file_name("").components().collect())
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
