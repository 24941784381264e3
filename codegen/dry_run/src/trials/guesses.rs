//! Runs one shape with several guesses at the unknown arguments, and keeps the faults that rest on none.

use super::Trials;
use crate::fault::{Gap, Memory, Problem, Sample};
use crate::launch::Guess;
use crate::machine::{Finding, Grid, Site, Trace};
use crate::values::Taint;

/// A power of two, as many arguments must be.
const SMALL: Guess = Guess::Within(4);

/// The runs of one shape, each made when it is first needed.
pub struct Runs {
    pub grid: Grid,
    traces: Vec<(Guess, usize, Trace)>,
}

impl Runs {
    pub fn new(grid: Grid) -> Self {
        Self { grid, traces: Vec::new() }
    }

    pub fn take_samples(&mut self) -> Vec<Sample<Site>> {
        self.traces
            .first_mut()
            .map(|(.., trace)| std::mem::take(&mut trace.samples))
            .unwrap_or_default()
    }

    pub fn first(&self) -> Option<&Trace> {
        self.traces.first().map(|(.., trace)| trace)
    }
}

impl Trials<'_> {
    /// `None` once the kernel's steps are used up.
    fn trace<'r>(
        &mut self,
        runs: &'r mut Runs,
        guess: Guess,
        wave_size: usize,
    ) -> Option<&'r Trace> {
        let known =
            runs.traces.iter().position(|(old, size, _)| (*old, *size) == (guess, wave_size));
        if known.is_none() {
            runs.traces.push((guess, wave_size, self.run(runs.grid, guess, wave_size)?));
        }
        Some(&runs.traces[known.unwrap_or(runs.traces.len() - 1)].2)
    }

    fn ask(
        &mut self,
        runs: &mut Runs,
        guess: Guess,
        question: impl Fn(&Trace) -> bool,
    ) -> Option<bool> {
        self.trace(runs, guess, self.wave_size).map(question)
    }

    /// `None` if it could not be run.
    pub fn confirmed(&mut self, runs: &mut Runs) -> Option<Vec<Finding>> {
        let first = self.trace(runs, Guess::Round, self.wave_size)?;
        let (mut found, may_be_ragged) = (first.findings.clone(), first.may_be_ragged);
        // Large arguments take an access past a tile, or a loop past its cut.
        if self.uses.has_local_memory && first.depends_on.has(Taint::GUESS) {
            let small = self.trace(runs, SMALL, self.wave_size)?.findings.iter();
            let is_new = |new: &&Finding| {
                matches!(new.race(), Some((Memory::Local, _)))
                    && found.iter().all(|old| old.key != new.key)
            };
            found.extend(small.filter(is_new).cloned().collect::<Vec<_>>());
        }
        let mut confirmed = Vec::new();
        for mut finding in found {
            if self.holds(runs, &finding)? {
                finding.fault.needs_wave64 |= self.needs_wave64(runs, &finding)?;
                confirmed.push(finding);
            }
        }
        if may_be_ragged && self.uses.has_barrier && !confirmed.iter().any(is_divergence) {
            let ragged = self.trace(runs, Guess::Ragged, self.wave_size)?.findings.iter();
            let mut hint = ragged.into_iter().find(|finding| is_divergence(finding)).cloned();
            if let Some(Problem::<Site>::Divergence { is_certain, .. }) =
                hint.as_mut().map(|hint| &mut hint.fault.problem)
            {
                *is_certain = false;
            }
            confirmed.extend(hint);
        }
        Some(confirmed)
    }

    fn holds(&mut self, runs: &mut Runs, finding: &Finding) -> Option<bool> {
        let has_guessed_address = finding.address.has(Taint::GUESS);
        // The host's bounds on the grid may be what keeps an index in range.
        let is_guarded = finding.branches.has(Taint::EXTENT) && finding.address.has(Taint::GRID);
        let group_size = Guess::Within(runs.grid.size[0] as i64);
        let mut guesses = Vec::from_iter(is_guarded.then_some(Guess::Ragged));
        if has_guessed_address || finding.branches.has(Taint::GUESS) {
            guesses.extend([Guess::Round, SMALL, group_size]);
        }
        let Some((memory, gap)) = finding.race() else {
            if guesses.contains(&Guess::Round) {
                guesses.push(Guess::Within(1));
                guesses.extend(
                    matches!(finding.fault.problem, Problem::Uninitialised { .. })
                        .then_some(Guess::Within(0)),
                );
            }
            let mut is_shown = !has_guessed_address;
            for guess in guesses {
                is_shown = is_shown && self.ask(runs, guess, |trace| trace.shows(finding))?;
            }
            return Some(is_shown);
        };
        if *gap == Gap::OtherGroup && may_have_one_group(&runs.grid, runs.first()?, finding) {
            return Some(false);
        }
        // Where a guess makes writes collide, it is too small, and nothing else that it shows is excused.
        let has_overwrite = |trace: &Trace| {
            trace.findings.iter().any(|other| other.is_overwrite && other.object == finding.object)
        };
        let is_strict = memory == Memory::Global
            || !has_guessed_address
            || self.ask(runs, SMALL, has_overwrite)?;
        let refutes = |trace: &Trace| {
            trace.refutes(finding) && (is_strict || trace.has_checked_all_of(finding))
        };
        let mut showings = 0;
        for guess in guesses {
            if self.ask(runs, guess, refutes)? {
                return Some(false);
            }
            showings += usize::from(self.ask(runs, guess, |trace| trace.shows(finding))?);
        }
        // With small arguments, a loop that has the barrier may not run at all.
        if showings < 2 && !runs.first()?.shows(finding) {
            let is_reached = |trace: &Trace| trace.reaches(finding);
            return Some(
                !has_guessed_address
                    && !is_reached(runs.first()?)
                    && !self.ask(runs, group_size, is_reached)?,
            );
        }
        match memory {
            _ if !has_guessed_address => Some(true),
            Memory::Local if showings >= 2 => self.ask(runs, Guess::Odd, |trace| !refutes(trace)),
            _ => self.ask(runs, Guess::Odd, |trace| trace.shows(finding)),
        }
    }

    fn needs_wave64(&mut self, runs: &mut Runs, finding: &Finding) -> Option<bool> {
        let first = runs.first()?;
        if self.wave_size == 64 || !first.asks_about_waves || !first.shows(finding) {
            return Some(false);
        }
        Some(!self.trace(runs, Guess::Round, 64)?.shows(finding))
    }
}

pub fn is_divergence(finding: &Finding) -> bool {
    matches!(finding.fault.problem, Problem::Divergence { .. })
}

/// Whether a race between groups suggests that the host launches only one along that axis.
fn may_have_one_group(grid: &Grid, trace: &Trace, race: &Finding) -> bool {
    let uses_group_id = trace.depends_on.has(Taint::GROUP_ID);
    // One result for the whole grid, or one for each row of it.
    let is_per_row = grid.dimensions > 1 && race.address.has(Taint::GRID);
    let mistakes_its_id = grid.is_size_required && race.address.has(Taint::LOCAL_ID);
    let leaves_results = race.is_overwrite && (is_per_row || !uses_group_id && !mistakes_its_id);
    let counts_on_barriers = trace.has_global_barrier && !uses_group_id && !grid.is_size_required;
    grid.global_size.is_none() && (leaves_results || counts_on_barriers)
}
