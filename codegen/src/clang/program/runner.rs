//! Runs a clang program under limits.

use std::io::{self, Write};
use std::path::Path;

use crate::clang::engine::{MOST_MESSAGE_BYTES, Ran, cannot_write};
use crate::compiler::BuildRequest;
use crate::process::{
    Failure, FileStamp, MOST_OUTPUT_BYTES, Process, ScratchFile, Spares, launcher,
};

/// Most of a short run is clang's own start, which can happen before it knows what to do.
const TAKES_ARGUMENTS_LATE: bool = cfg!(unix);

pub(super) struct Runner<'a> {
    pub program: &'a Path,
    pub stamp: FileStamp,
    pub spares: &'a Spares,
}

impl Runner<'_> {
    fn unusable(&self, reason: &str) -> Failure {
        Failure::Unavailable(format!("cannot run {}: {reason}", self.program.display()))
    }

    fn spawn(&self, arguments: &Path) -> Result<Process, Failure> {
        let mut command = launcher::command(self.program);
        command.arg("--rsp-quoting=posix").arg(format!("@{}", arguments.display()));
        Process::spawn("clang", command).map_err(|error| self.unusable(&error.to_string()))
    }

    pub fn start_spares(&self) {
        if TAKES_ARGUMENTS_LATE {
            self.spares.fill(self.stamp, || self.spawn(Path::new("/dev/stdin")));
        }
    }

    pub fn run(
        &self,
        words: &[String],
        request: &BuildRequest,
        can_wait: bool,
    ) -> Result<Ran, Failure> {
        let quote =
            |word: &String| format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\""));
        let arguments: String = words.iter().map(quote).collect();
        Failure::retrying(|| self.run_once(&arguments, request, can_wait))
    }

    fn run_once(
        &self,
        arguments: &str,
        request: &BuildRequest,
        can_wait: bool,
    ) -> Result<Ran, Failure> {
        let as_file = (!TAKES_ARGUMENTS_LATE).then(|| ScratchFile::holding(arguments.as_bytes()));
        let as_file = as_file.transpose().map_err(cannot_write)?;
        let mut process = match self.spares.take(self.stamp) {
            Some(spare) => spare,
            None => {
                self.spawn(as_file.as_ref().map_or(Path::new("/dev/stdin"), |file| &file.path))?
            }
        };
        if can_wait {
            process.give_way();
        }
        if !arguments.contains("\"-print-after=") {
            process.most_message_bytes = MOST_MESSAGE_BYTES;
        }
        let (code, output, messages) =
            process.supervise(request.limits, request.cancel, |process| {
                if let Some(mut input) = process.stdin.take().filter(|_| TAKES_ARGUMENTS_LATE) {
                    // If it has ended already, its status says why.
                    let _ = input.write_all(arguments.as_bytes());
                }
                let output = process.read_output(MOST_OUTPUT_BYTES)?;
                let (code, messages) = (process.exit_code(), process.stderr.text()?);
                let is_cut = messages.len() as u64 >= process.most_message_bytes;
                match code.filter(|_| !is_cut) {
                    Some(1) if has_crashed(&messages) => Err(io::ErrorKind::Other.into()),
                    Some(code @ (0 | 1 | launcher::NOT_STARTED)) => Ok((code, output, messages)),
                    _ => Err(io::ErrorKind::Other.into()),
                }
            })?;
        if code == launcher::NOT_STARTED {
            return Err(self.unusable(messages.trim()));
        }
        let has_passed_front_end = !output.is_empty();
        Ok(Ran { is_success: code == 0, has_passed_front_end, output, messages, ..Ran::default() })
    }
}

/// clang's driver survives a crash of the compiler within it, and exits as for any error.
fn has_crashed(messages: &str) -> bool {
    let is_sign = |line: &str| {
        ["PLEASE submit a bug report", "LLVM ERROR: ", "fatal error: error in backend"]
            .iter()
            .any(|sign| line.starts_with(sign))
            || line.starts_with("clang") && line.contains("error: clang frontend command failed")
    };
    !messages.contains("error: ") || messages.lines().any(is_sign)
}
