//! What a compiler has been asked about itself, so that it is asked once.

use std::hash::{BuildHasher, Hash};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::process::{Failure, Limits};

/// The analysis waits for these answers, which take a fraction of a second.
const MOST_TIME: Duration = Duration::from_secs(20);
const MOST_KEPT: usize = 512;

type Slot<T> = Arc<Mutex<Option<Result<T, Failure>>>>;

pub(super) struct Answers<T>(Mutex<FxHashMap<u64, Slot<T>>>);

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Answers<T> {
    /// A crash or a hang is kept too, since it would come again. Other failures may be mended.
    pub fn get(
        &self,
        key: impl Hash,
        compiler: &Path,
        limits: Limits,
        ask: impl FnOnce(Limits) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let slot = {
            let mut slots = self.0.lock();
            if slots.len() > MOST_KEPT {
                slots.clear();
            }
            slots.entry(FxBuildHasher.hash_one(key)).or_default().clone()
        };
        let mut slot = slot.lock();
        if let Some(known) = &*slot {
            return known.clone();
        }
        let time = limits.time.min(MOST_TIME);
        let answer = match ask(Limits { time, ..Limits::default() }) {
            Ok(answer) => Ok(answer),
            Err(failure @ (Failure::Crashed { .. } | Failure::OverLimit { .. })) => {
                Err(unusable(compiler, &format!("{failure} before it compiled anything")))
            }
            Err(failure) => return Err(failure),
        };
        slot.insert(answer).clone()
    }
}

pub(super) fn unusable(compiler: &Path, reason: &str) -> Failure {
    Failure::Unavailable(format!(
        "{} cannot be used: {reason}; `wavelens doctor` lists the compilers",
        compiler.display()
    ))
}
