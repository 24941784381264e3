//! The process that holds LLVM's library, for the two jobs that need to read bitcode.

pub mod protocol;

use std::io::{self, BufWriter};
use std::path::Path;

use protocol::{Hello, Request, Response};

use crate::process::{Cancel, Failure, Limits, Process, launcher};

/// Each is started for one request, since few come and an idle one would hold memory.
pub(crate) struct Worker {
    process: Process,
    pub llvm_version: String,
}

impl Worker {
    pub fn start(program: &Path, limits: Limits, cancel: &Cancel) -> Result<Self, Failure> {
        let unusable = |reason: &str| {
            Failure::Unavailable(format!(
                "{} does not run: {reason}. It needs LLVM 22's shared library (libllvm22 in Debian and conda-forge)",
                program.display()
            ))
        };
        let mut process = Process::spawn("LLVM", launcher::command(program))
            .map_err(|error| unusable(&error.to_string()))?;
        let greet = |process: &mut Process| match protocol::receive::<Hello>(&mut process.stdout) {
            Ok(hello) => Ok(Some(hello)),
            Err(error) => {
                // Without its input, a program that is not our worker ends too.
                process.stdin = None;
                process.exit_code().map(|_| None).ok_or(error)
            }
        };
        let Some(Hello { version, llvm }) = process.supervise(limits, cancel, greet)? else {
            let said = process.stderr.text().unwrap_or_default();
            return Err(unusable(said.lines().next().unwrap_or("it said nothing")));
        };
        if !llvm.starts_with("22.") {
            return Err(unusable(&format!("it found LLVM {llvm}")));
        }
        if version != protocol::version() {
            return Err(Failure::Unavailable(format!(
                "{} is from another build of Wavelens; install Wavelens again, or restart it after an upgrade",
                program.display()
            )));
        }
        Ok(Self { process, llvm_version: llvm })
    }

    pub fn ask(
        program: &Path,
        request: &Request,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Response, Failure> {
        Failure::retrying(|| {
            let mut worker = Self::start(program, limits, cancel)?;
            let response = worker.process.supervise(limits, cancel, |process| {
                let input = process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
                protocol::send(&mut BufWriter::new(input), request)?;
                protocol::receive(&mut process.stdout)
            })?;
            match response {
                Response::Failed(reason) => Err(crashed(&reason)),
                response => Ok(response),
            }
        })
    }
}

pub(crate) fn out_of_turn() -> Failure {
    crashed("its answer was to another question")
}

fn crashed(reason: &str) -> Failure {
    Failure::Crashed { program: "LLVM", detail: format!(" ({reason})") }
}
