//! `wavelens check`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::{self, Severity};
use wavelens_driver::pipeline;
use wavelens_driver::report::baseline_file::BaselineFile;
use wavelens_driver::report::text::printable;

use super::coverage::{self, FileCoverage};
use super::diagnostics::{PlacedDiagnostic, distinct, tally};
use super::gate::Comparison;
use super::inputs::{self, Choices, Inputs};
use super::jobs::{Job, Variants};
use super::output::{self, Status};
use super::sarif;

#[derive(Args)]
pub struct Check {
    /// How far to go: our analysis alone, clang's front end and the dry run too, or code generation too
    #[arg(long, default_value = "backend")]
    depth: Depth,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Fail on a kernel with fewer waves or more spills than `stats --save-baseline` saved
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    variants: Variants,
    /// OpenCL files or hosts, folders to look for them in, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    choices: Choices,
}

#[derive(Clone, Copy, ValueEnum)]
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
        let depth = match self.depth {
            Depth::Analysis => pipeline::Depth::Analysis,
            Depth::Frontend => pipeline::Depth::FrontEnd,
            Depth::Backend => pipeline::Depth::BackEnd,
        };
        ensure!(
            self.baseline.is_none() || depth == pipeline::Depth::BackEnd,
            "--baseline needs figures, and so --depth backend"
        );
        let baseline = self.baseline.as_deref().map(BaselineFile::read).transpose()?;
        let compilers = inputs.compilers.each().collect_vec();
        let mistakes = inputs.configuration_mistakes();
        let files = if mistakes.is_empty() { &inputs.files[..] } else { &[] };
        let (jobs, parts) =
            if mistakes.is_empty() { self.variants.jobs(inputs)? } else { Default::default() };
        let checked: Vec<Result<Checked>> = output::with_progress(jobs.len(), |bar| {
            let check = |job: &Job| {
                let path = &job.file;
                bar.set_message(printable(&path.to_string_lossy()));
                let run = |compiler| -> Result<_> {
                    let snapshot = inputs.snapshot(inputs.request(job, compiler)?)?;
                    Ok(pipeline::Outcome::checked(&inputs.project, snapshot, depth))
                };
                let outcomes = match &compilers[..] {
                    [only] => vec![run(only)?],
                    several => several.par_iter().map(run).collect::<Result<_>>()?,
                };
                bar.inc(1);
                let units = outcomes.iter().flat_map(|outcome| &outcome.analysis().program.units);
                let kernels = units.flat_map(|unit| unit.kernels());
                let focus = outcomes[0].analysis().focus.written_path();
                let mut comparison = Comparison::default();
                let found = outcomes.iter().map(|outcome| {
                    let label = outcome.analysis().compilers.label_among_several();
                    if let Some(baseline) = &baseline {
                        comparison.add(outcome, baseline, &|file| {
                            inputs.spell(file, Some((path, &focus)))
                        });
                    }
                    let regressions = std::mem::take(&mut comparison.regressions);
                    (label.unwrap_or_default(), [outcome.diagnostics.clone(), regressions].concat())
                });
                let found = diagnostic::merge(diagnostic::across_compilers(found.collect()));
                Ok(Checked {
                    shown: inputs.place(
                        path,
                        outcomes[0].analysis(),
                        found,
                        self.format == Format::Text,
                    ),
                    comparison,
                    kernels: kernels.map(|kernel| kernel.decl.name_text().into()).collect(),
                    coverage: Some(FileCoverage::of_all(&path.display().to_string(), &outcomes)),
                })
            };
            inputs::in_parallel(&jobs, |job| &job.file, check)
        });
        let hosts: Vec<_> = files.par_iter().filter_map(|file| check_calls(inputs, file)).collect();
        let (checked, unreadable): (Vec<_>, Vec<_>) =
            checked.into_iter().chain(hosts).partition_result();
        let (mut found, mut kernels, mut covered) = (Vec::new(), BTreeSet::new(), Vec::new());
        let (mut compared, mut new) = (0, Vec::new());
        for file in checked {
            compared += file.comparison.compared;
            new.extend(file.comparison.new);
            found.extend(file.shown);
            kernels.extend(file.kernels);
            covered.extend(file.coverage);
        }
        let is_configured = mistakes.is_empty();
        let layers = std::slice::from_ref(&inputs.layer);
        let configs = inputs.configs().into_iter().filter(|_| is_configured);
        let unknown = configs.flat_map(|config| {
            let unknown = inputs.project.unknown_kernel_sections(&config, layers, &kernels);
            unknown.into_iter().chain(inputs.project.unmatched_file_sections(&config, files))
        });
        let of_settings = mistakes.into_iter().chain(unknown).map(|mistake| {
            PlacedDiagnostic::new(mistake, &Default::default(), &|path| inputs.spell(path, None))
        });
        let shown = distinct(of_settings.chain(found));

        let unreadable = unreadable.iter().map(|error| format!("{error:#}")).unique();
        let mut gaps = inputs.gaps.iter().cloned().chain(unreadable).collect_vec();
        let summary =
            coverage::summary((&covered, parts), depth, &inputs.compilers, !gaps.is_empty());
        gaps.extend(coverage::gap_messages(&covered));
        if gaps.is_empty() && is_configured && covered.iter().all(|file| file.left_alone.is_some())
        {
            gaps.push("nothing was checked".into());
        }
        if compared == 0 && !new.is_empty() {
            gaps.push("the baseline has none of these kernels, for these GPUs and variants".into());
        } else if !new.is_empty() {
            output::complain("note", &format!("the baseline lacks {}", output::some_of(&new)));
        }
        let tally =
            if shown.is_empty() && !gaps.is_empty() { "incomplete".into() } else { tally(&shown) };
        let summary = format!("{tally}; {summary}\n");
        match self.format {
            Format::Json => output::print_json(&shown)?,
            Format::Sarif => output::print_json(&sarif::log(&shown, &gaps))?,
            Format::Text => {
                output::print_styled(&shown.iter().map(|found| found.render() + "\n\n").join(""))?
            }
        }
        coverage::assumptions(&covered).for_each(|text| output::complain("warning", &text));
        coverage::notes(&covered).for_each(|text| output::complain("note", &text));
        gaps.iter().for_each(|gap| output::complain("error", gap));
        match self.format {
            Format::Text => output::print(&summary)?,
            _ => anstream::eprint!("{summary}"),
        }
        Ok(match shown.iter().any(|found| found.severity == Severity::Error) {
            true if is_configured => Status::Faults,
            false if gaps.is_empty() => Status::Clean,
            _ => Status::CouldNotRun,
        })
    }
}

struct Checked {
    shown: Vec<PlacedDiagnostic>,
    kernels: Vec<String>,
    comparison: Comparison,
    coverage: Option<FileCoverage>,
}

/// `None` for a file that is no host.
fn check_calls(inputs: &Inputs, file: &Path) -> Option<Result<Checked>> {
    let (project, host) = (&inputs.project, inputs.host(file)?);
    Some(inputs.request(&Job { file: file.into(), ..Job::default() }, &inputs.compilers).map(
        |request| {
            let (settings, spell) = (project.host_settings(&request), |path: &Path| {
                inputs.spell(path, Some((file, &request.focus.path)))
            });
            let found =
                project.host_diagnostics(&project.link(&host, &request), &request).into_iter();
            Checked {
                shown: found
                    .map(|found| PlacedDiagnostic::new(found, &settings.profile().gpus, &spell))
                    .collect(),
                kernels: Vec::new(),
                comparison: Comparison::default(),
                // Its programs stand for it, if it has any.
                coverage: host
                    .programs
                    .is_empty()
                    .then(|| FileCoverage::of_host(&file.display().to_string(), &settings)),
            }
        },
    ))
}
