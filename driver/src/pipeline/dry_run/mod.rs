//! The step that runs each kernel on the compiler's IR, and the one that finds fixes for its races.

mod coverage;
mod examination;
mod insertion;
mod padding;
mod repairs;
mod slow_accesses;
mod witness;

pub use coverage::{describe, shortcomings};
use examination::Results;

use super::examined::State;
use super::run::Run;

/// Runs the kernels that are new, have changed, or had a fault.
pub fn check(run: Run) {
    let Some(known) = run.ledger(|ledger| ledger.dry_run.kernels.clone()) else { return };
    let Results { kernels, found, failures } = examination::examine(run, &known);
    if run.snapshot.cancel.is_cancelled() {
        return;
    }
    run.ledger(|ledger| {
        ledger.dry_run_diagnostics = found.iter().map(|found| found.diagnostic.clone()).collect();
        let is_finished = found.iter().all(|found| found.race.is_none());
        ledger.dry_run = State { kernels, found, failures, has_run: true, is_finished };
    });
}

/// Gives the races their fixes, after `check`.
pub fn find_fixes(run: Run) {
    let pending = run.ledger(|ledger| {
        Some(ledger.dry_run.clone()).filter(|state| state.has_run && !state.is_finished)
    });
    let Some(mut state) = pending.flatten() else { return };
    repairs::add_fixes(run, &state.kernels, &mut state.found);
    if !run.snapshot.cancel.is_cancelled() {
        run.ledger(|ledger| {
            ledger.dry_run_diagnostics =
                state.found.into_iter().map(|found| found.diagnostic).collect();
            ledger.dry_run.is_finished = true;
        });
    }
}

/// Whether a race may yet get a fix.
pub fn is_finding_fixes(run: Run) -> bool {
    run.ledger(|ledger| !ledger.dry_run.is_finished).unwrap_or(false)
}
