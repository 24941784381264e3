//! The settings that come from the editor, and what its user has picked.

use std::path::Path;
use std::sync::Arc;

use wavelens_analysis::text::SourceFile;

use crate::compilers::ChosenCompilers;
use crate::project::{AnalysisRequest, Project};
use crate::settings::{Layer, Settings};

/// From the weakest to the strongest.
#[derive(Clone, Default)]
pub struct EditorSettings {
    pub initial: Arc<Settings>,
    pub configured: Arc<Settings>,
    /// What the user picked through a command.
    pub picked: Arc<Settings>,
    pub active_gpu: Option<String>,
    pub compilers: ChosenCompilers,
}

impl EditorSettings {
    /// A text, with the settings that the editor gives the file at `named`.
    pub fn request(
        &self,
        project: &Project,
        named: &Path,
        focus: Arc<SourceFile>,
    ) -> AnalysisRequest {
        let folders = project.folders.read();
        let around = folders.iter().filter(|folder| focus.path.starts_with(folder)).max();
        let folder =
            around.or(folders.first()).cloned().unwrap_or_else(|| focus.path.with_file_name(""));
        let layers = [&self.initial, &self.configured, &self.picked]
            .map(|settings| Layer { settings: settings.clone(), folder: folder.clone() });
        AnalysisRequest {
            active_gpu: self.active_gpu.clone(),
            compilers: self.compilers.clone(),
            ..AnalysisRequest::new(named, focus, layers.into())
        }
    }
}
