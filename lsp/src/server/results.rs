//! What the compilers last said of a document, which stays in sight until they say it anew.

use std::cell::LazyCell;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_analysis::Program;
use wavelens_analysis::diagnostic::{Change, Diagnostic};
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::shift::Shift;
use wavelens_analysis::source::{FileRange, SourceFile};
use wavelens_codegen::{Detail, Failure, Kernel, KernelCache, Libraries};

pub struct Results {
    /// The GPUs that the diagnostics below are numbered by.
    pub gpus: Gpus,
    pub front_end: Vec<Diagnostic>,
    /// The revision that `front_end` is complete for.
    pub front_end_revision: u64,
    /// The hashes of the items that clang last saw whole.
    pub checked_items: FxHashSet<u64>,
    pub slots: FxHashMap<(String, Detail), Slot>,
    /// The text as it was last saved.
    pub saved: Arc<SourceFile>,
    pub baseline: Option<Baseline>,
    /// The version and the diagnostics that the client has.
    pub published: Option<(i32, Vec<Diagnostic>)>,
    pub inactive_lines: Vec<(u32, u32)>,
}

/// The builds of one GPU at one level of detail.
#[derive(Default)]
pub struct Slot {
    /// Held for the whole of a build.
    pub cache: Arc<Mutex<KernelCache>>,
    /// The last good result for each kernel, even where the text has moved on.
    pub kernels: Vec<Arc<Kernel>>,
    pub diagnostics: Vec<Diagnostic>,
    pub libraries: Option<Libraries>,
    pub failure: Option<Failure>,
    /// The kernels that the last build compiled.
    pub compiled: Vec<String>,
    /// The kernels that it vouches for.
    pub current: FxHashSet<String>,
    /// The revisions for which a build was asked for, gave its edited kernels, and ended.
    pub requested: u64,
    pub early: u64,
    pub finished: u64,
}

pub struct Baseline {
    /// Of the text and the settings that it was built from.
    pub key: u64,
    pub kernels: Vec<Arc<Kernel>>,
}

impl Results {
    pub fn new(saved: Arc<SourceFile>) -> Self {
        Self {
            gpus: Gpus::default(),
            front_end: Vec::new(),
            front_end_revision: 0,
            checked_items: FxHashSet::default(),
            slots: FxHashMap::default(),
            saved,
            baseline: None,
            published: None,
            inactive_lines: Vec::new(),
        }
    }

    pub fn choose_gpus(&mut self, gpus: &Gpus) {
        if self.gpus != *gpus {
            self.gpus = gpus.clone();
            self.front_end.clear();
            self.slots.retain(|(name, _), _| gpus.iter().any(|gpu| gpu.name == *name));
            self.slots.values_mut().for_each(|slot| slot.diagnostics.clear());
        }
    }

    /// Moves the compilers' diagnostics onto these texts, and drops those that an edit touched.
    pub fn follow_edits(&mut self, program: &Program) {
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
        for diagnostics in
            self.slots.values_mut().map(|slot| &mut slot.diagnostics).chain([&mut self.front_end])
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
