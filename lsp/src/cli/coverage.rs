//! What `check` checked and what it could not, for its last lines and its exit status.

use std::collections::BTreeMap;

use itertools::Itertools;
use wavelens_analysis::diagnostic::Severity;
use wavelens_analysis::gpu::GpuId;
use wavelens_analysis::rules::is_lisp;
use wavelens_analysis::support::suggest::list;
use wavelens_codegen::{Compiler, Failure};
use wavelens_driver::compilers::ChosenCompilers;
use wavelens_driver::figures::{Reason, State};
use wavelens_driver::pipeline::{Depth, GpuFigures, Outcome};
use wavelens_driver::settings::Resolved;

use super::output::{counted, some_of};

/// One job's share.
#[derive(Default)]
pub struct FileCoverage {
    file: String,
    /// Why it is none of our business, as when the settings exclude it.
    pub left_alone: Option<&'static str>,
    gpus: Vec<String>,
    has_budget: bool,
    has_unchosen_variants: bool,
    /// Whether it took a captured neighbour's options.
    has_borrowed: bool,
    /// The kernels that have figures on every GPU.
    kernels: usize,
    /// Whether anything stopped it short of the depth.
    has_stopped: bool,
    /// What did, each with its GPU, unless that is an error which is shown.
    gaps: Vec<(String, String)>,
    /// Why the chosen compiler did not say what it predefines, where nothing else needed it.
    without_facts: Vec<String>,
    /// The kernels in which the dry run gave up, each with the cause.
    given_up: Vec<(String, String)>,
    /// Why a program in strings is not compiled, where that is no fault of its own.
    unsupplied: Vec<String>,
}

impl FileCoverage {
    /// From one outcome for each compiler.
    pub fn of_all(file: &str, outcomes: &[Outcome]) -> Self {
        let each = outcomes.iter().map(|outcome| Self::of(file.into(), outcome));
        let both = |first: Self, second: Self| Self {
            kernels: first.kernels.min(second.kernels),
            has_stopped: first.has_stopped || second.has_stopped,
            gaps: [first.gaps, second.gaps].concat(),
            without_facts: [first.without_facts, second.without_facts].concat(),
            given_up: [first.given_up, second.given_up].concat(),
            ..first
        };
        each.reduce(both).unwrap_or_default()
    }

    /// For one that has only calls.
    pub fn of_host(file: &str, settings: &Resolved) -> Self {
        Self {
            file: file.into(),
            left_alone: settings.is_excluded.then_some("excluded by the settings"),
            gpus: settings.profile().gpus.iter().map(|gpu| gpu.name.clone()).collect(),
            ..Self::default()
        }
    }

    fn of(file: String, outcome: &Outcome) -> Self {
        let (analysis, gpus) = (outcome.analysis(), &outcome.analysis().program.profile.gpus);
        let left_alone = match () {
            _ if analysis.settings.is_excluded => Some("excluded by the settings"),
            _ if analysis.is_switched_off => Some("not included under these options"),
            _ if is_lisp(&analysis.program.main) => Some("left alone as Common Lisp"),
            _ => None,
        };
        if left_alone.is_some() {
            return Self { file, left_alone, ..Self::default() };
        }
        let has_error = |gpu: GpuId| {
            let mut errors =
                outcome.diagnostics.iter().filter(|found| found.severity == Severity::Error);
            errors.any(|error| error.gpus.contains(gpu) && error.code != "budget")
        };
        let gap = |(gpu, shortfall): (GpuId, &Option<Reason>)| {
            let cause = match shortfall.as_ref()? {
                Reason::Failed(Failure::Unavailable(cause)) if analysis.compiler().is_llvm_22() => {
                    format!("{cause}; `--depth analysis` needs no compiler")
                }
                Reason::Failed(Failure::Unavailable(cause)) => cause.clone(),
                Reason::HostSupplies(_) => return None,
                _ if has_error(gpu) => return None,
                reason @ Reason::NoBackEnd => format!("{reason}; use `--depth frontend`"),
                reason => match analysis.compilers.label_among_several() {
                    Some(compiler) => format!("{reason} [with {compiler}]"),
                    None => reason.to_string(),
                },
            };
            Some((gpus[gpu].name.clone(), cause))
        };
        let exact = |figures: &GpuFigures| {
            let (report, kernels) = (figures.report(), figures.kernels.iter());
            kernels
                .filter(|kernel| kernel.figures.state() == State::Exact && report.is_shown(kernel))
                .count()
        };
        let unchecked_bound = |(gpu, figures): (GpuId, &GpuFigures)| {
            let report = figures.report();
            let shown = figures.kernels.iter().filter(|kernel| report.is_shown(kernel));
            let mut kernels = shown.filter_map(|kernel| kernel.figures.current());
            let cause = "the R600 family has no occupancy to compare with `min_occupancy`";
            kernels
                .any(|kernel| report.has_unchecked_bound(kernel))
                .then(|| (gpus[gpu].name.clone(), cause.to_owned()))
        };
        let unchecked = GpuId::FIRST.onwards().zip(&outcome.figures).filter_map(unchecked_bound);
        let gaps = GpuId::FIRST.onwards().zip(&outcome.shortfalls).filter_map(gap);
        let unreported = gpus.all().iter().filter(|gpu| outcome.shortfalls[gpu.index()].is_none());
        let without_facts = unreported.filter_map(|gpu| analysis.without_facts(gpu));
        let start =
            analysis.program.active().kernels().next().map_or(analysis.program.start(), |first| {
                analysis.program.active().name_range(first.decl)
            });
        let unsupplied = outcome
            .shortfalls
            .iter()
            .flatten()
            .filter(|reason| matches!(reason, Reason::HostSupplies(_)));
        let unsupplied = unsupplied.map(|reason| {
            format!(
                "the program at {file}:{} is not compiled: {reason}",
                start.written().line().number()
            )
        });
        let guessed = analysis.has_guesses().then(|| {
            format!(
                "the program at {file}:{} has guessed options, so only the analysis reports on it",
                start.written().line().number()
            )
        });
        Self {
            unsupplied: unsupplied.chain(guessed).collect(),
            without_facts: without_facts.map(|failure| failure.to_string()).collect(),
            given_up: outcome.given_up.clone(),
            file,
            left_alone,
            gpus: gpus.iter().map(|gpu| gpu.name.clone()).collect(),
            has_budget: analysis.settings.has_budget(),
            has_unchosen_variants: analysis.settings.lacks_variant,
            has_borrowed: analysis
                .settings
                .captured
                .as_ref()
                .is_some_and(|chosen| chosen.is_borrowed),
            kernels: outcome.figures.iter().map(exact).min().unwrap_or(0),
            has_stopped: outcome.shortfalls.iter().any(Option::is_some),
            gaps: gaps.chain(unchecked).collect(),
        }
    }
}

