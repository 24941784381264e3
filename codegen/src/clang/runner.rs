//! Runs the clang program, and keeps a few copies started for the runs to come.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::arguments::{self, Product, Run};
use super::overlay::Overlay;
use crate::compiler::BuildRequest;
use crate::process::{
    Failure, FileStamp, Limits, MOST_OUTPUT_BYTES, Process, ScratchFile, Tool, launcher,
};

/// Most of a short run is clang's own start, which can happen before it knows what to do.
const TAKES_ARGUMENTS_LATE: bool = cfg!(unix);

const MOST_MESSAGE_BYTES: u64 = 32 << 20;

pub(super) struct Runner {
    program: Option<PathBuf>,
    version: OnceLock<Option<String>>,
    /// Loaded already and waiting for their arguments, each with the program's stamp at its start.
    spares: Mutex<VecDeque<(FileStamp, Process)>>,
}

#[derive(Default)]
pub(super) struct Ran {
    pub is_success: bool,
    pub output: Vec<u8>,
    pub messages: String,
    /// The files that clang says it read; none unless it made assembly of the whole program.
    pub read: Vec<PathBuf>,
    pub overlaid: Vec<PathBuf>,
}

impl Runner {
    pub fn new(program: Option<PathBuf>) -> Self {
        Self { program, version: OnceLock::new(), spares: Mutex::default() }
    }

    pub fn program(&self) -> Result<&Path, Failure> {
        let missing = |what: String| {
            Failure::Unavailable(format!(
                "{what}, so there are no compiler diagnostics or figures; install clang 22 (clang-22 in Debian, clang=22 in conda-forge), or set WAVELENS_CLANG"
            ))
        };
        let program =
            self.program.as_ref().ok_or_else(|| missing("clang 22 was not found".into()))?;
        // Asking takes as long as a compile, so a path that says the version is believed.
        let real = program.canonicalize().unwrap_or_default();
        if real.iter().any(|part| part == "llvm-22" || part == "clang-22")
            || self.version().is_some_and(|version| version.starts_with("22."))
        {
            return Ok(program);
        }
        Err(missing(format!("{} is not clang 22", program.display())))
    }

    pub fn version(&self) -> Option<&str> {
        let ask = || {
            let mut clang = Tool::new("clang", self.program.as_ref()?);
            clang.command.arg("-dumpversion");
            let answer = clang.run(b"", Limits::default(), 1 << 20).ok()?;
            Some(String::from_utf8_lossy(&answer.output).trim().into())
        };
        self.version.get_or_init(ask).as_deref()
    }

    /// Changes when clang is upgraded in place.
    pub fn stamp(&self) -> Result<FileStamp, Failure> {
        FileStamp::of(self.program()?).map_err(|error| self.unusable(&error.to_string()))
    }

    fn unusable(&self, reason: &str) -> Failure {
        let program = self.program.as_deref().unwrap_or(Path::new("clang"));
        Failure::Unavailable(format!("cannot run {}: {reason}", program.display()))
    }

    fn spawn(&self, arguments: &Path) -> Result<Process, Failure> {
        let mut command = launcher::command(self.program()?);
        command.arg("--rsp-quoting=posix").arg(format!("@{}", arguments.display()));
        Process::spawn("clang", command).map_err(|error| self.unusable(&error.to_string()))
    }

    pub fn start_spares(&self, count: usize) {
        while TAKES_ARGUMENTS_LATE && self.spares.lock().len() < count {
            let (Ok(stamp), Ok(spare)) = (self.stamp(), self.spawn(Path::new("/dev/stdin"))) else {
                return;
            };
            self.spares.lock().push_back((stamp, spare));
        }
    }

    /// Runs clang on the program.
    pub fn run(&self, run: &Run) -> Result<Ran, Failure> {
        let overlay = Overlay::new(run).map_err(cannot_write)?;
        let is_whole = matches!(run.product, Product::Assembly) && run.kept.is_none();
        let list = is_whole.then(ScratchFile::empty).transpose().map_err(cannot_write)?;
        let can_wait = matches!(run.product, Product::Diagnostics { can_wait: true });
        let attempt = |list: Option<&Path>| {
            let mut words = arguments::for_program(run, &overlay.file.path, list);
            let ran = self.run_with(&words, run.request, can_wait)?;
            // Past the limit the back end goes on in silence, and its faulty kernels would look sound.
            if ran.output.is_empty() || !ran.messages.contains("too many errors emitted") {
                return Ok(ran);
            }
            words.push("-ferror-limit=0".into());
            self.run_with(&words, run.request, can_wait)
        };
        let mut ran = attempt(list.as_ref().map(|list| list.path.as_path()))?;
        if let Some(mut list) = list {
            ran.read = prerequisites(&list.text().map_err(cannot_write)?);
            // While it lists its files, clang 22 passes over an `#embed` of one that is missing, and
            // writes no list. Without the list it reports the error.
            if ran.is_success && ran.read.is_empty() {
                ran = attempt(None)?;
            }
        }
        Ok(Ran { overlaid: overlay.paths, ..ran })
    }

    /// Runs clang with any arguments, under the request's limits.
    pub fn run_with(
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
        let stamp = self.stamp()?;
        let mut spares = std::iter::from_fn(|| self.spares.lock().pop_front());
        let mut process = match spares.find(|(made, spare)| *made == stamp && spare.is_alive()) {
            Some((_, spare)) => spare,
            None => {
                self.spawn(as_file.as_ref().map_or(Path::new("/dev/stdin"), |file| &file.path))?
            }
        };
        if can_wait {
            process.give_way();
        }
        // For the pressure, the machine code is printed among the messages.
        if !request.detail.pressure {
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
        Ok(Ran { is_success: code == 0, output, messages, ..Ran::default() })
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

pub(super) fn cannot_write(error: io::Error) -> Failure {
    Failure::io("write a temporary file", &error)
}

/// The files in a rule for make, as `target: first second\ file`.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    // No path has a NUL, so it can stand for a space that is part of one.
    let list =
        rule.split_once(": ").unwrap_or_default().1.replace("\\\n", " ").replace("\\ ", "\0");
    let unescape = |word: &str| word.replace('\0', " ").replace("\\#", "#").replace("$$", "$");
    let words = list.split([' ', '\n']).filter(|word| !word.is_empty());
    words.map(|word| PathBuf::from(unescape(word))).filter(|path| path.is_absolute()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_is_read_with_its_escapes() {
        let paths = super::prerequisites("x: /a\\ b/k.cl /c\\#$$.h \\\n  <stdin> /d.h\n");
        assert_eq!(paths, ["/a b/k.cl", "/c#$.h", "/d.h"].map(std::path::PathBuf::from));
    }
}
