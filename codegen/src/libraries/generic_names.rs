//! Gives a library's functions on generic pointers the names that clang 22 calls them by.
//!
//! Earlier releases spell out the generic address space, `PU3AS0f` for `float *`, where clang 22 writes
//! `Pf`. Back-references stay as they are, because clang still numbers the qualified type.
//!
//! The names only get shorter, so they are changed where they lie. No function is read or written, and
//! the code cannot differ from that of a library built with the new names.

use rustc_hash::FxHashSet;

use super::bitstream::{self, Operand, Record};
use crate::protocol::source_name;

const OLD_POINTER: &str = "PU3AS0";

const MODULE_BLOCK: u64 = 8;
const STRING_TABLE_BLOCK: u64 = 23;
/// The codes of a variable, a function, a comdat, an alias and an ifunc. Each such record starts with
/// the offset and the length of its name in the string table.
const NAMED_RECORDS: [u64; 5] = [7, 8, 12, 14, 15];

/// `None` if the library has no name to change, or is not bitcode.
///
/// The index that linkers and `llvm-nm` use is left stale. clang does not read it.
pub fn with_clang_22_names(library: &[u8]) -> Option<Vec<u8>> {
    let records = |id| bitstream::blocks(library).find(|block| block.id == id)?.records();
    let table = records(STRING_TABLE_BLOCK)?.into_iter().find_map(|record| record.blob)?;
    let strings = &library[table.clone()];
    if !String::from_utf8_lossy(strings).contains(OLD_POINTER) {
        return None;
    }

    let module = records(MODULE_BLOCK)?;
    let symbols: Vec<Symbol> = module.iter().filter_map(|record| symbol(record, strings)).collect();
    let taken: FxHashSet<&str> = symbols.iter().map(|symbol| symbol.name).collect();
    let mut renamed = library.to_vec();
    for Symbol { name, offset, length } in symbols {
        if let Some(new) = clang_22_name(name).filter(|new| !taken.contains(new.as_str())) {
            renamed[table.start + offset..][..new.len()].copy_from_slice(new.as_bytes());
            length.lower(&mut renamed, new.len() as u64)?;
        }
    }
    Some(renamed)
}

struct Symbol<'a> {
    name: &'a str,
    offset: usize,
    length: &'a Operand,
}

fn symbol<'a>(record: &'a Record, strings: &'a [u8]) -> Option<Symbol<'a>> {
    /// Several times the longest builtin's.
    const LONGEST_NAME: u64 = 1024;
    let [offset, length, ..] = &record.operands[..] else { return None };
    if !NAMED_RECORDS.contains(&record.code) || length.value > LONGEST_NAME {
        return None;
    }
    let offset = usize::try_from(offset.value).ok()?;
    let name = str::from_utf8(strings.get(offset..)?.get(..length.value as usize)?).ok()?;
    Some(Symbol { name, offset, length })
}

fn clang_22_name(symbol: &str) -> Option<String> {
    let function = source_name(symbol.contains(OLD_POINTER).then_some(symbol)?);
    let (head, parameters) = symbol.split_at(symbol.find(function)? + function.len());
    parameters
        .contains(OLD_POINTER)
        .then(|| head.to_owned() + &parameters.replace(OLD_POINTER, "P"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_generic_pointers_in_the_parameters_change() {
        assert_eq!(
            clang_22_name("_Z14enqueue_marker9ocl_queuejPU3AS0K12ocl_clkeventPU3AS0S0_").unwrap(),
            "_Z14enqueue_marker9ocl_queuejPK12ocl_clkeventPS0_"
        );
        for kept in ["_Z6sincosfPU3AS5f", "_Z6sincosfPf", "_Z7aPU3AS0f", "plain_PU3AS0f"] {
            assert_eq!(clang_22_name(kept), None, "{kept}");
        }
    }
}
