//! Cuts the device libraries down to the builtins that a program names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Linkage;
use inkwell::values::FunctionValue;
use wavelens_codegen::protocol::{ByteBuf, source_name};

use super::raw;

pub fn prune(
    context: &Context,
    libraries: &[PathBuf],
    mut names: BTreeSet<String>,
) -> Result<Vec<ByteBuf>, String> {
    let copy = |library: &PathBuf| {
        let copy = prune_one(context, library, &mut names).map(ByteBuf::from);
        copy.map_err(|reason| format!("{} cannot be used: {reason}", library.display()))
    };
    libraries.iter().map(copy).collect()
}

fn is_defined(function: FunctionValue) -> bool {
    !function.as_global_value().is_declaration()
}

/// Keeps every overload of `names`, and what those use. Adds the names that they leave undefined.
fn prune_one(
    context: &Context,
    library: &Path,
    names: &mut BTreeSet<String>,
) -> Result<Vec<u8>, String> {
    let buffer = MemoryBuffer::create_from_file(library).map_err(|error| error.to_string())?;
    let full =
        raw::parse_lazily(context, buffer).ok_or("it is not bitcode that LLVM 22 can read")?;
    // Writing the bitcode would assemble it, and so read any file that it includes.
    if raw::has_file_scope_assembly(&full) {
        return Err("it has file-scope assembly".into());
    }
    let pruned = context.create_module("pruned");
    pruned.set_triple(&full.get_triple());
    pruned.set_data_layout(&full.get_data_layout());
    let functions = full.get_functions().filter(|function| is_defined(*function));
    for (global, ty) in functions
        .map(|function| (function.as_global_value(), function.get_type()))
        .chain(raw::function_aliases(&full))
    {
        let symbol = global.get_name().to_string_lossy().into_owned();
        if !matches!(global.get_linkage(), Linkage::Internal | Linkage::Private) {
            // The linker copies such a function only if something declares it.
            global.set_linkage(Linkage::LinkOnceODR);
            if names.contains(source_name(&symbol)) {
                pruned.add_function(&symbol, ty, None);
            }
        }
    }
    pruned.link_in_module(full).map_err(|error| error.to_string())?;
    let undefined = pruned.get_functions().filter(|function| !is_defined(*function));
    names.extend(
        undefined.map(|function| source_name(&function.get_name().to_string_lossy()).into()),
    );
    let bitcode = pruned.write_bitcode_to_memory();
    // Bitcode is whole words, and inkwell adds a terminator.
    Ok(bitcode.as_slice()[..bitcode.get_size() / 4 * 4].to_vec())
}
