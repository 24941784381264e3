//! Tries barriers and fence flags on a kernel with races, and offers those that leave it clean.

use std::cmp::Reverse;

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Change, Fix};
use wavelens_analysis::text::FileRange;

use super::examination::examine;
use super::insertion::{Repair, barrier_after, barrier_before, with_flag};
use crate::pipeline::examined::{Examined, Found, Race};
use crate::pipeline::run::{Pipeline, Run};
use crate::pipeline::snapshot::Snapshot;
use crate::project::AnalysisRequest;

/// Each is a compile and a run, so a file gets no more than this.
const MOST_TRIALS: usize = 32;
const MOST_PLACES: usize = 4;

/// What a repair must lessen, and what it must not add to.
#[derive(Clone, Copy)]
struct Score {
    own_faults: usize,
    other_faults: usize,
    /// Hints, barriers that may not be reached by all, and runs that stopped early.
    doubts: usize,
    kernels: usize,
}

impl Score {
    fn of(kernels: &[Examined], name: &str) -> Self {
        let kernels = kernels.iter().filter(|kernel| kernel.is_current);
        let faults = |is_own| {
            kernels
                .clone()
                .filter(|kernel| (kernel.name == name) == is_own)
                .map(|kernel| kernel.fault_count)
                .sum()
        };
        let coverage = kernels.clone().flat_map(|kernel| &kernel.coverage);
        let doubts: usize = coverage
            .map(|covered| covered.unsure_barriers.len() + usize::from(covered.gave_up.is_some()))
            .sum();
        Self {
            own_faults: faults(true),
            other_faults: faults(false),
            doubts: doubts + kernels.clone().map(|kernel| kernel.hint_count).sum::<usize>(),
            kernels: kernels.count(),
        }
    }

    fn improves_on(self, old: Self) -> bool {
        self.own_faults < old.own_faults
            && self.other_faults <= old.other_faults
            && self.doubts <= old.doubts
            && self.kernels == old.kernels
    }
}

pub fn add_fixes(run: Run, kernels: &[Examined], found: &mut [Found]) {
    let mut trials = 0..MOST_TRIALS;
    let racy = found.iter().filter(|found| found.race.is_some()).map(|found| found.kernel.clone());
    for name in racy.unique().collect_vec() {
        let (mut best, mut chosen) = (Score::of(kernels, &name), Vec::new());
        let races = found
            .iter()
            .filter(|found| found.kernel == name)
            .filter_map(|found| found.race.as_ref());
        let mut tried = Vec::new();
        for repairs in races.flat_map(|race| candidates(run, race)) {
            let new = repairs.into_iter().filter(|repair| !chosen.contains(repair));
            let together = chosen.iter().cloned().chain(new).collect_vec();
            if best.own_faults == 0 || tried.contains(&together) || trials.next().is_none() {
                continue;
            }
            let score = Score::of(&examine_with(run, &together, kernels), &name);
            if score.improves_on(best) {
                (best, chosen) = (score, together.clone());
            }
            tried.push(together);
        }
        if best.own_faults == 0 && !chosen.is_empty() {
            chosen.sort_by_key(|repair| repair.edit.range.start);
            let title = format!("Add {}", chosen.iter().map(|repair| &repair.title).join(", and "));
            let fix = Fix {
                title,
                change: Change::Edits(chosen.into_iter().map(|repair| repair.edit).collect()),
            };
            let mended =
                found.iter_mut().filter(|found| found.kernel == name && found.race.is_some());
            mended.for_each(|found| found.diagnostic.fixes.push(fix.clone()));
        }
    }
}

/// Single repairs, and then the pairs that a loop needs where the two accesses race both ways.
fn candidates(run: Run, race: &Race) -> Vec<Vec<Repair>> {
    let barriers = |statements: &[FileRange]| {
        statements
            .iter()
            .take(MOST_PLACES)
            .map(|statement| barrier_before(statement, race.flag))
            .collect_vec()
    };
    let flag = race.barrier.iter().filter_map(|call| with_flag(call, race.flag));
    let after =
        race.statements_back.first().and_then(|statement| barrier_after(statement, race.flag));
    let singles = flag.chain(barriers(&race.statements)).chain(after).collect_vec();
    let pairs = singles
        .iter()
        .take(2)
        .cartesian_product(barriers(&race.statements_back).into_iter().take(1));
    let pairs =
        pairs.filter(|(one, other)| **one != *other).map(|(one, other)| vec![one.clone(), other]);
    let is_in_focus = |repair: &Repair| repair.edit.range.file.path == run.analysis().focus.path;
    let all = singles.iter().map(|repair| vec![repair.clone()]).chain(pairs);
    all.filter(|repairs| repairs.iter().all(is_in_focus)).collect()
}

/// The dry run of the text with these repairs.
fn examine_with(run: Run, repairs: &[Repair], known: &[Examined]) -> Vec<Examined> {
    let (analysis, mut text) = (run.analysis(), run.analysis().focus.text.to_string());
    for Repair { edit, .. } in repairs
        .iter()
        .sorted_by_key(|repair| Reverse((repair.edit.range.start, repair.edit.range.end)))
    {
        text.replace_range(edit.range.start as usize..edit.range.end as usize, &edit.text);
    }
    let includer = (!analysis.is_main()).then(|| analysis.program.main.path.clone()).or(run
        .snapshot
        .request
        .includer
        .clone());
    let request = AnalysisRequest {
        focus: analysis.focus.edited(text),
        includer,
        ..run.snapshot.request.afresh()
    };
    let snapshot = Snapshot::with_cancel(0, request, run.snapshot.cancel.clone());
    match snapshot.analyse_unless_superseded(run.project) {
        Ok(_) => {
            examine(
                Run { project: run.project, pipeline: &Pipeline::default(), snapshot: &snapshot },
                known,
            )
            .kernels
        }
        Err(_) => Vec::new(),
    }
}
