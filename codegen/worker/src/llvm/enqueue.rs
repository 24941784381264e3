//! Finds the calls that enqueue or query a block, before the optimiser inlines them.

use inkwell::types::BasicTypeEnum;
use wavelens_codegen::protocol::EnqueueFacts;

use super::raw::Value;
use super::session::Loaded;

/// The literal's size, alignment and function come before the captures.
const HEADER_FIELDS: usize = 3;

pub fn find(loaded: &Loaded) -> Vec<EnqueueFacts> {
    let layout = loaded.machine.get_target_data();
    let mut found = Vec::new();
    for handle in loaded.module.get_globals().map(|global| Value::of(&global)) {
        let symbol = handle.name();
        let Some(name) = symbol.strip_suffix(".runtime.handle") else { continue };
        let Some(kernel) = loaded.module.get_function(name) else { continue };
        let Some(BasicTypeEnum::StructType(literal)) =
            kernel.get_first_param().map(|own| own.get_type())
        else {
            continue;
        };
        // Padding is an array, which a capture cannot be.
        let fields = (0..)
            .zip(literal.get_field_types())
            .skip(HEADER_FIELDS)
            .filter(|(_, ty)| !ty.is_array_type());
        let captures: Vec<_> = fields
            .filter_map(|(index, ty)| {
                Some((layout.offset_of_element(&literal, index)?, layout.get_abi_size(&ty)))
            })
            .collect();
        // The kernel itself has no debug information; the function that it wraps does.
        let body = loaded.module.get_function(name.trim_end_matches("_kernel"));
        for call in handle.using_instructions().into_iter().rev() {
            let (Some((runtime, _)), Some(caller)) = (call.call(), call.function()) else {
                continue;
            };
            found.push(EnqueueFacts {
                kernel: name.into(),
                handle: symbol.clone(),
                caller: caller.name().trim_start_matches("__clang_ocl_kern_imp_").into(),
                runtime_call: runtime.name(),
                call: call.location(),
                literal: body.and_then(|body| Value::of(&body).location()),
                literal_bytes: layout.get_abi_size(&literal),
                captures: captures.clone(),
                local_sizes: kernel.count_params() - 1,
            });
        }
    }
    found
}
