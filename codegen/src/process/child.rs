//! Compiler processes: bounded in time and memory, killed when superseded, and never orphaned.

use std::io::{self, BufReader, Read};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use regex::Regex;
use shared_child::SharedChild;

use super::ScratchFile;
use super::{Failure, launcher};

#[cfg(unix)]
const SIGKILL: i32 = 9;
#[cfg(unix)]
const SIGXFSZ: i32 = 25;

/// What a compiler may write on either stream. Both end up in our memory.
pub(crate) const MOST_OUTPUT_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Limits {
    pub time: Duration,
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(120), memory_bytes: 4 << 30 }
    }
}

/// Stops the processes that work for one job.
#[derive(Default)]
pub struct Cancel {
    running: Mutex<Vec<Weak<SharedChild>>>,
    is_cancelled: std::sync::atomic::AtomicBool,
}

impl Cancel {
    pub fn cancel(&self) {
        let mut running = self.running.lock();
        self.is_cancelled.store(true, std::sync::atomic::Ordering::Relaxed);
        for child in running.drain(..).filter_map(|child| child.upgrade()) {
            let _ = child.kill();
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(std::sync::atomic::Ordering::Relaxed)
    }
}

pub(crate) struct Process {
    name: &'static str,
    child: Arc<SharedChild>,
    pub stdin: Option<ChildStdin>,
    pub stdout: BufReader<ChildStdout>,
    pub stderr: ScratchFile,
    pub most_message_bytes: u64,
    /// Where it keeps its temporary files. This is removed once it has ended.
    pub folder: Option<tempfile::TempDir>,
}

impl Process {
    pub fn spawn(name: &'static str, mut command: Command) -> io::Result<Self> {
        let stderr = ScratchFile::empty()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.file.try_clone()?);
        // These would add options or include folders behind the analysis's back.
        for variable in ["CCC_OVERRIDE_OPTIONS", "CPATH", "C_INCLUDE_PATH"] {
            command.env_remove(variable);
        }
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let child = launcher::spawn(command)?;
        let stdout = BufReader::new(child.take_stdout().ok_or(io::ErrorKind::BrokenPipe)?);
        let (stdin, child) = (child.take_stdin(), Arc::new(child));
        let most_message_bytes = MOST_OUTPUT_BYTES;
        Ok(Self { name, stdin, stdout, stderr, child, most_message_bytes, folder: None })
    }

    pub fn is_alive(&self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// From now on it runs mostly when the other compilers leave a core free.
    pub fn give_way(&self) {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::setpriority_process(
            rustix::process::Pid::from_raw(self.child.id() as i32),
            15,
        );
    }

    /// All that it writes on standard output.
    pub fn read_output(&mut self, most_bytes: u64) -> io::Result<Vec<u8>> {
        let mut output = Vec::new();
        self.stdout.by_ref().take(most_bytes + 1).read_to_end(&mut output)?;
        if output.len() as u64 > most_bytes {
            let limit = format!("{} MiB of output", most_bytes >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, limit));
        }
        Ok(output)
    }

    pub fn exit_code(&self) -> Option<i32> {
        self.child.wait().ok()?.code()
    }

    /// Runs `exchange`, which blocks on the process, until it ends, times out or is cancelled.
    pub fn supervise<T>(
        &mut self,
        limits: Limits,
        cancel: &Cancel,
        exchange: impl FnOnce(&mut Self) -> io::Result<T>,
    ) -> Result<T, Failure> {
        let child = self.child.clone();
        {
            let mut running = cancel.running.lock();
            if cancel.is_cancelled() {
                return Err(Failure::Cancelled);
            }
            running.push(Arc::downgrade(&child));
        }
        limit_memory(&child, limits.memory_bytes, self.most_message_bytes);
        let (finished, waiting) = mpsc::channel::<()>();
        let (outcome, timed_out) = std::thread::scope(|scope| {
            let watched = &child;
            let watchdog = scope.spawn(move || {
                waiting.recv_timeout(limits.time) == Err(RecvTimeoutError::Timeout)
                    && watched.kill().is_ok()
            });
            let start = Instant::now();
            let outcome = exchange(self);
            tracing::debug!("{} took {:.1?}", self.name, start.elapsed());
            drop(finished);
            (outcome, watchdog.join().unwrap_or(false))
        });
        cancel.running.lock().retain(|other| other.as_ptr() != Arc::as_ptr(&child));
        let outcome = match outcome {
            _ if cancel.is_cancelled() => return Err(Failure::Cancelled),
            _ if timed_out => Err(Failure::OverLimit {
                program: self.name,
                limit: format!("{} s", limits.time.as_secs()),
            }),
            Ok(result) => Ok(result),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                Err(Failure::OverLimit { program: self.name, limit: error.to_string() })
            }
            Err(_) => Err(self.post_mortem(limits)),
        };
        outcome.inspect_err(|failure| tracing::debug!("{} failed: {failure}", self.name))
    }

    pub fn too_many_messages(&self) -> Failure {
        let limit = format!("{} MiB of messages", self.most_message_bytes >> 20);
        Failure::OverLimit { program: self.name, limit }
    }

    fn post_mortem(&mut self, limits: Limits) -> Failure {
        let _ = self.child.kill();
        let status = self.child.wait();
        let said = self.stderr.text().unwrap_or_default();
        tracing::debug!("{} ended with: {said}", self.name);
        // The one exception that LLVM lets through to the worker's Rust is `bad_alloc`.
        if ["out of memory", "bad_alloc", "memory allocation of", "foreign exception"]
            .iter()
            .any(|sign| said.contains(sign))
        {
            return Failure::OverLimit {
                program: self.name,
                limit: format!("{} MiB", limits.memory_bytes >> 20),
            };
        }
        #[cfg(unix)]
        match status.ok().and_then(|status| std::os::unix::process::ExitStatusExt::signal(&status))
        {
            Some(SIGKILL) => return Failure::Killed { program: self.name },
            Some(SIGXFSZ) => return self.too_many_messages(),
            _ if said.len() as u64 >= self.most_message_bytes => return self.too_many_messages(),
            _ => {}
        }
        let reason = said.lines().find_map(|line| {
            let starts = ["LLVM ERROR: ", "fatal error: error in backend: ", "fatal error: "];
            starts.iter().find_map(|start| line.strip_prefix(start))
        });
        // Addresses would make one crash read differently each time.
        static ADDRESS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"0x[0-9a-f]{9,}:? ?").unwrap());
        let reason = reason.map(|reason| ADDRESS.replace_all(reason, ""));
        let detail =
            reason.map(|reason| format!(" ({})", reason.chars().take(160).collect::<String>()));
        Failure::Crashed { program: self.name, detail: detail.unwrap_or_default() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(target_os = "linux")]
fn limit_memory(child: &SharedChild, bytes: u64, message_bytes: u64) {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    let pid = Pid::from_raw(child.id() as i32);
    let _ =
        prlimit(pid, Resource::Data, Rlimit { current: Some(bytes), ..getrlimit(Resource::Data) });
    // Its standard error is a file in memory.
    let most_size = Rlimit { current: Some(message_bytes), ..getrlimit(Resource::Fsize) };
    let _ = prlimit(pid, Resource::Fsize, most_size);
    let _ = prlimit(pid, Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
}

#[cfg(not(target_os = "linux"))]
fn limit_memory(_: &SharedChild, _: u64, _: u64) {}
