//! Cuts a device library down to the builtins that a program names.
//!
//! clang takes longer to load opencl.bc's 13,000 functions than to compile most kernels.

use std::path::Path;

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Linkage;
use rustc_hash::FxHashSet;
use wavelens_codegen::protocol::source_name;

use super::raw::{self, Value};
use super::session::{Session, is_defined};

/// Keeps every overload of `names`, and what those use.
pub fn prune(session: &Session, library: &Path, names: &[String]) -> Result<Vec<u8>, String> {
    let buffer = MemoryBuffer::create_from_file(library).map_err(|error| error.to_string())?;
    let full = raw::parse_lazily(&session.context, buffer)
        .ok_or_else(|| format!("cannot read {}", library.display()))?;
    let names: FxHashSet<&str> = names.iter().map(String::as_str).collect();
    let pruned = session.context.create_module("pruned");
    pruned.set_triple(&full.get_triple());
    pruned.set_data_layout(&full.get_data_layout());
    let functions = full.get_functions().filter(|function| is_defined(*function));
    for (global, ty) in functions
        .map(|own| (own.as_global_value(), own.get_type()))
        .chain(raw::function_aliases(&full))
    {
        let symbol = Value::of(&global).name();
        if !matches!(global.get_linkage(), Linkage::Internal | Linkage::Private) {
            // The linker copies such a function only if something declares it.
            global.set_linkage(Linkage::LinkOnceODR);
            if names.contains(source_name(&symbol)) {
                pruned.add_function(&symbol, ty, None);
            }
        }
    }
    pruned.link_in_module(full).map_err(|error| error.to_string())?;
    let bitcode = pruned.write_bitcode_to_memory();
    // Bitcode is whole words, and inkwell adds a terminator.
    Ok(bitcode.as_slice()[..bitcode.get_size() / 4 * 4].to_vec())
}
