//! The syntax that all hosts' languages are lowered to. It keeps only what values flow through.

use std::ops::Range;

pub type Name = Box<str>;

/// A declaration or a statement at file scope. Its offsets count from its start, so it holds when it moves.
pub struct Item {
    pub node: Node,
    /// The class that it is in, if any.
    pub owner: Name,
    /// The types that it names, at any depth. A tag's name starts with `struct `.
    pub types: Vec<(Name, Type)>,
    /// Where it was too deeply nested to be read.
    pub too_deep: Option<u32>,
}

pub struct Node {
    pub range: Range<u32>,
    pub kind: Kind,
}

pub enum Kind {
    Integer(i64),
    Null,
    /// A string with its quotes or, in C, the use of a macro that makes one.
    Literal,
    /// Adjacent strings.
    Joined(Vec<Node>),
    /// Python's f-string: each field's range with its braces, and its value if that is written plainly.
    Formatted(Vec<(Range<u32>, Option<Node>)>),
    Name(Name),
    /// The range is that of the member's name.
    Member(Box<Node>, Name, Range<u32>),
    Index(Box<Node>, Box<Node>),
    Call(Box<Node>, Vec<Node>),
    Construct(Type, Vec<Node>),
    /// An argument by keyword, or an entry of a dictionary.
    Named(Name, Box<Node>),
    /// Python's `*list` and `**table`.
    Spread(Box<Node>),
    List(Vec<Node>),
    /// Two or more operands of one operator, from left to right.
    Chain(Name, Vec<Node>),
    AddressOf(Box<Node>),
    Dereference(Box<Node>),
    Cast(Type, Box<Node>),
    SizeOf(Box<Node>),
    SizeOfType(Type),
    /// The operator is that of `+=` and its like.
    Assign(Box<Node>, Option<Name>, Box<Node>),
    /// `i++` and its like.
    Step {
        target: Box<Node>,
        by: i64,
        gives_old: bool,
    },
    Declare(Box<Declaration>),
    /// Evaluated in order, with no value.
    Sequence(Vec<Node>),
    /// The same, in a scope of its own.
    Block(Vec<Node>),
    /// Exactly one runs, and gives its value.
    Branches(Vec<Node>),
    /// Any may be entered, and goes on into the next.
    Cases(Vec<Node>),
    /// These may run any number of times, in any order.
    Loop(Vec<Node>),
    Break,
    /// Control does not go on to the next statement.
    Leave,
    Return(Box<Node>),
    /// Control may come here from anywhere in the function.
    Label,
    Function(Box<Function>),
    /// Text that the grammar could not read.
    Broken(Vec<Node>),
}

pub struct Declaration {
    pub name: Name,
    pub ty: Type,
    pub is_const: bool,
    pub is_static: bool,
    pub value: Option<Node>,
}

pub struct Function {
    pub name: Name,
    pub parameters: Vec<(Name, Type)>,
    /// The names that Python's `global` and `nonlocal` keep from being its own.
    pub outer_names: Vec<Name>,
    pub body: Node,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Unknown,
    /// With a template's arguments.
    Named(Name, Vec<Type>),
    Pointer(Box<Type>),
    /// With its length as written, if it is.
    Array(Box<Type>, Option<Name>),
    /// It `is_plain` if its fields alone decide its layout.
    Record {
        fields: Vec<(Name, Type)>,
        is_plain: bool,
    },
}

impl Node {
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// Calls `visit` on it and on all within it, apart from what `visit` returns false for.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node) -> bool) {
        use Kind::*;
        if !visit(self) {
            return;
        }
        match &self.kind {
            Integer(_) | Null | Literal | Name(_) | SizeOfType(_) | Break | Leave | Label => {}
            Joined(all)
            | Construct(_, all)
            | List(all)
            | Chain(_, all)
            | Sequence(all)
            | Block(all)
            | Branches(all)
            | Cases(all)
            | Loop(all)
            | Broken(all) => all.iter().for_each(|node| node.walk(visit)),
            Member(inner, ..)
            | Named(_, inner)
            | Spread(inner)
            | AddressOf(inner)
            | Dereference(inner)
            | Cast(_, inner)
            | SizeOf(inner)
            | Step { target: inner, .. }
            | Return(inner) => inner.walk(visit),
            Index(first, second) | Assign(first, _, second) => {
                [first, second].into_iter().for_each(|node| node.walk(visit))
            }
            Call(callee, arguments) => {
                [&**callee].into_iter().chain(arguments).for_each(|node| node.walk(visit))
            }
            Formatted(fields) => {
                fields.iter().flat_map(|(_, value)| value).for_each(|node| node.walk(visit))
            }
            Declare(declaration) => declaration.value.iter().for_each(|node| node.walk(visit)),
            Function(function) => function.body.walk(visit),
        }
    }
}

impl Type {
    pub fn named(name: &str) -> Self {
        Self::Named(name.into(), Vec::new())
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Named(name, _) => name,
            _ => "",
        }
    }
}
