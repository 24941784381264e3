//! The dry run's results, as the ledger holds them.

use wavelens_analysis::anchor::Anchor;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::text::FileRange;
use wavelens_codegen::Failure;
use wavelens_codegen::dry_run::Coverage;

/// All but its diagnostics, which follow edits as the compilers' do.
#[derive(Clone, Default)]
pub struct State {
    /// They outlive the snapshot, so that a clean kernel is not run again until it changes.
    pub kernels: Vec<Examined>,
    pub found: Vec<Found>,
    pub failures: Vec<(GpuSet, Failure)>,
    pub has_run: bool,
    /// Whether the fixes have been looked for too.
    pub is_finished: bool,
}

#[derive(Clone)]
pub struct Examined {
    pub name: String,
    pub gpus: GpuSet,
    /// Of its tokens and its launches; 0 if it has to be run again in any case.
    pub key: u64,
    /// Whether the run was of the present text, or of the same tokens.
    pub is_current: bool,
    pub fault_count: usize,
    pub hint_count: usize,
    pub coverage: Vec<Coverage<Option<Anchor>>>,
}

#[derive(Clone)]
pub struct Found {
    pub diagnostic: Diagnostic,
    pub kernel: String,
    /// For a race that a barrier could mend.
    pub race: Option<Race>,
}

#[derive(Clone)]
pub struct Race {
    pub flag: &'static str,
    /// The call between the accesses that lacks the flag.
    pub barrier: Option<FileRange>,
    /// Those that a barrier could go before, the likeliest first.
    pub statements: Vec<FileRange>,
    /// The same around the first access. A barrier goes after one, or before one for a loop's next round.
    pub statements_back: Vec<FileRange>,
}
