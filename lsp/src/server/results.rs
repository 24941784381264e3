//! What the compilers last said of a document, which stays in sight until they say it anew.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_analysis::diagnostic::{Change, Diagnostic};
use wavelens_analysis::gpu::Gpus;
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
    pub cache: KernelCache,
    /// The last good result for each kernel, even where the text has moved on.
    pub kernels: Vec<Arc<Kernel>>,
    pub diagnostics: Vec<Diagnostic>,
    pub libraries: Option<Libraries>,
    pub failure: Option<Failure>,
    /// The kernels that the last build compiled.
    pub compiled: Vec<String>,
    /// The kernels that it vouches for.
    pub current: Vec<String>,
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
    pub fn follow_edits(&mut self, files: &[&Arc<SourceFile>]) {
        let mut shifts = FxHashMap::default();
        let mut follow = |range: &mut FileRange| {
            let Some(new) = files.iter().find(|file| file.path == range.file.path) else {
                return false;
            };
            new.hash == range.file.hash
                || shifts
                    .entry(range.file.hash)
                    .or_insert_with(|| Shift::between(&range.file, new))
                    .apply(range, new)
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

/// The one stretch in which two texts differ.
struct Shift {
    start: u32,
    old_end: u32,
    new_end: u32,
}

impl Shift {
    fn between(old: &SourceFile, new: &SourceFile) -> Self {
        let (old, new) = (old.text.as_bytes(), new.text.as_bytes());
        let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let same_end = old[start..]
            .iter()
            .rev()
            .zip(new[start..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        Self {
            start: start as u32,
            old_end: (old.len() - same_end) as u32,
            new_end: (new.len() - same_end) as u32,
        }
    }

    fn apply(&self, range: &mut FileRange, new: &Arc<SourceFile>) -> bool {
        let (is_before, is_after) =
            (range.end < self.start, range.start >= self.old_end && range.start != self.start);
        let shifted =
            |offset: u32| if is_after { offset - self.old_end + self.new_end } else { offset };
        *range = new.range(shifted(range.start)..shifted(range.end));
        is_before || is_after
    }
}
