//! Images that compile, but that the device or its runtime cannot provide.

use super::Rule;
use super::part::{Findings, PartView};
use crate::builtins;
use crate::diagnostic::{Message, Severity};
use crate::gpu::{IMAGE_SUPPORT, UNREPORTED_EXTENSIONS};
use crate::semantic::{Decl, DeclFlags, Referent};
use crate::text::ItemRange;
use crate::types::TypeKind;

pub static MISSING_IMAGES: Rule = Rule {
    code: "missing-images",
    severity: Severity::Error,
    page: "A kernel takes an image or a sampler, and some chosen GPUs have no image instructions: \
           CDNA 3, CDNA 4 and GFX12.5. clang accepts it, and may drop most of the kernel, which \
           therefore gets no figures there. The file's other kernels keep theirs, unless the back end \
           refuses the whole program. The fix guards the kernel with `__IMAGE_SUPPORT__`.",
};

pub static RUNTIME_EXTENSION: Rule = Rule {
    code: "runtime-extension",
    severity: Severity::Info,
    page: "A builtin belongs to a mipmap extension. It compiles, and clang defines the extension's \
           macro, but ROCm on Linux does not report the extension to the host.",
};

/// What the analysis and the back end both say of a kernel that takes an image or a sampler.
pub fn needs_images(kernel: &str) -> Message {
    Message::lacking(format!("`{kernel}` needs image support"))
        .advise(format!("guard it with `#ifdef {IMAGE_SUPPORT}`, or use buffers"))
}

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    check_parameters(part, findings);
    check_mipmaps(part, findings);
}

/// Every image comes in through a kernel, so a helper that takes one is no fault by itself.
fn check_parameters(part: &PartView, findings: &mut Findings) {
    let is_kernel = |decl: &&Decl| decl.is(DeclFlags::KERNEL) && decl.is(DeclFlags::DEFINITION);
    let needs_support = |parameter: &&Decl| match parameter.ty.kind {
        TypeKind::Image(..) => true,
        TypeKind::Opaque(name) => name.text() == "sampler_t",
        _ => false,
    };
    for kernel in part.decls().filter(is_kernel) {
        let mut parameters = kernel.members.iter().map(|id| part.scope.decl(*id));
        if let Some(parameter) = parameters.find(needs_support) {
            let lacking = part.gpus_such_that(|gpu| !gpu.has_images());
            let message = needs_images(&kernel.name_text());
            findings
                .add(&MISSING_IMAGES, ItemRange::at(parameter.token), lacking, message)
                .guard(super::guard::for_macro(part.context.profile, IMAGE_SUPPORT));
        }
    }
}

fn check_mipmaps(part: &PartView, findings: &mut Findings) {
    for call in part.until_cancelled(part.tree.calls()) {
        let (Referent::Function(Some(chosen)), Some(function)) =
            (call.referent, builtins::function(call.name))
        else {
            continue;
        };
        let overload = &function.overloads(part.context.is_wide())[usize::from(chosen)];
        let mut needs = overload.needs.split(' ');
        if let Some(extension) = needs.find(|need| UNREPORTED_EXTENSIONS.contains(need)) {
            let having = overload.availability.under(part.context.standard());
            let compiling = part.gpus_such_that(|gpu| having.contains(gpu) && gpu.has_images());
            let message = format!(
                "this form of `{}` is of {extension}, which ROCm on Linux does not report",
                call.name
            );
            findings.add(&RUNTIME_EXTENSION, call.callee.range, compiling, message).if_reached();
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn each_kernel_is_reported_once() {
        let text = "typedef read_only image2d_t picture;
            int width(picture p) { return get_image_width(p); }
            kernel void reads(global int *out, picture in, write_only image2d_t more) { *out = width(in); }
            kernel void samples(sampler_t how) {}";
        check(
            "gfx90a gfx942 gfx1250",
            text,
            expect![[r#"
            3 «in» Error missing-images: `reads` needs image support, which gfx942 and gfx1250 lack; guard it with `#ifdef __IMAGE_SUPPORT__`, or use buffers
            4 «how» Error missing-images: `samples` needs image support, which gfx942 and gfx1250 lack; guard it with `#ifdef __IMAGE_SUPPORT__`, or use buffers"#]],
        );
        check_silent("cayman gfx600 gfx90a gfx1201", text);
    }

    #[test]
    fn what_no_kernel_takes_is_silent() {
        check_silent(
            "gfx942",
            "constant sampler_t nearest = CLK_FILTER_NEAREST;
            float4 pixel(image2d_t in) { return read_imagef(in, nearest, (int2)(0)); }
            kernel void elsewhere(image2d_t in);
            kernel void plain(global int *out) { *out = 1; }",
        );
    }

    #[test]
    fn the_guard_holds_only_where_there_are_images() {
        check_fix(
            "gfx90a gfx950",
            "kernel void k(image2d_t in) {\n}",
            "Guard",
            expect![[r#"
            #ifdef __IMAGE_SUPPORT__
            kernel void k(image2d_t in) {
            }
            #endif"#]],
        );
    }

    #[test]
    fn depth_images_are_there_and_mipmaps_are_noted() {
        let depth = "kernel void k(image2d_depth_t in, global float *out) { *out = read_imagef(in, (int2)(0)); }";
        check_silent("gfx600 gfx1100", depth);
        check_silent("gfx600 gfx1100 -cl-std=CL2.0", depth);
        let mipmap = "kernel void k(image2d_t in, sampler_t how) { read_imagef(in, how, (float2)(0), 1.0f); }";
        check(
            "-cl-std=CL2.0",
            mipmap,
            expect![
                "1 «read_imagef» Info runtime-extension: this form of `read_imagef` is of cl_khr_mipmap_image, which ROCm on Linux does not report"
            ],
        );
    }
}
