//! The one pipeline from a text to its diagnostics and figures.
//!
//! Its steps are `front_end`, `dry_run`, `preview` and `reference`. Each takes a `Run`, and leaves what it finds
//! in that run's ledger. `Outcome` calls them in a row; the workspace queues them as the user types.

pub(crate) mod batch;
pub mod dry_run;
mod examined;
pub(crate) mod front_end;
mod gpu_figures;
mod ledger;
pub(crate) mod preview;
pub(crate) mod reference;
mod run;
mod snapshot;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod token_hashes;
mod track;

pub use batch::{Depth, Outcome};
pub use gpu_figures::GpuFigures;
pub use run::{Pipeline, Run};
pub use snapshot::{Revision, Snapshot};
