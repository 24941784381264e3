//! Finds the calls that enqueue or query a block, before the optimiser inlines them.

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::TargetData;
use inkwell::types::BasicTypeEnum;
use wavelens_codegen::protocol::EnqueueFacts;

use super::raw::{self, Value};

/// The literal's size, alignment and function come before the captures.
const HEADER_FIELDS: usize = 3;

pub fn find(context: &Context, bitcode: &[u8]) -> Result<Vec<EnqueueFacts>, String> {
    let module = Module::parse_bitcode_from_buffer(&raw::borrow(bitcode), context)
        .map_err(|error| error.to_string())?;
    let layout = TargetData::create(&module.get_data_layout().as_str().to_string_lossy());
    let mut found = Vec::new();
    for handle in module.get_globals().map(|global| Value::of(&global)) {
        let symbol = handle.name();
        let Some(name) = symbol.strip_suffix(".runtime.handle") else { continue };
        let Some(kernel) = module.get_function(name) else { continue };
        let Some(BasicTypeEnum::StructType(literal)) =
            kernel.get_first_param().map(|literal| literal.get_type())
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
        let body = module.get_function(name.trim_end_matches("_kernel"));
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
    Ok(found)
}
