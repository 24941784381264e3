//! The expression and the statements around a place that a compiler names.

use crate::program::Unit;
use crate::program::anchor::Place;
use crate::semantic::{Expr, ExprKind};
use crate::text::{FileRange, ItemRange, sym};

impl Unit {
    /// A compiler puts a load or a call at its first token, and a store at its operator.
    pub fn access_at(&self, place: Place) -> FileRange {
        let token = ItemRange::at(place.token);
        let tree =
            self.function(place.item).map(|_| self.parse_body(place.item).1).unwrap_or_default();
        let access = |expr: &Expr| match expr.kind {
            ExprKind::Binary(_, left, _) if tree[left].range.end == place.token => {
                Some(tree[left].range)
            }
            ExprKind::Member(whole) if tree[whole].range.end + 1 == place.token => Some(expr.range),
            ExprKind::Unary(..) if expr.range.last() == place.token => Some(expr.range),
            ExprKind::Index(..)
            | ExprKind::Member(_)
            | ExprKind::Call(..)
            | ExprKind::Unary(..) => Some(expr.range).filter(|range| range.start == place.token),
            _ => None,
        };
        // An expression comes after its operands, so the last is the widest.
        self.range(place.item, tree.exprs.iter().rev().find_map(access).unwrap_or(token))
    }

    /// The statements around it before which another can be written, the outermost first.
    pub fn statements_around(&self, place: Place) -> Vec<FileRange> {
        let Some((_, body)) = self.item(place.item).function else { return Vec::new() };
        let statements = self.parse_body(place.item).1.statements.into_iter().rev();
        let around = statements
            .filter(|statement| statement.contains(place.token) && statement.start > body);
        let in_block = around.filter_map(|statement| {
            let (before, span) = (
                self.token(place.item, statement.start.previous()?),
                self.span(place.item, statement),
            );
            let end_before = self.expanded.site(before);
            let is_apart = end_before.file == span.file && end_before.end <= span.start;
            (is_apart && matches!(before.symbol, sym::SEMICOLON | sym::L_BRACE | sym::R_BRACE))
                .then_some(span)
        });
        in_block.map(|span| self.expanded.resolve(span)).collect()
    }
}
