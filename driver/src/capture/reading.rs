//! Preprocesses and parses a program whose texts need not be on disk.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_analysis::gpu::{Gpu, Gpus};
use wavelens_analysis::options::BuildOptions;
use wavelens_analysis::text::{SourceFile, Sources, TokenKind};
use wavelens_analysis::{Cache, Profile, Program, Unit, uncancelled};
use xxhash_rust::xxh3::Xxh3;

use crate::disk::Files;

pub struct Reader {
    pub files: Files,
    cache: Arc<Cache>,
}

struct WithTexts<'a>(&'a Files, &'a [Arc<SourceFile>]);

impl Reader {
    pub fn new() -> Self {
        Self { files: Files::live(), cache: Cache::new(128 << 20) }
    }

    pub fn read(
        &self,
        main: Arc<SourceFile>,
        texts: &[Arc<SourceFile>],
        gpu: Option<&Gpu>,
        options: BuildOptions,
    ) -> Program {
        let gpus = Gpus::choose(gpu.map(|gpu| &gpu.name).as_slice()).unwrap_or_default();
        let (profile, sources) =
            (Arc::new(Profile::new(gpus, options)), WithTexts(&self.files, texts));
        uncancelled(|cancellation| {
            Program::analyse(main, profile, &sources, &self.cache, cancellation)
        })
    }
}

/// Equal for two programs that give the compiler the same tokens. Where `__LINE__` or `__FILE__` is used,
/// literals are left out, since those two follow how the text is divided into files.
pub fn digest(unit: &Unit) -> u64 {
    let (expanded, mut hasher) = (&unit.expanded, Xxh3::new());
    let mut names = expanded.expansions.iter().map(|expansion| expansion.name.symbol.text());
    let has_places = names.any(|name| matches!(&*name, "__LINE__" | "__FILE__"));
    for token in expanded.tokens.iter() {
        if !(has_places && matches!(token.kind, TokenKind::Number | TokenKind::String)) {
            token.symbol.text().hash(&mut hasher);
        }
    }
    expanded.problems.len().hash(&mut hasher);
    hasher.finish()
}

/// Without `.` and `..`, whether or not it exists.
pub fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            std::path::Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

impl Sources for WithTexts<'_> {
    fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let wanted = plain(path);
        self.1.iter().find(|text| text.path == wanted).cloned().or_else(|| self.0.read(path))
    }

    fn list(&self, _: &Path) -> Vec<(String, bool)> {
        Vec::new()
    }

    fn project_defines(&self, _: &Path, _: &str) -> bool {
        false
    }
}
