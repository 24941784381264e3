//! The editing features. Each takes byte offsets and returns plain data.

mod builtin_info;
mod calls;
mod captures;
mod completion;
mod completion_context;
mod completion_item;
mod conditionals;
mod folding;
mod highlighting;
mod hover;
mod inlay_hints;
mod layout;
mod macro_hover;
mod markup;
mod matching;
mod meaning;
mod navigation;
mod outline;
mod portability;
mod rename;
mod signature_help;
mod spacing;
mod unread;
mod visible;
mod wording;
mod written_outline;
mod written_scopes;

use std::path::Path;
use std::sync::Arc;

pub use calls::{CallItem, Calls};
pub use captures::Capture;
pub use completion::{Completion, CompletionKind, Completions};
pub use folding::{Fold, folds, selections};
pub use highlighting::{Highlight, HighlightKind, HighlightModifiers};
pub use inlay_hints::ParameterHint;
pub use layout::adopt_layout;
pub use markup::{Block, Markup};
pub use matching::match_quality;
pub use meaning::Role;
pub use navigation::{Entity, Found};
pub use outline::{Outline, SymbolKind};
pub use portability::portability;
pub use rename::{RenameTarget, Renamed};
pub use signature_help::{SignatureHelp, SignatureInfo};

use crate::program::anchor::Place;
use crate::program::{Program, Unit};
use crate::semantic::ItemId;
use crate::text::{FileId, FileRange, ItemPosition, SourceFile, Span, Token, TokenKind};

/// One file of a program, as the active GPU sees it.
#[derive(Clone, Copy)]
pub struct FileView<'a> {
    pub unit: &'a Unit,
    pub file: FileId,
}

impl Program {
    pub fn view(&self, path: &Path) -> Option<FileView<'_>> {
        Some(FileView { unit: self.active(), file: self.active().expanded.file_id(path)? })
    }
}

impl<'a> FileView<'a> {
    pub fn source(&self) -> &'a Arc<SourceFile> {
        self.unit.expanded.source(self.file)
    }

    fn written_tokens(&self) -> &'a [Token] {
        &self.source().lexed().tokens
    }

    /// The written token under a cursor; between two, the word.
    pub fn token_at(&self, offset: u32) -> Option<Token> {
        let (tokens, lexed) = (self.written_tokens(), self.source().lexed());
        let before = &tokens[..tokens.partition_point(|token| token.offset <= offset)];
        let touching = before.iter().rev().take(2).filter(|token| lexed.end_of(token) >= offset);
        touching
            .min_by_key(|token| token.kind == TokenKind::Punctuator)
            .map(|token| Token { file: self.file, ..*token })
    }

    fn range_of(&self, token: &Token) -> FileRange {
        self.source().token_at(token.offset)
    }

    /// The items whose written text holds `offset`. A macro may make several in one place.
    fn items_at(&self, offset: u32) -> impl Iterator<Item = ItemId> + use<'a> {
        let (unit, file) = (self.unit, self.file);
        unit.items_in(file)
            .filter(move |item| unit.item_span(*item).touches(file, offset))
            .chain(unit.item_around(file))
    }

    /// The last expanded token that is written before `offset`, in the item there or the one before.
    pub fn place_before(&self, offset: u32) -> Option<Place> {
        let unit = self.unit;
        let is_before = |span: Span| span.file == self.file && span.start < offset;
        let item = unit
            .items_in(self.file)
            .take_while(|item| is_before(unit.item_span(*item)))
            .last()
            .or_else(|| unit.item_around(self.file))?;
        let tokens = unit.tokens(item).iter();
        let sites = tokens
            .map(|token| unit.expanded.site(token))
            .zip(ItemPosition::FIRST.onwards())
            .filter(|(site, _)| is_before(*site));
        sites
            .max_by_key(|(site, token)| (site.start, *token))
            .map(|(_, token)| Place { item, token })
    }

    /// The innermost statement under a cursor. Of one that holds others, only its own head counts.
    pub fn statement_at(&self, offset: u32) -> Option<FileRange> {
        let place = self.place_before(offset + 1).filter(|_| self.token_at(offset).is_some())?;
        let statements = self.unit.parse_body(place.item).1.statements;
        let innermost = statements.iter().find(|statement| statement.contains(place.token))?;
        let inner = statements
            .iter()
            .filter(|other| other.start > innermost.start && other.end <= innermost.end)
            .map(|other| other.start);
        let end = inner.filter(|start| *start > place.token).min().unwrap_or(innermost.end);
        let is_block =
            self.unit.token(place.item, innermost.start).symbol == crate::text::sym::L_BRACE;
        let range =
            self.unit.range(place.item, crate::text::ItemRange { start: innermost.start, end });
        (!is_block && (range.start..=range.end).contains(&offset)).then_some(range)
    }

    /// The stretches that a conditional leaves out for the active GPU, as whole lines.
    pub fn inactive_ranges(&self) -> Vec<FileRange> {
        let source = self.source();
        let lines = |span: &Span| {
            let is_open = span.end as usize == source.text.len();
            let (first, last) = (
                source.line_of(span.start) + 1,
                if is_open {
                    source.line_of(span.end)
                } else {
                    source.line_of(span.end).previous()?
                },
            );
            (first <= last)
                .then(|| source.range(source.line_range(first).start..source.line_range(last).end))
        };
        self.unit
            .expanded
            .inactive
            .iter()
            .filter(|span| span.file == self.file)
            .filter_map(lines)
            .collect()
    }
}

#[cfg(test)]
impl crate::fixture::Fixture {
    fn view(&self) -> FileView<'_> {
        FileView { unit: self.program.active(), file: FileId::MAIN }
    }
}
