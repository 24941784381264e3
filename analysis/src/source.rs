//! Source text, and the interface through which it is injected.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::lexer::{Lexed, lex, relex};
use crate::limits::FILE_BYTES;
use crate::raw_string;
use crate::shift::Shift;

/// Where the analysis gets the files that a program includes.
pub trait Sources: Sync {
    fn read(&self, path: &Path) -> Option<Arc<SourceFile>>;

    /// The names in `folder`, each with whether it is a folder itself.
    fn list(&self, folder: &Path) -> Vec<(String, bool)>;

    /// Whether anything in the project around `main`, its host code too, defines the macro.
    fn project_defines(&self, main: &Path, name: &str) -> bool;
}

pub struct SourceFile {
    /// One path for each file, however an include spells it.
    pub path: PathBuf,
    pub text: String,
    pub hash: u64,
    unwrapped: Option<String>,
    lexed: OnceLock<Lexed>,
    line_starts: OnceLock<Vec<u32>>,
    /// A version that has been lexed, until this one has.
    earlier: Mutex<Option<Arc<SourceFile>>>,
}

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, text: String) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            hash: xxhash_rust::xxh3::xxh3_64(text.as_bytes()),
            unwrapped: if text.len() > FILE_BYTES {
                Some(String::new())
            } else {
                raw_string::unwrap(&text)
            },
            text,
            lexed: OnceLock::new(),
            line_starts: OnceLock::new(),
            earlier: Mutex::default(),
        })
    }

    /// The next version of this file, which takes over the tokens that did not change.
    pub fn edited(self: &Arc<Self>, text: String) -> Arc<Self> {
        let next = Self::new(&self.path, text);
        *next.earlier.lock() = if self.lexed.get().is_some() {
            Some(self.clone())
        } else {
            self.earlier.lock().clone()
        };
        next
    }

    /// The OpenCL C in the file, at the same offsets as in `text`.
    pub fn code(&self) -> &str {
        self.unwrapped.as_ref().unwrap_or(&self.text)
    }

    pub fn is_wrapped(&self) -> bool {
        self.unwrapped.is_some()
    }

    pub fn is_too_large(&self) -> bool {
        self.text.len() > FILE_BYTES
    }

    pub fn lexed(&self) -> &Lexed {
        self.lexed.get_or_init(|| {
            let (earlier, code) = (self.earlier.lock().clone(), self.code());
            let lexed = match earlier {
                Some(old) => relex(old.lexed(), code, Shift::between(old.code(), code)),
                None => lex(code),
            };
            *self.earlier.lock() = None;
            lexed
        })
    }

    /// Text that is no file: the predefined macros, the options' macros, a builtin's declaration.
    pub fn is_virtual(&self) -> bool {
        self.path.as_os_str().as_encoded_bytes().starts_with(b"<")
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
            let ends = ends.filter(|at| !bytes[*at..].starts_with(b"\r\n"));
            [0].into_iter().chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    /// Lines count from 0.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|start| *start <= offset) as u32 - 1
    }

    /// A line's bytes without its line break; an empty range at the end for a line past it.
    pub fn line_range(&self, line: u32) -> Range<u32> {
        let start_of =
            |line| self.line_starts().get(line).map_or(self.text.len(), |at| *at as usize);
        let (start, next) = (start_of(line as usize), start_of(line as usize + 1));
        let length = self.text[start..next].trim_end_matches(['\n', '\r']).len();
        start as u32..(start + length) as u32
    }

    pub fn line_text(&self, line: u32) -> &str {
        self.slice(self.line_range(line))
    }

    /// The text from the start of the line to `offset`.
    pub fn line_before(&self, offset: u32) -> &str {
        self.slice(self.line_starts()[self.line_of(offset) as usize]..offset)
    }

    /// The offset of a byte column, kept within its line and off the middle of a character.
    pub fn offset_at(&self, line: u32, column: u32) -> u32 {
        let range = self.line_range(line);
        let mut offset = range.start.saturating_add(column).min(range.end);
        while !self.text.is_char_boundary(offset as usize) {
            offset -= 1;
        }
        offset
    }

    pub fn slice(&self, range: Range<u32>) -> &str {
        self.text.get(range.start as usize..range.end as usize).unwrap_or_default()
    }

    /// The token that starts at `offset`, or an empty range there.
    pub fn token_at(self: &Arc<Self>, offset: u32) -> FileRange {
        let lexed = self.lexed();
        let found = lexed.tokens.binary_search_by_key(&offset, |token| token.offset);
        self.range(offset..found.map_or(offset, |index| lexed.end_of(&lexed.tokens[index])))
    }

    pub fn range(self: &Arc<Self>, range: Range<u32>) -> FileRange {
        FileRange { file: self.clone(), start: range.start, end: range.end }
    }
}

#[derive(Clone)]
pub struct FileRange {
    pub file: Arc<SourceFile>,
    pub start: u32,
    pub end: u32,
}

impl FileRange {
    pub fn text(&self) -> &str {
        self.file.slice(self.start..self.end)
    }

    pub fn line(&self) -> u32 {
        self.file.line_of(self.start)
    }

    pub fn key(&self) -> (&Path, u32, u32) {
        (&self.file.path, self.start, self.end)
    }

    pub fn contains(&self, inner: &FileRange) -> bool {
        let is_same_file =
            || Arc::ptr_eq(&self.file, &inner.file) || self.file.path == inner.file.path;
        self.start <= inner.start && inner.end <= self.end && is_same_file()
    }
}

impl PartialEq for FileRange {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for FileRange {}

impl fmt::Debug for FileRange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}..{}", self.file.path.display(), self.start, self.end)
    }
}

/// Whether `text`, in any language, has `#define NAME` or `-D NAME`.
pub fn defines(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let continues =
            text[at + name.len()..].starts_with(|next: char| next.is_alphanumeric() || next == '_');
        let before = text[..at].trim_end_matches([' ', '\t']);
        !continues && (before.ends_with("-D") || before.ends_with("define"))
    })
}

/// Files held in memory.
#[derive(Default)]
pub struct MemorySources(FxHashMap<PathBuf, Arc<SourceFile>>);

impl MemorySources {
    pub fn add(&mut self, path: &str, text: &str) -> Arc<SourceFile> {
        let file = SourceFile::new(path, text.into());
        self.0.insert(path.into(), file.clone());
        file
    }
}

impl Sources for MemorySources {
    fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.0.get(path).cloned()
    }

    fn list(&self, folder: &Path) -> Vec<(String, bool)> {
        let inside = self.0.keys().filter_map(|path| path.strip_prefix(folder).ok());
        let entry = |path: &Path| {
            let first = path.iter().next()?.to_string_lossy().into();
            Some((first, path.iter().count() > 1))
        };
        inside.filter_map(entry).collect()
    }

    fn project_defines(&self, _: &Path, name: &str) -> bool {
        self.0.values().any(|file| defines(&file.text, name))
    }
}
