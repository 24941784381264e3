//! The process that holds LLVM's library, to cut the device libraries down.

pub mod protocol;

use std::io::{self, BufWriter};
use std::path::Path;

use protocol::{ByteBuf, Hello, Request, Response};

use crate::process::{Cancel, Failure, Limits, Process, launcher};

/// Each is started for one request, since few come and an idle one would hold memory.
pub(crate) struct Worker {
    process: Process,
    llvm_version: String,
}

impl Worker {
    fn start(program: &Path, limits: Limits, cancel: &Cancel) -> Result<Self, Failure> {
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
    ) -> Result<Vec<ByteBuf>, Failure> {
        Failure::retrying(|| {
            let mut worker = Self::start(program, limits, cancel)?;
            let response: Response = worker.process.supervise(limits, cancel, |process| {
                let input = process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
                protocol::send(&mut BufWriter::new(input), request)?;
                protocol::receive(&mut process.stdout)
            })?;
            response.map_err(|reason| Failure::Crashed {
                program: "LLVM",
                detail: format!(" ({reason})"),
            })
        })
    }
}

pub fn worker_llvm_version(program: &Path) -> Result<String, Failure> {
    Worker::start(program, Limits::default(), &Cancel::default()).map(|worker| worker.llvm_version)
}
