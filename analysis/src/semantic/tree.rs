//! The typed expressions and the statements of one item, for rules and editor features.
//!
//! Operands come before the expressions that use them, so no walk needs recursion.

use std::ops::{Index, Range};

use super::{Constant, DeclId, Referent, Type};
use crate::text::{ItemPosition, ItemRange, Symbol, SymbolText};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ExprId(pub u32);

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Could not be read, or is of a kind that no rule looks into.
    Other,
    Literal,
    Name(Symbol, Referent),
    Parenthesised(ExprId),
    Unary(Symbol, ExprId),
    /// Assignments and the comma too.
    Binary(Symbol, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Cast(ExprId),
    Call(ExprId, Range<u32>),
    Index(ExprId, ExprId),
    /// A field or a swizzle, whose `.` or `->` follows the operand.
    Member(ExprId),
    VectorLiteral(Range<u32>),
    Block,
    /// `sizeof`, `vec_step` and the like.
    Measure,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub range: ItemRange,
    pub value: Option<Constant>,
    /// The longest chain of operands below it.
    pub depth: u32,
}

/// A type that is written out: in a declaration, a cast or `sizeof`.
#[derive(Clone, Copy, Debug)]
pub struct TypeUse {
    pub token: ItemPosition,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    /// Without the underscores that may surround it.
    pub name: SymbolText,
    pub range: ItemRange,
    pub arguments: Vec<ExprId>,
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub exprs: Vec<Expr>,
    pub lists: Vec<ExprId>,
    pub type_uses: Vec<TypeUse>,
    pub initialisers: Vec<(DeclId, ExprId)>,
    pub returned: Vec<ExprId>,
    pub attributes: Vec<Attribute>,
    pub statements: Vec<ItemRange>,
    /// The `.` of each designator, with the type that it selects from.
    pub designators: Vec<(ItemPosition, Type)>,
}

impl Index<ExprId> for Tree {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

pub struct Call<'a> {
    pub expr: &'a Expr,
    pub callee: &'a Expr,
    pub name: Symbol,
    pub referent: Referent,
    pub arguments: &'a [ExprId],
}

impl Tree {
    pub fn list(&self, range: &Range<u32>) -> &[ExprId] {
        &self.lists[range.start as usize..range.end as usize]
    }

    pub fn without_parentheses(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Parenthesised(inner) = self[id].kind {
            id = inner;
        }
        id
    }

    /// `expr` as a call of something that has a name.
    pub fn call<'a>(&'a self, expr: &'a Expr) -> Option<Call<'a>> {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
        let callee = &self[self.without_parentheses(*callee)];
        let ExprKind::Name(name, referent) = callee.kind else { return None };
        Some(Call { expr, callee, name, referent, arguments: self.list(arguments) })
    }

    pub fn calls(&self) -> impl DoubleEndedIterator<Item = Call<'_>> {
        self.exprs.iter().filter_map(|expr| self.call(expr))
    }

    pub fn operands(&self, kind: &ExprKind) -> impl Iterator<Item = ExprId> {
        use ExprKind::*;
        let (fixed, list) = match kind {
            Parenthesised(a) | Unary(_, a) | Cast(a) | Member(a) => {
                ([Some(*a), None, None], &(0..0))
            }
            Binary(_, a, b) | Index(a, b) => ([Some(*a), Some(*b), None], &(0..0)),
            Conditional(a, b, c) => ([Some(*a), Some(*b), Some(*c)], &(0..0)),
            Call(callee, arguments) => ([Some(*callee), None, None], arguments),
            VectorLiteral(parts) => ([None; 3], parts),
            Other | Literal | Name(..) | Block | Measure => ([None; 3], &(0..0)),
        };
        fixed.into_iter().flatten().chain(self.list(list).iter().copied())
    }

    /// The declaration that `id` names, if it is just a name.
    pub fn named(&self, id: ExprId) -> Option<DeclId> {
        match self[self.without_parentheses(id)].kind {
            ExprKind::Name(_, Referent::Decl(decl)) => Some(decl),
            _ => None,
        }
    }
}
