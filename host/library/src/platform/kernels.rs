//! Kernels, which can be asked about and enqueued, and do nothing.

use std::ffi::c_char;

use super::devices::give_list;
use super::events::{Command, complete};
use super::functions;
use super::object::{Body, Object, answer_from, created};
use super::programs::Program;
use crate::api::*;
use crate::facts::Facts;
use crate::messages::{self, USUAL_MOST_WORK_ITEMS};

const INVALID_EXECUTABLE: Status = -45;
const INVALID_KERNEL_NAME: Status = -46;
const INVALID_KERNEL: Status = -48;
const INVALID_ARGUMENT_INDEX: Status = -49;
const INVALID_WORK_GROUP_SIZE: Status = -54;

const WAVE_SIZE_AMD: u32 = 0x4043;

pub struct Kernel {
    described: messages::Kernel,
    /// Whether its parameters are known. They are not where the program could not be read.
    is_known: bool,
}

impl Kernel {
    unsafe fn at<'a>(handle: Handle) -> Option<&'a Self> {
        match &handle.cast::<Object>().as_ref()?.body {
            Body::Kernel(kernel) => Some(kernel),
            _ => None,
        }
    }
}

unsafe fn create(program: Handle, name: &str) -> Result<Handle, Status> {
    let built = Program::at(program)?.built.clone().ok_or(INVALID_EXECUTABLE)?;
    let kernel = match built.kernels.iter().find(|kernel| kernel.name == name) {
        Some(found) => Kernel { described: found.clone(), is_known: built.is_complete },
        None if built.is_complete => return Err(INVALID_KERNEL_NAME),
        None => Kernel { described: Default::default(), is_known: false },
    };
    let facts = Facts::default()
        .text(KERNEL_FUNCTION_NAME, name)
        .value(0x1191, kernel.described.parameters.len() as u32) // CL_KERNEL_NUM_ARGS
        .value(0x1193, Object::at(program).context().handle()) // CL_KERNEL_CONTEXT
        .value(KERNEL_PROGRAM, program)
        .text(0x1195, ""); // CL_KERNEL_ATTRIBUTES
    Ok(Object::create(program, facts, Body::Kernel(kernel)))
}

fn program_of(kernel: &Object) -> &Object {
    kernel.parent.as_deref().unwrap_or(kernel)
}

/// `device` is null for the program's only one.
unsafe fn wave_size(kernel: Handle, device: Handle) -> usize {
    let all = handles_in(program_of(Object::at(kernel)).answer(PROGRAM_DEVICES));
    let device = Object::at(if device.is_null() { all[0] } else { device });
    device.answer(WAVE_SIZE_AMD).try_into().map_or(64, u32::from_ne_bytes) as usize
}

functions! {
    34 create_kernel(program: Handle, name: *const c_char, status: *mut Status) -> Handle {
        created(create(program, &string(name)), status)
    }

    35 create_all(program: Handle, room: u32, out: *mut Handle, count: *mut u32) -> Status {
        let Ok(Some(built)) = Program::at(program).map(|program| program.built.clone()) else {
            return INVALID_EXECUTABLE;
        };
        if !out.is_null() && (room as usize) < built.kernels.len() {
            return INVALID_VALUE;
        }
        let make = |kernel: &messages::Kernel| match out.is_null() {
            true => Handle::default(),
            false => create(program, &kernel.name).unwrap_or_default(),
        };
        give_list(&built.kernels.iter().map(make).collect::<Vec<_>>(), room, out, count)
    }

    137 clone(kernel: Handle, status: *mut Status) -> Handle {
        let kernel = Object::at(kernel);
        let name = text_of(kernel.answer(KERNEL_FUNCTION_NAME));
        created(create(program_of(kernel).handle(), &name), status)
    }

    38 set_argument(kernel: Handle, index: u32) -> Status {
        match Kernel::at(kernel) {
            None => INVALID_KERNEL,
            Some(Kernel { described, is_known: true }) if index as usize >= described.parameters.len() => {
                INVALID_ARGUMENT_INDEX
            }
            Some(_) => SUCCESS,
        }
    }

    101 argument_info(
        kernel: Handle, index: u32, what: u32, room: usize, out: *mut u8, size: *mut usize,
    ) -> Status {
        let found = Kernel::at(kernel).and_then(|kernel| kernel.described.parameters.get(index as usize));
        found.map_or(INVALID_ARGUMENT_INDEX, |found| answer_from(&found.answers, what, room, out, size))
    }

    40 work_group_info(
        handle: Handle, device: Handle, what: u32, room: usize, out: *mut u8, size: *mut usize,
    ) -> Status {
        let Some(kernel) = Kernel::at(handle) else { return INVALID_KERNEL };
        let required = <[u64; 3]>::try_from(&*kernel.described.required_size).ok();
        let most = if kernel.is_known { kernel.described.most_work_items } else { USUAL_MOST_WORK_ITEMS };
        let facts = Facts::default()
            .value(0x11B0, most as usize) // CL_KERNEL_WORK_GROUP_SIZE, and those after it
            .value(0x11B1, required.unwrap_or_default().map(|size| size as usize))
            .value(0x11B2, 0u64)
            .value(0x11B3, wave_size(handle, device))
            .value(0x11B4, 0u64);
        answer_from(&facts.0, what, room, out, size)
    }

    136 | 142 sub_group_info(
        kernel: Handle, device: Handle, what: u32, input_size: usize, input: *const usize,
        room: usize, out: *mut u8, size: *mut usize,
    ) -> Status {
        let wave = wave_size(kernel, device);
        let work_items: usize = list(input, input_size / size_of::<usize>()).iter().product();
        let facts = Facts::default()
            .value(0x2033, wave) // CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE
            .value(0x2034, work_items.div_ceil(wave)) // CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE
            .value(0x11B9, USUAL_MOST_WORK_ITEMS as usize / wave) // CL_KERNEL_MAX_NUM_SUB_GROUPS
            .value(0x11BA, 0usize); // CL_KERNEL_COMPILE_NUM_SUB_GROUPS
        answer_from(&facts.0, what, room, out, size)
    }

    59 enqueue(
        queue: Handle, kernel: Handle, dimensions: u32, _: Handle, global: *const usize,
        local: *const usize, _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        let product = |sizes| {
            list(sizes, dimensions.min(3) as usize).iter().fold(1, |all, size: &usize| size.saturating_mul(all))
        };
        // Some hosts try large groups first.
        match Kernel::at(kernel) {
            Some(Kernel { described, is_known: true }) if product(local) as u64 > described.most_work_items => {
                INVALID_WORK_GROUP_SIZE
            }
            _ => complete(queue, Command::Launch, product(global), event),
        }
    }

    60 enqueue_task(queue: Handle, _: Handle, _: u32, _: Handle, event: *mut Handle) -> Status {
        complete(queue, Command::Launch, 1, event)
    }
}
