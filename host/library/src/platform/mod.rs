//! A driver that has no device: it answers queries, accepts builds, keeps buffers, and runs nothing.

mod contexts;
mod devices;
mod events;
mod images;
mod kernels;
mod memory;
mod object;
mod programs;
mod transfers;

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use crate::api::*;
use crate::recorder;

const INVALID_OPERATION: Status = -59;

/// Declares each function with the slots that it fills, and `functions`, which lists them. Arguments that
/// are not needed are left off the end, which C's calling conventions allow.
macro_rules! functions {
    ($($($slot:literal)|+ $name:ident($($argument:tt: $type:ty),* $(,)?) -> $result:ty $body:block)*) => {
        pub fn functions() -> Vec<(usize, *const ())> {
            vec![$($(($slot, $name as *const ())),+),*]
        }

        $(pub unsafe extern "C" fn $name($($argument: $type),*) -> $result $body)*
    };
}

use functions;

mod trivial {
    use super::*;

    functions! {
        // Unloading the compiler, flushing, waiting, and counting references to devices.
        31 | 41 | 46 | 47 | 63 | 64 | 90 | 91 | 94 | 95 | 100 | 134 | 135 | 143 succeed() -> Status {
            SUCCESS
        }

        // Objects of OpenGL, Direct3D and EGL, and extension functions, none of which are announced.
        65 | 66 | 67 | 68 | 69 | 76 | 77 | 78 | 92 | 107 | 108 | 110 | 111 | 112 | 113 | 119 | 122
        nothing() -> Handle {
            std::ptr::null_mut()
        }
    }
}

extern "C" fn unsupported() -> Status {
    INVALID_OPERATION
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = [unsupported as *const () as usize; _];
    let parts = [
        trivial::functions,
        object::functions,
        devices::functions,
        contexts::functions,
        events::functions,
        memory::functions,
        images::functions,
        transfers::functions,
        programs::functions,
        kernels::functions,
    ];
    for (slot, function) in parts.into_iter().flat_map(|part| part()) {
        table[slot] = function as usize;
    }
    recorder::before(table).unwrap_or(table)
});

/// The only function that a loader finds by name.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const c_void {
    match &*string(name) {
        "clIcdGetPlatformIDsKHR" => devices::platforms as _,
        "clGetPlatformInfo" => object::info as _,
        _ => std::ptr::null(),
    }
}
