//! Finds and reads wavelens.toml.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::rules::compiler::CONFIGURATION;
use wavelens_analysis::text::{SourceFile, Sources};

use super::captures::Captures;
use super::{Layer, Settings, compile_database};
use crate::disk::builds_file::BUILDS_FILE;

pub const FILE_NAME: &str = "wavelens.toml";

pub fn is_settings_file(path: &Path) -> bool {
    [FILE_NAME, BUILDS_FILE, "compile_flags.txt", "compile_commands.json"]
        .iter()
        .any(|name| path.ends_with(name))
}

/// The nearest wavelens.toml above `file`, even one that cannot be read and so is never used.
pub fn nearest_settings(file: &Path, is_open: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let mut paths = file.ancestors().skip(1).map(|folder| folder.join(FILE_NAME));
    paths.find(|path| path.symlink_metadata().is_ok() || is_open(path))
}

pub struct SettingsFile {
    pub source: Arc<SourceFile>,
    /// The last settings that were free of mistakes.
    pub layer: Layer,
    pub mistake: Option<Diagnostic>,
}

#[derive(Default)]
pub struct SettingsFiles {
    read: DashMap<PathBuf, Arc<SettingsFile>>,
    databases: compile_database::Databases,
    /// By folder, each with the hash of its text.
    captures: DashMap<PathBuf, (u64, Result<Arc<Captures>, String>)>,
}

impl SettingsFiles {
    /// The nearest wavelens.toml in the folders above `file`.
    pub fn above(&self, file: &Path, sources: &dyn Sources) -> Option<Arc<SettingsFile>> {
        let (folder, source) = file
            .ancestors()
            .skip(1)
            .find_map(|folder| Some((folder, sources.read(&folder.join(FILE_NAME))?)))?;
        let known = self.read.get(folder).map(|known| known.clone());
        if let Some(known) = known.as_ref().filter(|known| known.source.hash == source.hash) {
            return Some(known.clone());
        }
        let (settings, mistake) = match parse(&source) {
            Ok(settings) => (Arc::new(settings), None),
            Err(mistake) => (
                known.map(|known| known.layer.settings.clone()).unwrap_or_default(),
                Some(*mistake),
            ),
        };
        let config = Arc::new(SettingsFile {
            source,
            layer: Layer { settings, folder: folder.into() },
            mistake,
        });
        self.read.insert(folder.into(), config.clone());
        Some(config)
    }

    /// The nearest wavelens-builds.json in the folders above `file`, or why it cannot be used.
    pub fn captures(
        &self,
        file: &Path,
        sources: &dyn Sources,
    ) -> Option<Result<Arc<Captures>, String>> {
        let mut folders = file.ancestors().skip(1);
        let (folder, source) =
            folders.find_map(|folder| Some((folder, sources.read(&folder.join(BUILDS_FILE))?)))?;
        let known = self.captures.get(folder).filter(|known| known.0 == source.hash);
        Some(known.map(|known| known.1.clone()).unwrap_or_else(|| {
            let parsed = Captures::parse(&source.text, folder).map(Arc::new);
            let parsed =
                parsed.map_err(|why| format!("{} cannot be used: {why}", source.path.display()));
            self.captures.insert(folder.into(), (source.hash, parsed.clone()));
            parsed
        }))
    }

    /// What compile_commands.json or compile_flags.txt says of `file`.
    pub fn compile_flags(&self, file: &Path, sources: &dyn Sources) -> Option<Layer> {
        self.databases.layer(file, sources)
    }
}

fn parse(source: &Arc<SourceFile>) -> Result<Settings, Box<Diagnostic>> {
    let at = |span: std::ops::Range<usize>, message: &str| {
        Box::new(CONFIGURATION.at(
            source.range(span.start as u32..span.end as u32),
            GpuSet::NONE,
            message.trim(),
        ))
    };
    const MOST_BYTES: usize = 1 << 20;
    if source.text.len() > MOST_BYTES {
        return Err(at(0..0, "the file is larger than the limit of 1 MiB"));
    }
    const NOT_HERE: &str = "no project file can choose a compiler, since that is code which is run; \
        use `--compiler`, WAVELENS_COMPILER or the editor's `compiler` setting";
    let settings: Settings = toml::from_str(&source.text).map_err(|error| {
        let names_compiler = error.message().starts_with("unknown field `compiler");
        at(error.span().unwrap_or(0..0), if names_compiler { NOT_HERE } else { error.message() })
    })?;
    settings.check_pattern_count().map_err(|message| at(0..0, &message))?;
    let find = |text: &str| source.text.find(text).map_or(0..0, |start| start..start + text.len());
    if let Some(name) =
        settings.variant.as_ref().filter(|name| !settings.variants.contains_key(*name))
    {
        return Err(at(find(&format!("\"{name}\"")), &format!("no variant is named `{name}`")));
    }
    if !settings.patterns.is_empty() {
        return Err(at(find("match"), "`match` belongs in a `[[files]]` section"));
    }
    if let Some(index) = settings.files.iter().position(|section| section.patterns.is_empty()) {
        let heading = source
            .text
            .match_indices("[[files]]")
            .nth(index)
            .map_or(0..0, |(start, text)| start..start + text.len());
        return Err(at(heading, "this section needs `match`, a list of patterns"));
    }
    Ok(settings)
}
