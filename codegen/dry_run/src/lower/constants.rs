//! Variables, with their shapes and what they start as.

use crate::code::{Space, Variable};
use crate::ir::{Global, Type, Value, unescaped};
use crate::values::float_bits;

/// The contents of a larger constant count as unknown.
const MOST_CONSTANT_BYTES: u64 = 1 << 20;

pub(super) fn variable(name: &str, space: Space, ty: &Type) -> Variable {
    let (mut lengths, mut element) = (Vec::new(), ty);
    while let Type::Array(length, inner) = element {
        lengths.push(*length);
        element = inner;
    }
    // clang puts its function before a static variable's name, and `.addr` after a parameter's.
    let name = name.trim_end_matches(".addr");
    let name =
        name.rsplit('.').find(|part| !part.starts_with(|first: char| first.is_ascii_digit()));
    Variable {
        name: unescaped(name.unwrap_or("a temporary")),
        space,
        bytes: Some(ty.bytes()).filter(|bytes| *bytes > 0),
        lengths,
        element_bytes: Some(element.bytes()),
        contents: None,
    }
}

pub(super) fn file_scope_variable(name: &str, global: Global) -> Variable {
    let mut variable = variable(name, Space::numbered(global.space), &global.ty);
    let is_read = variable.space == Space::Constant && global.ty.bytes() <= MOST_CONSTANT_BYTES;
    variable.contents = global.initialiser.filter(|_| is_read).and_then(|initialiser| {
        let mut bytes = vec![0; global.ty.bytes() as usize];
        write(&global.ty, &initialiser, &mut bytes).map(|()| bytes)
    });
    variable
}

fn write(ty: &Type, value: &Value, bytes: &mut [u8]) -> Option<()> {
    let mut copy = |source: &[u8]| {
        let length = source.len().min(ty.bytes() as usize);
        bytes.get_mut(..length).map(|start| start.copy_from_slice(&source[..length]))
    };
    match value {
        Value::Zero | Value::Undefined => Some(()),
        Value::Integer(number) => copy(&number.to_le_bytes()),
        Value::Float(number) => copy(&float_bits(*number, ty.scalar()?.bits())?.to_le_bytes()),
        Value::Bytes(text) => copy(text),
        Value::Members(members) => (0..).zip(members).try_for_each(|(index, member)| {
            write(&member.ty, &member.value, bytes.get_mut(ty.member(index)?.1 as usize..)?)
        }),
        Value::Splat(element) => ty.leaves()?.iter().try_for_each(|leaf| {
            write(&element.ty, &element.value, bytes.get_mut(leaf.offset as usize..)?)
        }),
        _ => None,
    }
}
