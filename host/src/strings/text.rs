//! A text as a list of parts.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use wavelens_analysis::support::limits::FILE_BYTES;
use wavelens_analysis::text::{HOLE, Piece, PieceKind, Quoting};

/// A text that doubles at each step must end somewhere. A longer one is a hole.
const MOST_PARTS: usize = 500_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub written: Range<u32>,
    pub kind: PieceKind,
    /// Empty for a verbatim part, whose text is the host's.
    made: Cow<'static, str>,
}

impl Part {
    pub fn verbatim(written: Range<u32>, quoting: Quoting) -> Self {
        Self { written, kind: PieceKind::Verbatim(quoting), made: "".into() }
    }

    pub fn escape(
        written: Range<u32>,
        quoting: Quoting,
        text: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { written, kind: PieceKind::Escape(quoting), made: text.into() }
    }

    pub fn value(written: Range<u32>, text: impl Into<Cow<'static, str>>) -> Self {
        Self { written, kind: PieceKind::Value, made: text.into() }
    }

    pub fn hole(written: Range<u32>) -> Self {
        Self { written, kind: PieceKind::Hole, made: HOLE.into() }
    }

    pub fn text<'a>(&'a self, host: &'a str) -> &'a str {
        match self.kind {
            PieceKind::Verbatim(_) => &host[self.written.start as usize..self.written.end as usize],
            _ => &self.made,
        }
    }

    fn length(&self) -> usize {
        if matches!(self.kind, PieceKind::Verbatim(_)) {
            self.written.len()
        } else {
            self.made.len()
        }
    }

    /// The bytes `within` its text.
    fn cut(&self, within: Range<usize>) -> Self {
        match self.kind {
            PieceKind::Verbatim(quoting) => Self::verbatim(
                self.written.start + within.start as u32..self.written.start + within.end as u32,
                quoting,
            ),
            _ if within.len() == self.made.len() => self.clone(),
            _ => Self { made: self.made[within].to_owned().into(), ..self.clone() },
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(Arc<Vec<Part>>);

impl From<Part> for Text {
    fn from(part: Part) -> Self {
        Self(Arc::new(vec![part]))
    }
}

impl FromIterator<Part> for Text {
    fn from_iter<T: IntoIterator<Item = Part>>(parts: T) -> Self {
        Self::joined([&Self(Arc::new(parts.into_iter().take(MOST_PARTS + 1).collect()))])
    }
}

impl Text {
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    pub fn joined<'a>(texts: impl IntoIterator<Item = &'a Text>) -> Self {
        let parts: Vec<Part> =
            texts.into_iter().flat_map(Self::parts).take(MOST_PARTS + 1).cloned().collect();
        match parts.len() > MOST_PARTS || parts.iter().map(Part::length).sum::<usize>() > FILE_BYTES
        {
            true => Part::hole(parts[0].written.clone()).into(),
            false => Self(Arc::new(parts)),
        }
    }

    pub fn hole_count(&self) -> usize {
        self.0.iter().filter(|part| part.kind == PieceKind::Hole).count()
    }

    pub fn render(&self, host: &str) -> String {
        self.0.iter().map(|part| part.text(host)).collect()
    }

    /// `None` if it has a hole.
    pub fn known(&self, host: &str) -> Option<String> {
        (self.hole_count() == 0).then(|| self.render(host))
    }

    pub fn pieces(&self) -> Vec<Piece> {
        let piece = |end: &mut u32, part: &Part| {
            let start = std::mem::replace(end, *end + part.length() as u32);
            Some(Piece { code: start..*end, written: part.written.clone(), kind: part.kind })
        };
        self.0.iter().scan(0, piece).collect()
    }

    /// With text that is not known after it.
    pub fn left_open(&self) -> Self {
        match self.0.last() {
            Some(last) if last.kind == PieceKind::Hole => self.clone(),
            last => {
                let end = last.map_or(0, |last| last.written.end);
                Self::joined([self, &Part::hole(end..end).into()])
            }
        }
    }

    /// With text that is not known before it too, which may give any name a meaning.
    pub fn left_open_at_both_ends(&self) -> Self {
        let start = self.0.first().map_or(0, |first| first.written.start);
        let opening: Self =
            [Part::hole(start..start), Part::value(start..start, ";\n")].into_iter().collect();
        match self.0.first() {
            Some(first) if first.kind == PieceKind::Hole => self.left_open(),
            _ => Self::joined([&opening, &self.left_open()]),
        }
    }

    /// What holds of a text that is one of the two: their common ends, and a hole between.
    pub fn either(&self, other: &Self) -> Self {
        let (first, second) = (self.parts(), other.parts());
        let start = first.iter().zip(second).take_while(|(one, other)| one == other).count();
        let rests = first[start..].iter().rev().zip(second[start..].iter().rev());
        let end = rests.take_while(|(one, other)| one == other).count();
        let Some(differing) = first.get(start).or(second.get(start)) else { return self.clone() };
        let hole = Part::hole(differing.written.start..differing.written.start);
        first[..start].iter().chain([&hole]).chain(&first[first.len() - end..]).cloned().collect()
    }

    /// Puts what `replace` gives in place of each of `ranges`, which are in order and count in the rendered
    /// text. It is told where that range is written. The rest then needs `doubled` written twice.
    pub fn spliced<T>(
        &self,
        ranges: impl IntoIterator<Item = (Range<usize>, T)>,
        doubled: &'static str,
        mut replace: impl FnMut(Part, T) -> Text,
    ) -> Self {
        let (pieces, mut parts, mut done) = (self.pieces(), Vec::new(), 0);
        let cut = |range: Range<usize>| {
            let first = pieces.partition_point(|piece| piece.code.end as usize <= range.start);
            let touched = pieces[first..].iter().zip(&self.0[first..]);
            let touched =
                touched.take_while(move |(piece, _)| (piece.code.start as usize) < range.end);
            touched.map(move |(piece, part)| {
                let start = piece.code.start as usize;
                let mut part = part.cut(
                    range.start.max(start) - start..range.end.min(piece.code.end as usize) - start,
                );
                if let PieceKind::Verbatim(quoting) | PieceKind::Escape(quoting) = &mut part.kind
                    && !doubled.is_empty()
                {
                    quoting.doubled = doubled;
                }
                part
            })
        };
        for (range, detail) in ranges {
            parts.extend(cut(done..range.start));
            done = range.end;
            let mut covered = cut(range);
            let Some(mut place) = covered.next() else { continue };
            place.written.end =
                covered.last().map_or(0, |last| last.written.end).max(place.written.end);
            parts.extend(replace(place, detail).parts().iter().cloned());
            if parts.len() > MOST_PARTS {
                break;
            }
        }
        parts.into_iter().chain(cut(done..usize::MAX)).collect()
    }
}
