//! An open file: its text as it is edited, and an unchanging snapshot of each version.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use ropey::Rope;
use tokio::sync::watch;
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, Uri};
use wavelens_analysis::ide::{SyntaxTree, TextEdit};
use wavelens_analysis::source::SourceFile;
use wavelens_codegen::{Cancel, Kernel};

use super::convert::Encoding;
use super::results::Results;
use crate::project::{Analysed, Project, Subject, is_opencl};
use crate::report::lines::LineFigures;

pub struct Document {
    pub uri: Uri,
    /// As the editor names it, which may be through a link.
    pub named: PathBuf,
    /// Whether the editor or the extension says OpenCL, as they do not for most headers.
    pub is_opencl: bool,
    /// A hash of the paths that its program read when it was last analysed.
    pub includes: AtomicU64,
    pub rope: Mutex<Rope>,
    /// The tree, and the hash of the text that its edits have brought it to.
    pub syntax: Mutex<(SyntaxTree, u64)>,
    pub snapshot: Mutex<Arc<Snapshot>>,
    pub results: Mutex<Results>,
    /// Signals each new snapshot and each new result.
    pub changed: watch::Sender<()>,
}

pub struct Snapshot {
    /// The editor's version, which stays the same when a header or a setting changes.
    pub version: i32,
    pub revision: u64,
    pub subject: Subject,
    /// Cancelled when the snapshot is superseded.
    pub cancel: Arc<Cancel>,
    /// Whether work on it has panicked, so that its results may never come.
    pub has_failed: AtomicBool,
    pub analysed: OnceLock<Analysed>,
    /// The same for every GPU, to say where a kernel can run.
    pub everywhere: OnceLock<Analysed>,
    pub symbols: OnceLock<Vec<super::index::Indexed>>,
    /// Those of each kernel that has been shown, which scrolling asks for again and again.
    pub lines: Mutex<Vec<(Arc<Kernel>, Vec<LineFigures>)>>,
}

impl Snapshot {
    pub fn new(version: i32, subject: Subject) -> Arc<Self> {
        static REVISIONS: AtomicU64 = AtomicU64::new(1);
        let revision = REVISIONS.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self {
            version,
            revision,
            subject,
            cancel: Arc::default(),
            has_failed: AtomicBool::new(false),
            analysed: OnceLock::new(),
            everywhere: OnceLock::new(),
            symbols: OnceLock::new(),
            lines: Mutex::default(),
        })
    }

    /// Whoever asks first does the work; the others wait for it.
    pub fn analyse(&self, project: &Project) -> &Analysed {
        self.analysed.get_or_init(|| project.analyse(&self.subject))
    }

    pub fn source(&self) -> &Arc<SourceFile> {
        &self.subject.focus
    }
}

impl Document {
    pub fn new(uri: Uri, named: PathBuf, snapshot: Arc<Snapshot>) -> Self {
        let source = snapshot.source().clone();
        Self {
            uri,
            is_opencl: is_opencl(&named),
            includes: AtomicU64::new(0),
            named,
            rope: Mutex::new(Rope::from_str(&source.text)),
            syntax: Mutex::new((SyntaxTree::default(), source.hash)),
            snapshot: Mutex::new(snapshot),
            results: Mutex::new(Results::new(source)),
            changed: watch::Sender::new(()),
        }
    }

    pub fn current(&self) -> Arc<Snapshot> {
        self.snapshot.lock().clone()
    }

    /// Applies the editor's changes in order, and returns the new text.
    pub fn edit(
        &self,
        changes: Vec<TextDocumentContentChangeEvent>,
        encoding: Encoding,
    ) -> Arc<SourceFile> {
        let (mut rope, mut syntax) = (self.rope.lock(), self.syntax.lock());
        for change in changes {
            let offsets = change.range.map(|range| {
                (
                    encoding.offset_in_rope(&rope, range.start),
                    encoding.offset_in_rope(&rope, range.end),
                )
            });
            let (start, end) = offsets
                .map_or((0, rope.len_bytes()), |(start, end)| (start.min(end), start.max(end)));
            let point = |rope: &Rope, offset: usize| {
                (
                    offset,
                    (
                        rope.byte_to_line(offset),
                        offset - rope.line_to_byte(rope.byte_to_line(offset)),
                    ),
                )
            };
            let (from, old_end) = (point(&rope, start), point(&rope, end));
            let characters = rope.byte_to_char(start)..rope.byte_to_char(end);
            rope.remove(characters.clone());
            rope.insert(characters.start, &change.text);
            syntax.0.edit(&TextEdit {
                start: from,
                old_end,
                new_end: point(&rope, start + change.text.len()),
            });
        }
        let source = self.current().source().edited(String::from(&*rope));
        syntax.1 = source.hash;
        source
    }

    pub fn is_parsed(&self) -> bool {
        self.syntax.lock().0.is_current()
    }

    /// Parses outside the lock, since an edit must not wait for that.
    pub fn with_syntax<T>(
        &self,
        source: &SourceFile,
        read: impl FnOnce(&mut SyntaxTree) -> T,
    ) -> T {
        let own = Some(self.syntax.lock())
            .filter(|syntax| syntax.1 == source.hash)
            .map(|syntax| syntax.0.clone());
        let mut tree = own.unwrap_or_default();
        let result = read(&mut tree);
        if let Some(mut syntax) = Some(self.syntax.lock()).filter(|syntax| syntax.1 == source.hash)
        {
            syntax.0 = tree;
        }
        result
    }
}
