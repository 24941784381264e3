//! One run of a command: its environment, the socket that it reports to, and its signals.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use wavelens_capture_library::messages::{Request, SOCKET_VARIABLE};
use wavelens_capture_library::wire::Wire;

use super::{Driver, Ending, Listener};

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/capture.so"));

/// Runs `words`, with our input and output, until it ends.
pub fn run(words: &[OsString], driver: &Driver, listener: &dyn Listener) -> Result<Ending> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("wavelens-").permissions(private).tempdir();
    let folder = folder.context("cannot make a temporary folder")?;
    let (mut command, address) = (Command::new(&words[0]), folder.path().join("socket"));
    command.args(&words[1..]).env(SOCKET_VARIABLE, &address);
    let socket = install(folder.path(), driver, &mut command)
        .and_then(|()| UnixListener::bind(&address))
        .with_context(|| format!("cannot prepare {}", folder.path().display()))?;
    let has_ended = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let streams = socket.incoming().take_while(|_| !has_ended.load(Ordering::SeqCst));
            for stream in streams.flatten() {
                // A process that dies in the middle of a request needs no answer.
                scope.spawn(|| answer(stream, driver, listener));
            }
        });
        let ending = wait_for(&mut command);
        has_ended.store(true, Ordering::SeqCst);
        // This wakes the thread above, even if the host has removed the socket's file.
        rustix::net::shutdown(&socket, rustix::net::Shutdown::Both)?;
        ending.with_context(|| format!("cannot run `{}`", words[0].display()))
    })
}

/// Has the loader take our library: as the only driver, or as a layer before the installed ones.
fn install(folder: &Path, driver: &Driver, command: &mut Command) -> io::Result<()> {
    let library = folder.join("libwavelens_capture.so");
    std::fs::write(&library, LIBRARY)?;
    if let Driver::Installed = driver {
        let others = std::env::var_os("OPENCL_LAYERS").filter(|layers| !layers.is_empty());
        let layers: Vec<OsString> = [library.into()].into_iter().chain(others).collect();
        command.env("OPENCL_LAYERS", layers.join(":".as_ref()));
        return Ok(());
    }
    std::fs::write(folder.join("wavelens.icd"), format!("{}\n", library.display()))?;
    // Some loaders need the final slash.
    command.env("OCL_ICD_VENDORS", folder.join("")).env_remove("OCL_ICD_FILENAMES");
    // A host must neither find a real binary in its cache, nor leave one of ours there.
    std::fs::create_dir(folder.join("cache"))?;
    command.env("XDG_CACHE_HOME", folder.join("cache"));
    Ok(())
}

fn answer(mut stream: UnixStream, driver: &Driver, listener: &dyn Listener) -> io::Result<()> {
    const MOST_BYTES: u64 = 256 << 20;
    let mut bytes = Vec::new();
    // A stopped process must not keep us from ending.
    stream.set_read_timeout(Some(Duration::from_secs(60)))?;
    (&stream).take(MOST_BYTES).read_to_end(&mut bytes)?;
    let request = Request::take(&mut &bytes[..]).ok_or(io::ErrorKind::InvalidData)?;
    let mut reply = Vec::new();
    match request {
        Request::Loaded => listener.loaded(),
        Request::Platform => {
            listener.loaded();
            if let Driver::Ours(platform) = driver {
                platform.put(&mut reply);
            }
        }
        Request::Record(build) => listener.build(build, true).put(&mut reply),
        Request::Describe(build) => listener.build(build, false).put(&mut reply),
        Request::Failed(build) => listener.failed(build),
        Request::Binary => listener.binary(),
        Request::Launch(launch) => listener.launch(launch),
    }
    stream.write_all(&reply)
}

fn wait_for(command: &mut Command) -> io::Result<Ending> {
    // The command's processes inherit one end, so the other is closed when the last of them has ended.
    let (watched, inherited) = io::pipe()?;
    rustix::io::fcntl_setfd(&inherited, rustix::io::FdFlags::empty())?;
    let mut child = command.spawn()?;
    drop(inherited);
    // Only now, so that the command ignores whatever we were started to ignore.
    let mut signals = SignalsInfo::<WithRawSiginfo>::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    let (handle, pid) = (signals.handle(), Pid::from_child(&child));
    let forwarder = std::thread::spawn(move || {
        let mut was_interrupted = false;
        for signal in &mut signals {
            was_interrupted = true;
            // The terminal's signals, whose code is positive, have reached the command too.
            if let Some(signal) =
                Signal::from_named_raw(signal.si_signo).filter(|_| signal.si_code <= 0)
            {
                let _ = kill_process(pid, signal);
            }
        }
        was_interrupted
    });
    let status = child.wait()?;
    handle.close();
    let was_interrupted = forwarder.join().unwrap_or(true);
    // A helper, such as Python's resource tracker, ends just after its parent.
    let grace = Timespec { tv_sec: 0, tv_nsec: 300_000_000 };
    let has_survivors = poll(&mut [PollFd::new(&watched, PollFlags::IN)], Some(&grace)) == Ok(0);
    Ok(Ending { status, was_interrupted, has_survivors })
}

/// Ends this process as the command ended, by a signal too.
pub fn end_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // Our own core would replace the command's.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    std::process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}
