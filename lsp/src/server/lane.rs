//! Runs one kind of job, one at a time, so that a slow kind never holds up a quick one.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use wavelens_codegen::Cancel;

/// After this long without a job, a thread gives its spare memory back.
const QUIET: Duration = Duration::from_millis(500);

/// How long a job may hold up the others, where there is a second thread to pass it.
const PATIENCE: Duration = Duration::from_secs(1);

struct Job {
    cancel: Arc<Cancel>,
    run: Box<dyn FnOnce() + Send>,
}

#[derive(Default)]
struct Jobs {
    waiting: VecDeque<Job>,
    /// When each thread started the one that it runs.
    started: [Option<Instant>; 2],
}

#[derive(Default)]
struct Shared {
    jobs: Mutex<Jobs>,
    changed: Condvar,
}

pub struct Lane(Arc<Shared>);

impl Lane {
    pub fn new(name: &str) -> Self {
        Self(Arc::default()).with_thread(name, 0)
    }

    /// A lane on which a compile that hangs does not stop those of other files.
    pub fn with_passing(name: &str) -> Self {
        Self::new(name).with_thread(name, 1)
    }

    /// A lane whose jobs give way to the answers that typing waits for.
    pub fn in_background(name: &str) -> Self {
        let lane = Self::new(name);
        // Elsewhere this would slow the whole process.
        #[cfg(target_os = "linux")]
        lane.push(&Arc::default(), true, || {
            let _ = rustix::process::nice(10);
        });
        lane
    }

    fn with_thread(self, name: &str, index: usize) -> Self {
        let shared = self.0.clone();
        let thread = std::thread::Builder::new().name(name.into());
        thread.spawn(move || shared.work(index)).expect("a thread starts");
        self
    }

    /// For the running job: waits this long, unless another job is waiting for the lane.
    pub fn pause(&self, time: Duration) {
        self.0.changed.wait_while_for(
            &mut self.0.jobs.lock(),
            |jobs| jobs.waiting.is_empty(),
            time,
        );
    }

    /// An urgent job goes before those that wait. A cancelled one is dropped unrun.
    pub fn push(&self, cancel: &Arc<Cancel>, is_urgent: bool, run: impl FnOnce() + Send + 'static) {
        let job = Job { cancel: cancel.clone(), run: Box::new(run) };
        let waiting = &mut self.0.jobs.lock().waiting;
        waiting.retain(|job| !job.cancel.is_cancelled());
        waiting.insert(if is_urgent { 0 } else { waiting.len() }, job);
        self.0.changed.notify_all();
    }
}

impl Shared {
    fn work(&self, index: usize) {
        let (mut jobs, mut has_spare_memory) = (self.jobs.lock(), false);
        loop {
            let turn = jobs.started[1 - index].map(|other| other + PATIENCE);
            if let Some(turn) =
                turn.filter(|turn| !jobs.waiting.is_empty() && *turn > Instant::now())
            {
                self.changed.wait_until(&mut jobs, turn);
            } else if let Some(job) = jobs.waiting.pop_front() {
                jobs.started[index] = Some(Instant::now());
                // A panic has been logged, and costs this job alone.
                let run = move || (!job.cancel.is_cancelled()).then(job.run);
                drop(MutexGuard::unlocked(&mut jobs, || catch_unwind(AssertUnwindSafe(run))));
                (jobs.started[index], has_spare_memory) = (None, true);
            } else if !has_spare_memory {
                self.changed.wait(&mut jobs);
            } else if self.changed.wait_for(&mut jobs, QUIET).timed_out() {
                // SAFETY: this only hands the allocator's free pages back to the system.
                MutexGuard::unlocked(&mut jobs, || unsafe { libmimalloc_sys::mi_collect(true) });
                has_spare_memory = false;
            }
        }
    }
}
