//! What the preprocessor produces, and the map from it back to the written text.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Macro, MacroId};
use crate::gpu::GpuSet;
use crate::support::Chunked;
use crate::text::{
    ExpandedPosition, ExpandedRange, FileId, FileRange, Line, SourceFile, Span, Symbol,
    SymbolHolder, Token, TokenFlags,
};

#[derive(Clone)]
pub struct Expanded {
    /// Kept apart from `files`, so that main files with the same opening can share a checkpoint.
    pub main: Arc<SourceFile>,
    /// The GPUs for which all of this holds.
    pub class: GpuSet,
    pub tokens: Chunked<Token, ExpandedPosition>,
    /// The inclusions after the main file, in the order of their ids.
    pub files: Chunked<Inclusion>,
    pub includes: Chunked<Include>,
    pub macros: Chunked<Arc<Macro>>,
    /// Every definition and undefinition, in order.
    pub history: Chunked<(Symbol, Option<MacroId>)>,
    pub expansions: Chunked<Expansion>,
    pub tests: Chunked<MacroTest>,
    pub inactive: Chunked<Span>,
    pub pragmas: Chunked<Pragma>,
    /// For each extension, its pragmas: the next token, the index in `pragmas`, and whether it enables.
    pub(super) switches: FxHashMap<Symbol, Vec<(ExpandedPosition, u32, bool)>>,
    pub line_markers: Chunked<LineMarker>,
    pub problems: Chunked<Problem>,
    /// Each path that was looked for, with the hash of what was found there.
    pub dependencies: Chunked<(PathBuf, Option<u64>)>,
    /// Questions such as `__has_builtin(name)` that the chosen compiler has yet to be asked.
    pub open_questions: Vec<String>,
    /// The token from which declarations may be missing, because an include is.
    pub incomplete_from: Option<ExpandedPosition>,
    /// Whether `#pragma pack` was seen, whose effect on layouts is not modelled.
    pub packs_records: bool,
    /// Whether a limit stopped the work.
    pub abandoned: bool,
    /// Whether the main file's name or whole text was read, so that no other can share this.
    pub depends_on_main: bool,
    /// The symbols that the preprocessor made, which are in no file: those since the last freeze.
    pub(super) made_symbols: SymbolHolder,
    /// The symbols that the preprocessor made before the last freeze.
    frozen_symbols: Chunked<SymbolHolder>,
}

#[derive(Clone)]
pub struct Inclusion {
    pub source: Arc<SourceFile>,
    /// The path that it was found under, which its own includes start from.
    pub path: PathBuf,
    pub included_at: Option<Span>,
}

#[derive(Clone)]
pub struct Include {
    pub directive: Span,
    pub name_span: Span,
    pub name: String,
    pub outcome: IncludeOutcome,
}

#[derive(Clone)]
pub enum IncludeOutcome {
    Found(Arc<SourceFile>),
    Missing,
    Ignored,
    /// One of clang's or the C library's own headers, which only clang reads.
    Compiler,
}

#[derive(Clone, Copy)]
pub struct Expansion {
    pub definition: MacroId,
    /// The macro's name, wherever it came from.
    pub name: Token,
    /// The use in written text that this is part of, arguments included.
    pub site: Span,
    /// The length of `history` at the time.
    pub epoch: u32,
}

/// A name in `#ifdef`, `defined` or `#undef`, or one that is left over in a condition.
#[derive(Clone, Copy)]
pub struct MacroTest {
    pub name: Token,
    pub definition: Option<MacroId>,
    pub is_undef: bool,
}

#[derive(Clone, Copy)]
pub struct Pragma {
    /// The next expanded token.
    pub position: ExpandedPosition,
    pub span: Span,
    /// A hash of the pragma's tokens.
    pub hash: u64,
    /// Whether it concerns only the loop after it.
    pub is_for_loop: bool,
    /// For `#pragma OPENCL EXTENSION`: the extension, and whether it is enabled.
    pub extension: Option<(Symbol, bool)>,
}

/// `#line`: from `line` of the file on, lines are numbered from `presumed_line`.
#[derive(Clone)]
pub struct LineMarker {
    pub directive: Span,
    pub line: Line,
    pub presumed_line: u32,
    pub presumed_name: Option<Symbol>,
}

#[derive(Clone)]
pub struct Problem {
    pub span: Span,
    /// The next expanded token.
    pub position: ExpandedPosition,
    pub kind: ProblemKind,
}

#[derive(Clone, Debug)]
pub enum ProblemKind {
    Malformed(String),
    MissingInclude(String),
    MissingPrelude(String),
    /// A computed include that starts with a name which is no macro.
    UndefinedInInclude(Symbol),
    ErrorDirective(String),
    Limit(String),
}

