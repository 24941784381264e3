//! OpenCL C's types.

mod interned;
pub mod overload;
mod type_name;

use bitflags::bitflags;
pub use interned::{Interned, interned_type_bytes};

use crate::support::{Shared, id_type};
use crate::text::Symbol;

id_type! {
    /// An index into the program's file-scope declarations, which those in one body continue.
    DeclId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Self; 12] =
        [Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];

    pub fn name(self) -> &'static str {
        const NAMES: [&str; 12] = [
            "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half",
            "float", "double",
        ];
        NAMES[self as usize]
    }

    pub fn bytes(self) -> u32 {
        match self {
            Bool | Char | UChar => 1,
            Short | UShort | Half => 2,
            Int | UInt | Float => 4,
            Long | ULong | Double => 8,
        }
    }

    pub fn is_float(self) -> bool {
        self >= Half
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Bool | UChar | UShort | UInt | ULong)
    }

    pub fn promoted(self) -> Self {
        self.max(Int)
    }

    /// The signed integer of the same size, which vector comparisons give.
    pub fn signed_twin(self) -> Self {
        [Char, Short, Int, Long][self.bytes().ilog2() as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Space {
    /// None was written: private for a variable; generic or private behind a pointer.
    #[default]
    Unstated,
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

impl Space {
    pub const STATED: [Self; 5] =
        [Self::Private, Self::Global, Self::Local, Self::Constant, Self::Generic];

    pub fn name(self) -> &'static str {
        ["", "private", "global", "local", "constant", "generic"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl Access {
    pub const ALL: [Self; 3] = [Self::ReadOnly, Self::WriteOnly, Self::ReadWrite];

    pub fn name(self) -> &'static str {
        ["read_only", "write_only", "read_write"][self as usize]
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 1 << 1;
        const RESTRICT = 1 << 2;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    Struct,
    Union,
    Enum,
}

impl Tag {
    pub fn name(self) -> &'static str {
        ["struct", "union", "enum"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// Not worked out, or not modelled. Nothing is reported about such a value.
    Unknown,
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Pointer(Interned<Type>),
    Array(Interned<Type>, Length),
    /// The first declaration, and the name if it has one.
    Tagged(Tag, DeclId, Option<Symbol>),
    Function(Interned<Signature>),
    Block(Interned<Signature>),
    Image(Symbol, Access),
    Pipe(Interned<Type>, Access),
    /// Samplers, events, queues, atomics and the like, which only builtins take.
    Opaque(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Length(u32);

impl Length {
    pub const UNKNOWN: Self = Self(u32::MAX);

    pub fn new(length: i64) -> Self {
        u32::try_from(length).map_or(Self::UNKNOWN, Self)
    }

    pub fn get(self) -> Option<u32> {
        (self != Self::UNKNOWN).then_some(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: TypeKind,
    /// The typedef that it was written as.
    pub alias: Option<Symbol>,
    pub qualifiers: Qualifiers,
    pub space: Space,
    /// From an `aligned` attribute on a typedef, as a power of two.
    pub alignment: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub variadic: bool,
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        Self { kind, ..Self::UNKNOWN }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        TypeKind::Scalar(scalar).into()
    }
}

impl Type {
    pub const UNKNOWN: Self = Self {
        kind: TypeKind::Unknown,
        alias: None,
        qualifiers: Qualifiers::empty(),
        space: Space::Unstated,
        alignment: None,
    };

    /// A scalar where `width` is 1.
    pub fn vector(scalar: Scalar, width: u8) -> Self {
        if width == 1 { scalar.into() } else { TypeKind::Vector(scalar, width).into() }
    }

    pub fn pointer_to(self) -> Self {
        TypeKind::Pointer(Interned::from(self)).into()
    }

    pub fn named(self, alias: Symbol) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub fn is_unknown(self) -> bool {
        self.kind == TypeKind::Unknown
    }

    /// Adds qualifiers, which for an array belong to its elements.
    pub fn qualified(self, qualifiers: Qualifiers, space: Space) -> Self {
        match self.kind {
            _ if qualifiers.is_empty() && space == Space::Unstated => self,
            TypeKind::Array(element, length) => {
                let element = Interned::from(element.get().qualified(qualifiers, space));
                Self { kind: TypeKind::Array(element, length), ..self }
            }
            _ => {
                let space = if space == Space::Unstated { self.space } else { space };
                Self { qualifiers: self.qualifiers | qualifiers, space, ..self }
            }
        }
    }

    /// The type of the value that is read from an object of this type.
    pub fn value(self) -> Self {
        match self.kind {
            TypeKind::Array(element, _) => element.get().located().pointer_to(),
            _ => Self { qualifiers: Qualifiers::empty(), space: Space::Unstated, ..self },
        }
    }

    /// The type of a named object, which is private unless it says otherwise.
    pub fn located(self) -> Self {
        match self.innermost().space {
            Space::Unstated => self.qualified(Qualifiers::empty(), Space::Private),
            _ => self,
        }
    }

    /// A pointer that states no space, as one that points into `space`.
    pub fn pointing_into(self, space: Space) -> Self {
        match self.kind {
            TypeKind::Pointer(inner) if inner.get().innermost().space == Space::Unstated => Self {
                kind: TypeKind::Pointer(inner.get().qualified(Qualifiers::empty(), space).into()),
                ..self
            },
            _ => self,
        }
    }

    /// The type, or the elements of the array that it is.
    pub fn innermost(mut self) -> Self {
        while let TypeKind::Array(element, _) = self.kind {
            self = element.get();
        }
        self
    }

    pub fn pointee(self) -> Option<Self> {
        match self.kind {
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => Some(inner.get()),
            _ => None,
        }
    }

    /// The arithmetic type of a scalar or an enumeration.
    pub fn scalar(self) -> Option<Scalar> {
        match self.kind {
            TypeKind::Scalar(scalar) => Some(scalar),
            TypeKind::Tagged(Tag::Enum, ..) => Some(UInt),
            _ => None,
        }
    }

    /// The element and width of a vector, or a scalar with width 1.
    pub fn element_and_width(self) -> Option<(Scalar, u8)> {
        match self.kind {
            TypeKind::Vector(scalar, width) => Some((scalar, width)),
            _ => self.scalar().map(|scalar| (scalar, 1)),
        }
    }

    pub fn signature(self) -> Option<Shared<Signature>> {
        match self.kind {
            TypeKind::Function(signature) | TypeKind::Block(signature) => Some(signature.get()),
            TypeKind::Pointer(inner) if matches!(inner.get().kind, TypeKind::Function(_)) => {
                inner.get().signature()
            }
            _ => None,
        }
    }

    /// Whether the two are the same type, apart from typedefs and qualifiers.
    pub fn is_same(self, other: Self) -> bool {
        match (self.kind, other.kind) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => a.get().is_same(b.get()),
            (TypeKind::Array(a, m), TypeKind::Array(b, n)) => m == n && a.get().is_same(b.get()),
            (a, b) => a == b,
        }
    }
}
