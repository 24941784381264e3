//! What each GPU has, for the command line's matrix and the editors' picker.

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_analysis::builtins;
use wavelens_analysis::gpu::{self, Processor, ProcessorSet, macro_availability};
use wavelens_analysis::options::{BuildOptions, Standard};
use wavelens_analysis::text::OwnedSymbol;

/// Each column's name, and the macro or target feature behind it.
pub const COLUMNS: [(&str, &str); 10] = [
    ("fp64", "cl_khr_fp64"),
    ("fp16", "cl_khr_fp16"),
    ("atom32", "cl_khr_global_int32_base_atomics"),
    ("atom64", "cl_khr_int64_base_atomics"),
    ("fma", "__HAS_FMAF__"),
    ("fastfma", "FP_FAST_FMAF"),
    ("subgroups", "cl_khr_subgroups"),
    ("enqueue", "__opencl_c_device_enqueue"),
    ("dpp", "dpp"),
    ("mfma", "mai-insts"),
];

/// The processors that have `name` under CL2.0, if it is anything that some may have.
pub fn having(name: &str) -> Option<ProcessorSet> {
    let name = COLUMNS
        .iter()
        .find(|(column, _)| column.eq_ignore_ascii_case(name))
        .map_or(name, |(_, feature)| feature);
    let builtin = || {
        builtins::target_builtin(name).map(|builtin| {
            ProcessorSet::such_that(|gpu| builtin.works_on(gpu, &BuildOptions::default()))
        })
    };
    let function = || {
        builtins::function(OwnedSymbol::new(name).symbol())
            .map(|builtin| builtin.availability().under(Standard::Cl20))
    };
    let listed = macro_availability(name).under(Standard::Cl20)
        | ProcessorSet::such_that(|gpu| gpu.has_feature(name));
    let is_known = !listed.is_empty()
        || gpu::query("pragma", name).or(gpu::query("extension", name)).is_some();
    builtin().or_else(function).or(is_known.then_some(listed))
}

fn extensions(processor: &Processor) -> impl Iterator<Item = &'static str> {
    gpu::extensions().filter(|name| processor.defines(name, Standard::Cl20)).sorted()
}

pub fn describe(gpu: &Processor) -> Value {
    json!({
        "name": gpu.name,
        "aliases": gpu.aliases,
        "family": gpu.family().name,
        "family_title": gpu.family().title,
        "products": gpu.products().collect_vec(),
        "wave_size": gpu.wave_size(&BuildOptions::default()),
        "lds_bytes": gpu.local_memory,
        "has_figures": gpu.has_back_end(),
        "extensions": extensions(gpu).collect_vec(),
        "target_features": gpu.features().collect_vec(),
    })
}
