//! Says why a GPU lacks something: an extension is missing, or the standard is too old.

use super::Rule;
use super::part::{Findings, PartView};
use super::remedy::Remedy;
use crate::diagnostic::{Message, Severity};
use crate::gpu::{Availability, Gpu, GpuId, GpuSet};
use crate::options::Standard;
use crate::semantic::Context;
use crate::text::ItemRange;

pub static MISSING_EXTENSION: Rule = Rule {
    code: "missing-extension",
    severity: Severity::Error,
    page: "A type, builtin or construct needs an extension or feature that some chosen GPUs lack. Code \
           under a guard that excludes a GPU is silent for that GPU, and the fix adds such a guard.\n\n\
           This is stricter than clang in three places, where clang accepts code that cannot run: stores \
           of fewer than 32 bits without cl_khr_byte_addressable_store, 32-bit `atomic_` functions \
           without the int32 atomics extensions, and the pipe, enqueue and `to_global` functions under \
           CL2.0 on GPUs that have no generic address space.",
};

pub static NEEDS_STANDARD: Rule = Rule {
    code: "needs-standard",
    severity: Severity::Error,
    page: "A type, builtin or construct belongs to a newer OpenCL C than the one chosen, which is CL1.2 \
           by default. The fix sets `-cl-std` in wavelens.toml.",
};

pub(super) struct Lack {
    pub rule: &'static Rule,
    pub message: Message,
    pub gpus: GpuSet,
    pub standard: Option<Standard>,
    pub extension: Option<&'static str>,
}

/// The extensions that a built-in type or macro may hang on, between spaces.
pub fn extension_behind(name: &str) -> &'static str {
    const BY_FRAGMENT: [(&str, &str); 14] = [
        ("double", "cl_khr_fp64"),
        ("half", "cl_khr_fp16"),
        ("HALF_", "cl_khr_fp16"),
        ("_H", "cl_khr_fp16"),
        ("atomic_long", "cl_khr_int64_base_atomics"),
        ("atomic_ulong", "cl_khr_int64_base_atomics"),
        ("msaa", "cl_khr_gl_msaa_sharing"),
        ("image", "__opencl_c_images"),
        ("sampler", "__opencl_c_images"),
        ("reserve_id", "__opencl_c_pipes"),
        ("_t", "__opencl_c_device_enqueue"),
        ("sub_group", "cl_khr_subgroups"),
        ("seq_cst", "__opencl_c_atomic_order_seq_cst"),
        ("_devices", "__opencl_c_atomic_scope_all_devices"),
    ];
    let is_in = |fragment: &str| {
        if fragment.starts_with('_') {
            name.ends_with(fragment) && !name.starts_with("atomic")
        } else {
            name.contains(fragment)
        }
    };
    BY_FRAGMENT.iter().find(|(fragment, _)| is_in(fragment)).map_or("", |(_, extension)| extension)
}

/// Why the GPUs outside `availability` do not have `construct`, which may need any of `needs`.
pub(super) fn lacks(
    context: &Context,
    construct: &str,
    availability: &Availability,
    needs: &'static str,
) -> Vec<Lack> {
    let mut lacks: Vec<Lack> = Vec::new();
    let gpus = &context.profile.gpus;
    for gpu_id in context
        .gpus
        .iter()
        .filter(|gpu_id| !availability.under(context.standard()).contains(&gpus[*gpu_id]))
    {
        let lack = explain(context, construct, availability, needs, gpu_id);
        match lacks.iter_mut().find(|other| other.message == lack.message) {
            Some(other) => other.gpus |= lack.gpus,
            None => lacks.push(lack),
        }
    }
    lacks
}

fn explain(
    context: &Context,
    construct: &str,
    availability: &Availability,
    needs: &'static str,
    gpu_id: GpuId,
) -> Lack {
    let (gpu, current, gpus): (&Gpu, _, _) =
        (&context.profile.gpus[gpu_id], context.standard(), GpuSet::only(gpu_id));
    let is_absent = |need: &&str| !gpu.defines(need, current);
    if let Some(standard) = availability.first_standard(gpu).filter(|first| *first > current) {
        let extension =
            needs.split_whitespace().filter(|need| need.starts_with("cl_")).find(is_absent);
        let through = extension.map(|name| format!(" for {name}")).unwrap_or_default();
        let message = Message::from(format!(
            "{construct} needs {standard}{through}, but the standard is {current}"
        ));
        let message = message.advise(format!("build with -cl-std={standard}"));
        return Lack {
            rule: &NEEDS_STANDARD,
            message,
            gpus,
            standard: Some(standard),
            extension: None,
        };
    }
    // An extension that no standard would bring says more than one that CL2.0 would.
    let is_hopeless = |need: &&str| !gpu.defines(need, Standard::Cl20);
    let absent = || needs.split_whitespace().rev().filter(is_absent);
    let extension = absent().find(is_hopeless).or_else(|| absent().next());
    let mut message = match extension {
        Some(extension) => Message::lacking(format!("{construct} needs {extension}")),
        None => Message::lacking(format!("{construct} needs compiler support under {current}")),
    };
    if extension == Some("cl_khr_fp64")
        && context.profile.gpus.iter().any(|gpu| gpu.has_unused_fp64())
    {
        message = message.advise(
            "the high-end chips of the R600 family have the hardware, but LLVM does not use it",
        );
    }
    Lack { rule: &MISSING_EXTENSION, message, gpus, standard: None, extension }
}

/// Reports those of `gpus` that lack what is written at `range`. `construct` is only called if some do.
pub(super) fn require(
    part: &PartView,
    findings: &mut Findings,
    (range, gpus): (ItemRange, GpuSet),
    construct: impl FnOnce() -> String,
    availability: &Availability,
    needs: &'static str,
) {
    if (part.gpus_outside(availability.under(part.context.standard())) & gpus).is_empty() {
        return;
    }
    for lack in lacks(&part.context, &construct(), availability, needs) {
        let finding = findings.add(lack.rule, range, lack.gpus & gpus, lack.message);
        if let Some(standard) = lack.standard {
            finding.caused_by(standard.name()).remedy(Remedy::Standard(standard));
        } else if let Some(extension) = lack.extension {
            finding
                .caused_by(extension)
                .guard(super::guard::for_macro(part.context.profile, extension));
        }
    }
}
