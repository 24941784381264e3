//! Starts a compiler so that it dies with this process, and gives way to typing.
//!
//! Both must be set in the child. To do that after a `fork` would make every page of the server
//! fault at its next write, so a small copy of this program sets them and becomes the compiler.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, mpsc};

use shared_child::SharedChild;

const FLAG: &str = "--launch-for";

/// This program, also after an upgrade has replaced its file, where the system allows.
pub fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

pub(crate) fn command(program: &Path) -> Command {
    let Some(mut command) = own_copy().ok().filter(|_| cfg!(target_os = "linux")) else {
        return Command::new(program);
    };
    command.arg(FLAG).arg(std::process::id().to_string()).arg(program);
    command
}

pub(crate) fn own_copy() -> io::Result<Command> {
    let mut command = Command::new(own_program()?);
    // The gigabyte that its allocator reserves by default would count against the limit on memory.
    command.env("MIMALLOC_ARENA_RESERVE", "0");
    Ok(command)
}

/// Lets typing go before this process.
pub(crate) fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
}

/// A program that compiles calls this first. It does not return in the small copy.
pub fn launch_if_asked() {
    #[cfg(target_os = "linux")]
    if let [_, flag, parent, program, arguments @ ..] = &std::env::args_os().collect::<Vec<_>>()[..]
        && flag == FLAG
    {
        use std::os::unix::process::{CommandExt, parent_id};

        use rustix::process::{Signal, set_parent_process_death_signal};
        lower_priority();
        let _ = set_parent_process_death_signal(Some(Signal::KILL));
        // The parent may have died before the signal was asked for.
        if *parent == *parent_id().to_string() {
            eprintln!("{}", Command::new(program).args(arguments).exec());
        }
        std::process::exit(NOT_STARTED);
    }
}

/// The status, as in a shell, of a program that could not be run or lacks a shared library.
pub(crate) const NOT_STARTED: i32 = 127;

/// Linux kills a child when the thread that started it ends, so one thread starts them all.
pub(crate) fn spawn(command: Command) -> io::Result<SharedChild> {
    type Order = (Command, mpsc::Sender<io::Result<SharedChild>>);
    static SPAWNER: LazyLock<mpsc::Sender<Order>> = LazyLock::new(|| {
        let (orders, received) = mpsc::channel::<Order>();
        std::thread::spawn(move || {
            for (mut command, reply) in received {
                let _ = reply.send(SharedChild::spawn(&mut command));
            }
        });
        orders
    });
    let (reply, answer) = mpsc::channel();
    SPAWNER.send((command, reply)).map_err(|_| io::ErrorKind::BrokenPipe)?;
    answer.recv().map_err(io::Error::other)?
}
