//! Types within types, interned so that a type is small and `Copy`.
//!
//! One that mentions a temporary symbol is temporary too, and is dropped after that symbol is.

use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;
use std::sync::LazyLock;

use super::{Signature, Type, TypeKind};
use crate::support::{FIRST_TEMPORARY, InternTable, Shared};
use crate::text::Symbol;

#[derive(PartialEq, Eq, Hash)]
pub struct Interned<T>(u32, PhantomData<T>);

type Table<T> = LazyLock<InternTable<T, Symbol>>;

static TYPES: Table<Type> = LazyLock::new(table);
static SIGNATURES: Table<Signature> = LazyLock::new(table);

fn table<T: Eq + Hash>() -> InternTable<T, Symbol> {
    InternTable::new(|owner: Symbol, _| !owner.is_dropped())
}

impl<T: Clone + Eq + Hash> Interned<T> {
    fn new(table: &Table<T>, value: &T, owner: Option<Symbol>) -> Self {
        Self(table.intern(value, |_| (Box::new(value.clone()), owner)).0, PhantomData)
    }

    fn owner(self, table: &Table<T>) -> Option<Symbol> {
        (self.0 >= FIRST_TEMPORARY).then(|| table.temporary(self.0))?.map(|(_, owner)| owner)
    }
}

impl Interned<Type> {
    pub fn get(self) -> Type {
        *TYPES.get(self.0)
    }
}

impl Interned<Signature> {
    pub fn get(self) -> Shared<Signature> {
        SIGNATURES.get(self.0)
    }
}

impl From<Type> for Interned<Type> {
    fn from(ty: Type) -> Self {
        Self::new(&TYPES, &ty, newest_temporary_symbol(ty))
    }
}

impl From<Signature> for Interned<Signature> {
    fn from(signature: Signature) -> Self {
        let types = signature.parameters.iter().chain([&signature.result]);
        Self::new(
            &SIGNATURES,
            &signature,
            types.filter_map(|ty| newest_temporary_symbol(*ty)).max(),
        )
    }
}

/// The newest is the likeliest to be half typed, and so to go first.
fn newest_temporary_symbol(ty: Type) -> Option<Symbol> {
    let inner = match ty.kind {
        TypeKind::Unknown | TypeKind::Void | TypeKind::Scalar(_) | TypeKind::Vector(..) => None,
        TypeKind::Pointer(inner) | TypeKind::Array(inner, _) | TypeKind::Pipe(inner, _) => {
            inner.owner(&TYPES)
        }
        TypeKind::Function(signature) | TypeKind::Block(signature) => signature.owner(&SIGNATURES),
        TypeKind::Tagged(_, _, name) => name,
        TypeKind::Image(name, _) | TypeKind::Opaque(name) => Some(name),
    };
    inner.max(ty.alias).filter(|symbol| symbol.is_temporary())
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl fmt::Debug for Interned<Type> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(out)
    }
}

impl fmt::Debug for Interned<Signature> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(out)
    }
}

/// About how much memory all the types of the process take, their lists of parameters aside.
pub fn interned_type_bytes() -> usize {
    TYPES.bytes() + SIGNATURES.bytes()
}
