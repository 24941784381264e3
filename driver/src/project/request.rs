//! One text to analyse, and all that its analysis depends on beyond the files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_analysis::text::SourceFile;

use super::lookups::Lookups;
use crate::compilers::ChosenCompilers;
use crate::disk::builds_file::is_stored;
use crate::disk::{Era, canonical};
use crate::settings::{FromHost, GpuName, Layer, Settings};

#[derive(Clone)]
pub struct AnalysisRequest {
    /// The file that the user asked about.
    pub focus: Arc<SourceFile>,
    /// The folder that it was named in, if a link leads from there to `focus`.
    pub named_in: Option<PathBuf>,
    /// The editor's settings, or the command line's.
    pub layers: Vec<Layer>,
    pub from_host: Option<Arc<FromHost>>,
    /// The file to analyse it within; `None` to have one chosen.
    pub includer: Option<PathBuf>,
    /// A GPU to put before the chosen ones.
    pub active_gpu: Option<String>,
    /// Whether the focus stands for its whole program, where that is joined from several files.
    pub is_whole: bool,
    pub compilers: ChosenCompilers,
    /// Which version of the other files is read.
    pub era: Era,
    pub lookups: Arc<Lookups>,
}

impl AnalysisRequest {
    /// `path` is the file as it was named.
    pub fn new(path: &Path, focus: Arc<SourceFile>, layers: Vec<Layer>) -> Self {
        let named_in = path.parent().map(canonical).filter(|folder| {
            Some(folder.as_path()) != focus.path.parent() && !is_stored(&focus.path)
        });
        let (includer, active_gpu, is_whole, compilers, era, lookups, from_host) =
            Default::default();
        Self {
            focus,
            named_in,
            layers,
            from_host,
            includer,
            active_gpu,
            is_whole,
            compilers,
            era,
            lookups,
        }
    }

    /// The same text with settings that outrank all others.
    pub fn with(&self, settings: Settings) -> Self {
        let mut request = self.clone();
        request.layers.push(settings.into());
        request
    }

    /// With only these GPUs chosen.
    pub fn on(&self, gpus: GpuName) -> Self {
        Self { active_gpu: None, ..self.with(Settings { gpus: vec![gpus], ..Settings::default() }) }
    }

    pub fn by(&self, compilers: ChosenCompilers) -> Self {
        Self { compilers, ..self.clone() }
    }

    /// With every file looked up anew.
    pub fn afresh(&self) -> Self {
        Self { lookups: Arc::default(), ..self.clone() }
    }
}
