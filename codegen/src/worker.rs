//! Idle worker processes, and one exchange with one of them.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use parking_lot::Mutex;

use crate::process::Process;
use crate::protocol::{self, Hello, Request, Response};
use crate::{Cancel, Failure, Limits, Wanted, launcher};

/// LLVM leaks a little at each compile.
const MOST_JOBS: u32 = 200;

struct Worker {
    process: Process,
    prints_machine_code: bool,
    has_greeted: bool,
    jobs: u32,
}

pub(crate) struct Workers {
    program: PathBuf,
    idle: Mutex<Vec<Worker>>,
    llvm: std::sync::OnceLock<String>,
}

pub(crate) fn out_of_turn() -> Failure {
    Failure::Crashed { program: "LLVM", detail: " (its answer was to another question)".into() }
}

impl Workers {
    pub fn new(program: PathBuf) -> Self {
        Self { program, idle: Mutex::default(), llvm: Default::default() }
    }

    fn spawn(&self, prints_machine_code: bool) -> Result<Worker, Failure> {
        let mut command = launcher::command(&self.program);
        command.args(prints_machine_code.then_some(protocol::PRINT_MACHINE_CODE));
        let process =
            Process::spawn("LLVM", command).map_err(|error| self.unusable(&error.to_string()))?;
        Ok(Worker { process, prints_machine_code, has_greeted: false, jobs: 0 })
    }

    fn unusable(&self, reason: &str) -> Failure {
        Failure::Unavailable(format!(
            "there are no figures, because {} does not run: {reason}. It needs LLVM 22's shared library \
             (libllvm22 in Debian and conda-forge)",
            self.program.display()
        ))
    }

    /// Starts a worker now, so that the next job does not wait for LLVM to load.
    pub fn prepare(&self, prints_machine_code: bool) {
        if !self.idle.lock().iter().any(|worker| worker.prints_machine_code == prints_machine_code)
        {
            let worker = self.spawn(prints_machine_code);
            self.idle.lock().extend(worker);
        }
    }

    fn take(
        &self,
        prints_machine_code: bool,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Worker, Failure> {
        let idle = {
            let mut idle = self.idle.lock();
            idle.retain(|worker| worker.process.is_alive());
            let index =
                idle.iter().position(|worker| worker.prints_machine_code == prints_machine_code);
            index.map(|index| idle.remove(index))
        };
        let mut worker = idle.map_or_else(|| self.spawn(prints_machine_code), Ok)?;
        if !worker.has_greeted {
            let greet =
                |process: &mut Process| match protocol::receive::<Hello>(&mut process.stdout) {
                    Ok(hello) => Ok(Some(hello)),
                    Err(error) => {
                        // Without its input, a program that is not our worker ends too.
                        process.stdin = None;
                        process.exit_code().map(|_| None).ok_or(error)
                    }
                };
            let Some(Hello { version, llvm }) = worker.process.supervise(limits, cancel, greet)?
            else {
                let said = worker.process.stderr.take_text().unwrap_or_default();
                return Err(self.unusable(said.lines().next().unwrap_or("it said nothing")));
            };
            if !llvm.starts_with("22.") {
                return Err(self.unusable(&format!("it found LLVM {llvm}")));
            }
            if version != protocol::version() {
                return Err(Failure::Unavailable(format!(
                    "there are no figures, because {} is from another build of Wavelens; install Wavelens again, or restart it after an upgrade",
                    self.program.display()
                )));
            }
            worker.has_greeted = true;
            self.llvm.get_or_init(|| llvm);
        }
        Ok(worker)
    }

    pub fn llvm_version(&self) -> Result<String, Failure> {
        if self.llvm.get().is_none() {
            let worker = self.take(false, Limits::default(), &Cancel::default())?;
            self.idle.lock().push(worker);
        }
        Ok(self.llvm.get().cloned().unwrap_or_default())
    }

    /// The answer, and what the worker wrote on standard error meanwhile.
    pub fn ask(&self, request: &Request, wanted: &Wanted) -> Result<(Response, String), Failure> {
        Failure::retrying(|| self.ask_once(request, wanted))
    }

    fn ask_once(&self, request: &Request, wanted: &Wanted) -> Result<(Response, String), Failure> {
        let Wanted { limits, cancel, detail, .. } = *wanted;
        let mut worker = self.take(detail.pressure, limits, cancel)?;
        let answer = worker.process.supervise(limits, cancel, |process| {
            let input = process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
            protocol::send(&mut BufWriter::new(input), request)?;
            Ok((protocol::receive(&mut process.stdout)?, process.stderr.take_text()?))
        })?;
        worker.jobs += 1;
        if worker.jobs < MOST_JOBS {
            self.idle.lock().insert(0, worker);
        }
        match answer {
            (Response::Failed(reason), _) => {
                Err(Failure::Crashed { program: "LLVM", detail: format!(" ({reason})") })
            }
            answer => Ok(answer),
        }
    }
}
