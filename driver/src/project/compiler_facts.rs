//! Gives the analysis the chosen compiler's own macros and builtins.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::{Cancelled, Profile, Program};
use wavelens_codegen::{Compiler, Limits};

/// An answer can open a branch with another question.
const MOST_ROUNDS: usize = 8;

/// Analyses again whenever the program asks something new, as `__has_attribute(x)`, that is true.
pub(super) fn analyse_with(
    compiler: &dyn Compiler,
    profile: Arc<Profile>,
    limits: Limits,
    analyse: impl Fn(Arc<Profile>) -> Result<Program, Cancelled>,
) -> Result<Program, Cancelled> {
    let mut program = analyse(with_facts(compiler, profile, &[], limits))?;
    for _ in 0..MOST_ROUNDS {
        let open = program.units.iter().flat_map(|unit| &unit.expanded.open_questions);
        let open = open.unique().cloned().collect_vec();
        if open.is_empty() {
            break;
        }
        let answered = with_facts(compiler, program.profile.clone(), &open, limits);
        if answered == program.profile {
            break;
        }
        program = analyse(answered)?;
    }
    Ok(program)
}

/// Where the compiler cannot say, the tables stay. A compile meets the same failure, and reports it.
fn with_facts(
    compiler: &dyn Compiler,
    mut profile: Arc<Profile>,
    questions: &[String],
    limits: Limits,
) -> Arc<Profile> {
    if compiler.is_llvm_22() {
        return profile;
    }
    let ask = |gpu: &Gpu| {
        Some((gpu.name.clone(), compiler.facts(gpu, &profile.options, questions, limits).ok()?))
    };
    // An edit must not wait for a pool, which only the first run over many GPUs has use for.
    let facts = match profile.gpus.len() {
        ..=4 => profile.gpus.iter().filter_map(ask).collect(),
        _ => profile.gpus.par_iter().filter_map(ask).collect(),
    };
    Arc::make_mut(&mut profile).facts = facts;
    profile
}
