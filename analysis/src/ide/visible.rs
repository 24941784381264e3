//! The names in sight at a cursor.

use itertools::Itertools;

use super::FileView;
use crate::semantic::*;
use crate::text::{Symbol, sym};
use crate::types::DeclId;

impl<'a> FileView<'a> {
    /// In a function: its variables, types and parameters that are in scope, the innermost first.
    pub(super) fn locals_at(&self, offset: u32) -> Option<(Scope<'a>, Vec<&'a Decl>)> {
        let (unit, place) = (self.unit, self.place_before(offset)?);
        let (item, function) = (unit.item(place.item), unit.function(place.item)?);
        let is_closed = place.token + 1 == item.extent().end
            && unit.token(place.item, place.token).symbol == sym::R_BRACE;
        if is_closed || place.token < item.function?.1 {
            return None;
        }
        let scope = unit.scope(&unit.body(place.item).facts);
        let is_open = |decl: &Decl| {
            place.token + 1 < decl.scope_end
                || unit.token(place.item, place.token).symbol != sym::R_BRACE
                    && place.token < decl.scope_end
        };
        let is_in_scope = |decl: &&Decl| {
            decl.token <= place.token
                && is_open(decl)
                && !matches!(decl.kind, DeclKind::Field | DeclKind::Label)
        };
        let parameters = function.decl.members.iter().map(|id| scope.decl(*id));
        Some((
            scope,
            scope.facts.decls.iter().rev().filter(is_in_scope).chain(parameters).collect(),
        ))
    }

    /// The file-scope declarations that come before `offset`, with names that `accepts` holds for.
    pub(super) fn globals_at(
        &self,
        offset: u32,
        tags: bool,
        accepts: impl Fn(Symbol) -> bool,
    ) -> Vec<&'a Decl> {
        let unit = self.unit;
        let later = unit.items_in(self.file).find(|item| unit.item_span(*item).start >= offset);
        let horizon = later.map_or(DeclId::MAX, |item| unit.item(item).decls.start);
        unit.globals.visible(horizon, tags, accepts).map(|id| &unit.globals.decls[id]).collect_vec()
    }
}
