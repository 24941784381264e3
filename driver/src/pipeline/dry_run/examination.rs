//! Has the compiler lower the kernels that need a dry run, and runs them.

use std::hash::BuildHasher;

use itertools::Itertools;
use once_cell::unsync::Lazy;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::{GpuId, GpuSet};
use wavelens_analysis::reach::Reach;
use wavelens_analysis::rules::dry_run::{ALL, SLOW};
use wavelens_analysis::rules::most_work_items;
use wavelens_codegen::dry_run::ir::Module;
use wavelens_codegen::dry_run::{DryRun, MOST_UNREQUIRED, Memory};
use wavelens_codegen::{BLOCK_MARK, Detail, Failure};

use super::slow_accesses::Traffic;
use super::witness::{Witnesses, unknown_arguments};
use crate::pipeline::examined::{Examined, Found};
use crate::pipeline::run::Run;
use crate::project::Analysis;

#[derive(Default)]
pub struct Results {
    pub kernels: Vec<Examined>,
    pub found: Vec<Found>,
    pub failures: Vec<(GpuSet, Failure)>,
}

pub fn examine(run: Run, known: &[Examined]) -> Results {
    let (analysis, mut results) = (run.analysis(), Results::default());
    let is_wanted = !analysis.has_guesses()
        && ALL.iter().chain(&SLOW).any(|rule| !analysis.settings.is_off(rule.code));
    let fit = analysis
        .compilable(run.project)
        .iter()
        .filter(|gpu| is_wanted && !analysis.is_half_typed(run.project, *gpu));
    for gpus in groups(analysis, fit.collect()) {
        if let Err(failure) = examine_group(run, gpus, known, &mut results) {
            results.failures.push((gpus, failure));
        }
    }
    let is_replaced = |old: &Examined| {
        results.kernels.iter().any(|new| (&new.name, new.gpus) == (&old.name, old.gpus))
    };
    let was_current = known
        .iter()
        .filter(|old| (old.is_current || results.kernels.is_empty()) && !is_replaced(old));
    let spare = was_current.map(|old| Examined { is_current: false, ..old.clone() }).collect_vec();
    results.kernels.extend(spare);
    results
}

/// Splits `gpus` into groups that run the same code in the same way.
fn groups(analysis: &Analysis, gpus: GpuSet) -> Vec<GpuSet> {
    let key = |gpu: &GpuId| {
        let unit = analysis.program.unit_of(*gpu);
        let target = &unit.profile.gpus[*gpu];
        (unit.expanded.class, target.is_amdgcn(), target.wave_size(&unit.profile.options))
    };
    gpus.split_by(key)
}

