//! What `stats` and `isa` share: compiling for each GPU, and reporting what went wrong.

use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::Severity;
use wavelens_codegen::{Build, Cancel, Detail, Wanted};

use super::inputs::Inputs;
use super::output::Shown;
use super::{Status, check};
use crate::project::Analysed;
use crate::report::Report;

/// Compiles for each chosen GPU, and gives the errors, and what else explains a missing kernel.
pub(super) fn build_all(
    inputs: &Inputs,
    given: &Path,
    analysed: &Analysed,
    kernel: Option<&str>,
    detail: Detail,
) -> (Vec<(usize, Build)>, Vec<Shown>) {
    let (project, cancel) = (&inputs.project, Cancel::default());
    let has_kernel = |gpu: &usize| {
        let mut kernels = analysed.program.unit_of(*gpu).kernels().map(|own| own.decl.name_text());
        kernel.is_none_or(|wanted| {
            wanted.contains("_block_invoke") || kernels.any(|name| name == wanted)
        })
    };
    let build = |gpu: usize| {
        let own = &analysed.program.profile.gpus[gpu];
        if !own.has_back_end() {
            inputs.note(format!(
                "{} has no figures, because LLVM's back end does not work for it",
                own.name
            ));
        }
        let build = |detail| {
            project.compiler().build(&Wanted { kernel, ..analysed.wanted(gpu, detail, &cancel) })
        };
        // Without line information the back end's errors would have no place.
        let placed = |first: Build| {
            if first.diagnostics.is_empty() || detail.lines {
                Ok(first)
            } else {
                build(Detail { lines: true, ..detail })
            }
        };
        let is_crash =
            |first: &Build| first.diagnostics.iter().any(|own| own.code == "compiler-crash");
        Some((
            gpu,
            inputs.available(
                build(detail)
                    .and_then(|first| if is_crash(&first) { Ok(first) } else { placed(first) }),
            )?,
        ))
    };
    let gpus = analysed.compilable(project).indices().filter(has_kernel).collect_vec();
    let builds: Vec<(usize, Build)> = gpus.into_par_iter().filter_map(build).collect();
    let found = builds.iter().flat_map(|(gpu, build)| {
        let report = Report::new(project, analysed, *gpu, build.libraries.as_ref());
        let broken = build.kernels.iter().flat_map(|kernel| report.broken_budgets(kernel));
        let launches = broken.filter(|fault| fault.code == "work-group-size");
        build.diagnostics.iter().cloned().chain(launches).collect_vec()
    });
    let mut diagnostics = analysed.diagnostics(project, found);
    diagnostics.retain(|own| {
        own.severity == Severity::Error
            || ["compiler-crash", "incomplete-libraries", "build-option", "configuration"]
                .contains(&&*own.code)
    });
    (builds, check::show(inputs, given, analysed, diagnostics, true))
}

/// Shows the faults, and gives the status of a command that found `count` kernels.
pub(super) fn conclude(
    inputs: &Inputs,
    faults: &[Shown],
    count: usize,
    kernel: Option<&str>,
    names: &[&str],
) -> Result<Status> {
    faults
        .iter()
        .unique_by(|own| (&own.at.file, own.at.line, &own.message))
        .for_each(|own| anstream::eprintln!("{}\n", own.render()));
    let has_errors = faults.iter().any(|own| own.severity == Severity::Error);
    let is_short = inputs.report_gaps() | inputs.report_unavailable("error")
        || faults.iter().any(|own| own.code == "compiler-crash");
    match kernel {
        Some(wanted) if count == 0 && !has_errors && !is_short && !names.contains(&wanted) => {
            let nearest = wavelens_analysis::suggest::nearest(wanted, names.iter().copied());
            let known = if nearest.is_empty() { names } else { &nearest[..] };
            bail!(
                "no kernel is named `{wanted}`; there is {}",
                if known.is_empty() {
                    "none".into()
                } else {
                    known.iter().unique().take(8).join(", ")
                }
            )
        }
        _ if has_errors => Ok(Status::Faults),
        _ if is_short || count == 0 && !names.is_empty() => Ok(Status::CouldNotRun),
        _ => Ok(Status::Clean),
    }
}
