//! A virtual file system that gives clang our text under each file's own path.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use wavelens_analysis::compiler_input;

use super::arguments::{Product, Run};
use crate::process::ScratchFile;

pub(super) struct Overlay {
    pub file: ScratchFile,
    /// The paths at which clang finds one of our texts.
    pub paths: Vec<PathBuf>,
    _texts: Vec<ScratchFile>,
}

impl Overlay {
    pub fn new(run: &Run) -> io::Result<Self> {
        let (request, expanded) = (run.request, &run.request.unit.expanded);
        let (mut roots, mut paths, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        let entry = |path: &Path, contents: &Path| json!({ "type": "file", "name": path.to_string_lossy(), "external-contents": contents });
        let mut add = |spellings: &[&Path], text: &str| {
            let file = ScratchFile::holding(text.as_bytes())?;
            roots.extend(spellings.iter().map(|path| entry(path, &file.path)));
            paths.extend(spellings.iter().map(PathBuf::from));
            texts.push(file);
            io::Result::Ok(())
        };
        let makes_code = !matches!(run.product, Product::Diagnostics { .. });
        for file in compiler_input::files(request.unit, run.kept, request.detail.lines) {
            if !(makes_code && is_damaged_by_decoding(run, file.paths[0], &file.text)) {
                add(&file.paths, &file.text)?;
            }
        }
        for buffer in request.unsaved.iter().filter(|open| expanded.file_id(&open.path).is_none()) {
            add(&[&buffer.path], &buffer.text)?;
        }
        // clang would open a FIFO or a device that the analysis took for no file.
        let absent = expanded.dependencies.iter().filter(|(_, found)| found.is_none());
        let is_special =
            |path: &&PathBuf| path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
        let special = absent.map(|(path, _)| path).filter(is_special);
        roots.extend(special.map(|path| entry(path, &path.join("absent"))));
        let overlay = json!({ "version": 0, "use-external-names": false, "roots": roots });
        Ok(Self {
            file: ScratchFile::holding(overlay.to_string().as_bytes())?,
            paths,
            _texts: texts,
        })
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
