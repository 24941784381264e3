//! Calls of builtin functions, or of overloads, that some GPUs or standards lack.

use itertools::Itertools;

use super::availability::require;
use super::part::{Findings, PartView};
use crate::builtins::{self, Function, Overload};
use crate::gpu::macro_availability;
use crate::semantic::{Call, Referent};
use crate::types::Space;
use crate::types::overload::Choice;

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    let (context, standard) = (&part.context, part.context.standard());
    for call in part.until_cancelled(part.tree.calls()) {
        let (Referent::Function(chosen), Some(function)) =
            (call.referent, builtins::function(call.name))
        else {
            continue;
        };
        let overloads = function.overloads(context.is_wide());
        let overload = chosen.map(|index| &overloads[usize::from(index)]);
        if let Some(extension) = overload.and_then(|overload| unchecked_atomic(&call, overload)) {
            let at = (call.callee.range, context.gpus);
            require(
                part,
                findings,
                at,
                || format!("`{}`", call.name),
                &macro_availability(extension),
                extension,
            );
        }
        let having = overload
            .map_or_else(|| function.availability(), |overload| *overload.availability)
            .under(standard);
        let doubtful = part.gpus_outside(having);
        if doubtful.is_empty() {
            continue;
        }
        // Another overload may serve, through a conversion.
        let arguments = call.arguments.iter().map(|id| part.tree.argument(*id)).collect_vec();
        let lacking = part.gpus_such_that(|gpu| {
            !having.contains(gpu)
                && matches!(
                    function.choose_available(&arguments, gpu, context.standard()),
                    Choice::None
                )
        });
        let fewest_needs = || overloads.iter().min_by_key(|overload| overload.needs.len());
        if let Some(overload) = overload.or_else(fewest_needs) {
            let construct = || construct(part, &call, function, overload);
            require(
                part,
                findings,
                (call.callee.range, lacking),
                construct,
                overload.availability,
                overload.needs,
            );
        }
    }
}

/// The function, and the type that it is called on where other types would do.
fn construct(part: &PartView, call: &Call, function: &Function, overload: &Overload) -> String {
    let exists = !function.availability().under(part.context.standard()).is_empty();
    let is_particular = exists && function.needs().join(" ") != overload.needs;
    let pointee = overload.signature.parameters.iter().find_map(|parameter| parameter.pointee());
    match pointee.filter(|_| is_particular) {
        Some(target) if target.space == Space::Generic => {
            format!("`{}` on a generic pointer", call.name)
        }
        Some(target) => format!("`{}` on `{}`", call.name, target.value()),
        None if is_particular && part.context.is_wide() => format!("this form of `{}`", call.name),
        None => format!("`{}`", call.name),
    }
}

/// clang declares OpenCL 1.1's `atomic_add` and its kin even where the hardware has no atomics.
fn unchecked_atomic(call: &Call, overload: &Overload) -> Option<&'static str> {
    let is_extended = match call.name.text().strip_prefix("atomic_")? {
        "add" | "sub" | "xchg" | "inc" | "dec" | "cmpxchg" => false,
        "min" | "max" | "and" | "or" | "xor" => true,
        _ => return None,
    };
    Some(match (overload.signature.parameters.first()?.pointee()?.space, is_extended) {
        (Space::Local, false) => "cl_khr_local_int32_base_atomics",
        (Space::Local, true) => "cl_khr_local_int32_extended_atomics",
        (_, false) => "cl_khr_global_int32_base_atomics",
        (_, true) => "cl_khr_global_int32_extended_atomics",
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_silent};

    #[test]
    fn atomics_depend_on_the_type() {
        let text = "typedef long big;\nvoid f(global big *l, local int *i) {\n atom_add(l, 1);\n atom_max(l, 1);\n atom_add(i, 1);\n atomic_or(i, 1);\n}";
        check(
            "rv770 cayman gfx600",
            text,
            expect![[r#"
            3 «atom_add» Error missing-extension: `atom_add` on `long` needs cl_khr_int64_base_atomics, which rv770 and cayman lack
            4 «atom_max» Error missing-extension: `atom_max` on `long` needs cl_khr_int64_extended_atomics, which rv770 and cayman lack
            5 «atom_add» Error missing-extension: `atom_add` on `int` needs cl_khr_local_int32_base_atomics, which rv770 lacks
            6 «atomic_or» Error missing-extension: `atomic_or` needs cl_khr_local_int32_extended_atomics, which rv770 lacks"#]],
        );
        check_silent("gfx600 gfx1201", text);
    }

    #[test]
    fn newer_builtins_name_their_standard() {
        let text = "void f(void) {\n get_global_linear_id();\n get_sub_group_size();\n}";
        check(
            "",
            text,
            expect![[r#"
            2 «get_global_linear_id» Error needs-standard: `get_global_linear_id` needs CL2.0, but the standard is CL1.2; build with -cl-std=CL2.0
            3 «get_sub_group_size» Error needs-standard: `get_sub_group_size` needs CL2.0 for cl_khr_subgroups, but the standard is CL1.2; build with -cl-std=CL2.0"#]],
        );
        check_silent("-cl-std=CL2.0", text);
        check_silent("", "int ctz(int x) { return x; }\nint f(void) { return ctz(1); }");
    }

    #[test]
    fn one_line_with_one_cause_is_one_fault() {
        let text =
            "kernel void k(void) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }";
        check(
            "gfx600 gfx900 -cl-std=CL2.0",
            text,
            expect![
                "1 «enqueue_kernel» Error missing-extension: `enqueue_kernel` needs __opencl_c_device_enqueue, which gfx600 lacks"
            ],
        );
    }

    #[test]
    fn an_extension_that_no_gpu_has_is_named() {
        check(
            "-cl-std=CL2.0",
            "int f(int x) { return sub_group_shuffle(x, 1u); }",
            expect![
                "1 «sub_group_shuffle» Error missing-extension: `sub_group_shuffle` needs cl_khr_subgroup_shuffle, which gfx1100 lacks"
            ],
        );
    }

    #[test]
    fn a_double_literal_is_a_float_where_there_are_no_doubles() {
        check_silent("cedar", "float f(float x) { return pow(x, 2.0) + sqrt(2.0); }");
    }
}
