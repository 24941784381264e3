//! The steps and options with which ROCm's OpenCL runtime builds a program.

use std::path::Path;

use super::protocol::{Action, Version};
use crate::clang::arguments::{UNOPTIMISED_TEXT, Words};
use crate::clang::engine::{Product, Run};
use crate::compiler::BuildRequest;
use crate::libraries::{code_object_version, flushes_denormals};

/// What the Linux runtime reports for every GPU, but for cl_khr_depth_images, which it holds back.
const EXTENSIONS: &str = "+cl_khr_fp64,+cl_khr_global_int32_base_atomics,\
    +cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,\
    +cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,\
    +cl_khr_3d_image_writes,+cl_khr_byte_addressable_store,+cl_khr_fp16,+cl_khr_gl_sharing,\
    +cl_amd_device_attribute_query,+cl_amd_media_ops,+cl_amd_media_ops2,+cl_khr_image2d_from_buffer,\
    +cl_khr_subgroups,+cl_amd_copy_buffer_p2p,+cl_amd_assembly_program";

/// From ROCm 6.2 the runtime has the libraries linked within the first step.
const LINKS_WHILE_COMPILING: Version = Version { major: 2, minor: 8 };

pub(super) struct Steps<'a> {
    pub run: &'a Run<'a>,
    pub version: Version,
    pub llvm_major: u32,
}

pub(super) fn for_modes(request: &BuildRequest) -> Words {
    let mut words = Words::for_modes(request);
    words.split("-Wno-unused-command-line-argument");
    if !request.target().has_feature("gfx10-insts") {
        words.split("-mcumode -mwavefrontsize64");
    }
    words
}

impl Steps<'_> {
    /// `header` goes before the program's own options, and `texts` after them.
    pub fn list(
        &self,
        header: Words,
        texts: Words,
        file_list: Option<&Path>,
    ) -> Vec<(Action, Vec<String>)> {
        let run = self.run;
        let mut first = self.optimising();
        first.0.extend(header.0);
        first.split(&format!("-Xclang -cl-ext={EXTENSIONS} -mllvm -amdgpu-prelink"));
        first.add_source(run, file_list);
        first.0.extend(texts.0);
        // The runtime's source lies in a folder of comgr's, where ours would not find its includes.
        first.include(&run.request.unit.expanded.main.path);
        let (action, flags) = match run.product {
            Product::Macros => (Action::Preprocess, "-dM"),
            Product::Diagnostics { .. } => (Action::Compile, "-fsyntax-only"),
            Product::UnlinkedIr | Product::DryRunIr => (Action::Compile, UNOPTIMISED_TEXT),
            Product::LinkedIr | Product::OptimisedIr | Product::Assembly => {
                return self.through_link(first);
            }
        };
        first.split(flags);
        vec![(action, first.0)]
    }

    fn through_link(&self, mut first: Words) -> Vec<(Action, Vec<String>)> {
        let link = (Action::Link, self.controls());
        let mut steps = match self.version >= LINKS_WHILE_COMPILING {
            true if self.run.libraries.is_empty() => {
                vec![(Action::CompileWithLibraries, first.0), link]
            }
            true => {
                first.split("-Xclang -mlink-builtin-bitcode-postopt");
                vec![(Action::Compile, first.0)]
            }
            // Its first step cannot link after it has optimised, so it has no use for other libraries.
            false if self.run.product == Product::LinkedIr => return Vec::new(),
            false => {
                vec![(Action::Compile, first.0), (Action::AddLibraries, self.controls()), link]
            }
        };
        let mut last = self.optimising();
        match self.run.product {
            Product::LinkedIr => last.split(UNOPTIMISED_TEXT),
            Product::OptimisedIr => last.split("-emit-llvm"),
            _ => {}
        }
        last.add_back_end(self.run, || self.llvm_major);
        steps.push((Action::MakeAssembly, last.0));
        steps
    }

    fn optimising(&self) -> Words {
        let mut words = for_modes(self.run.request);
        words.add_flags(self.run);
        words.split("-cl-kernel-arg-info");
        if self.run.request.unit.profile.options.has("-cl-fast-relaxed-math") {
            words.split("-D__FAST_RELAXED_MATH__=1 -cl-unsafe-math-optimizations");
        }
        words
    }

    /// The variants of the libraries.
    fn controls(&self) -> Vec<String> {
        let (gpu, options) = (self.run.request.target(), &self.run.request.unit.profile.options);
        let switches = [
            ("correctly_rounded_sqrt", options.has("-cl-fp32-correctly-rounded-divide-sqrt")),
            ("daz_opt", self.version < LINKS_WHILE_COMPILING && flushes_denormals(gpu, options)),
            ("finite_only", options.finite_math()),
            ("unsafe_math", options.unsafe_math()),
            ("wavefrontsize64", gpu.wave_size(options) == 64),
        ];
        let on = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.to_owned());
        on.chain([format!("code_object_v{}", code_object_version(gpu))]).collect()
    }
}
