//! The call hierarchy, in which a block stands between its function and what it calls.

use itertools::Itertools;

use super::meaning::{Meaning, Role};
use super::{Entity, FileView, SymbolKind};
use crate::program::anchor::Place;
use crate::semantic::*;
use crate::text::{FileRange, ItemPosition, ItemRange, sym};

#[derive(Clone, Debug, PartialEq)]
pub struct CallItem {
    pub name: String,
    pub kind: SymbolKind,
    pub range: FileRange,
    /// A function's name, or a block's `^`.
    pub name_range: FileRange,
}

pub struct Calls {
    pub item: CallItem,
    /// Where the calls are written, in the caller.
    pub sites: Vec<FileRange>,
}

fn grouped(calls: impl Iterator<Item = (CallItem, FileRange)>) -> Vec<Calls> {
    let mut groups: Vec<Calls> = Vec::new();
    for (item, site) in calls {
        match groups.iter_mut().rfind(|group| group.item == item) {
            Some(group) => group.sites.push(site),
            None => groups.push(Calls { item, sites: vec![site] }),
        }
    }
    groups
}

impl FileView<'_> {
    fn function_item(&self, decl: &Decl) -> CallItem {
        let unit = self.unit;
        let definition = (decl.first < unit.globals.decls.end() && decl.is(DeclFlags::FILE_SCOPE))
            .then(|| unit.globals.definition(decl.first));
        let decl = definition.flatten().map_or(decl, |id| &unit.globals.decls[id]);
        let kind =
            if decl.is(DeclFlags::KERNEL) { SymbolKind::Kernel } else { SymbolKind::Function };
        let (whole, name_range) =
            (unit.expanded.resolve(unit.item_span(decl.item)), unit.name_range(decl));
        CallItem {
            name: decl.name_text().into(),
            kind,
            range: if whole.contains(&name_range) { whole } else { name_range.clone() },
            name_range,
        }
    }

    /// The innermost block that holds `token`, or else the function.
    fn holder(&self, Place { item, token }: Place) -> Option<CallItem> {
        let (unit, function) = (self.unit, self.unit.function(item)?);
        let Some(block) = unit.body(item).facts.blocks.iter().find(|block| block.contains(token))
        else {
            return Some(self.function_item(function.decl));
        };
        let (range, name_range) =
            (unit.range(item, *block), unit.range(item, ItemRange::at(block.start)));
        let name =
            format!("block in {} at line {}", function.decl.name_text(), range.line().number());
        Some(CallItem { name, kind: SymbolKind::Block, range, name_range })
    }

    fn block_at(&self, offset: u32) -> Option<Place> {
        let place = self.place_before(offset + 1)?;
        let is_caret = self.unit.token(place.item, place.token).symbol == sym::CARET
            && self.unit.function(place.item).is_some();
        (is_caret
            && self
                .unit
                .body(place.item)
                .facts
                .blocks
                .iter()
                .any(|block| block.start == place.token))
        .then_some(place)
    }

    fn function_at(&self, offset: u32) -> Option<&Decl> {
        let named =
            self.meanings_at(offset).into_iter().find_map(|occurrence| match occurrence.meaning {
                Meaning::Decl(decl, _) if decl.kind == DeclKind::Function => Some(decl),
                _ => None,
            });
        let made_here = self
            .items_at(offset)
            .filter_map(|item| self.unit.function(item))
            .map(|function| function.decl);
        named.or_else(|| {
            made_here.into_iter().find(|decl| self.unit.name_range(decl).start == offset)
        })
    }

    pub fn call_item_at(&self, offset: u32) -> Option<CallItem> {
        self.block_at(offset)
            .and_then(|place| self.holder(place))
            .or_else(|| self.function_at(offset).map(|decl| self.function_item(decl)))
    }

    /// The function that is named, or made by a macro, at `offset`.
    pub fn function_entity_at(&self, offset: u32) -> Option<Entity> {
        let decl = self.function_at(offset)?;
        let mut declared = self.unit.occurrences_in(decl.item);
        declared
            .find(|occurrence| matches!(occurrence.meaning, Meaning::Decl(other, _) if std::ptr::eq(other, decl)))
            .map(|occurrence| self.unit.entity(&occurrence))
    }

    /// Whether the name at `offset` is a function that this program does not define.
    pub fn is_only_declared(&self, offset: u32) -> bool {
        self.function_at(offset).is_some_and(|decl| {
            decl.is(DeclFlags::FILE_SCOPE) && self.unit.globals.definition(decl.first).is_none()
        })
    }

    /// The calls of a function from this file.
    pub fn calls_to(&self, entity: &Entity) -> Vec<Calls> {
        let calls = self
            .occurrences_of(entity)
            .into_iter()
            .filter(|occurrence| occurrence.role == Role::Use(Usage::Call))
            .filter_map(|occurrence| occurrence.place);
        grouped(calls.filter_map(|place| {
            Some((self.holder(place)?, self.unit.range(place.item, ItemRange::at(place.token))))
        }))
    }

    /// For a block at `offset`: what it is written in.
    pub fn block_parent(&self, offset: u32) -> Option<Calls> {
        let place = self.block_at(offset)?;
        Some(Calls {
            item: self.holder(Place { token: place.token - 1, ..place })?,
            sites: vec![self.holder(place)?.name_range],
        })
    }

    pub fn calls_from(&self, offset: u32) -> Vec<Calls> {
        let (unit, Some(caller)) = (self.unit, self.call_item_at(offset)) else {
            return Vec::new();
        };
        let Some(item) = self.items_at(caller.name_range.start).find(|item| {
            caller.kind == SymbolKind::Block
                || unit
                    .function(*item)
                    .is_some_and(|function| function.decl.name_text() == caller.name)
        }) else {
            return Vec::new();
        };
        let is_own = |token: ItemPosition| {
            self.holder(Place { item, token }).is_some_and(|holder| holder == caller)
        };
        let site = |token: ItemPosition| unit.range(item, ItemRange::at(token));
        let functions = unit
            .occurrences_in(item)
            .filter(|occurrence| occurrence.role == Role::Use(Usage::Call))
            .filter_map(|call| match call.meaning {
                Meaning::Decl(decl, _) if decl.kind == DeclKind::Function => {
                    Some((call.place?.token, self.function_item(decl)))
                }
                _ => None,
            });
        let blocks = unit.body(item).facts.blocks.iter().filter(|block| is_own(block.start - 1));
        let blocks = blocks.filter_map(|block| {
            Some((block.start, self.holder(Place { item, token: block.start })?))
        });
        let calls = functions
            .filter(|(token, _)| is_own(*token))
            .chain(blocks)
            .sorted_by_key(|(token, _)| *token);
        grouped(calls.map(|(token, callee)| (callee, site(token))))
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    #[test]
    fn blocks_stand_between_caller_and_callee() {
        let text =
            "void leaf(void) {}\nkernel void $0k(void) {\n leaf(); leaf();\n ^{ leaf(); };\n}";
        let fixture = Fixture::new("-cl-std=CL2.0", text);
        let (view, caret) = (fixture.view(), fixture.program.main.text.find('^').unwrap() as u32);
        let summary = |calls: Vec<super::Calls>| {
            calls.into_iter().map(|group| (group.item.name, group.sites.len())).collect::<Vec<_>>()
        };
        let block = "block in k at line 4".to_owned();
        assert_eq!(
            summary(view.calls_from(fixture.cursor)),
            [("leaf".into(), 2), (block.clone(), 1)]
        );
        assert_eq!(summary(view.calls_from(caret)), [("leaf".into(), 1)]);
        assert_eq!(
            summary(view.calls_to(&view.entity_at(6).unwrap())),
            [("k".into(), 2), (block, 1)]
        );
        assert_eq!(view.block_parent(caret).unwrap().item.name, "k");
    }
}