pub fn assumptions(files: &[FileCoverage]) -> impl Iterator<Item = String> {
    let causes = files.iter().flat_map(|file| &file.without_facts).unique();
    causes.map(|cause| format!("the analysis went by LLVM 22's macros, because {cause}"))
}

/// What was passed over, though that fails no command.
pub fn notes(files: &[FileCoverage]) -> impl Iterator<Item = String> {
    files.iter().flat_map(|file| &file.unsupplied).unique().cloned().chain(dry_run_notes(files))
}

/// One for each cause.
fn dry_run_notes(files: &[FileCoverage]) -> impl Iterator<Item = String> {
    let kernels = files
        .iter()
        .flat_map(|file| &file.given_up)
        .map(|(kernel, cause)| (cause, kernel.as_str()));
    let by_cause = kernels.into_group_map().into_iter().sorted();
    by_cause
        .map(|(cause, kernels)| format!("in {} the dry run gave up at {cause}", some_of(&kernels)))
}

/// One message for each cause.
pub fn gap_messages(files: &[FileCoverage]) -> Vec<String> {
    let mut by_cause = BTreeMap::<&str, (Vec<&str>, Vec<&str>)>::new();
    for covered in files {
        for (gpu, cause) in &covered.gaps {
            let (files, gpus) = by_cause.entry(cause).or_default();
            files.push(&covered.file);
            gpus.push(gpu);
        }
    }
    let message = |(cause, (files, gpus)): (&str, (Vec<&str>, Vec<&str>))| {
        let verb = if files.iter().all_equal() { "was" } else { "were" };
        format!("{} {verb} not fully checked on {}: {cause}", some_of(&files), some_of(&gpus))
    };
    by_cause.into_iter().map(message).collect()
}

/// "Checked 2 of 3 files and 5 kernels on gfx1100, to depth backend". `parts` counts the files that were
/// checked within the programs of others.
pub fn summary(
    (files, parts): (&[FileCoverage], usize),
    depth: Depth,
    compilers: &ChosenCompilers,
    has_other_gaps: bool,
) -> String {
    let asked = files.iter().filter(|file| file.left_alone.is_none()).collect_vec();
    let count = |holds: &dyn Fn(&FileCoverage) -> bool| {
        asked.iter().filter(|job| holds(job)).unique_by(|job| &job.file).count()
    };
    let (all, short) = (count(&|_| true), count(&|job| job.has_stopped || !job.gaps.is_empty()));
    let mut text = String::from("checked ");
    if short > 0 {
        text += &format!("{} of ", all + parts - short);
    }
    text += &counted(all + parts, "file");
    if depth == Depth::BackEnd {
        text += &format!(" and {}", counted(asked.iter().map(|file| file.kernels).sum(), "kernel"));
    }
    if asked.len() > all {
        text += &format!(" in {}", counted(asked.len(), "build"));
    }
    let gpus = asked.iter().flat_map(|file| &file.gpus).map(String::as_str).collect_vec();
    if !gpus.is_empty() {
        text += &format!(" on {}", some_of(&gpus));
    }
    let is_plain = |each: ChosenCompilers| each.active().is_some_and(Compiler::is_llvm_22);
    let has_only_llvm = compilers.each().all(is_plain);
    if !has_only_llvm {
        text += &format!(
            " with {}",
            list(&compilers.each().map(|each| each.label()).collect_vec(), "and")
        );
    }
    text += match depth {
        Depth::Analysis if has_only_llvm => ", to depth analysis (no compiler)",
        Depth::Analysis => ", to depth analysis (nothing compiled)",
        Depth::FrontEnd => ", to depth frontend (no code generation)",
        Depth::BackEnd => ", to depth backend",
    };
    if depth < Depth::BackEnd && asked.iter().any(|file| file.has_budget) {
        text += "; budgets need depth backend";
    }
    if asked.iter().any(|file| file.has_unchosen_variants) {
        text += "; no variant was chosen";
    }
    if let borrowing @ 1.. = count(&|job| job.has_borrowed) {
        text += &format!(
            "; {} not captured, and given a neighbour's options",
            counted(borrowing, "file")
        );
    }
    let never_checked = files
        .iter()
        .filter(|job| job.left_alone.is_some() && asked.iter().all(|other| other.file != job.file));
    let never_checked = never_checked.unique_by(|job| &job.file);
    for (why, count) in never_checked.filter_map(|job| job.left_alone).counts().iter().sorted() {
        text += &format!("; {} {why}", counted(*count, "file"));
    }
    if has_other_gaps {
        text += "; not all that was asked for could be read";
    }
    text
}
