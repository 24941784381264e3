//! Follows each kernel's arguments, and reports its first few distinct launches.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::{GET_KERNEL_INFO, GET_QUEUE_INFO, builds, hooks, query};
use crate::api::*;
use crate::connection::tell;
use crate::messages::{Launch, Request};

/// Of one kernel. Past the first limit, only another local size or amount of local memory counts.
const MOST_LAUNCHES: usize = 4;
const MOST_SHAPES: usize = 16;

/// That of a `double16`.
const MOST_SCALAR_BYTES: usize = 128;

#[derive(Clone, Default)]
struct Argument {
    size: usize,
    bytes: Vec<u8>,
}

/// By the kernel's handle, and then by index. A handle that is used again has them all set anew.
static ARGUMENTS: Mutex<BTreeMap<usize, BTreeMap<u32, Argument>>> = Mutex::new(BTreeMap::new());
/// By build and kernel.
static REPORTED: Mutex<BTreeMap<(u64, String), Vec<Launch>>> = Mutex::new(BTreeMap::new());

unsafe fn launch(
    queue: Handle,
    kernel: Handle,
    global: &[usize],
    local: &[usize],
) -> Option<Launch> {
    let handle = |slot, object, what| handles_in(&query(slot, object, what)).pop();
    let program = handle(GET_KERNEL_INFO, kernel, KERNEL_PROGRAM)?;
    let built = builds::built(program, handle(GET_QUEUE_INFO, queue, QUEUE_DEVICE)?)?;
    let sizes = |sizes: &[usize]| sizes.iter().map(|size| *size as u64).collect();
    let mut launch = Launch {
        build: built.id,
        kernel: text_of(&query(GET_KERNEL_INFO, kernel, KERNEL_FUNCTION_NAME)),
        global_size: sizes(global),
        local_size: sizes(local),
        ..Launch::default()
    };
    let described = built.kernels.iter().find(|described| described.name == launch.kernel);
    let arguments = ARGUMENTS.lock().unwrap();
    for (index, argument) in arguments.get(&(kernel as usize)).into_iter().flatten() {
        match described.and_then(|kernel| kernel.parameters.get(*index as usize)) {
            Some(parameter) if parameter.is_scalar => {
                launch.scalars.push(((*index).into(), argument.bytes.clone()));
            }
            Some(parameter) if parameter.is_local => {
                launch.local_bytes.push(((*index).into(), argument.size as u64));
            }
            _ => {}
        }
    }
    Some(launch)
}

fn report(launch: Option<Launch>) {
    let Some(launch) = launch else { return };
    let mut reported = REPORTED.lock().unwrap();
    let earlier = reported.entry((launch.build, launch.kernel.clone())).or_default();
    let has_its_shape = |other: &Launch| {
        (&other.local_size, &other.local_bytes) == (&launch.local_size, &launch.local_bytes)
    };
    let most = if earlier.iter().any(has_its_shape) { MOST_LAUNCHES } else { MOST_SHAPES };
    if earlier.len() < most && !earlier.contains(&launch) {
        earlier.push(launch.clone());
        drop(reported);
        tell(&Request::Launch(launch));
    }
}

hooks! {
    pass;

    137 clone(original: Handle, status: *mut Status) -> Handle {
        let kernel = pass();
        let mut arguments = ARGUMENTS.lock().unwrap();
        let copied = arguments.get(&(original as usize)).cloned().unwrap_or_default();
        arguments.insert(kernel as usize, copied);
        kernel
    }

    38 set_argument(kernel: Handle, index: u32, size: usize, value: *const u8) -> Status {
        let status = pass();
        if status == SUCCESS {
            let bytes = list(value, size.min(MOST_SCALAR_BYTES)).to_vec();
            let mut arguments = ARGUMENTS.lock().unwrap();
            arguments.entry(kernel as usize).or_default().insert(index, Argument { size, bytes });
        }
        status
    }

    59 enqueue(
        queue: Handle, kernel: Handle, dimensions: u32, offset: *const usize, global: *const usize,
        local: *const usize, wait_count: u32, waits: *const Handle, event: *mut Handle,
    ) -> Status {
        if let count @ 1..=3 = dimensions as usize {
            report(launch(queue, kernel, list(global, count), list(local, count)));
        }
        pass()
    }

    60 enqueue_task(
        queue: Handle, kernel: Handle, wait_count: u32, waits: *const Handle, event: *mut Handle,
    ) -> Status {
        report(launch(queue, kernel, &[1], &[1]));
        pass()
    }
}
