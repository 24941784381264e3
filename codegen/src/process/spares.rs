//! Processes that are started before they are needed, since a short run is mostly the start.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::{Failure, FileStamp, Process};

/// The edited functions, the whole program and a preview each take one at the next edit.
const WANTED: usize = 3;

/// Each with the stamp that its program had when it started.
#[derive(Default)]
pub(crate) struct Spares(Mutex<VecDeque<(FileStamp, Process)>>);

impl Spares {
    pub fn fill(&self, stamp: FileStamp, spawn: impl Fn() -> Result<Process, Failure>) {
        while self.0.lock().len() < WANTED {
            let Ok(spare) = spawn() else { return };
            self.0.lock().push_back((stamp, spare));
        }
    }

    pub fn take(&self, stamp: FileStamp) -> Option<Process> {
        let mut spares = std::iter::from_fn(|| self.0.lock().pop_front());
        spares.find(|(made, spare)| *made == stamp && spare.is_alive()).map(|(_, spare)| spare)
    }
}
