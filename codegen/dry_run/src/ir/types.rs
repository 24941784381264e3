//! Types, and how they lie in an AMD GPU's memory.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cursor::Cursor;

/// A value with more scalars than this is not followed.
const MOST_LEAVES: u64 = 1024;
const MOST_DEPTH: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Integer(u8),
    Float(u8),
    Pointer { space: u8, bits: u8 },
}

impl Scalar {
    pub fn bits(self) -> u8 {
        match self {
            Self::Integer(bits) | Self::Float(bits) | Self::Pointer { bits, .. } => bits,
        }
    }

    pub fn bytes(self) -> u8 {
        self.bits().div_ceil(8)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Type {
    /// Also labels and metadata.
    Void,
    Scalar(Scalar),
    Vector(u64, Scalar),
    Array(u64, Rc<Type>),
    Struct(Rc<Struct>),
}

#[derive(Debug)]
pub(crate) struct Struct {
    /// Each with its offset.
    pub fields: Vec<(Type, u64)>,
    bytes: u64,
    alignment: u64,
    leaves: u64,
}

/// One scalar within a value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Leaf {
    pub offset: u64,
    pub scalar: Scalar,
}

impl Type {
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Scalar(scalar) => u64::from(scalar.bytes()).next_power_of_two(),
            Self::Vector(count, scalar) => (count * u64::from(scalar.bytes())).next_power_of_two(),
            Self::Array(count, element) => count.saturating_mul(element.bytes()),
            Self::Struct(record) => record.bytes,
        }
    }

    fn alignment(&self) -> u64 {
        match self {
            Self::Array(_, element) => element.alignment(),
            Self::Struct(record) => record.alignment,
            _ => self.bytes().max(1),
        }
    }

    /// Itself, or a vector's element.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Vector(_, scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// The type of a field or an element, its offset, and the number of leaves before it.
    pub fn member(&self, index: u64) -> Option<(Self, u64, u64)> {
        let element = match self {
            Self::Vector(_, scalar) => Self::Scalar(*scalar),
            Self::Array(_, element) => Self::clone(element),
            Self::Struct(record) => {
                let (field, offset) = record.fields.get(index as usize)?.clone();
                let earlier = record.fields[..index as usize].iter();
                let before = earlier.map(|(field, _)| field.leaf_count());
                return Some((field, offset, before.fold(0, u64::saturating_add)));
            }
            _ => return None,
        };
        let (offset, before) =
            (index.wrapping_mul(element.bytes()), index.saturating_mul(element.leaf_count()));
        Some((element, offset, before))
    }

    fn leaf_count(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Scalar(_) => 1,
            Self::Vector(count, _) => *count,
            Self::Array(count, element) => count.saturating_mul(element.leaf_count()),
            Self::Struct(record) => record.leaves,
        }
    }

    pub fn leaves(&self) -> Option<SmallVec<[Leaf; 4]>> {
        let mut leaves = SmallVec::new();
        (self.leaf_count() <= MOST_LEAVES).then(|| self.add_leaves(0, &mut leaves))?;
        Some(leaves)
    }

    fn add_leaves(&self, start: u64, leaves: &mut SmallVec<[Leaf; 4]>) {
        let count = match self {
            Self::Scalar(scalar) => return leaves.push(Leaf { offset: start, scalar: *scalar }),
            _ if self.leaf_count() == 0 => 0,
            Self::Struct(record) => record.fields.len() as u64,
            Self::Vector(count, _) | Self::Array(count, _) => *count,
            Self::Void => 0,
        };
        for (member, offset, _) in (0..count).filter_map(|index| self.member(index)) {
            member.add_leaves(start + offset, leaves);
        }
    }
}

#[derive(Default)]
pub(super) struct Types<'a> {
    /// What follows `= type` for each name.
    pub definitions: FxHashMap<&'a str, &'a str>,
    /// The R600 family has no wider ones.
    pub has_short_pointers: bool,
    named: RefCell<FxHashMap<&'a str, Type>>,
    depth: Cell<u32>,
}

pub(super) fn starts_type(word: &str) -> bool {
    matches!(word, "ptr" | "void" | "float" | "double" | "half" | "bfloat" | "label" | "metadata")
        || word.strip_prefix('i').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

impl<'a> Types<'a> {
    /// Fails where types or constants nest too deeply.
    pub fn nested<T>(&self, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.depth.replace(self.depth.get() + 1);
        let result = if depth < MOST_DEPTH { read() } else { None };
        self.depth.set(depth);
        result
    }

    pub fn read(&self, cursor: &mut Cursor<'a>) -> Option<Type> {
        if cursor.peek()?.is_ascii_lowercase() {
            return self.read_scalar(cursor);
        }
        self.nested(|| {
            if cursor.eat("%") {
                let name = cursor.name()?;
                let known = self.named.borrow().get(name).cloned();
                let ty = known.or_else(|| self.read(&mut Cursor(self.definitions.get(name)?)))?;
                self.named.borrow_mut().insert(name, ty.clone());
                return Some(ty);
            }
            if cursor.eat("<{") {
                return self.read_struct(cursor, "}>");
            }
            if cursor.eat("{") {
                return self.read_struct(cursor, "}");
            }
            let is_vector = cursor.eat("<");
            (is_vector || cursor.eat("[")).then_some(())?;
            let count = cursor.number()?;
            let element = cursor.expect("x").and_then(|()| self.read(cursor))?;
            cursor.expect(if is_vector { ">" } else { "]" })?;
            match is_vector {
                true => Some(Type::Vector(count, element.scalar()?)).filter(|_| count <= 1024),
                false => Some(Type::Array(count, Rc::new(element))),
            }
        })
    }

    fn read_scalar(&self, cursor: &mut Cursor<'a>) -> Option<Type> {
        Some(Type::Scalar(match cursor.word() {
            "void" | "label" | "metadata" => return Some(Type::Void),
            "half" | "bfloat" => Scalar::Float(16),
            "float" => Scalar::Float(32),
            "double" => Scalar::Float(64),
            "ptr" => {
                let has_space = cursor.eat("addrspace");
                let space = if has_space { cursor.parentheses().parse().ok()? } else { 0 };
                let is_short = self.has_short_pointers || matches!(space, 2 | 3 | 5 | 6);
                Scalar::Pointer { space, bits: if is_short { 32 } else { 64 } }
            }
            word => Scalar::Integer(word.strip_prefix('i')?.parse().ok().filter(|bits| *bits > 0)?),
        }))
    }

    fn read_struct(&self, cursor: &mut Cursor<'a>, end: &str) -> Option<Type> {
        let mut record = Struct { fields: Vec::new(), bytes: 0, alignment: 1, leaves: 0 };
        while !cursor.eat(end) {
            let field = self.read(cursor)?;
            let alignment = if end == "}" { field.alignment() } else { 1 };
            let offset = record.bytes.checked_next_multiple_of(alignment)?;
            record.bytes = offset.checked_add(field.bytes())?;
            record.alignment = record.alignment.max(alignment);
            record.leaves = record.leaves.saturating_add(field.leaf_count());
            record.fields.push((field, offset));
            cursor.eat(",");
        }
        record.bytes = record.bytes.checked_next_multiple_of(record.alignment)?;
        Some(Type::Struct(Rc::new(record)))
    }
}
