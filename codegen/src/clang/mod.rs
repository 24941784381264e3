//! Runs clang on the text that the analysis saw.

mod arguments;
mod diagnostics;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::{Unit, compiler_input};

use crate::process::{MOST_OUTPUT_BYTES, Process};
use crate::scratch_file::ScratchFile;
use crate::{Cancel, Failure, Limits, launcher};

pub(crate) struct Clang {
    pub program: PathBuf,
    /// Loaded already, and waiting for their arguments.
    spares: Mutex<Vec<Process>>,
}

pub(crate) struct Run<'a> {
    pub unit: &'a Unit,
    /// Compiled for the first; the diagnostics are given for all.
    pub gpus: GpuSet,
    /// The items whose bodies clang gets.
    pub kept: Option<&'a [bool]>,
    pub output: Output<'a>,
}

pub(crate) enum Output<'a> {
    Diagnostics { can_wait: bool },
    Bitcode { libraries: &'a [PathBuf], with_lines: bool },
}

pub(crate) struct Outcome {
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if the program has errors.
    pub output: Option<Vec<u8>>,
}

/// Most of a short run is clang's own start, which can happen before it knows what to do.
const TAKES_ARGUMENTS_LATE: bool = cfg!(unix);

const MOST_MESSAGE_BYTES: u64 = 32 << 20;

impl Clang {
    pub fn new(program: PathBuf) -> Self {
        Self { program, spares: Mutex::default() }
    }

    fn spawn(&self, arguments: &Path) -> Result<Process, Failure> {
        let mut command = launcher::command(&self.program);
        command.arg("--rsp-quoting=posix").arg(format!("@{}", arguments.display()));
        Process::spawn("clang", command).map_err(|error| self.unusable(&error.to_string()))
    }

    fn unusable(&self, reason: &str) -> Failure {
        Failure::Unavailable(format!("cannot run {}: {reason}", self.program.display()))
    }

    pub fn prepare(&self, count: usize) {
        while TAKES_ARGUMENTS_LATE && self.spares.lock().len() < count {
            let Ok(spare) = self.spawn(Path::new("/dev/stdin")) else { return };
            self.spares.lock().push(spare);
        }
    }

    pub fn run(&self, run: &Run, limits: Limits, cancel: &Cancel) -> Result<Outcome, Failure> {
        Failure::retrying(|| self.run_once(run, limits, cancel))
    }

    fn run_once(&self, run: &Run, limits: Limits, cancel: &Cancel) -> Result<Outcome, Failure> {
        let writing = |error: io::Error| Failure::io("write a temporary file", &error);
        let (overlay, _texts) = overlay(run).map_err(writing)?;
        let arguments = arguments::response_file(run, &overlay.path);
        let as_file = (!TAKES_ARGUMENTS_LATE)
            .then(|| ScratchFile::holding(arguments.as_bytes()))
            .transpose()
            .map_err(writing)?;
        let spare = std::iter::from_fn(|| {
            let mut spares = self.spares.lock();
            (!spares.is_empty()).then(|| spares.remove(0))
        })
        .find(Process::is_alive);
        let mut process = match spare {
            Some(spare) => spare,
            None => {
                self.spawn(as_file.as_ref().map_or(Path::new("/dev/stdin"), |file| &file.path))?
            }
        };
        if let Output::Diagnostics { can_wait: true } = run.output {
            process.give_way();
        }
        process.most_message_bytes = MOST_MESSAGE_BYTES;
        let (code, output) = process.supervise(limits, cancel, |process| {
            if let Some(mut input) = process.stdin.take().filter(|_| TAKES_ARGUMENTS_LATE) {
                // If it has ended already, its status says why.
                let _ = input.write_all(arguments.as_bytes());
            }
            let output = process.read_output(MOST_OUTPUT_BYTES)?;
            let code =
                process.exit_code().filter(|code| [0, 1, launcher::NOT_STARTED].contains(code));
            Ok((code.ok_or(io::ErrorKind::Other)?, output))
        })?;
        let said = process.stderr.take_text().map_err(writing)?;
        if said.len() as u64 >= MOST_MESSAGE_BYTES {
            return Err(process.too_many_messages());
        }
        if code == launcher::NOT_STARTED {
            return Err(self.unusable(said.trim()));
        }
        let diagnostics = diagnostics::parse(&said, run.unit, run.gpus);
        if code != 0 && (diagnostics.is_empty() || said.contains("PLEASE submit a bug report")) {
            return Err(Failure::Crashed { program: "clang", detail: String::new() });
        }
        Ok(Outcome { diagnostics, output: (code == 0).then_some(output) })
    }
}

/// A virtual file system that gives clang our text under each file's own path.
fn overlay(run: &Run) -> io::Result<(ScratchFile, Vec<ScratchFile>)> {
    let (mut roots, mut texts) = (Vec::new(), Vec::new());
    let entry = |path: &Path, contents: &Path| serde_json::json!({ "type": "file", "name": path.to_string_lossy(), "external-contents": contents });
    for file in compiler_input::files(run.unit, run.kept) {
        let text = ScratchFile::holding(file.text.as_bytes())?;
        roots.extend(file.paths.into_iter().map(|path| entry(path, &text.path)));
        texts.push(text);
    }
    // clang would open a FIFO or a device that the analysis took for no file.
    let absent = run.unit.expanded.dependencies.iter().filter(|(_, found)| found.is_none());
    let is_special =
        |path: &&PathBuf| path.metadata().is_ok_and(|own| !own.is_file() && !own.is_dir());
    let special = absent.map(|(path, _)| path).filter(is_special);
    roots.extend(special.map(|path| entry(path, &path.join("absent"))));
    let overlay = serde_json::json!({ "version": 0, "use-external-names": false, "roots": roots });
    Ok((ScratchFile::holding(overlay.to_string().as_bytes())?, texts))
}
