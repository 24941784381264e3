//! Runs a host program with the capture library in it, and answers that library.

mod cards;
mod platform;
#[cfg(target_os = "linux")]
mod session;
mod signature;

pub use platform::{Device, gpu_of_device, platform};
#[cfg(target_os = "linux")]
pub use session::{end_as, run};
pub use signature::Signature;
pub use wavelens_capture_library::messages;

use self::messages::{Build, Built, Launch, Platform};

/// What hears of the host's calls. Any number of its threads and processes may call at once.
pub trait Listener: Sync {
    /// The host has reached OpenCL.
    fn loaded(&self);

    /// `records` is false where the platform only asks what a program holds.
    fn build(&self, build: Build, records: bool) -> Built;

    /// The host has built a program that it gave no source for.
    fn binary(&self);

    fn launch(&self, launch: Launch);

    /// The driver has refused the build with this id.
    fn failed(&self, build: u64);
}

/// Who serves the host's calls.
pub enum Driver {
    Installed,
    Ours(Platform),
}

pub struct Ending {
    pub status: std::process::ExitStatus,
    /// Whether a signal asked us to stop meanwhile.
    pub was_interrupted: bool,
    /// Whether processes that the command started have outlived it.
    pub has_survivors: bool,
}

#[cfg(not(target_os = "linux"))]
pub fn run(_: &[std::ffi::OsString], _: &Driver, _: &dyn Listener) -> anyhow::Result<Ending> {
    anyhow::bail!("`capture` works on Linux only; the file that it writes can be used anywhere")
}

#[cfg(not(target_os = "linux"))]
pub fn end_as(status: std::process::ExitStatus) -> ! {
    std::process::exit(status.code().unwrap_or(1))
}
