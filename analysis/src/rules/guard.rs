//! Conditions that keep code from the GPUs which cannot take it, and that the chosen compiler can test.

use itertools::Itertools;

use crate::builtins::{TargetBuiltin, target_builtins};
use crate::gpu::{Gpu, GpuSet, processors};
use crate::preprocess::Profile;

/// `None` where the compiler does not define `name` on just the GPUs that have it.
pub(super) fn for_macro(profile: &Profile, name: &str) -> Option<String> {
    let is_true_to_gpu = |gpu: &Gpu| {
        let has_it = gpu.defines(name, profile.options.standard);
        profile.facts_of(gpu).is_none_or(|facts| facts.definition(name).is_some() == has_it)
    };
    profile.gpus.iter().all(is_true_to_gpu).then(|| format!("#ifdef {name}"))
}

/// For a builtin that clang takes on `failing` though LLVM then fails, so that `__has_builtin` of
/// that name says nothing.
pub(super) fn against_failure(
    profile: &Profile,
    builtin: &TargetBuiltin,
    failing: GpuSet,
) -> Option<String> {
    if failing.is_empty() {
        return None;
    }
    let test = |gpu: &Gpu| {
        let own_macro = format!("__{}__", gpu.processor.name.replace('-', "_"));
        match profile.facts_of(gpu).is_none_or(|facts| facts.definition(&own_macro).is_some()) {
            true => Some(format!("!defined({own_macro})")),
            false => by_other_builtin(profile, builtin, gpu),
        }
    };
    let tests = profile.gpus.iter().filter(|gpu| builtin.fails_on(gpu)).map(test);
    Some(format!("#if {}", tests.collect::<Option<Vec<_>>>()?.iter().unique().join(" && ")))
}

/// A test of another builtin, which is false on `failing` and true wherever `builtin` works.
fn by_other_builtin(profile: &Profile, builtin: &TargetBuiltin, failing: &Gpu) -> Option<String> {
    let options = &profile.options;
    let working = processors().iter().filter(|gpu| builtin.works_on(gpu, options)).collect_vec();
    let has = |other: &TargetBuiltin, gpu| other.missing_feature(gpu, options).is_none();
    let separates = |other: &&TargetBuiltin| {
        // The tables are LLVM 22's, and an older compiler may not have the builtin at all.
        let compiler_agrees = |gpu: &Gpu| {
            let facts = profile.facts_of(gpu);
            facts.is_none_or(|facts| facts.has_builtin(other.name) == has(other, gpu.processor))
        };
        working.iter().all(|gpu| has(other, gpu) != has(other, failing.processor))
            && profile.gpus.iter().all(compiler_agrees)
    };
    let other = target_builtins().iter().find(separates)?;
    let not = if has(other, failing.processor) { "!" } else { "" };
    Some(format!("{not}__has_builtin({})", other.name))
}
