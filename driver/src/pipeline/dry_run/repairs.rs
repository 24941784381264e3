//! Tries barriers and fence flags on a kernel with races, and offers those that leave it clean.

use std::cmp::Reverse;

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Change, Edit, Fix};
use wavelens_analysis::text::{FileRange, SourceFile};

use super::examination::{Examined, examine};
use super::witness::{Found, Race};
use crate::pipeline::run::{Pipeline, Run};
use crate::pipeline::snapshot::Snapshot;
use crate::project::AnalysisRequest;

/// Each is a compile and a run, so a file gets no more than this.
const MOST_TRIALS: usize = 32;
const MOST_PLACES: usize = 4;

#[derive(Clone, PartialEq)]
struct Repair {
    /// Such as "a barrier before line 5".
    title: String,
    edit: Edit,
}

/// What a repair must lessen, and what it must not add to.
#[derive(Clone, Copy)]
struct Score {
    own_faults: usize,
    other_faults: usize,
    /// Barriers that may not be reached by all, and runs that stopped early.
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
        let doubts = coverage
            .map(|covered| covered.unsure_barriers.len() + usize::from(covered.gave_up.is_some()))
            .sum();
        Self {
            own_faults: faults(true),
            other_faults: faults(false),
            doubts,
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
    let singles = flag.chain(barriers(&race.statements)).collect_vec();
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

/// `None` unless the call is written out.
fn with_flag(call: &FileRange, flag: &str) -> Option<Repair> {
    let (name, rest) = call.text().split_once('(')?;
    let flags = rest.strip_suffix(')')?.split(',').next()?;
    let start = call.start + (name.len() + 1 + flags.len() - flags.trim_start().len()) as u32;
    let text = match flags.trim() {
        "0" => flag.into(),
        old if old.contains(['?', '&']) => format!("({old}) | {flag}"),
        old => format!("{old} | {flag}"),
    };
    matches!(name.trim(), "barrier" | "work_group_barrier").then(|| Repair {
        title: format!("{flag} to the barrier on line {}", call.line().number()),
        edit: Edit { range: call.file.range(start..start + flags.trim().len() as u32), text },
    })
}

fn barrier_before(statement: &FileRange, flag: &str) -> Repair {
    let (file, mut line) = (&statement.file, statement.line());
    let indent = file.line_before(statement.start);
    let (offset, text) = match indent.trim().is_empty() {
        true => {
            // A loop's pragma must stay next to it.
            while let Some(above) = line
                .previous()
                .filter(|above| file.line_text(*above).trim_start().starts_with("#pragma"))
            {
                line = above;
            }
            let start = file.line_range(line).start;
            let line_end = if file.slice(0..start).ends_with("\r\n") { "\r\n" } else { "\n" };
            (start, format!("{indent}barrier({flag});{line_end}"))
        }
        false => (statement.start, format!("barrier({flag}); ")),
    };
    Repair {
        title: format!("a barrier before line {}", line.number()),
        edit: Edit { range: file.range(offset..offset), text },
    }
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
        focus: SourceFile::new(&analysis.focus.path, text),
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
