//! The process that holds comgr, from both sides. It is a copy of `wavelens`, which links no LLVM.

use std::io::{self, BufWriter, Read};
use std::path::Path;
use std::sync::mpsc;

use super::library::Library;
use super::protocol::{Hello, Job, Outcome, Version};
use crate::clang::answers::unusable;
use crate::clang::engine::cannot_write;
use crate::process::{Cancel, Failure, Limits, MOST_OUTPUT_BYTES, Process, launcher};
use crate::worker::protocol::{receive, send};

const FLAG: &str = "--hold-comgr";

pub(super) fn spawn(library: &Path) -> Result<Process, Failure> {
    // comgr writes several megabytes for each step, which it leaves behind when it is killed.
    let folder =
        tempfile::Builder::new().prefix("wavelens-comgr-").tempdir().map_err(cannot_write)?;
    let cannot_start = |error| Failure::io("start a process for comgr", &error);
    let mut command = launcher::own_copy().map_err(cannot_start)?;
    command.arg(FLAG).arg(library).arg(folder.path());
    // These would add options, keep files or send the messages elsewhere.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("AMD_COMGR_"))
    {
        command.env_remove(name);
    }
    command.env("AMD_COMGR_CACHE", "0").env("TMPDIR", folder.path()).env("TMP", folder.path());
    // Ctrl-C must not end it before it has removed the folder.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut process = Process::spawn("comgr", command).map_err(cannot_start)?;
    process.folder = Some(folder);
    Ok(process)
}

/// The outcome's log ends with what the process wrote on standard error.
pub(super) fn ask(
    process: &mut Process,
    library: &Path,
    job: &Job,
    limits: Limits,
    cancel: &Cancel,
) -> Result<(Version, Outcome), Failure> {
    let answer = process.supervise(limits, cancel, |process| {
        let input = process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        // If it has ended already, its greeting says why.
        let _ = send(&mut BufWriter::new(input), job);
        let mut output = process.stdout.by_ref().take(MOST_OUTPUT_BYTES);
        let version = match receive::<Hello>(&mut output)? {
            Ok(version) => version,
            Err(reason) => return Ok(Err(reason)),
        };
        let outcome = receive::<Result<Outcome, String>>(&mut output)?;
        let printed = process.stderr.text()?;
        Ok(outcome.map(|outcome| (version, Outcome { log: outcome.log + &printed, ..outcome })))
    })?;
    answer.map_err(|reason| unusable(library, &reason))
}

/// A program that compiles calls this first. It does not return in the copy that holds comgr.
pub fn serve_comgr_if_asked() {
    let [_, flag, library, folder] = &std::env::args_os().collect::<Vec<_>>()[..] else { return };
    if flag != FLAG {
        return;
    }
    launcher::lower_priority();
    let (library, folder) = (Path::new(library), folder.clone());
    let (jobs, job) = mpsc::channel::<Job>();
    // Its input ends when Wavelens does, in whatever way, and comgr may be hanging by then.
    let watcher = std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        let _ = receive(&mut input).map(|job| jobs.send(job));
        let _ = io::copy(&mut input, &mut io::sink());
        // A compile may be adding files meanwhile.
        let _ = (0..3).find(|_| std::fs::remove_dir_all(&folder).is_ok());
        #[cfg(target_os = "linux")]
        let _ =
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
        std::process::exit(0);
    });
    let (loaded, mut output) = (Library::load(library), BufWriter::new(io::stdout()));
    let hello: Hello = loaded.as_ref().map(|library| library.version).map_err(Clone::clone);
    if let (Ok(()), Ok(library), Ok(job)) = (send(&mut output, &hello), loaded, job.recv()) {
        let _ = send(&mut output, &library.run(&job));
    }
    let _ = watcher.join();
    std::process::exit(1);
}
