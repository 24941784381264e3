//! The platform and its devices, as `wavelens capture` describes them.

use std::sync::LazyLock;

use super::functions;
use super::object::{Body, Object};
use crate::api::*;
use crate::connection::ask;
use crate::facts::Facts;
use crate::messages::{Platform, Request};

const DEVICE_NOT_FOUND: Status = -1;
const PLATFORM_NOT_FOUND: Status = -1001;

/// The handles of the platform and of its devices.
static HANDLES: LazyLock<Option<(usize, Vec<usize>)>> = LazyLock::new(|| {
    const DEVICE_PLATFORM: u32 = 0x1031;
    let Platform { answers, devices } = ask(&Request::Platform)?;
    // SAFETY: there is no parent to follow.
    let create = |facts| unsafe { Object::create(Handle::default(), facts, Body::Plain) as usize };
    let platform = create(Facts(answers));
    let device = |answers| create(Facts(answers).value(DEVICE_PLATFORM, platform));
    Some((platform, devices.into_iter().map(device).collect()))
});

pub fn of_type(types: u64) -> Result<Vec<Handle>, Status> {
    const DEFAULT: u64 = 1;
    const GPU: u64 = 4;
    let all = HANDLES.iter().flat_map(|(_, devices)| devices).map(|device| *device as Handle);
    match types {
        _ if types & GPU != 0 => Ok(all.collect()),
        _ if types & DEFAULT != 0 => Ok(all.take(1).collect()),
        _ => Err(DEVICE_NOT_FOUND),
    }
}

/// Ends a function that lists things.
pub unsafe fn give_list<T: Copy>(items: &[T], room: u32, out: *mut T, count: *mut u32) -> Status {
    if !out.is_null() {
        out.copy_from(items.as_ptr(), items.len().min(room as usize));
    }
    give(count, items.len() as u32);
    SUCCESS
}

functions! {
    0 platforms(room: u32, out: *mut usize, count: *mut u32) -> Status {
        let found = HANDLES.as_ref();
        found.map_or(PLATFORM_NOT_FOUND, |(platform, _)| give_list(&[*platform], room, out, count))
    }

    2 devices(_: Handle, types: u64, room: u32, out: *mut Handle, count: *mut u32) -> Status {
        give(count, 0);
        of_type(types).map_or_else(|status| status, |found| give_list(&found, room, out, count))
    }
}
