//! Finds the private variables that can be held in registers, as clang puts them all in memory.

use rustc_hash::FxHashMap;

use crate::ir::{Definition, Scalar, Type};

/// The names of the scalars and vectors that are only ever loaded and stored whole.
pub(super) fn promotable<'a>(definition: &Definition<'a>) -> FxHashMap<&'a str, Type> {
    let (mut variables, mut aliases) = (FxHashMap::<_, Type>::default(), FxHashMap::default());
    for instruction in definition.blocks.iter().flat_map(|(_, instructions)| instructions) {
        if instruction.opcode == "alloca" && instruction.ty.scalar().is_some() {
            variables.extend(instruction.result.map(|name| (name, instruction.ty.clone())));
        }
        for (position, operand) in instruction.operands.iter().enumerate() {
            let Type::Scalar(Scalar::Pointer { .. }) = operand.ty else { continue };
            let Some(name) = operand.local() else { continue };
            let name = *aliases.get(name).unwrap_or(&name);
            let Some(ty) = variables.get(name) else { continue };
            let is_whole =
                ty.scalar() == instruction.ty.scalar() && ty.bytes() == instruction.ty.bytes();
            match (instruction.opcode, position) {
                ("load", 0) | ("store", 1) if is_whole => {}
                ("addrspacecast", 0) => {
                    aliases.extend(instruction.result.map(|alias| (alias, name)))
                }
                _ => drop(variables.remove(name)),
            }
        }
    }
    variables
}
