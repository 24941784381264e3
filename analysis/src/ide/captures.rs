//! What a block takes with it from the function around it.

use itertools::Itertools;

use crate::program::Unit;
use crate::program::anchor::Place;
use crate::semantic::*;
use crate::text::ItemRange;

pub struct Capture {
    /// Its type and name.
    pub declaration: String,
    pub layout: Option<Layout>,
}

impl Unit {
    /// What the block that starts on the line of `start` captures, in the order of first use.
    /// The compiler gives no column, so there is no answer where several blocks share the line.
    pub fn captures(&self, start: Place) -> Vec<Capture> {
        let facts = &self.body(start.item).facts;
        let line = |token| self.range(start.item, ItemRange::at(token)).line();
        let on_line = facts.blocks.iter().filter(|block| line(block.start) == line(start.token));
        let Ok(block) = on_line.exactly_one() else {
            return Vec::new();
        };
        let (scope, unstated) =
            (self.scope(facts), self.context().unstated_space(self.context().gpu()));
        let used = facts.references.iter().filter(|reference| block.contains(reference.token));
        let ids = used.filter_map(|reference| {
            if let Referent::Decl(id) = reference.referent { Some(id) } else { None }
        });
        let is_captured = |decl: &&Decl| {
            let is_automatic =
                !decl.is(DeclFlags::FILE_SCOPE | DeclFlags::STATIC | DeclFlags::EXTERN);
            matches!(decl.kind, DeclKind::Variable | DeclKind::Parameter)
                && is_automatic
                && decl.token < block.start
        };
        let capture = |decl: &Decl| Capture {
            declaration: decl.ty.declare(&decl.name_text()),
            layout: scope.layout(decl.ty.pointing_into(unstated)),
        };
        ids.unique().map(|id| scope.decl(id)).filter(is_captured).map(capture).collect()
    }
}
