//! When the allocator gives its free pages back to the system.

use libmimalloc_sys::{mi_collect, mi_option_set, mi_option_t};

/// mimalloc's `mi_option_purge_delay`, which its Rust crate does not name.
const PURGE_DELAY: mi_option_t = 15;

/// By itself it does so after a second, and each edit of a large file would then fault them all in again.
/// With smaller files, waiting longer would only hold some 10 MB more.
pub fn note_edit(file_bytes: usize) {
    const LARGE: usize = 1 << 20;
    const MILLISECONDS: std::ffi::c_long = 30_000;
    if file_bytes >= LARGE {
        // SAFETY: this stores one word, and either value of it is good for any thread.
        unsafe { mi_option_set(PURGE_DELAY, MILLISECONDS) }
    }
}

pub fn release() {
    // SAFETY: this only hands free pages back.
    unsafe { mi_collect(true) }
}
