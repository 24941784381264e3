//! `wavelens check`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::rules::is_lisp;
use wavelens_codegen::{Cancel, Compiler, Detail, Failure, Pass};

use super::coverage::{self, Depth, FileCoverage};
use super::inputs::{Choices, Inputs};
use super::output::{self, Shown};
use super::{Status, sarif};
use crate::project::Analysed;
use crate::report::Report;

#[derive(Args)]
pub struct Check {
    /// How far to go: our analysis alone, clang's front end too, or code generation too
    #[arg(long, default_value = "backend")]
    depth: Depth,
    #[arg(long, default_value = "text")]
    format: Format,
    /// A variant from wavelens.toml
    #[arg(long)]
    variant: Option<String>,
    /// Files, or folders to look for OpenCL files in
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    choices: Choices,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

impl Check {
    pub(super) fn run(self) -> Result<Status> {
        let inputs = Inputs::new(&self.paths, self.choices)?;
        let mistakes = inputs.configuration_mistakes();
        let files = if mistakes.is_empty() { &inputs.files[..] } else { &[] };
        let checked: Vec<Result<Checked>> = output::with_progress(files.len(), |bar| {
            let check = |path: &PathBuf| {
                bar.set_message(output::printable(&path.to_string_lossy()));
                let analysed = inputs.analyse(&inputs.subject(path)?, self.variant.as_ref())?;
                let (diagnostics, mut coverage) = diagnose(inputs, &analysed, self.depth);
                coverage.file = path.display().to_string();
                bar.inc(1);
                let units = analysed.program.units.iter();
                let kernels = units.flat_map(|unit| unit.kernels());
                Ok(Checked {
                    shown: show(inputs, path, &analysed, diagnostics, self.format == Format::Text),
                    kernels: kernels.map(|kernel| kernel.decl.name_text().into()).collect(),
                    coverage,
                })
            };
            files.par_iter().map(check).collect()
        });
        let (checked, unreadable): (Vec<_>, Vec<_>) = checked.into_iter().partition_result();
        let (mut found, mut kernels, mut covered) = (Vec::new(), BTreeSet::new(), Vec::new());
        for file in checked {
            found.extend(file.shown);
            kernels.extend(file.kernels);
            covered.push(file.coverage);
        }
        let is_configured = mistakes.is_empty();
        let layers = std::slice::from_ref(&inputs.layer);
        let configs = inputs.configs().into_iter().filter(|_| is_configured);
        let unknown = configs
            .flat_map(|config| inputs.project.unknown_kernel_sections(&config, layers, &kernels));
        let of_settings = mistakes.into_iter().chain(unknown).map(|mistake| {
            Shown::new(mistake, &Default::default(), &|path| inputs.spell(path, None))
        });
        // A header's fault is found again by every file that includes it.
        let shown = of_settings
            .chain(found)
            .unique_by(|own| (own.at.file.clone(), own.at.line, own.at.column, own.message.clone()))
            .collect_vec();

        let unreadable = unreadable.iter().map(|error| format!("{error:#}")).unique();
        let mut gaps = inputs.gaps.iter().cloned().chain(unreadable).collect_vec();
        let summary = coverage::summary(&covered, self.depth, !gaps.is_empty());
        let summary = format!("{}; {summary}\n", output::tally(&shown));
        gaps.extend(coverage::gap_messages(&covered));
        if gaps.is_empty() && is_configured && covered.iter().all(|file| file.left_alone.is_some())
        {
            gaps.push("nothing was checked".into());
        }
        match self.format {
            Format::Json => output::print_json(&shown)?,
            Format::Sarif => output::print_json(&sarif::log(&shown, &gaps))?,
            Format::Text => {
                output::print_styled(&shown.iter().map(|own| own.render() + "\n\n").join(""))?
            }
        }
        gaps.iter().for_each(|gap| output::complain("error", gap));
        match self.format {
            Format::Text => output::print(&summary)?,
            _ => anstream::eprint!("{summary}"),
        }
        Ok(match shown.iter().any(|own| own.severity == Severity::Error) {
            true if is_configured => Status::Faults,
            false if gaps.is_empty() => Status::Clean,
            _ => Status::CouldNotRun,
        })
    }
}

struct Checked {
    shown: Vec<Shown>,
    kernels: Vec<String>,
    coverage: FileCoverage,
}

/// `searches` says whether to look through the project for fixes, which takes a while.
pub(super) fn show(
    inputs: &Inputs,
    given: &Path,
    analysed: &Analysed,
    diagnostics: Vec<Diagnostic>,
    searches: bool,
) -> Vec<Shown> {
    let spell = |path: &Path| inputs.spell(path, Some((given, &analysed.focus.path)));
    let show = |mut diagnostic: Diagnostic| {
        if searches && inputs.files.len() <= 20 {
            diagnostic.fixes = inputs.project.fixes(analysed, &diagnostic);
        }
        Shown::new(diagnostic, &analysed.program.profile.gpus, &spell)
    };
    diagnostics.into_iter().map(show).collect()
}

fn diagnose(inputs: &Inputs, analysed: &Analysed, depth: Depth) -> (Vec<Diagnostic>, FileCoverage) {
    let (project, cancel, program) = (&inputs.project, Cancel::default(), &analysed.program);
    let chosen = &program.profile.gpus;
    let left_alone = match () {
        _ if analysed.settings.is_excluded => Some("excluded by the settings"),
        _ if is_lisp(&program.main) => Some("left alone as Common Lisp"),
        _ => None,
    };
    if left_alone.is_some() {
        let coverage = FileCoverage { left_alone, ..FileCoverage::default() };
        return (analysed.diagnostics(project, []), coverage);
    }
    let mut gpus = analysed.compilable(project);
    // Each GPU on which the work stopped short, with the cause.
    let mut short: Vec<(usize, String)> = Vec::new();
    let cause = |gpu: usize, among: &[Diagnostic]| {
        let stops = |fault: &&Diagnostic| {
            fault.gpus.contains(gpu)
                && (fault.severity == Severity::Error
                    || ["compiler-crash", "incomplete-libraries"].contains(&&*fault.code))
        };
        among.iter().find(stops).map(|fault| fault.message.fault.clone())
    };
    let ours = analysed.own_diagnostics(project);
    let blocked = (chosen.all() - gpus).indices();
    short.extend(blocked.map(|gpu| (gpu, cause(gpu, ours).unwrap_or_default())));
    let mut found: Vec<Diagnostic> = Vec::new();
    let unavailable = |failure: Failure| match failure {
        Failure::Unavailable(_) => format!("{failure}; `--depth analysis` needs no compiler"),
        _ => failure.to_string(),
    };
    if depth >= Depth::Frontend {
        let front_end = |group: GpuSet| {
            let (unit, limits) = (program.unit_of(group.first()), analysed.settings.limits);
            (group, project.compiler().front_end(unit, group, Pass::Whole, limits, &cancel))
        };
        let groups = Compiler::front_end_groups(program, gpus).into_par_iter();
        for (group, outcome) in groups.map(front_end).collect::<Vec<_>>() {
            let stop = match outcome {
                Ok(said) => {
                    let is_cut = said.iter().any(|fault| fault.code == "compiler-crash");
                    let stop = cause(group.first(), &said);
                    found.extend(said);
                    stop.filter(|_| is_cut || depth == Depth::Backend)
                }
                Err(failure) => Some(unavailable(failure)),
            };
            if let Some(stop) = stop {
                gpus = gpus - group;
                short.extend(group.indices().map(|gpu| (gpu, stop.clone())));
            }
        }
    }
    let mut kernels = Vec::new();
    if depth == Depth::Backend {
        let back_end = |gpu: usize| {
            let wanted = analysed.wanted(gpu, Detail { lines: true, ..Detail::default() }, &cancel);
            (gpu, project.compiler().build(&wanted))
        };
        let builds = gpus.indices().collect_vec().into_par_iter().map(back_end);
        for (gpu, outcome) in builds.collect::<Vec<_>>() {
            let build = match outcome {
                Ok(build) => build,
                Err(failure) => {
                    short.push((gpu, unavailable(failure)));
                    continue;
                }
            };
            let report = Report::new(project, analysed, gpu, build.libraries.as_ref());
            found.extend(build.kernels.iter().flat_map(|kernel| report.broken_budgets(kernel)));
            kernels.push(build.kernels.iter().filter(|kernel| report.is_shown(kernel)).count());
            let mut written = program.unit_of(gpu).kernels().map(|kernel| kernel.decl.name_text());
            let lost = written.find(|name| build.kernels.iter().all(|kernel| kernel.name != *name));
            let stop = cause(gpu, &build.diagnostics).or(lost.map(|name| match () {
                _ if chosen[gpu].has_back_end() => format!("`{name}` has no figures"),
                _ => "LLVM's back end does not work for it; use `--depth frontend`".into(),
            }));
            short.extend(stop.map(|stop| (gpu, stop)));
            found.extend(build.diagnostics);
        }
    }
    let diagnostics = analysed.diagnostics(project, found);
    let is_explained = |gpu: usize, cause: &str| {
        let mut errors = diagnostics.iter().filter(|fault| fault.severity == Severity::Error);
        !cause.contains("`--depth")
            && errors.any(|error| error.gpus.contains(gpu) && error.code != "budget")
    };
    let coverage = FileCoverage {
        gpus: chosen.iter().map(|gpu| gpu.name.clone()).collect(),
        has_budget: analysed.settings.has_budget(),
        kernels: kernels.into_iter().min().unwrap_or(0),
        has_stopped: !short.is_empty(),
        gaps: (short.into_iter().filter(|(gpu, cause)| !is_explained(*gpu, cause)))
            .map(|(gpu, cause)| (chosen[gpu].name.clone(), cause))
            .collect(),
        ..FileCoverage::default()
    };
    (diagnostics, coverage)
}
