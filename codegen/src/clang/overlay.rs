//! Gives clang our text under each file's own path.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use wavelens_analysis::compiler_input;

use super::engine::{Product, Run};
use crate::process::ScratchFile;

pub(super) struct Overlay {
    /// Each with the paths at which clang is to find it.
    texts: Vec<(Vec<PathBuf>, ScratchFile)>,
    /// FIFOs and devices, which the analysis took for no file, and which clang would open.
    hidden: Vec<PathBuf>,
}

impl Overlay {
    pub fn new(run: &Run) -> io::Result<Self> {
        let (request, expanded) = (run.request, &run.request.unit.expanded);
        let mut texts = Vec::new();
        let mut add = |spellings: &[&Path], text: &str| {
            let paths = spellings.iter().map(PathBuf::from).collect();
            ScratchFile::holding(text.as_bytes()).map(|file| texts.push((paths, file)))
        };
        let makes_code = !matches!(run.product, Product::Diagnostics { .. });
        for file in
            compiler_input::files(request.unit, run.kept, request.detail.lines || !makes_code)
        {
            if !(makes_code && is_damaged_by_decoding(run, file.paths[0], &file.text)) {
                add(&file.paths, &file.text)?;
            }
        }
        for buffer in request.unsaved.iter().filter(|open| expanded.file_id(&open.path).is_none()) {
            add(&[&buffer.path], &buffer.text)?;
        }
        let absent = expanded.dependencies.iter().filter(|(_, found)| found.is_none());
        let is_special =
            |path: &&PathBuf| path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
        Ok(Self {
            texts,
            hidden: absent.map(|(path, _)| path).filter(is_special).cloned().collect(),
        })
    }

    /// Each path, and the file that has its text.
    pub fn texts(&self) -> impl Iterator<Item = (&PathBuf, &PathBuf)> {
        self.texts.iter().flat_map(|(paths, file)| paths.iter().map(|path| (path, &file.path)))
    }

    pub fn hidden(&self) -> &[PathBuf] {
        &self.hidden
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.texts().map(|(path, _)| path.clone()).collect()
    }

    /// For `-ivfsoverlay`.
    pub fn virtual_file_system(&self) -> io::Result<ScratchFile> {
        let entry = |path: &Path, contents: &Path| json!({ "type": "file", "name": path.to_string_lossy(), "external-contents": contents });
        let hidden = self.hidden.iter().map(|path| entry(path, &path.join("absent")));
        let roots: Vec<_> =
            self.texts().map(|(path, text)| entry(path, text)).chain(hidden).collect();
        let overlay = json!({ "version": 0, "use-external-names": false, "roots": roots });
        ScratchFile::holding(overlay.to_string().as_bytes())
    }
}

/// Whether `text` is the file on disk, but for bytes in a literal that are not UTF-8. Those are part
/// of the program, so clang must read the file itself.
fn is_damaged_by_decoding(run: &Run, path: &Path, text: &str) -> bool {
    let expanded = &run.request.unit.expanded;
    let has_damaged_token = || {
        let file = expanded.file_ids().find(|file| expanded.path(*file) == path);
        let mut tokens = file.into_iter().flat_map(|file| &expanded.source(file).lexed().tokens);
        tokens.any(|token| token.symbol.text().contains(char::REPLACEMENT_CHARACTER))
    };
    let is_on_disk = || {
        path.metadata().is_ok_and(|file| file.is_file() && file.len() < text.len() as u64)
            && std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes) == text)
    };
    !text.is_ascii() && has_damaged_token() && is_on_disk()
}
