//! Pragmas that enable an extension which is not there.

use super::Rule;
use super::remedy::suggest_spelling;
use crate::diagnostic::{Diagnostic, Message, Severity};
use crate::gpu::{GpuId, macro_availability, queried_names, query};
use crate::program::Unit;
use crate::support::{Cancellation, Cancelled, suggest};

pub static EXTENSION_PRAGMA: Rule = Rule {
    code: "extension-pragma",
    severity: Severity::Warning,
    page: "A pragma enables an extension that clang does not know, or that some chosen GPUs lack. The \
           compiler ignores such a pragma.",
};

pub(super) fn is_known_extension(name: &str) -> bool {
    query("pragma", name).or(query("extension", name)).is_some()
}

pub(super) fn check(unit: &Unit, cancellation: Cancellation) -> Result<Vec<Diagnostic>, Cancelled> {
    let (expanded, standard) = (&unit.expanded, unit.profile.options.standard);
    let mut diagnostics = Vec::new();
    for pragma in expanded.pragmas.iter() {
        let Some(name) =
            pragma.extension.filter(|(_, enables)| *enables).map(|(name, _)| name.text())
        else {
            continue;
        };
        cancellation.check()?;
        let range = expanded.resolve(pragma.span);
        if is_known_extension(&name) {
            let availability = macro_availability(&name);
            let lacking = expanded.class - unit.profile.gpus.within(availability.under(standard));
            let newer = |gpu_id: GpuId| {
                availability
                    .first_standard(&unit.profile.gpus[gpu_id])
                    .filter(|first| *first > standard)
            };
            diagnostics.extend(lacking.iter().map(|gpu_id| {
                let message = match newer(gpu_id) {
                    Some(first) => {
                        Message::from(format!("the pragma enables {name}, which needs {first}"))
                    }
                    None => Message::lacking(format!("the pragma enables {name}"))
                        .advise(format!("guard it with `#ifdef {name}`")),
                };
                EXTENSION_PRAGMA.at(range.clone(), crate::gpu::GpuSet::only(gpu_id), message)
            }));
        } else if name != "all" {
            let message = format!("clang knows no extension `{name}`, and ignores the pragma");
            let mut diagnostic = EXTENSION_PRAGMA.at(range.clone(), expanded.class, message);
            let mut known: Vec<&str> = queried_names("pragma").collect();
            known.sort_unstable();
            if let Some(best) =
                suggest::nearest(&name, known).first().filter(|_| range.text() == name)
            {
                suggest_spelling(&mut diagnostic, &[best], Some(range));
            }
            diagnostics.push(diagnostic);
        }
    }
    Ok(diagnostics)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn absent_extensions_are_named() {
        let text = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n_Pragma(\"OPENCL EXTENSION cl_khr_subgroups : enable\")";
        check(
            "cedar barts gfx900",
            text,
            expect![[r#"
            1 «cl_khr_fp64» Warning extension-pragma: the pragma enables cl_khr_fp64, which cedar and barts lack; guard it with `#ifdef cl_khr_fp64`
            2 «_Pragma("OPENCL EXTENSION cl_khr_subgroups : enable")» Warning extension-pragma: the pragma enables cl_khr_subgroups, which cedar and barts lack; guard it with `#ifdef cl_khr_subgroups`
            2 «_Pragma("OPENCL EXTENSION cl_khr_subgroups : enable")» Warning extension-pragma: the pragma enables cl_khr_subgroups, which needs CL2.0 (on gfx900)"#]],
        );
        check_silent("gfx900 -cl-std=CL2.0", text);
    }

    #[test]
    fn a_misspelt_extension_is_corrected() {
        check_fix(
            "",
            "#pragma OPENCL EXTENSION cl_khr_fp61 : enable",
            "fp16",
            expect!["#pragma OPENCL EXTENSION cl_khr_fp16 : enable"],
        );
    }
}
