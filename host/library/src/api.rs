//! OpenCL's C interface, as far as both the recorder and the platform need it.

use std::ffi::{CStr, c_char, c_void};

use crate::messages::Source;

pub type Handle = *mut c_void;
pub type Status = i32;
/// What a host has called when a build is done, or an object is gone.
pub type Callback = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

pub const SUCCESS: Status = 0;
pub const INVALID_VALUE: Status = -30;

/// The addresses of a driver's functions, in the order that Khronos's `cl_icd_dispatch` fixes.
pub type Table = [usize; 149];

pub const DEVICE_NAME: u32 = 0x102B;
pub const BOARD_NAME_AMD: u32 = 0x4038;
pub const QUEUE_DEVICE: u32 = 0x1091;
pub const PROGRAM_DEVICES: u32 = 0x1163;
pub const PROGRAM_SOURCE: u32 = 0x1164;
pub const PROGRAM_BINARY_SIZES: u32 = 0x1165;
pub const PROGRAM_BINARIES: u32 = 0x1166;
pub const KERNEL_FUNCTION_NAME: u32 = 0x1190;
pub const KERNEL_PROGRAM: u32 = 0x1194;

/// A null pointer is an empty list.
pub unsafe fn list<'a, T>(first: *const T, count: usize) -> &'a [T] {
    if first.is_null() { &[] } else { std::slice::from_raw_parts(first, count) }
}

pub unsafe fn string(text: *const c_char) -> String {
    if text.is_null() { String::new() } else { CStr::from_ptr(text).to_string_lossy().into() }
}

pub fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\0', "")
}

pub fn handles_in(bytes: &[u8]) -> Vec<Handle> {
    bytes.as_chunks().0.iter().map(|bytes| usize::from_ne_bytes(*bytes) as Handle).collect()
}

/// Gives a result that the host may not have asked for.
pub unsafe fn give<T>(out: *mut T, value: T) {
    if !out.is_null() {
        out.write_unaligned(value);
    }
}

/// Ends a `clGet...Info` function.
pub unsafe fn answer(bytes: &[u8], room: usize, out: *mut u8, size: *mut usize) -> Status {
    if !out.is_null() {
        if room < bytes.len() {
            return INVALID_VALUE;
        }
        out.copy_from(bytes.as_ptr(), bytes.len());
    }
    give(size, bytes.len());
    SUCCESS
}

/// From the arguments of `clCompileProgram` or, with no headers, of `clBuildProgram`.
pub unsafe fn source(
    program: Handle,
    options: *const c_char,
    (headers, names): (&[Handle], *const *const c_char),
    text: impl Fn(Handle) -> String,
) -> Source {
    let named = list(names, headers.len()).iter().zip(headers);
    Source {
        text: text(program),
        options: string(options),
        headers: named.map(|(name, header)| (string(*name), text(*header))).collect(),
        folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into(),
    }
}
