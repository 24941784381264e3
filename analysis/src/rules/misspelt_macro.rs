//! Conditions that test something very like a feature macro.

use std::sync::LazyLock;

use itertools::Itertools;

use super::Rule;
use super::extension_pragma::is_known_extension;
use super::remedy::suggest_spelling;
use crate::diagnostic::{Diagnostic, Severity};
use crate::gpu::macro_definitions;
use crate::program::Unit;
use crate::support::{Cancellation, Cancelled, suggest};
use crate::text::{Sources, defines};

pub static MISSPELT_MACRO: Rule = Rule {
    code: "misspelt-macro",
    severity: Severity::Warning,
    page: "A condition tests a name that is one slip from a feature macro, as `HAS_FMAF` is from \
           `__HAS_FMAF__`, and that nothing in the project defines. The fix corrects the name.",
};

/// Real, though no chosen GPU may define them.
const DEFINED_ELSEWHERE: [&str; 2] = ["FP_FAST_FMA_HALF", "__OPENCL_CPP_VERSION__"];

static FEATURE_MACROS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    const STARTS: [&str; 6] =
        ["cl_khr", "cl_amd", "__opencl_c_", "__HAS_", "FP_FAST_", "__OPENCL_C_"];
    let predefined = macro_definitions().iter().flat_map(|(_, all)| all).map(|(name, _)| *name);
    let features = predefined.filter(|name| STARTS.iter().any(|start| name.starts_with(start)));
    let others =
        ["__OPENCL_VERSION__", "__IMAGE_SUPPORT__", "__ENDIAN_LITTLE__", "__FAST_RELAXED_MATH__"];
    features.chain(others).unique().collect()
});

fn intended(name: &str) -> Option<&'static str> {
    let core = name.trim_matches('_');
    let is_slip = |feature: &&str| {
        let feature_core = feature.trim_matches('_');
        feature_core.eq_ignore_ascii_case(core)
            || feature_core.len().abs_diff(core.len()) <= 1
                && feature_core.get(..2) == core.get(..2)
                && strsim::osa_distance(feature_core, core) == 1
    };
    let found = FEATURE_MACROS.iter().copied().filter(is_slip).min_by_key(|feature| {
        (feature.trim_matches('_') != core, !suggest::is_anagram(feature, name))
    })?;
    let is_real = FEATURE_MACROS.contains(&name)
        || DEFINED_ELSEWHERE.contains(&name)
        || is_known_extension(name);
    (!is_real).then_some(found)
}

pub(super) fn check(
    unit: &Unit,
    sources: &dyn Sources,
    cancellation: Cancellation,
) -> Result<Vec<Diagnostic>, Cancelled> {
    let expanded = &unit.expanded;
    let undefined =
        expanded.tests.iter().filter(|test| test.definition.is_none() && !test.is_undef);
    let mut diagnostics = Vec::new();
    for (name, tests) in undefined.into_group_map_by(|test| test.name.symbol.text()) {
        cancellation.check()?;
        let Some(feature) = intended(&name).filter(|_| expanded.incomplete_from.is_none()) else {
            continue;
        };
        let is_defined_here =
            expanded.file_ids().any(|file| defines(&expanded.source(file).text, &name));
        if is_defined_here || sources.project_defines(&expanded.main.path, &name) {
            continue;
        }
        for range in tests
            .iter()
            .filter_map(|test| expanded.spelling(&test.name))
            .map(|span| expanded.resolve(span))
        {
            let mut diagnostic = MISSPELT_MACRO.at(
                range.clone(),
                expanded.class,
                format!("nothing defines `{name}`"),
            );
            suggest_spelling(&mut diagnostic, &[feature], Some(range));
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
    fn near_misses_are_corrected() {
        check(
            "",
            "#ifdef HAS_FMAF\n#endif\n#if defined(cl_khr_fp46) || OPENCL_VERSION > 120\n#endif",
            expect![[r#"
                1 «HAS_FMAF» Warning misspelt-macro: nothing defines `HAS_FMAF`; did you mean `__HAS_FMAF__`?
                3 «cl_khr_fp46» Warning misspelt-macro: nothing defines `cl_khr_fp46`; did you mean `cl_khr_fp64`?
                3 «OPENCL_VERSION» Warning misspelt-macro: nothing defines `OPENCL_VERSION`; did you mean `__OPENCL_VERSION__`?"#]],
        );
        check_fix(
            "",
            "#ifndef __HAS_FMAF\n#endif",
            "Change",
            expect![[r#"
            #ifndef __HAS_FMAF__
            #endif"#]],
        );
    }

    #[test]
    fn real_and_project_macros_are_silent() {
        check_silent(
            "cedar",
            "#if defined(cl_khr_fp64) || defined(cl_amd_fp64) || defined(FP_FAST_FMA) || DEBUG\n#endif",
        );
        check_silent(
            "",
            "#ifdef HAS_FMAF\n#endif\n//- host.c\nconst char *options = \"-D HAS_FMAF\";",
        );
    }
}
