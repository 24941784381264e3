//! Stands before a driver, passes every call on unchanged, and reports builds and launches.

mod builds;
mod launches;

use std::sync::OnceLock;

use crate::api::*;
use crate::connection::tell;
use crate::messages::Request;

const GET_DEVICE_INFO: usize = 3;
const GET_QUEUE_INFO: usize = 12;
const GET_PROGRAM_INFO: usize = 32;
const GET_KERNEL_INFO: usize = 39;

static DRIVER: OnceLock<Table> = OnceLock::new();

/// The driver's table, with our functions in place of those that are recorded. `None` the second time.
pub fn before(driver: Table) -> Option<Table> {
    DRIVER.set(driver).ok()?;
    let mut table = driver;
    for (slot, function) in builds::hooks().into_iter().chain(launches::hooks()) {
        table[slot] = function as usize;
    }
    Some(table)
}

/// Declares each function with its slot, and `hooks`, which lists them. In a body, `pass()` calls the
/// driver with the same arguments.
macro_rules! hooks {
    ($pass:ident; $($slot:literal $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty $body:block)*) => {
        pub fn hooks() -> Vec<(usize, *const ())> {
            vec![$(($slot, $name as *const ())),*]
        }

        $(unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            let $pass = || super::function::<unsafe extern "C" fn($($type),*) -> $result>($slot)($($argument),*);
            $body
        })*
    };
}

use hooks;

unsafe fn function<F>(slot: usize) -> F {
    std::mem::transmute_copy(&DRIVER.wait()[slot])
}

/// Empty if the driver has no answer.
unsafe fn query(slot: usize, object: Handle, what: u32) -> Vec<u8> {
    let get: unsafe extern "C" fn(Handle, u32, usize, *mut u8, *mut usize) -> Status =
        function(slot);
    let mut size = 0;
    if get(object, what, 0, std::ptr::null_mut(), &mut size) != SUCCESS || size == 0 {
        return Vec::new();
    }
    let mut bytes = vec![0; size];
    get(object, what, size, bytes.as_mut_ptr(), std::ptr::null_mut());
    bytes
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    what: u32,
    room: usize,
    out: *mut u8,
    size: *mut usize,
) -> Status {
    const API_VERSION: u32 = 0x4240;
    const NAME: u32 = 0x4241;
    match what {
        API_VERSION => answer(&100u32.to_ne_bytes(), room, out, size),
        NAME => answer(b"Wavelens capture\0", room, out, size),
        _ => INVALID_VALUE,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: u32,
    driver: *const usize,
    count_out: *mut u32,
    table_out: *mut *const Table,
) -> Status {
    let mut given: Table = [0; _];
    given.iter_mut().zip(list(driver, count as usize)).for_each(|(slot, entry)| *slot = *entry);
    // A process may have two loaders. The second one's calls would go to the first one's drivers.
    let Some(table) = before(given) else { return INVALID_VALUE };
    give(count_out, count.min(table.len() as u32));
    give(table_out, Box::leak(Box::new(table)));
    tell(&Request::Loaded);
    SUCCESS
}

/// Newer loaders take a layer only if it has this function and the next.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    count: u32,
    driver: *const usize,
    count_out: *mut u32,
    table_out: *mut *const Table,
) -> Status {
    clInitLayer(count, driver, count_out, table_out)
}

#[unsafe(no_mangle)]
extern "C" fn clDeinitLayer() -> Status {
    SUCCESS
}
