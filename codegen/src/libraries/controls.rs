//! The constants that tune ROCm's libraries to a GPU and its options, which come one file each.

use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::options::BuildOptions;

pub(crate) struct Control {
    /// The file that clang's driver links for it.
    pub file: String,
    /// The same as LLVM IR, for releases that are older than the GPU.
    pub definition: String,
}

pub(crate) fn code_object_version(gpu: &Gpu) -> u32 {
    if gpu.is_generic() { 6 } else { 5 }
}

/// Before GFX9, denormal floats are slow, and are flushed by default.
pub(crate) fn flushes_denormals(gpu: &Gpu, options: &BuildOptions) -> bool {
    options.has("-cl-denorms-are-zero") || !gpu.has_feature("gfx9-insts")
}

/// In the order in which clang's driver links them.
pub(crate) fn controls(gpu: &Gpu, options: &BuildOptions) -> Vec<Control> {
    let constant = |name: &str, ty: &str, value: u32| {
        format!(
            "@__oclc_{name} = linkonce_odr hidden local_unnamed_addr addrspace(4) constant {ty} {value}\n"
        )
    };
    let switch = |file: &str, name: &str, is_on: bool| Control {
        file: format!("oclc_{file}_{}.bc", if is_on { "on" } else { "off" }),
        definition: constant(name, "i8", is_on.into()),
    };
    let (wave_size, abi) = (gpu.wave_size(options), code_object_version(gpu) * 100);
    let mut wave = switch("wavefrontsize64", "wavefrontsize64", wave_size == 64);
    wave.definition += &constant("wavefrontsize_log2", "i32", wave_size.ilog2());
    let rounds_sqrt = options.has("-cl-fp32-correctly-rounded-divide-sqrt");
    vec![
        switch("daz_opt", "daz_opt", flushes_denormals(gpu, options)),
        switch("unsafe_math", "unsafe_math_opt", options.unsafe_math()),
        switch("finite_only", "finite_only_opt", options.finite_math()),
        switch("correctly_rounded_sqrt", "correctly_rounded_sqrt32", rounds_sqrt),
        wave,
        Control {
            file: format!("oclc_isa_version_{}.bc", gpu.processor.name.trim_start_matches("gfx")),
            definition: constant("ISA_version", "i32", gpu.isa_version()),
        },
        Control {
            file: format!("oclc_abi_version_{abi}.bc"),
            definition: constant("ABI_version", "i32", abi),
        },
    ]
}