fn examine_group(
    run: Run,
    gpus: GpuSet,
    known: &[Examined],
    results: &mut Results,
) -> Result<(), Failure> {
    let (analysis, gpu) = (run.analysis(), gpus.first());
    let (unit, settings, hashes) =
        (analysis.program.unit_of(gpu), &analysis.settings, run.hashes(gpu));
    let wave_size = unit.profile.gpus[gpu].wave_size(&unit.profile.options);
    let launches = |name: &str| {
        let kernel = unit.kernels().find(|kernel| kernel.decl.name_text() == name);
        let most = kernel.and_then(|kernel| most_work_items(&unit.item(kernel.item).head_tree));
        settings.launches(name, most.map_or(MOST_UNREQUIRED, i64::unsigned_abs))
    };
    let key = |name: &str| {
        rustc_hash::FxBuildHasher.hash_one((hashes.of(name), launches(name), wave_size))
    };
    let mut wanted = Vec::new();
    for kernel in unit.kernels() {
        let name = kernel.decl.name_text();
        results.found.extend(unknown_arguments(analysis, unit, kernel, gpus));
        let is_same =
            |old: &&Examined| old.name == *name && old.gpus == gpus && old.key == key(&name);
        match known.iter().find(is_same).filter(|_| hashes.is_separable) {
            Some(old) => results.kernels.push(Examined { is_current: true, ..old.clone() }),
            None => wanted.push(kernel),
        }
    }
    // In C++ only the compiler knows the kernels.
    if wanted.is_empty() && !analysis.may_read_more() {
        return Ok(());
    }
    let kept =
        hashes.is_separable.then(|| Reach::new(unit).from(wanted.iter().map(|kernel| kernel.item)));
    let unsaved = if analysis.may_read_more() { run.unsaved() } else { Vec::new() };
    let request = run.snapshot.build_request(run.project, gpu, Detail::LINES, &unsaved);
    let mut ir = analysis.compiler().unoptimised_ir(&request, kept.as_ref())?;
    if ir.is_none() && kept.is_some() {
        // It may be only the text without the other bodies that is refused.
        ir = analysis.compiler().unoptimised_ir(&request, None)?;
    }
    // The front end's own pass reports why it refuses a program.
    let Some(ir) = ir else { return Ok(()) };
    let module = Module::new(&ir);
    let (mut dry_run, mut witnesses) =
        (DryRun::new(&module, wave_size), Lazy::new(|| Witnesses::new(analysis, unit, gpus)));
    let is_wanted = |name: &String| match hashes.is_separable {
        true => wanted.iter().any(|kernel| kernel.decl.name_text() == **name),
        false => !name.contains(BLOCK_MARK),
    };
    for name in dry_run.kernels().into_iter().filter(is_wanted) {
        let examination =
            dry_run.examine(&name, &launches(&name), &|| run.snapshot.cancel.is_cancelled());
        let mut found =
            examination.faults.into_iter().map(|fault| witnesses.found(&name, fault)).collect_vec();
        let coverage =
            examination.coverage.into_iter().map(|covered| witnesses.anchored(covered)).collect();
        let is_shown = |found: &&Found| settings.adjust(found.diagnostic.clone()).is_some();
        let is_hint = |found: &&Found| found.diagnostic.severity == Severity::Hint;
        let hint_count = found.iter().filter(is_shown).filter(is_hint).count();
        let fault_count = found.iter().filter(is_shown).count() - hint_count;
        let kernel = unit.kernels().find(|kernel| kernel.decl.name_text() == name);
        for (kernel, (launch, samples)) in
            kernel.into_iter().cartesian_product(&examination.samples)
        {
            if !samples.is_empty() {
                let arguments = settings.launch(
                    &name,
                    samples.iter().any(|sample| {
                        sample.memory == Memory::Local && sample.element_bytes.is_none()
                    }),
                );
                let local_bytes = examination
                    .local_bytes
                    .saturating_add(arguments.local_bytes.unwrap_or(0).into());
                let slow = Traffic { unit, kernel, launch, samples, local_bytes }
                    .diagnostics(gpus, &mut witnesses);
                let wanted =
                    slow.into_iter().filter(|diagnostic| !settings.is_off(&diagnostic.code));
                found.extend(wanted.map(|diagnostic| Found {
                    diagnostic,
                    kernel: name.clone(),
                    race: None,
                }));
            }
        }
        // A silenced fault comes back with an edit of a comment, which changes no token.
        let key = if found.is_empty() { key(&name) } else { 0 };
        results.kernels.push(Examined {
            key,
            name,
            gpus,
            is_current: true,
            fault_count,
            hint_count,
            coverage,
        });
        found.into_iter().for_each(|found| add(&mut results.found, found));
    }
    Ok(())
}

/// One place gets one warning of a kind, whichever kernels and GPUs show it.
fn add(all: &mut Vec<Found>, new: Found) {
    let kind = |found: &Found| {
        let Diagnostic { range, code, severity, message, .. } = &found.diagnostic;
        // A count holds only for the GPUs that it was made for.
        let count = (*severity == Severity::Info).then(|| message.fault.clone());
        (range.clone(), code.clone(), *severity, count)
    };
    match all.iter_mut().find(|old| kind(old) == kind(&new)) {
        Some(old) => old.diagnostic.gpus |= new.diagnostic.gpus,
        None => all.push(new),
    }
}
