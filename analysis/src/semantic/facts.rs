//! What parsing one item finds. Token indices count from the item's first token, so that the
//! facts stay true when the item moves.

use bitflags::bitflags;
use rustc_hash::FxHashMap;

use super::{Constant, DeclId, ItemId, Layout, Type};
use crate::support::IdRange;
use crate::text::{ItemPosition, ItemRange, Symbol, SymbolText};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeclKind {
    Variable,
    Parameter,
    Function,
    Typedef,
    /// A struct, a union or an enumeration.
    Tag,
    Field,
    Enumerator,
    Label,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct DeclFlags: u16 {
        const STATIC = 1;
        const EXTERN = 1 << 1;
        const INLINE = 1 << 2;
        const KERNEL = 1 << 3;
        const OVERLOADABLE = 1 << 4;
        /// Has a `target` attribute, and so target features of its own.
        const RETARGETED = 1 << 5;
        const DEFINITION = 1 << 6;
        const FILE_SCOPE = 1 << 7;
        /// A record or parameter list with text that could not be read, so members may be missing.
        const PARTIAL = 1 << 8;
        /// Has an assembler name, `alias` or `weak`, so the linker decides what it refers to.
        const RENAMED = 1 << 9;
        const BIT_FIELD = 1 << 10;
    }
}

#[derive(Clone, Debug)]
pub struct Decl {
    pub name: Option<Symbol>,
    pub kind: DeclKind,
    pub flags: DeclFlags,
    pub ty: Type,
    pub item: ItemId,
    /// The name, or where it would be.
    pub token: ItemPosition,
    pub range: ItemRange,
    /// The token at which a local name goes out of scope.
    pub scope_end: ItemPosition,
    /// The first declaration of the same thing.
    pub first: DeclId,
    /// The declaration of the same name that came before this one at file scope.
    pub previous: Option<DeclId>,
    /// Parameters, fields or enumerators.
    pub members: Vec<DeclId>,
    pub value: Option<Constant>,
    /// A record's size, or a field's size and offset.
    pub layout: Option<Layout>,
}

impl Decl {
    pub fn is(&self, flags: DeclFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn name_text(&self) -> SymbolText {
        self.name.map(Symbol::text).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    Decl(DeclId),
    /// A builtin function, with the overload that a call chose.
    Function(Option<u16>),
    TargetBuiltin,
    BuiltinType,
    BuiltinConstant,
    Swizzle,
    Attribute,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Read,
    Write,
    Call,
}

#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub token: ItemPosition,
    pub referent: Referent,
    pub usage: Usage,
    /// Inside `sizeof` or a branch that a constant condition rules out, so never compiled.
    pub is_dead: bool,
}

/// The first of an item's like references to a function or variable at file scope.
pub struct Use {
    pub first: DeclId,
    pub token: ItemPosition,
    pub is_dead: bool,
    /// A call that the item makes itself, not from a block.
    pub is_direct_call: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameRole {
    Value,
    Function,
    Type,
}

#[derive(Clone, Debug)]
pub enum FaultKind {
    Syntax(String),
    /// This token should follow the one at fault.
    Missing(Symbol),
    Limit(String),
    Undeclared(NameRole),
    /// The type that lacks the member, and the names that it does have.
    UnknownMember(Type, Vec<Symbol>),
    BadSwizzle(String),
    ArgumentCount {
        callee: Symbol,
        expected: String,
        given: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub range: ItemRange,
    pub kind: FaultKind,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The id of the first of `decls`; lower ids are the file-scope declarations in sight.
    pub base: DeclId,
    pub decls: Vec<Decl>,
    /// A record's first declaration, and its definition.
    pub definitions: FxHashMap<DeclId, DeclId>,
    /// In token order.
    pub references: Vec<Reference>,
    pub blocks: Vec<ItemRange>,
    pub faults: Vec<Fault>,
    /// Names in text that could not be read, which may have been declared there.
    pub doubtful: Vec<Symbol>,
}

impl Facts {
    /// The ids of `decls`.
    pub fn decl_ids(&self) -> IdRange<DeclId> {
        IdRange { start: self.base, end: self.base + self.decls.len() as u32 }
    }
}
