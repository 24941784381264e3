//! Runs one kind of job, one at a time, so that a slow kind never holds up a quick one.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use wavelens_codegen::Cancel;

/// After this long without a job on any queue, a thread gives its spare memory back.
const QUIET: Duration = Duration::from_millis(500);

/// How long a job may hold up the others, where there is a second thread to pass it.
const PATIENCE: Duration = Duration::from_secs(1);

/// Where a job joins those that wait, and the time before which it does not start.
#[derive(Clone, Copy)]
pub enum Turn {
    First,
    Last,
    FirstAt(Instant),
    LastAt(Instant),
}

struct Job {
    cancel: Arc<Cancel>,
    due: Instant,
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

/// Shared by all queues, since giving memory back on one slows the next job on another.
pub struct Activity {
    running: AtomicUsize,
    last_end: Mutex<Instant>,
    on_idle: fn(),
}

impl Activity {
    /// `on_idle` is called on each thread that has run a job, once all have been quiet for a while.
    pub fn new(on_idle: fn()) -> Arc<Self> {
        Arc::new(Self { running: AtomicUsize::new(0), last_end: Instant::now().into(), on_idle })
    }

    fn run(&self, job: impl FnOnce()) {
        self.running.fetch_add(1, Ordering::SeqCst);
        // A panic has been logged, and costs this job alone.
        drop(catch_unwind(AssertUnwindSafe(job)));
        *self.last_end.lock() = Instant::now();
        self.running.fetch_sub(1, Ordering::SeqCst);
    }

    /// The earliest time at which all may have been quiet for long enough.
    fn quiet_at(&self) -> Instant {
        let is_busy = self.running.load(Ordering::SeqCst) > 0;
        (if is_busy { Instant::now() } else { *self.last_end.lock() }) + QUIET
    }
}

pub struct JobQueue(Arc<Shared>);

impl JobQueue {
    pub fn new(name: &str, activity: &Arc<Activity>) -> Self {
        Self(Arc::default()).with_thread(name, 0, activity)
    }

    /// A queue on which a compile that hangs does not stop those of other files.
    pub fn with_passing(name: &str, activity: &Arc<Activity>) -> Self {
        Self::new(name, activity).with_thread(name, 1, activity)
    }

    /// A queue whose jobs give way to the answers that typing waits for.
    pub fn in_background(name: &str, activity: &Arc<Activity>) -> Self {
        let queue = Self::new(name, activity);
        // Elsewhere this would slow the whole process.
        #[cfg(target_os = "linux")]
        queue.push(&Arc::default(), Turn::First, || {
            let _ = rustix::process::nice(10);
        });
        queue
    }

    fn with_thread(self, name: &str, index: usize, activity: &Arc<Activity>) -> Self {
        let (shared, activity) = (self.0.clone(), activity.clone());
        let thread = std::thread::Builder::new().name(name.into());
        thread.spawn(move || shared.work(index, &activity)).expect("a thread starts");
        self
    }

    /// For the running job: waits this long, unless another job is waiting.
    pub fn pause(&self, time: Duration) {
        self.0.changed.wait_while_for(
            &mut self.0.jobs.lock(),
            |jobs| jobs.waiting.is_empty(),
            time,
        );
    }

    /// A job that has been cancelled is dropped unrun.
    pub fn push(&self, cancel: &Arc<Cancel>, turn: Turn, run: impl FnOnce() + Send + 'static) {
        let due = match turn {
            Turn::First | Turn::Last => Instant::now(),
            Turn::FirstAt(due) | Turn::LastAt(due) => due,
        };
        let job = Job { cancel: cancel.clone(), due, run: Box::new(run) };
        let waiting = &mut self.0.jobs.lock().waiting;
        waiting.retain(|job| !job.cancel.is_cancelled());
        match turn {
            Turn::First | Turn::FirstAt(_) => waiting.push_front(job),
            Turn::Last | Turn::LastAt(_) => waiting.push_back(job),
        }
        self.0.changed.notify_all();
    }
}

impl Shared {
    fn work(&self, index: usize, activity: &Activity) {
        let (mut jobs, mut has_spare_memory) = (self.jobs.lock(), false);
        loop {
            let (now, may_pass) =
                (Instant::now(), jobs.started[1 - index].map(|other| other + PATIENCE));
            let start_of = |job: &Job| may_pass.map_or(job.due, |may_pass| job.due.max(may_pass));
            let ready = jobs.waiting.iter().position(|job| start_of(job) <= now);
            if let Some(job) = ready.and_then(|position| jobs.waiting.remove(position)) {
                jobs.started[index] = Some(now);
                let run = move || {
                    if !job.cancel.is_cancelled() {
                        (job.run)();
                    }
                };
                MutexGuard::unlocked(&mut jobs, || activity.run(run));
                (jobs.started[index], has_spare_memory) = (None, true);
            } else if let Some(next) = jobs.waiting.iter().map(start_of).min() {
                self.changed.wait_until(&mut jobs, next);
            } else if !has_spare_memory {
                self.changed.wait(&mut jobs);
            } else if now < activity.quiet_at() {
                self.changed.wait_until(&mut jobs, activity.quiet_at());
            } else {
                MutexGuard::unlocked(&mut jobs, activity.on_idle);
                has_spare_memory = false;
            }
        }
    }
}
