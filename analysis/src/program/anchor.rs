//! Places in a program that survive edits elsewhere, and edits of comments and spacing.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::program::Unit;
use crate::semantic::ItemId;
use crate::text::{FileId, FileRange, ItemPosition, ItemRange, Line, Span};

/// A token of the item that has this hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Anchor {
    item: u64,
    token: ItemPosition,
}

impl Anchor {
    pub fn item_start(self) -> Self {
        Self { token: ItemPosition::FIRST, ..self }
    }
}

/// A token, counted within an item of one particular unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub item: ItemId,
    pub token: ItemPosition,
}

/// Turns a compiler's locations into anchors.
pub struct Anchoring<'a> {
    unit: &'a Unit,
    /// For each file, its functions by where their text starts.
    functions: FxHashMap<&'a Path, Vec<(Span, ItemId)>>,
    /// For each function, its tokens by where their outermost macro, or they themselves, start.
    tokens: FxHashMap<ItemId, Vec<(u32, ItemPosition)>>,
}

impl<'a> Anchoring<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let mut functions = FxHashMap::<_, Vec<_>>::default();
        for item in unit.globals.items.ids().iter() {
            let span = unit.item_span(item);
            functions.entry(unit.expanded.path(span.file)).or_default().push((span, item));
        }
        functions.values_mut().for_each(|items| items.sort_by_key(|(span, _)| span.start));
        Self { unit, functions, tokens: FxHashMap::default() }
    }

    /// Lines and byte columns count from 1. Where a macro makes several functions in one place,
    /// one for which `prefers` holds is taken.
    pub fn at(
        &mut self,
        path: &Path,
        line_number: u32,
        column: u32,
        prefers: &dyn Fn(ItemId) -> bool,
    ) -> Option<Anchor> {
        let (unit, items) = (self.unit, self.functions.get(path)?);
        let source = unit.expanded.source(items.first()?.0.file);
        let line = Line::numbered(line_number)?;
        let offset = source.offset_at(line, column.saturating_sub(1));
        // Without a column, the line's end finds what starts on the line.
        let probe = if column == 0 { source.line_range(line).end } else { offset };
        let before = &items[..items.partition_point(|(span, _)| span.start <= probe)];
        let mut around = before.iter().rev().take_while(|(span, _)| span.end >= offset);
        let (span, item) =
            around.clone().find(|(_, item)| prefers(*item)).or_else(|| around.next())?;
        let tokens =
            self.tokens.entry(*item).or_insert_with(|| token_starts(unit, *item, span.file));
        let (_, token) =
            tokens.get(tokens.partition_point(|(start, _)| *start < offset)).or(tokens.last())?;
        Some(Anchor { item: unit.item(*item).hash(&unit.expanded), token: *token })
    }
}

fn token_starts(unit: &Unit, item: ItemId, file: FileId) -> Vec<(u32, ItemPosition)> {
    let sites = unit.tokens(item).iter().map(|token| unit.expanded.site(token));
    let mut starts: Vec<(u32, ItemPosition)> = sites
        .zip(ItemPosition::FIRST.onwards())
        .filter(|(site, _)| site.file == file)
        .map(|(site, token)| (site.start, token))
        .collect();
    starts.sort_unstable();
    starts.dedup_by_key(|(start, _)| *start);
    starts
}

/// Finds anchors again, in the same program or a later version of it.
pub struct Places<'a> {
    pub unit: &'a Unit,
    items: FxHashMap<u64, ItemId>,
}

impl<'a> Places<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let hashes = unit.globals.items.iter().map(|item| item.hash(&unit.expanded));
        Self { unit, items: hashes.zip(ItemId::FIRST.onwards()).collect() }
    }

    /// `None` once the anchor's item has been edited.
    pub fn find(&self, anchor: Anchor) -> Option<Place> {
        Some(Place { item: *self.items.get(&anchor.item)?, token: anchor.token })
    }

    pub fn range(&self, place: Place) -> FileRange {
        self.unit.range(place.item, ItemRange::at(place.token))
    }

    /// Whether the place is in a function's body, not in its head.
    pub fn is_in_body(&self, place: Place) -> bool {
        self.unit.item(place.item).function.is_none_or(|(_, body)| place.token > body)
    }
}
