//! One version of a file, and ranges of its text.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tree_sitter::Tree;

use crate::support::limits::FILE_BYTES;
use crate::text::{Lexed, Line, Origin, Shift, incremental_tree, lex, raw_string, relex};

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
    tree: OnceLock<Tree>,
    /// An earlier version's, with the edits since noted in it.
    edited_tree: Mutex<Option<Tree>>,
    /// For a program in a host's strings. An edit around them moves it, and leaves all else as it is.
    origin: Mutex<Option<Arc<Origin>>>,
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
            tree: OnceLock::new(),
            edited_tree: Mutex::default(),
            origin: Mutex::default(),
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
        let tree = self.tree.get().cloned().or_else(|| self.edited_tree.lock().clone());
        *next.edited_tree.lock() =
            tree.map(|tree| incremental_tree::edited(&tree, self.code(), next.code()));
        *next.origin.lock() = self.origin();
        next
    }

    /// The syntax of the text as it is written, with every branch of every conditional.
    pub fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| {
            let earlier = self.edited_tree.lock().clone();
            let language = tree_sitter_opencl::LANGUAGE.into();
            incremental_tree::parse(&language, self.code(), earlier.as_ref())
        })
    }

    pub fn has_tree(&self) -> bool {
        self.tree.get().is_some()
    }

    pub fn origin(&self) -> Option<Arc<Origin>> {
        self.origin.lock().clone()
    }

    pub fn set_origin(&self, origin: Arc<Origin>) {
        *self.origin.lock() = Some(origin);
    }

    /// Its own path, or that of the host whose strings hold it.
    pub fn written_path(&self) -> PathBuf {
        self.origin().map_or_else(|| self.path.clone(), |origin| origin.host.path.clone())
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
        self.written_path().file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
            let ends = ends.filter(|at| !bytes[*at..].starts_with(b"\r\n"));
            [0].into_iter().chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    pub fn line_of(&self, offset: u32) -> Line {
        Line::new(self.line_starts().partition_point(|start| *start <= offset) as u32 - 1)
    }

    /// A line's bytes without its line break; an empty range at the end for a line past it.
    pub fn line_range(&self, line: Line) -> Range<u32> {
        let start_of =
            |line| self.line_starts().get(line).map_or(self.text.len(), |at| *at as usize);
        let (start, next) = (start_of(line.index()), start_of(line.index() + 1));
        let length = self.text[start..next].trim_end_matches(['\n', '\r']).len();
        start as u32..(start + length) as u32
    }

    pub fn line_text(&self, line: Line) -> &str {
        self.slice(self.line_range(line))
    }

    /// The text from the start of the line to `offset`.
    pub fn line_before(&self, offset: u32) -> &str {
        self.slice(self.line_starts()[self.line_of(offset).index()]..offset)
    }

    /// The offset of a byte column, kept within its line and off the middle of a character.
    pub fn offset_at(&self, line: Line, column: u32) -> u32 {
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

    /// What is written on a line of the file that the user sees.
    pub fn on_written_line(self: &Arc<Self>, line: Line) -> Option<FileRange> {
        let range =
            self.origin().map_or(Some(self.line_range(line)), |origin| origin.code_on(line));
        Some(self.range(range?))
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

    pub fn line(&self) -> Line {
        self.file.line_of(self.start)
    }

    /// Where the user sees it: in the host's file, for a program in strings.
    pub fn written(&self) -> Self {
        self.file
            .origin()
            .map_or_else(|| self.clone(), |origin| origin.written(self.start..self.end))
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
