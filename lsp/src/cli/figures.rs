//! What `stats` and `isa` share: compiling a file, and reporting what went wrong.

use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;
use wavelens_analysis::diagnostic::Severity;
use wavelens_analysis::support::suggest;
use wavelens_codegen::{Detail, Failure};
use wavelens_driver::figures::Reason;
use wavelens_driver::pipeline::{Depth, Outcome};
use wavelens_driver::project::AnalysisRequest;

use super::diagnostics::{PlacedDiagnostic, distinct};
use super::inputs::Inputs;
use super::output::{self, Status};

/// What keeps a command from giving exact figures for all that it was asked for.
#[derive(Default)]
pub struct Problems {
    diagnostics: Vec<PlacedDiagnostic>,
    /// Each with its file, and its GPU and compiler.
    shortfalls: Vec<(String, String, Reason)>,
    /// Every kernel that was found, wanted or not.
    pub kernels: Vec<String>,
}

/// Compiles for each chosen GPU. `kernel` is the only one that is wanted.
pub fn compile(
    inputs: &Inputs,
    given: &Path,
    request: AnalysisRequest,
    detail: Detail,
    kernel: Option<&str>,
) -> Result<(Outcome, Problems)> {
    let outcome = inputs.run(request, Depth::BackEnd, detail)?;
    let explaining = ["compiler-crash", "incomplete-libraries", "build-option", "configuration"];
    let shown = outcome.diagnostics.iter().filter(|found| {
        found.code != "budget"
            && (found.severity == Severity::Error || explaining.contains(&&*found.code))
    });
    let compiler = outcome.analysis().compilers.label_among_several();
    let mut diagnostics = inputs.place(given, outcome.analysis(), shown.cloned().collect(), true);
    diagnostics.iter_mut().for_each(|found| found.compilers = compiler.iter().cloned().collect());
    let mut problems = Problems { diagnostics, ..Problems::default() };
    for figures in &outcome.figures {
        let report = figures.report();
        let found = figures.kernels.iter().filter(|found| report.is_shown(found));
        problems.kernels.extend(found.map(|found| found.name.clone()));
        let has_kernel = |name: &str| figures.kernels.iter().any(|found| found.name == name);
        let shortfall = match kernel {
            Some(name) if has_kernel(name) => {
                figures.obstacle.clone().or(figures.named(name).figures.reason().cloned())
            }
            Some(_) => figures.obstacle.clone(),
            None => figures.shortfall(),
        };
        let shortfall = shortfall.filter(|reason| *reason != Reason::Excluded);
        let with = compiler.as_ref().map(|compiler| format!(" with {compiler}"));
        let target = report.gpu.name.clone() + &with.unwrap_or_default();
        problems.shortfalls.extend(shortfall.map(|why| (given.display().to_string(), target, why)));
    }
    Ok((outcome, problems))
}

impl Problems {
    pub fn append(&mut self, other: Self) {
        self.diagnostics.extend(other.diagnostics);
        self.shortfalls.extend(other.shortfalls);
        self.kernels.extend(other.kernels);
    }

    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty() && self.shortfalls.is_empty()
    }

    /// Shows them, and gives the status of a command that wanted `kernel`, or all, and gave `count`.
    pub fn conclude(&self, inputs: &Inputs, kernel: Option<&str>, count: usize) -> Result<Status> {
        for mut found in distinct(self.diagnostics.iter().cloned()) {
            if (1..inputs.compilers.each().count()).contains(&found.compilers.len()) {
                found.message += &format!(" [with {}]", suggest::list(&found.compilers, "and"));
            }
            anstream::eprintln!("{}\n", found.render());
        }
        let is_shown = |reason: &Reason| {
            self.diagnostics.iter().any(|found| found.message.starts_with(&reason.to_string()))
        };
        let message = |(file, gpu, reason): &(String, String, Reason)| match reason {
            Reason::NoBackEnd => (
                "warning",
                format!("{gpu} has no figures, because LLVM's back end does not work for it"),
            ),
            Reason::SwitchedOff => ("warning", format!("{file} has no figures, because {reason}")),
            Reason::HostSupplies(_) => {
                ("warning", format!("a program in {file} has no figures, because {reason}"))
            }
            Reason::Failed(Failure::Unavailable(cause)) => ("error", cause.clone()),
            _ => ("error", format!("{file} lacks figures on {gpu}: {reason}")),
        };
        let unsaid = self.shortfalls.iter().filter(|(.., reason)| !is_shown(reason));
        unsaid.map(message).unique().for_each(|(level, text)| output::complain(level, &text));
        inputs.gaps.iter().for_each(|gap| output::complain("error", gap));

        // A list of GPUs, as `all`, may have some that never give figures.
        let is_short = |(.., reason): &(String, String, Reason)| {
            !matches!(reason, Reason::NoBackEnd | Reason::SwitchedOff | Reason::HostSupplies(_))
                || count == 0
        };
        if self.diagnostics.iter().any(|found| found.severity == Severity::Error) {
            return Ok(Status::Faults);
        }
        if self.shortfalls.iter().any(is_short) || !inputs.gaps.is_empty() {
            return Ok(Status::CouldNotRun);
        }
        let Some(wanted) = kernel.filter(|_| count == 0) else { return Ok(Status::Clean) };
        let names = self.kernels.iter().map(String::as_str).unique().collect_vec();
        let nearest = suggest::nearest(wanted, names.iter().copied());
        let known = if nearest.is_empty() { names } else { nearest }.iter().take(8).join(", ");
        bail!(
            "no kernel is named `{wanted}`; there is {}",
            if known.is_empty() { "none" } else { &known }
        )
    }
}
