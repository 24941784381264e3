//! What the compilers last said of a document, which stays in sight until they say it anew.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_analysis::Program;
use wavelens_analysis::diagnostic::{Change, Diagnostic};
use wavelens_analysis::gpu::{GpuId, GpuSet, Gpus};
use wavelens_analysis::text::{FileRange, Shift, SourceFile};
use wavelens_codegen::Failure;

use super::examined;
use super::snapshot::Revision;
use super::track::Track;
use crate::project::Analysis;

#[derive(Default)]
pub(super) struct Ledger {
    /// The newest snapshot that it has seen, which all below is about.
    pub revision: Revision,
    /// The fingerprint of the compiler that all below came from.
    compiler: Option<u64>,
    gpus: Gpus,
    /// One for each of `gpus`.
    pub tracks: Vec<Track>,
    pub front_end: Vec<Diagnostic>,
    pub back_end: Vec<Diagnostic>,
    pub dry_run_diagnostics: Vec<Diagnostic>,
    pub dry_run: examined::State,
    /// The GPUs on which the front end has ended, and where it failed.
    pub checked: GpuSet,
    pub front_end_failures: Vec<(GpuSet, Failure)>,
    /// The hashes of the items that the front end last saw whole.
    pub checked_items: FxHashSet<u64>,
}

impl Ledger {
    pub fn move_to(&mut self, revision: Revision, analysis: &Analysis) {
        let (program, gpus) = (&analysis.program, &analysis.program.profile.gpus);
        // Not even a stale figure may pass for another compiler's.
        if self.compiler != analysis.compiler_fingerprint {
            *self = Self { compiler: analysis.compiler_fingerprint, ..Self::default() };
        }
        if self.gpus != *gpus || self.tracks.is_empty() {
            let old: Vec<_> = self.gpus.iter().zip(std::mem::take(&mut self.tracks)).collect();
            let carried =
                |gpu| old.iter().find(|(known, _)| *known == gpu).map(|(_, track)| track.clone());
            self.tracks = gpus.iter().map(|gpu| carried(gpu).unwrap_or_default()).collect();
            // Diagnostics number their GPUs by the old choice.
            (self.gpus, self.front_end, self.back_end) = (gpus.clone(), Vec::new(), Vec::new());
            (self.dry_run_diagnostics, self.dry_run) = Default::default();
        }
        let kernels = std::mem::take(&mut self.dry_run.kernels);
        self.dry_run = examined::State { kernels, ..Default::default() };
        (self.revision, self.checked) = (revision, GpuSet::NONE);
        self.front_end_failures.clear();
        self.tracks.iter_mut().for_each(|track| track.move_to(revision));
        self.follow_edits(program);
    }

    /// Replaces what the back end said of one GPU.
    pub fn set_back_end(&mut self, gpu: GpuId, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let gpus = GpuSet::only(gpu);
        self.back_end.retain(|old| old.gpus != gpus);
        self.back_end.extend(diagnostics.into_iter().map(|new| Diagnostic { gpus, ..new }));
    }

    /// Moves the diagnostics onto these texts, and drops those that an edit touched.
    fn follow_edits(&mut self, program: &Program) {
        let files = LazyCell::new(|| program.files().collect::<Vec<_>>());
        let mut shifts = FxHashMap::default();
        let mut follow = |range: &mut FileRange| {
            let Some(new) = files.iter().find(|file| file.path == range.file.path) else {
                return false;
            };
            let between = || Shift::between(&range.file.text, &new.text);
            new.hash == range.file.hash
                || follow_shift(*shifts.entry(range.file.hash).or_insert_with(between), range, new)
        };
        for diagnostics in [&mut self.front_end, &mut self.back_end, &mut self.dry_run_diagnostics]
        {
            diagnostics.retain_mut(|diagnostic| {
                diagnostic.notes.retain_mut(|note| follow(&mut note.range));
                diagnostic.fixes.retain_mut(|fix| match &mut fix.change {
                    Change::Edits(edits) => edits.iter_mut().all(|edit| follow(&mut edit.range)),
                    Change::Setting(_) => true,
                });
                follow(&mut diagnostic.range)
            });
        }
    }
}

/// Moves `range` onto `new`, and returns whether the edit left it alone.
fn follow_shift(shift: Shift, range: &mut FileRange, new: &Arc<SourceFile>) -> bool {
    let (is_before, is_after) =
        (range.end < shift.start, range.start >= shift.old_end && range.start != shift.start);
    let moved = |offset: u32| if is_after { shift.moved(offset) } else { offset };
    *range = new.range(moved(range.start)..moved(range.end));
    is_before || is_after
}
