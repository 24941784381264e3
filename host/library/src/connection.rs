//! Reaches `wavelens capture`. A new connection for each request serves threads and forks alike.

use std::io::Read;
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::messages::{Request, SOCKET_VARIABLE};
use crate::wire::Wire;

unsafe extern "C" {
    fn send(socket: i32, bytes: *const u8, length: usize, flags: i32) -> isize;
}

/// A closed socket would otherwise end the host with SIGPIPE.
const MSG_NOSIGNAL: i32 = 0x4000;

/// `None` once the capture has ended, which the host must not notice.
pub fn ask<T: Wire>(request: &Request) -> Option<T> {
    static SOCKET: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::var_os(SOCKET_VARIABLE).map(PathBuf::from));
    let mut stream = UnixStream::connect(SOCKET.as_ref()?).ok()?;
    let mut rest = &request.to_bytes()[..];
    while !rest.is_empty() {
        // SAFETY: the pointer and the length are of one slice.
        match unsafe { send(stream.as_raw_fd(), rest.as_ptr(), rest.len(), MSG_NOSIGNAL) } {
            sent @ 0.. => rest = &rest[sent as usize..],
            _ if std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted => {}
            _ => return None,
        }
    }
    stream.shutdown(Shutdown::Write).ok()?;
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).ok()?;
    T::take(&mut &answer[..])
}

/// Returns when the request has been taken in, so that a crash loses nothing.
pub fn tell(request: &Request) {
    ask::<u8>(request);
}
