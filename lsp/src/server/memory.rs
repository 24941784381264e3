//! When the allocator gives its free pages back to the system.

use libmimalloc_sys::{mi_collect, mi_option_set, mi_option_t};

/// mimalloc's `mi_option_purge_delay`, which its Rust crate does not name.
const PURGE_DELAY: mi_option_t = 15;

/// By itself it would do so after a second, and an edit of a large file would then fault them all in again.
pub fn keep_while_busy() {
    const MILLISECONDS: std::ffi::c_long = 30_000;
    // SAFETY: the server has no other thread yet.
    unsafe { mi_option_set(PURGE_DELAY, MILLISECONDS) }
}

pub fn release() {
    // SAFETY: this only hands free pages back.
    unsafe { mi_collect(true) }
}