impl Expanded {
    pub(super) fn new(main: Arc<SourceFile>, class: GpuSet) -> Self {
        Self {
            main,
            class,
            tokens: Chunked::default(),
            files: Chunked::default(),
            includes: Chunked::default(),
            macros: Chunked::default(),
            history: Chunked::default(),
            expansions: Chunked::default(),
            tests: Chunked::default(),
            inactive: Chunked::default(),
            open_questions: Vec::new(),
            pragmas: Chunked::default(),
            switches: FxHashMap::default(),
            line_markers: Chunked::default(),
            problems: Chunked::default(),
            dependencies: Chunked::default(),
            incomplete_from: None,
            packs_records: false,
            abandoned: false,
            depends_on_main: false,
            made_symbols: SymbolHolder::default(),
            frozen_symbols: Chunked::default(),
        }
    }

    pub(super) fn macros_only(&self) -> Self {
        let (files, macros) = (self.files.clone(), self.macros.clone());
        Self { files, macros, ..Self::new(self.main.clone(), self.class) }
    }

    pub(crate) fn freeze(&mut self) {
        self.tokens.freeze();
        self.files.freeze();
        self.includes.freeze();
        self.macros.freeze();
        self.history.freeze();
        self.expansions.freeze();
        self.tests.freeze();
        self.inactive.freeze();
        self.pragmas.freeze();
        self.line_markers.freeze();
        self.problems.freeze();
        self.dependencies.freeze();
        if !self.made_symbols.is_empty() {
            self.frozen_symbols.push(std::mem::take(&mut self.made_symbols));
            self.frozen_symbols.freeze();
        }
    }

    pub fn inclusion(&self, file: FileId) -> Option<&Inclusion> {
        file.0.checked_sub(1).map(|index| &self.files[u32::from(index)])
    }

    pub fn source(&self, file: FileId) -> &Arc<SourceFile> {
        self.inclusion(file).map_or(&self.main, |inclusion| &inclusion.source)
    }

    pub fn path(&self, file: FileId) -> &Path {
        self.inclusion(file).map_or(&self.main.path, |inclusion| &inclusion.path)
    }

    pub fn file_ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..=self.files.len() as u16).map(FileId)
    }

    /// The first inclusion of the file at `path`.
    pub fn file_id(&self, path: &Path) -> Option<FileId> {
        self.file_ids().find(|file| self.source(*file).path == path)
    }

    pub fn resolve(&self, span: Span) -> FileRange {
        self.source(span.file).range(span.start..span.end)
    }

    pub fn definition(&self, id: MacroId) -> &Macro {
        &self.macros[id.0]
    }

    /// The macros that were defined after the first `epoch` entries of the history.
    pub fn macros_at(&self, epoch: u32) -> FxHashMap<Symbol, MacroId> {
        let mut defined = FxHashMap::default();
        for (name, definition) in self.history.iter().take(epoch as usize) {
            match definition {
                Some(id) => defined.insert(*name, *id),
                None => defined.remove(name),
            };
        }
        defined
    }

    /// Where the token's own characters are, in a macro's body if need be.
    pub fn spelling(&self, token: &Token) -> Option<Span> {
        let end = self.source(token.file).lexed().end_of(token);
        let span = Span { file: token.file, start: token.offset, end };
        (!token.flags.contains(TokenFlags::SYNTHETIC)).then_some(span)
    }

    pub fn expansion_of(&self, token: &Token) -> Option<&Expansion> {
        token.origin.checked_sub(1).map(|index| &self.expansions[index])
    }

    /// Where the token stands in written text: in its own place, or as the use of a macro.
    pub fn site(&self, token: &Token) -> Span {
        let nowhere = Span { file: token.file, start: token.offset, end: token.offset };
        match self.expansion_of(token) {
            Some(expansion) => expansion.site,
            None => self.spelling(token).unwrap_or(nowhere),
        }
    }

    /// The written text that a run of expanded tokens stands for.
    pub fn written(&self, range: ExpandedRange) -> Option<Span> {
        let last = range.end.min(self.tokens.end()).previous()?;
        let (first, last) = (&self.tokens[range.start.min(last)], &self.tokens[last]);
        let (first, last) = (self.site(first), self.site(last));
        Some(match first.file == last.file {
            true => Span { start: first.start.min(last.start), ..first.to(last) },
            false => first,
        })
    }

    /// The span itself, then each `#include` that leads to it, outwards.
    pub fn include_chain(&self, span: Span) -> impl Iterator<Item = Span> {
        std::iter::successors(Some(span), |span| self.inclusion(span.file)?.included_at)
    }

    /// Whether the pragmas before the token at `position` leave an extension enabled.
    pub fn is_enabled(&self, extension: Symbol, position: ExpandedPosition) -> bool {
        let latest = |name: Symbol| {
            let all = self.switches.get(&name)?;
            all[..all.partition_point(|(at, ..)| *at <= position)].last()
        };
        latest(extension).max(latest(Symbol::new("all"))).is_some_and(|(.., is_on)| *is_on)
    }
}
