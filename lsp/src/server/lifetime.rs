//! What ends the server, other than its client's word.

use std::future::pending;

#[cfg(unix)]
pub async fn terminated() {
    use tokio::signal::unix::{SignalKind, signal};
    let received = |kind| async move {
        match signal(kind) {
            Ok(mut signals) => drop(signals.recv().await),
            Err(_) => pending().await,
        }
    };
    tokio::select! {
        () = received(SignalKind::terminate()) => {}
        () = received(SignalKind::hangup()) => {}
        () = received(SignalKind::interrupt()) => {}
    }
}

#[cfg(not(unix))]
pub async fn terminated() {
    if tokio::signal::ctrl_c().await.is_err() {
        pending().await
    }
}

/// Ends the server with the editor, even where another process holds the input open. An id that is
/// not the parent's may be from another machine or container, and is not believed.
#[cfg(target_os = "linux")]
pub fn end_with(editor: u32) {
    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::process::{PidfdFlags, Signal, getpid, getppid, kill_process, pidfd_open};
    let watch = move || {
        let parent = getppid().filter(|parent| parent.as_raw_pid() as u32 == editor)?;
        let process = pidfd_open(parent, PidfdFlags::empty()).ok()?;
        rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&process, PollFlags::IN)], None))
            .ok()?;
        kill_process(getpid(), Signal::TERM).ok()
    };
    std::thread::spawn(watch);
}

#[cfg(not(target_os = "linux"))]
pub fn end_with(_: u32) {}
