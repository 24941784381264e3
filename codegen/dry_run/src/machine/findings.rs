//! What one run found, and what it says about the kernel.

use std::collections::BTreeSet;
use std::mem::Discriminant;

use rustc_hash::FxHashMap;

use super::{Machine, Site};
use crate::fault::{Action, Actor, Coverage, Fault, Gap, Memory, Problem, Sample};
use crate::values::Taint;

const MOST_FINDINGS: usize = 200;
/// Of the places that were not covered.
const MOST_NAMED: usize = 20;

/// The same in each run that shows the same fault.
pub type Key = (Discriminant<Problem<Site>>, Site, Site);

#[derive(Clone)]
pub struct Finding {
    pub key: Key,
    pub fault: Fault<Site>,
    pub object: u16,
    pub is_in_first_group: bool,
    /// What its addresses were made from.
    pub address: Taint,
    /// What the branches before it depended on.
    pub branches: Taint,
    /// Whether one statement writes one place with two values, which suggests a launch of another shape.
    pub is_overwrite: bool,
}

#[derive(Default)]
pub struct Trace {
    pub findings: Vec<Finding>,
    pub coverage: Coverage<Site>,
    pub samples: Vec<Sample<Site>>,
    /// By site.
    pub(super) sample_counts: Vec<u8>,
    pub steps: u64,
    /// What its addresses and branches were made from.
    pub depends_on: Taint,
    pub asks_about_waves: bool,
    pub has_global_barrier: bool,
    /// Whether another guess could part a work-group at a branch.
    pub may_be_ragged: bool,
    /// For each site, the barriers after which it ran, each with its work-item if there was only one.
    pub(super) visits: FxHashMap<Site, Vec<(u32, Option<u16>)>>,
    /// For each site that is an access, 1 if it was checked each time, and else 2.
    pub(super) checks: Vec<u8>,
    /// The races that have been seen, with whether they were only between waves.
    pub(super) races: FxHashMap<(Site, Site), bool>,
    pub(super) guessed: Vec<(String, i64)>,
    pub(super) cut_loops: BTreeSet<Site>,
    pub(super) unsure_barriers: BTreeSet<Site>,
    pub(super) gave_up: Option<(String, Site)>,
    /// Those that last reached a barrier without the others.
    pub(super) diverged: Option<crate::values::Lanes>,
}

impl Finding {
    /// For a race, its memory and what is missing.
    pub fn race(&self) -> Option<(Memory, &Gap<Site>)> {
        if let Problem::Race { memory, gap, .. } = &self.fault.problem {
            Some((*memory, gap))
        } else {
            None
        }
    }
}

impl Trace {
    pub fn shows(&self, finding: &Finding) -> bool {
        self.findings.iter().any(|own| own.key == finding.key)
    }

    /// Whether each of a race's accesses was checked every time, which it is not in a loop that is cut short.
    pub fn has_checked_all_of(&self, race: &Finding) -> bool {
        [race.key.1, race.key.2].iter().all(|site| self.checks.get(*site as usize) == Some(&1))
    }

    /// Whether both of a race's accesses were made here.
    pub fn reaches(&self, race: &Finding) -> bool {
        self.visits.contains_key(&race.key.1) && self.visits.contains_key(&race.key.2)
    }

    /// Whether a race's two accesses were made here with nothing to order them, and did not clash.
    pub fn refutes(&self, race: &Finding) -> bool {
        let (_, first, second) = race.key;
        let Some((first, second)) = self.visits.get(&first).zip(self.visits.get(&second)) else {
            return false;
        };
        let meets = |(barrier, lane): &(u32, Option<u16>)| {
            let other = second.binary_search_by_key(barrier, |(barrier, _)| *barrier);
            other.is_ok_and(|other| lane.is_none() || second[other].1 != *lane)
        };
        !self.shows(race)
            && (matches!(race.race(), Some((_, Gap::OtherGroup))) || first.iter().any(meets))
    }
}

impl Machine<'_> {
    /// A work-item of this group, at this step.
    pub(super) fn actor(&mut self, lane: usize, action: Action) -> Actor<Site> {
        Actor {
            name: self.work_item_name(lane, self.order.group, false),
            action,
            place: self.site(),
        }
    }

    pub(super) fn has_found(&self, site: Site) -> bool {
        self.trace.findings.iter().any(|old| old.key.1 == site && old.race().is_none())
    }

    pub(super) fn report(
        &mut self,
        problem: Problem<Site>,
        actor: Actor<Site>,
        object: u16,
        address: Taint,
    ) {
        if self.supposed_bound.is_some() && !matches!(problem, Problem::Divergence { .. }) {
            return;
        }
        if self.order.group > 0
            && !self.needs_other_groups()
            && !matches!(problem, Problem::Race { .. } | Problem::Divergence { .. })
        {
            return;
        }
        let (other, is_overwrite, needs_wave64) = match &problem {
            Problem::Race { earlier, gap, .. } => {
                let are_writes = [earlier.action, actor.action] == [Action::Write; 2];
                (earlier.place, are_writes && earlier.place == actor.place, *gap == Gap::OtherWave)
            }
            _ => (actor.place, false, matches!(problem, Problem::MissingLane { .. })),
        };
        let key =
            (std::mem::discriminant(&problem), actor.place.min(other), actor.place.max(other));
        let launch = self
            .describe_launch(address.with(self.decided_by).has(Taint::GUESS.with(Taint::EXTENT)));
        let is_grid_assumed = self.order.group > 0 && self.setup.grid.global_size.is_none();
        let launch = launch
            + if is_grid_assumed {
                ", in a grid of several (set `global_size` if it has one)"
            } else {
                ""
            };
        let fault = Fault { problem, actor, needs_wave64, launch };
        self.trace.findings.retain(|old| old.key != key);
        if self.trace.findings.len() < MOST_FINDINGS {
            self.trace.findings.push(Finding {
                key,
                fault,
                object,
                is_in_first_group: self.order.group == 0,
                address,
                branches: self.decided_by,
                is_overwrite,
            });
        }
    }

    pub(super) fn note_check(&mut self, site: Site, is_checked: bool) {
        let checks = &mut self.trace.checks;
        checks.resize(checks.len().max(site as usize + 1), 0);
        checks[site as usize] = checks[site as usize].max(if is_checked { 1 } else { 2 });
    }

    pub(super) fn into_trace(mut self) -> Trace {
        // A read that races with the write may have come first in this run.
        let racy = self.trace.findings.iter().filter(|finding| finding.race().is_some());
        let racy: Vec<u16> = racy.map(|finding| finding.object).collect();
        self.trace.findings.retain(|finding| {
            !(matches!(finding.fault.problem, Problem::Uninitialised { .. })
                && racy.contains(&finding.object))
        });
        let (launch, trace) = (self.describe_launch(false), &mut self.trace);
        let unchecked =
            (0..).zip(&trace.checks).filter(|(_, check)| **check == 2).map(|(site, _)| site);
        trace.coverage = Coverage {
            launch,
            groups_run: self.groups.len(),
            fits_no_shape: false,
            accesses: trace.checks.iter().filter(|check| **check != 0).count(),
            unchecked_count: unchecked.clone().count(),
            unchecked: unchecked.take(MOST_NAMED).collect(),
            unsure_barriers: trace.unsure_barriers.iter().copied().collect(),
            cut_loops: trace.cut_loops.iter().copied().take(MOST_NAMED).collect(),
            gave_up: trace.gave_up.take(),
        };
        trace.steps = self.steps;
        self.trace
    }
}
