//! Says what a dry run covered, and where it gave up.

use itertools::Itertools;
use wavelens_analysis::anchor::{Anchor, Places};
use wavelens_analysis::gpu::GpuId;
use wavelens_analysis::support::suggest::list;
use wavelens_analysis::text::FileRange;
use wavelens_codegen::dry_run::Coverage;

use super::witness::line_name;
use crate::pipeline::examined::Examined;
use crate::pipeline::run::Run;

/// For a kernel's hover, on the active GPU.
pub fn describe(run: Run, kernel: &str) -> String {
    let state = run.ledger(|ledger| ledger.dry_run.clone()).unwrap_or_default();
    let is_active = |gpus: wavelens_analysis::gpu::GpuSet| gpus.contains(GpuId::ACTIVE);
    let examined = state
        .kernels
        .iter()
        .find(|each| each.name == kernel && each.is_current && is_active(each.gpus));
    let Some(examined) = examined.filter(|_| state.has_run) else {
        return match state.failures.iter().find(|(gpus, _)| is_active(*gpus)) {
            Some((_, failure)) => format!("No dry run: {failure}."),
            None if run.analysis().has_guesses() => {
                "No dry run: the host's options are guessed.".into()
            }
            None if state.has_run => {
                "No dry run: the program does not compile, or its rules are off.".into()
            }
            None => "The dry run has not ended.".into(),
        };
    };
    let (places, focus) =
        (Places::new(run.analysis().program.active()), run.analysis().focus.range(0..0));
    let each = examined.coverage.iter().map(|covered| sentences(covered, &places, &focus));
    let verdict = match examined.fault_count + examined.hint_count {
        0 => "It found no fault, which is no proof that there is none.",
        _ => "Its faults are among the diagnostics.",
    };
    run.analysis().with_written_lines(&each.chain([verdict.into()]).join("\n"))
}

fn sentences(covered: &Coverage<Option<Anchor>>, places: &Places, focus: &FileRange) -> String {
    const MOST_NAMED: usize = 4;
    let lines = |anchors: &[Option<Anchor>]| {
        let ranges =
            anchors.iter().filter_map(|anchor| Some(places.range(places.find((*anchor)?)?)));
        let mut lines = ranges
            .sorted_by_key(|range| range.start)
            .map(|range| line_name(&range, focus))
            .unique()
            .collect_vec();
        if lines.len() > MOST_NAMED {
            lines.splice(MOST_NAMED - 1.., ["others".into()]);
        }
        if lines.is_empty() { String::new() } else { format!(" on {}", list(&lines, "and")) }
    };
    let Coverage { launch, groups_run, accesses, unchecked_count, .. } = covered;
    let mut text = match groups_run {
        0 => "No dry run.".into(),
        1 => format!("Dry run of 1 {}.", launch.replacen("groups", "group", 1)),
        _ => format!("Dry run of {groups_run} {launch}."),
    };
    if covered.fits_no_shape {
        text += " Each size that it tried has another fault; set work_group_size for yours.";
    }
    text += &match unchecked_count {
        0 => format!(" It checked all {accesses} accesses that it reached."),
        _ => format!(
            " It could not always check {unchecked_count} of {accesses} accesses: an address or a condition is unknown{}.",
            lines(&covered.unchecked)
        ),
    };
    if !covered.cut_loops.is_empty() {
        text += &format!(" Only a loop's first rounds were followed{}.", lines(&covered.cut_loops));
    }
    if !covered.unsure_barriers.is_empty() {
        text += &format!(
            " It cannot tell whether all reach the barrier{}.",
            lines(&covered.unsure_barriers)
        );
    }
    text.extend(
        covered
            .gave_up
            .iter()
            .map(|(cause, at)| format!(" It gave up{}, at {cause}.", lines(&[*at]))),
    );
    text
}

/// Each kernel in which it gave up, with the cause.
pub fn shortcomings(run: Run) -> Vec<(String, String)> {
    let kernels = run.ledger(|ledger| ledger.dry_run.kernels.clone()).unwrap_or_default();
    let cause = |kernel: Examined| {
        Some((kernel.name, kernel.coverage.into_iter().find_map(|covered| covered.gave_up)?.0))
    };
    kernels.into_iter().filter_map(cause).unique().collect()
}
