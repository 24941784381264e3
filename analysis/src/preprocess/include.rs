//! Finds and enters included files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Frame, Include, IncludeOutcome, Inclusion, Preprocessor, ProblemKind};
use crate::options::BuildOptions;
use crate::support::limits;
use crate::text::{FileId, SourceFile, Span, Token, TokenKind, spell, sym};

/// Headers that clang brings. The first two declare only what is built in.
pub const COMPILER_HEADERS: [&str; 12] = [
    "opencl-c.h",
    "opencl-c-base.h",
    "float.h",
    "gpuintrin.h",
    "amdgpuintrin.h",
    "iso646.h",
    "limits.h",
    "stdalign.h",
    "stdarg.h",
    "stdbool.h",
    "stddef.h",
    "stdint.h",
];

/// Where an include is looked for, in order. `includer` is `None` for the `<name>` form.
pub fn search_folders<'a>(includer: Option<&'a Path>, options: &'a BuildOptions) -> Vec<&'a Path> {
    let folders = options.include_folders.iter().map(PathBuf::as_path);
    includer.and_then(Path::parent).into_iter().chain(folders).collect()
}

pub(super) struct HeaderName {
    pub name: String,
    quoted: bool,
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: &Token, rest: &[Token], whole: Span) {
        let Some(header) = self.header_name(rest) else {
            self.lose_declarations();
            let fault = "`#include` needs \"FILE\" or <FILE>";
            return match rest.first().filter(|first| first.is_name()) {
                Some(first) if !self.state.bindings.contains_key(&first.symbol) => {
                    let span = self.state.expanded.site(first);
                    self.report(span, ProblemKind::UndefinedInInclude(first.symbol));
                }
                _ => self.malformed(rest.first().unwrap_or(directive), fault),
            };
        };
        let name_span = self.line_span(rest);
        let outcome = if self.profile.options.ignores_include(&header.name) {
            IncludeOutcome::Ignored
        } else if let Some((path, source)) =
            self.find(&header, directive.symbol == sym::INCLUDE_NEXT)
        {
            let is_new = !self.state.included_once.contains(&source.path);
            if directive.symbol == sym::IMPORT {
                self.state.included_once.insert(source.path.clone());
            }
            if is_new && self.may_enter(&rest[0], &source) {
                self.enter(Inclusion {
                    source: source.clone(),
                    path,
                    included_at: Some(name_span),
                });
            }
            IncludeOutcome::Found(source)
        } else if let Some(index) = COMPILER_HEADERS.iter().position(|name| *name == header.name) {
            if index >= 2 {
                self.lose_declarations();
            }
            IncludeOutcome::Compiler
        } else {
            self.report(name_span, ProblemKind::MissingInclude(header.name.clone()));
            self.lose_declarations();
            IncludeOutcome::Missing
        };
        let include = Include { directive: whole, name_span, name: header.name, outcome };
        self.state.expanded.includes.push(include);
    }

    pub(super) fn include_prelude(&mut self, name: &str, folder: &Path) {
        let beside = folder.join("prelude");
        match self.search(name, search_folders(Some(&beside), &self.profile.options)) {
            Some((_, source)) if self.state.included_once.contains(&source.path) => {}
            Some((path, source)) => {
                self.check_size(&Token::END, &source);
                self.enter(Inclusion { source, path, included_at: None });
            }
            None => {
                let start = Span { file: FileId::MAIN, start: 0, end: 0 };
                self.report(start, ProblemKind::MissingPrelude(name.into()));
                self.lose_declarations();
            }
        }
    }

    /// Notes that what follows may use declarations that were not read.
    pub(super) fn lose_declarations(&mut self) {
        let expanded = &mut self.state.expanded;
        expanded.incomplete_from.get_or_insert(expanded.tokens.end());
    }

    pub(super) fn header_name(&mut self, written: &[Token]) -> Option<HeaderName> {
        let mut expanded = Vec::new();
        let mut tokens = written;
        if written.first()?.kind == TokenKind::Identifier {
            self.expand_list(written, &mut expanded);
            tokens = &expanded;
        }
        match tokens.first()? {
            Token { kind: TokenKind::String, symbol, .. } => {
                Some(HeaderName { name: symbol.text().trim_matches('"').into(), quoted: true })
            }
            Token { symbol: sym::LESS, .. } => {
                let close = tokens.iter().position(|token| token.symbol == sym::GREATER)?;
                Some(HeaderName { name: spell(&tokens[1..close]), quoted: false })
            }
            _ => None,
        }
    }

    /// Finds a file that only clang will read, and so makes it one of the dependencies.
    pub(super) fn look_for(&mut self, name: &[Token]) -> Option<Arc<SourceFile>> {
        let header = self.header_name(name)?;
        self.find(&header, false).map(|(_, source)| source)
    }

    pub(super) fn find(
        &mut self,
        header: &HeaderName,
        next: bool,
    ) -> Option<(PathBuf, Arc<SourceFile>)> {
        let current = self.state.expanded.path(self.frames.last()?.file).to_owned();
        let mut folders =
            search_folders((header.quoted && !next).then_some(&current), &self.profile.options);
        if next
            && let Some(position) = folders.iter().position(|folder| current.starts_with(folder))
        {
            folders.drain(..=position);
        }
        self.search(&header.name, folders)
    }

    fn search(
        &mut self,
        name: &str,
        mut folders: Vec<&Path>,
    ) -> Option<(PathBuf, Arc<SourceFile>)> {
        let name = PathBuf::from(name.replace("\\\\", "/").replace('\\', "/"));
        if name.is_absolute() {
            folders = vec![Path::new("")];
        }
        folders.into_iter().find_map(|folder| {
            let path: PathBuf = folder.join(&name).components().collect();
            let source = self.sources.read(&path);
            self.state.steps += 1000;
            self.state.expanded.dependencies.push((path.clone(), source.as_ref().map(|s| s.hash)));
            Some((path, source?))
        })
    }

    fn may_enter(&mut self, name: &Token, source: &SourceFile) -> bool {
        if self.frames.len() >= limits::INCLUDE_DEPTH {
            self.abandon(
                name,
                format!("includes are nested more than {} deep", limits::INCLUDE_DEPTH),
            );
        } else if self.state.expanded.files.len() >= limits::INCLUDE_COUNT {
            self.abandon(name, format!("there are more than {} includes", limits::INCLUDE_COUNT));
        }
        self.check_size(name, source);
        !self.state.expanded.abandoned
    }

    pub(super) fn check_size(&mut self, at: &Token, source: &SourceFile) {
        if source.is_too_large() {
            self.abandon(
                at,
                format!("`{}` is larger than {} MiB", source.name(), limits::FILE_BYTES >> 20),
            );
        }
    }

    pub(super) fn enter(&mut self, inclusion: Inclusion) {
        let source = inclusion.source.clone();
        self.state.expanded.depends_on_main |= source.path == self.state.expanded.main.path;
        let file = FileId(1 + self.state.expanded.files.push(inclusion) as u16);
        let outer_conditionals = self.state.conditionals.len();
        self.frames.push(Frame { source, file, position: 0, outer_conditionals });
    }

    pub(super) fn leave_file(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        for open in self.state.conditionals.split_off(frame.outer_conditionals) {
            self.report(
                open.opening,
                ProblemKind::Malformed("this conditional has no `#endif`".into()),
            );
        }
        if let Some(start) = frame.source.lexed().unterminated_comment {
            let span = Span { file: frame.file, start, end: start + 2 };
            self.report(span, ProblemKind::Malformed("this comment has no `*/`".into()));
        }
    }
}
