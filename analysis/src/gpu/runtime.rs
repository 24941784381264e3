//! What ROCm's OpenCL runtime tells the compiler about a device, beyond what clang knows of it.

use super::{Availability, Processor, ProcessorSet};
use crate::options::{BuildOptions, Standard};

pub const IMAGE_SUPPORT: &str = "__IMAGE_SUPPORT__";
const MAX_GLOBAL_VARIABLE_SIZE: &str = "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE";
const OPENCL_VERSION: &str = "__OPENCL_VERSION__";

/// The true value follows the card's memory. This one converts exactly to `int` and to `float`, so
/// that the guess draws no warning.
const ASSUMED_GLOBAL_VARIABLE_BYTES: u64 = 1 << 30;

/// The extensions that the runtime reports, and that clang knows but leaves off. The runtime only ever adds
/// to clang's own set. The generated tables are made with these on.
const ADDED_EXTENSIONS: [&str; 1] = ["cl_khr_depth_images"];

/// clang has these on, and the libraries define their functions, but the Linux runtime reports neither.
pub const UNREPORTED_EXTENSIONS: [&str; 2] = ["cl_khr_mipmap_image", "cl_khr_mipmap_image_writes"];

/// Each macro that the runtime defines, and where it does so by default.
pub fn runtime_macro_availability() -> [(&'static str, Availability); 3] {
    let from_2_0 = |standard| ProcessorSet::such_that(|_| standard >= Standard::Cl20);
    let with_images = ProcessorSet::such_that(Processor::has_images);
    [
        (OPENCL_VERSION, Availability::from_fn(|_| ProcessorSet::all())),
        (IMAGE_SUPPORT, Availability::from_fn(|_| with_images)),
        (MAX_GLOBAL_VARIABLE_SIZE, Availability::from_fn(from_2_0)),
    ]
}

impl Processor {
    /// The macros that the runtime defines, each with its value if this build has it.
    pub fn runtime_macros(&self, options: &BuildOptions) -> [(&'static str, Option<u64>); 3] {
        let has_globals = options.standard >= Standard::Cl20;
        [
            (OPENCL_VERSION, Some(self.runtime_version().into())),
            (IMAGE_SUPPORT, (self.has_images() && !options.hides_image_support).then_some(1)),
            (MAX_GLOBAL_VARIABLE_SIZE, has_globals.then_some(ASSUMED_GLOBAL_VARIABLE_BYTES)),
        ]
    }

    /// The extensions that the runtime turns on in clang.
    pub fn runtime_extensions(&self) -> &'static [&'static str] {
        if self.is_amdgcn() { &ADDED_EXTENSIONS } else { &[] }
    }

    /// The value of `__OPENCL_VERSION__`.
    pub fn runtime_version(&self) -> u32 {
        if self.has_feature("gfx9-insts") { 200 } else { 120 }
    }
}
