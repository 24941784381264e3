//! A thread that runs one kind of job, so that a slow kind never holds up a quick one.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use wavelens_codegen::Cancel;

/// After this long without a job, a thread gives its spare memory back.
const QUIET: Duration = Duration::from_millis(500);

struct Job {
    cancel: Arc<Cancel>,
    run: Box<dyn FnOnce() + Send>,
}

pub struct Lane(Arc<(Mutex<VecDeque<Job>>, Condvar)>);

impl Lane {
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

    pub fn new(name: &str) -> Self {
        let shared = Arc::new((Mutex::new(VecDeque::<Job>::new()), Condvar::new()));
        let own = shared.clone();
        let work = move || {
            loop {
                let mut queue = own.0.lock();
                if own.1.wait_while_for(&mut queue, |queue| queue.is_empty(), QUIET).timed_out() {
                    // SAFETY: this only hands the allocator's free pages back to the system.
                    MutexGuard::unlocked(&mut queue, || unsafe {
                        libmimalloc_sys::mi_collect(true)
                    });
                    own.1.wait_while(&mut queue, |queue| queue.is_empty());
                }
                let job = queue.pop_front();
                drop(queue);
                if let Some(job) = job.filter(|job| !job.cancel.is_cancelled()) {
                    // The panic has been logged, and costs this job alone.
                    let _ = catch_unwind(AssertUnwindSafe(job.run));
                }
            }
        };
        std::thread::Builder::new().name(name.into()).spawn(work).expect("a thread starts");
        Self(shared)
    }

    /// For the running job: waits this long, unless another job is waiting for the lane.
    pub fn pause(&self, time: Duration) {
        self.0.1.wait_while_for(&mut self.0.0.lock(), |queue| queue.is_empty(), time);
    }

    /// An urgent job goes before those that wait. A cancelled one is dropped unrun.
    pub fn push(&self, cancel: &Arc<Cancel>, is_urgent: bool, run: impl FnOnce() + Send + 'static) {
        let (mut queue, job) =
            (self.0.0.lock(), Job { cancel: cancel.clone(), run: Box::new(run) });
        queue.retain(|job| !job.cancel.is_cancelled());
        if is_urgent {
            queue.push_front(job)
        } else {
            queue.push_back(job)
        }
        self.0.1.notify_one();
    }
}
