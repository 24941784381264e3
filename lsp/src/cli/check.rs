//! `wavelens check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_codegen::{Cancel, Compiler, Detail, Pass};

use super::inputs::{Choices, Inputs};
use super::output::{self, Shown};
use super::{Status, sarif};
use crate::project::Analysed;
use crate::report::Report;

#[derive(Args)]
pub struct Check {
    /// How far to go: our analysis alone, clang's front end too, or code generation too [default: backend]
    #[arg(long)]
    depth: Option<Depth>,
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

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum Depth {
    Analysis,
    Frontend,
    Backend,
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
        let checked: Vec<Result<(Vec<Shown>, bool)>> = output::with_progress(files.len(), |bar| {
            let check = |path: &PathBuf| {
                bar.set_message(path.display().to_string());
                let analysed = inputs.analyse(&inputs.subject(path)?, self.variant.as_ref())?;
                let diagnostics = diagnose(inputs, &analysed, self.depth.unwrap_or(Depth::Backend));
                bar.inc(1);
                Ok((
                    show(inputs, path, &analysed, diagnostics, self.format == Format::Text),
                    analysed.settings.has_budget(),
                ))
            };
            files.par_iter().map(check).collect()
        });
        let (checked, unreadable): (Vec<_>, Vec<_>) = checked.into_iter().partition_result();
        let has_budget = checked.iter().any(|(_, has_budget)| *has_budget);
        let mistakes = mistakes
            .into_iter()
            .map(|own| Shown::new(own, &Default::default(), &|path| inputs.spell(path, None)));
        // A header's fault is found again by every file that includes it.
        let all = mistakes.chain(checked.into_iter().flat_map(|(shown, _)| shown));
        let shown = all
            .unique_by(|own| (own.at.file.clone(), own.at.line, own.at.column, own.message.clone()))
            .collect_vec();

        match self.format {
            Format::Json => output::print_json(&shown)?,
            Format::Sarif => output::print_json(&sarif::log(&shown))?,
            Format::Text => {
                let summary = format!(
                    "{} in {} file{}\n",
                    output::tally(&shown),
                    files.len(),
                    if files.len() == 1 { "" } else { "s" }
                );
                output::print(
                    &shown
                        .iter()
                        .map(|own| own.render() + "\n\n")
                        .chain([summary])
                        .collect::<String>(),
                )?;
            }
        }
        unreadable
            .iter()
            .map(|error| format!("{error:#}"))
            .unique()
            .for_each(|error| output::complain("error", &error));
        // Without a compiler the analysis still counts, unless the compiler's part was asked for.
        let needs_compiler = self.depth.is_some() || has_budget;
        let is_short = inputs.report_unavailable(if needs_compiler { "error" } else { "warning" })
            && needs_compiler;
        Ok(match shown.iter().any(|own| own.severity == Severity::Error) {
            _ if is_short || files.is_empty() || !unreadable.is_empty() => Status::CouldNotRun,
            true => Status::Faults,
            false => Status::Clean,
        })
    }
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

fn diagnose(inputs: &Inputs, analysed: &Analysed, depth: Depth) -> Vec<Diagnostic> {
    let (project, cancel) = (&inputs.project, Cancel::default());
    let mut gpus = analysed.compilable(project);
    let mut found: Vec<Diagnostic> = Vec::new();
    if depth >= Depth::Frontend {
        let front_end = |group: GpuSet| {
            let unit = analysed.program.unit_of(group.first());
            inputs
                .available(project.compiler().front_end(
                    unit,
                    group,
                    Pass::Whole,
                    analysed.settings.limits,
                    &cancel,
                ))
                .unwrap_or_default()
        };
        found.par_extend(
            Compiler::front_end_groups(&analysed.program, gpus)
                .into_par_iter()
                .flat_map_iter(front_end),
        );
    }
    if depth == Depth::Backend {
        let stops =
            |own: &&Diagnostic| own.severity == Severity::Error || own.code == "compiler-crash";
        gpus = found.iter().filter(stops).fold(gpus, |left, own| left - own.gpus);
        let back_end = |gpu: usize| {
            let wanted = analysed.wanted(gpu, Detail { lines: true, ..Detail::default() }, &cancel);
            let build = inputs.available(project.compiler().build(&wanted)).unwrap_or_default();
            let report = Report::new(project, analysed, gpu, build.libraries.as_ref());
            let budgets =
                build.kernels.iter().flat_map(|kernel| report.broken_budgets(kernel)).collect_vec();
            build.diagnostics.into_iter().chain(budgets)
        };
        found.par_extend(gpus.indices().collect_vec().into_par_iter().flat_map_iter(back_end));
    }
    analysed.diagnostics(project, found)
}
