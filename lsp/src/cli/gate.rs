//! Compares what `check` has compiled with a saved baseline.

use std::path::Path;

use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::rules::compiler::REGRESSION;
use wavelens_driver::pipeline::Outcome;
use wavelens_driver::report::Row;
use wavelens_driver::report::baseline_file::BaselineFile;

#[derive(Default)]
pub struct Comparison {
    pub regressions: Vec<Diagnostic>,
    pub compared: usize,
    /// The kernels that the baseline lacks, each with its GPU.
    pub new: Vec<String>,
}

/// `None` if the baseline does not have it.
fn losses(row: &Row, baseline: &BaselineFile) -> Option<Vec<String>> {
    let (old, name) = (baseline.find(row)?, &row.kernel);
    let waves = row.occupancy.zip(old.occupancy).filter(|(now, then)| now < then);
    let spills = Some((row.vgpr_spills + row.sgpr_spills, old.vgpr_spills + old.sgpr_spills))
        .filter(|(now, then)| now > then);
    let say = |what: &str, (now, then): (u32, u32)| {
        format!("`{name}` has gone from {then} to {now} {what}")
    };
    Some(
        [waves.map(|counts| say("waves", counts)), spills.map(|counts| say("spills", counts))]
            .into_iter()
            .flatten()
            .collect(),
    )
}

impl Comparison {
    pub fn add(
        &mut self,
        outcome: &Outcome,
        baseline: &BaselineFile,
        spell: &dyn Fn(&Path) -> String,
    ) {
        let analysis = outcome.analysis();
        for figures in outcome.figures.iter().filter(|_| !analysis.is_left_alone()) {
            let report = figures.report();
            let gpus = analysis.program.profile.gpus.such_that(|gpu| gpu == report.gpu);
            for kernel in figures.kernels.iter().filter(|kernel| report.is_shown(kernel)) {
                // One without figures fails the command as a gap.
                let Ok(row) = report.row(kernel, false, spell) else { continue };
                let Some(losses) = losses(&row, baseline) else {
                    self.new.push(format!("`{}` on {}", row.kernel, row.gpu));
                    continue;
                };
                self.compared += 1;
                let found =
                    losses.into_iter().map(|text| REGRESSION.at(report.place(kernel), gpus, text));
                self.regressions.extend(found.filter_map(|found| analysis.settings.adjust(found)));
            }
        }
    }
}
