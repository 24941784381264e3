//! Which GPU families a kernel can run on, and what excludes the others.

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Severity};
use crate::gpu::GpuSet;
use crate::program::Program;
use crate::support::suggest;

/// For a program analysed for every GPU, with its diagnostics: where the kernel runs, and each
/// reason why it does not elsewhere. `None` if it has errors that no GPU escapes.
pub fn portability(
    program: &Program,
    diagnostics: &[Diagnostic],
    kernel: &str,
) -> Option<(String, Vec<String>)> {
    const MOST_REASONS: usize = 5;
    let gpus = &program.profile.gpus;
    let mut reasons: Vec<(String, GpuSet)> = Vec::new();
    for unit in &program.units {
        let class = unit.expanded.class;
        let Some(function) = unit.kernels().find(|function| function.decl.name_text() == kernel)
        else {
            reasons.push(("a conditional leaves the kernel out".into(), class));
            continue;
        };
        let reached = unit.reach([function.item], |_| true);
        let unrelated = unit
            .functions()
            .filter(|other| !reached[other.item])
            .map(|other| unit.expanded.resolve(unit.item_span(other.item)))
            .collect_vec();
        let errors = diagnostics.iter().filter(|diagnostic| {
            diagnostic.severity == Severity::Error && !(diagnostic.gpus & class).is_empty()
        });
        let own_errors =
            errors.filter(|error| !unrelated.iter().any(|other| other.contains(&error.range)));
        reasons.extend(own_errors.map(|error| (error.message.fault.clone(), error.gpus & class)));
    }
    let names = |set: GpuSet| suggest::list(&gpus.describe(set), "and");
    let mut excluded = GpuSet::NONE;
    let mut lines = Vec::new();
    let merged =
        reasons.into_iter().into_grouping_map().fold(GpuSet::NONE, |all, _, set| all | set);
    for (reason, set) in
        merged.into_iter().sorted_by_key(|(reason, set)| (u32::MAX - set.len(), reason.clone()))
    {
        if !(set - excluded).is_empty() && lines.len() < MOST_REASONS {
            lines.push(format!("Not on {}: {}.", names(set), reason.replace('`', "")));
        }
        excluded |= set;
    }
    let runs_on =
        if excluded.is_empty() { "every AMD GPU".into() } else { names(gpus.all() - excluded) };
    (excluded != gpus.all()).then_some((runs_on, lines))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::Fixture;

    #[test]
    fn only_what_the_kernel_reaches_counts() {
        let fixture = Fixture::new(
            "all",
            "int wide(void) { double d; }\nkernel void a(void) { wide(); }\nkernel void b(void) {}",
        );
        let of = |kernel| {
            format!(
                "{:?}",
                super::portability(&fixture.program, &fixture.diagnostics(), kernel).unwrap()
            )
        };
        expect![[
            r#"("GCN, CDNA and RDNA", ["Not on the R600 family: double needs cl_khr_fp64."])"#
        ]]
        .assert_eq(&of("a"));
        expect![[r#"("every AMD GPU", [])"#]].assert_eq(&of("b"));
    }
}
