//! The map from a program that a host keeps in strings back to the host's file.

use std::ops::Range;
use std::sync::Arc;

use super::{FileRange, Line, Quoting, SourceFile};

/// The name that stands where the host puts text that is not known.
pub const HOLE: &str = "__hole__";

pub struct Origin {
    pub host: Arc<SourceFile>,
    /// In order, and with no gaps in the program.
    pub pieces: Vec<Piece>,
    pub certainty: Certainty,
}

/// How much of its build the host's file shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The host may join more text to it, and add any options.
    Text,
    /// This is all of the text, but the host may add options.
    WholeText,
    Options,
}

pub struct Piece {
    pub code: Range<u32>,
    pub written: Range<u32>,
    pub kind: PieceKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PieceKind {
    /// The same bytes on both sides.
    Verbatim(Quoting),
    Escape(Quoting),
    /// What an expression of the host's comes to.
    Value,
    Hole,
}

impl Piece {
    pub fn quoting(&self) -> Option<Quoting> {
        match self.kind {
            PieceKind::Verbatim(quoting) | PieceKind::Escape(quoting) => Some(quoting),
            PieceKind::Value | PieceKind::Hole => None,
        }
    }

    /// Within any but a verbatim piece, a start moves back and an end moves on.
    fn written_at(&self, offset: u32, is_end: bool) -> u32 {
        match self.kind {
            PieceKind::Verbatim(_) => {
                self.written.start + (offset.min(self.code.end) - self.code.start)
            }
            _ if offset >= self.code.end || is_end && offset > self.code.start => self.written.end,
            _ => self.written.start,
        }
    }
}

impl Origin {
    /// Those that `range` touches: at least one. An empty range takes the piece that follows it.
    fn pieces_of(&self, range: &Range<u32>) -> &[Piece] {
        let index = |offset| {
            self.pieces.partition_point(|piece| piece.code.end <= offset).min(self.pieces.len() - 1)
        };
        &self.pieces[index(range.start)..=index(range.end.saturating_sub(1).max(range.start))]
    }

    /// It ends early where the program goes on at an earlier place of the host.
    pub fn written(&self, range: Range<u32>) -> FileRange {
        let pieces = self.pieces_of(&range);
        let start = pieces[0].written_at(range.start, false);
        let ends = pieces.iter().rev().map(|piece| piece.written_at(range.end, true));
        self.host.range(start..{ ends }.find(|end| *end >= start).unwrap_or(start))
    }

    /// The parts of `range` that are written in strings, each by itself.
    pub fn quoted_parts(&self, range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let quoted = self.pieces_of(&range).iter().filter(|piece| piece.quoting().is_some());
        quoted.map(move |piece| {
            piece.written_at(range.start.max(piece.code.start), false)
                ..piece.written_at(range.end, true)
        })
    }

    /// The contents of each string that it is made of.
    pub fn strings(&self) -> Vec<FileRange> {
        let strings = self.pieces.chunk_by(|first, next| {
            first.quoting().is_some()
                && next.quoting().is_some()
                && first.written.end == next.written.start
        });
        let quoted = strings.filter(|pieces| pieces[0].quoting().is_some());
        quoted
            .map(|pieces| {
                self.host.range(pieces[0].written.start..pieces[pieces.len() - 1].written.end)
            })
            .collect()
    }

    /// Where a cursor in the host is in the program, if it is in one of its strings.
    pub fn code_offset(&self, offset: u32) -> Option<u32> {
        let touching = self.pieces.iter().filter(|piece| {
            piece.quoting().is_some() && (piece.written.start..=piece.written.end).contains(&offset)
        });
        let piece = touching.min_by_key(|piece| offset == piece.written.end)?;
        Some(match piece.kind {
            PieceKind::Verbatim(_) => piece.code.start + offset - piece.written.start,
            _ if offset == piece.written.end => piece.code.end,
            _ => piece.code.start,
        })
    }

    /// The part of the program that is written on a line of the host.
    pub fn code_on(&self, line: Line) -> Option<Range<u32>> {
        let line = self.host.line_range(line);
        let touching = self.pieces.iter().filter(|piece| {
            piece.quoting().is_some()
                && piece.written.start <= line.end
                && line.start <= piece.written.end
        });
        let code = |piece: &Piece, offset: u32| {
            (piece.code.start + offset.saturating_sub(piece.written.start)).min(piece.code.end)
        };
        let mut ranges = touching.map(|piece| code(piece, line.start)..code(piece, line.end));
        let first = ranges.next()?;
        Some(first.start..ranges.next_back().map_or(first.end, |last| last.end))
    }

    /// The host's range and text that put `text` at `range`. `None` unless that lies in one string which
    /// can hold the text.
    pub fn edit(&self, range: Range<u32>, text: &str) -> Option<(FileRange, String)> {
        let mut pieces = self.pieces_of(&range);
        let before = self.pieces_of(&(range.start.saturating_sub(1)..range.start));
        // What goes at the end of a string belongs to it, unless it starts a line.
        let ends_line = |piece: &Piece| matches!(piece.kind, PieceKind::Escape(_));
        if range.is_empty()
            && before[0].quoting().is_some()
            && (pieces[0].quoting().is_none() || !ends_line(&before[0]))
        {
            pieces = before;
        }
        let quoting = pieces[0].quoting()?;
        let is_one_string = pieces.windows(2).all(|pair| {
            pair[1].quoting().is_some() && pair[0].written.end == pair[1].written.start
        });
        let start = pieces[0].written_at(range.start, false);
        let end = pieces.last()?.written_at(range.end, true);
        let line = self.host.line_text(self.host.line_of(start));
        let indent = &line[..line.len() - line.trim_start().len()];
        let line_break = if self.host.text.contains("\r\n") { "\r\n" } else { "\n" };
        let spelt = quoting.spell(text, line_break, indent).filter(|_| is_one_string)?;
        Some((self.host.range(start..end), spelt))
    }

    /// The line of the host on which a line of `program` starts.
    pub fn written_line(&self, program: &SourceFile, line: Line) -> Line {
        let (range, text) = (program.line_range(line), program.line_text(line));
        let start = range.end - text.trim_start().len() as u32;
        self.written(start..start).line()
    }
}
