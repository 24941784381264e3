//! The step that gets the compiler's diagnostics, without making code.

use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::{Diagnostic, Severity, across_compilers};
use wavelens_analysis::gpu::{GpuId, GpuSet};
use wavelens_analysis::rules::compiler::CONFIGURATION;
use wavelens_analysis::semantic::{ItemId, ItemSet};
use wavelens_codegen::{Detail, Failure, Scope};

use super::run::{Run, warning};
use crate::project::Analysis;

/// Below this many tokens, leaving bodies out saves less than a second run costs.
const WORTH_SKIPPING: u32 = 8000;

/// In a large program, checks the edited functions by themselves. Returns whether it did.
pub fn check_edited(run: Run) -> bool {
    let (analysis, unit) = (run.analysis(), run.analysis().program.active());
    let Some(known) = run.ledger(|ledger| ledger.checked_items.clone()) else { return false };
    let is_edited = |item: ItemId| {
        !known.contains(&unit.item(item).hash(&unit.expanded))
            && unit.expanded.source(unit.item_span(item).file).path == analysis.focus.path
    };
    let mut kept = ItemSet::new(unit.globals.items.end());
    for item in unit.globals.items.ids().iter().filter(|item| is_edited(*item)) {
        kept.insert(item);
    }
    let skipped = unit.functions().filter(|function| !kept[function.item]);
    let skipped = skipped.map(|function| unit.item(function.item).tokens);
    let is_worthwhile = skipped.map(|tokens| tokens.len()).sum::<u32>() > WORTH_SKIPPING
        && kept.iter().next().is_some()
        && unit.profile.options.cpp_standard.is_none();
    let groups = groups(analysis, analysis.compilable(run.project));
    let Some(&group) =
        groups.first().filter(|group| is_worthwhile && group.contains(GpuId::ACTIVE))
    else {
        return false;
    };
    let edited = kept.iter().map(|item| unit.expanded.resolve(unit.item_span(item))).collect_vec();
    let is_inside = |found: &Diagnostic| edited.iter().any(|item| item.contains(&found.range));
    // A failure is met again, and reported, by the pass over the whole.
    let Ok(found) = diagnose(run, group, Scope::Only(&kept)) else { return false };
    run.ledger(|ledger| {
        ledger.front_end.retain(|old| old.gpus != group || !is_inside(old));
        ledger.front_end.extend(found.into_iter().filter(is_inside));
    });
    true
}

/// Checks the whole program on each GPU for which that has not been done.
pub fn check(run: Run, scope: Scope) {
    let (analysis, unit) = (run.analysis(), run.analysis().program.active());
    let Some(checked) = run.ledger(|ledger| ledger.checked) else { return };
    let groups = groups(analysis, analysis.compilable(run.project) - checked);
    let on_group = |group: &GpuSet| (*group, diagnose(run, *group, scope));
    // An editor's passes share the cores with its previews, and must not wait for a pool.
    let outcomes: Vec<_> = match run.project.files.can_change() {
        true => groups.iter().map(on_group).collect(),
        false => groups.par_iter().map(on_group).collect(),
    };
    if run.snapshot.cancel.is_cancelled() {
        return;
    }
    let items = unit.globals.items.iter().map(|item| item.hash(&unit.expanded)).collect();
    run.ledger(|ledger| {
        ledger.front_end.retain(|old| !(old.gpus & checked).is_empty());
        for (group, outcome) in outcomes {
            match outcome {
                Ok(found) => ledger.front_end.extend(found),
                Err(failure) => {
                    ledger.front_end.extend(warning(&failure, analysis.program.start(), group));
                    ledger.front_end_failures.push((group, failure));
                }
            }
        }
        (ledger.checked, ledger.checked_items) = (analysis.program.profile.gpus.all(), items);
    });
}

fn diagnose(run: Run, group: GpuSet, scope: Scope) -> Result<Vec<Diagnostic>, Failure> {
    let unsaved = if run.analysis().may_read_more() { run.unsaved() } else { Vec::new() };
    let request = run.snapshot.build_request(run.project, group.first(), Detail::NONE, &unsaved);
    let compilers = &run.analysis().compilers;
    let found = run.analysis().compiler().diagnose(&request, group, scope)?;
    if !compilers.are_together() {
        return Ok(found);
    }
    let mut all = vec![(compilers.label(), found)];
    let mut failures = Vec::new();
    for other in compilers.each().skip(1) {
        match other.active().map(|compiler| compiler.diagnose(&request, group, scope)) {
            Some(Ok(found)) => all.push((other.label(), found)),
            Some(Err(Failure::Cancelled)) => return Err(Failure::Cancelled),
            Some(Err(failure)) => failures.push(Diagnostic {
                severity: Severity::Warning,
                compilers: vec![other.label()],
                ..CONFIGURATION.at(run.analysis().program.start(), group, failure.to_string())
            }),
            None => {}
        }
    }
    Ok([across_compilers(all), failures].concat())
}

/// Splits `gpus` into groups for which the front end says the same.
fn groups(analysis: &Analysis, gpus: GpuSet) -> Vec<GpuSet> {
    let (program, profile) = (&analysis.program, &analysis.program.profile);
    let key = |gpu: &GpuId| {
        let has = |name| profile.gpus[*gpu].defines(name, profile.options.standard);
        let class = program.unit_of(*gpu).expanded.class;
        // Each GPU that a compiler may not know has its own message.
        let may_be_unknown = analysis.compilers.are_together()
            || !analysis.compiler().is_llvm_22() && profile.facts_of(&profile.gpus[*gpu]).is_none();
        (
            class,
            has("cl_khr_byte_addressable_store"),
            has("__opencl_c_pipes"),
            may_be_unknown.then_some(*gpu),
        )
    };
    gpus.split_by(key)
}
