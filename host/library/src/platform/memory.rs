//! Buffers, pipes and shared virtual memory. Pages that the host never touches cost nothing.

use std::sync::Mutex;

use super::functions;
use super::object::{Body, Object, created};
use crate::api::*;
use crate::facts::Facts;

const ALLOCATION_FAILURE: Status = -4;
const INVALID_BUFFER_SIZE: Status = -61;
pub const INVALID_MEMORY: Status = -38;

const USE_HOST_POINTER: u64 = 1 << 3;
pub const COPY_HOST_POINTER: u64 = 1 << 5;
const BUFFER: u32 = 0x10F0;
const PIPE: u32 = 0x10F7;

const PAGE: usize = 4096;

unsafe extern "C" {
    fn calloc(count: usize, size: usize) -> *mut u8;
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(start: *mut u8);
}

/// How the bytes of a buffer or an image lie.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: usize,
    /// The bytes from one element, row and slice to the next.
    pub steps: [usize; 3],
}

impl Layout {
    fn flat(size: usize) -> Self {
        Self { size, steps: [1, size, size] }
    }
}

pub struct Memory {
    pub start: usize,
    pub layout: Layout,
    /// What to free; 0 where the bytes are the host's, or another object's.
    allocation: usize,
    /// Each with the object's handle and the host's data.
    destructors: Mutex<Vec<(Callback, usize, usize)>>,
}

impl Drop for Memory {
    fn drop(&mut self) {
        for (callback, object, data) in self.destructors.get_mut().unwrap().drain(..).rev() {
            // SAFETY: the host asked for this call.
            callback.inspect(|call| unsafe { call(object as Handle, data as Handle) });
        }
        // SAFETY: it is null, or from `calloc`.
        unsafe { free(self.allocation as *mut u8) }
    }
}

impl Memory {
    pub unsafe fn at<'a>(handle: Handle) -> Result<&'a Self, Status> {
        match handle.cast::<Object>().as_ref().map(|object| &object.body) {
            Some(Body::Memory(memory)) => Ok(memory),
            _ => Err(INVALID_MEMORY),
        }
    }
}

/// `parent` is a context, or the buffer whose bytes from `offset` on are shared.
pub unsafe fn create(
    (parent, offset): (Handle, usize),
    (kind, flags): (u32, u64),
    layout: Layout,
    host: *mut u8,
    facts: Facts,
) -> Result<Handle, Status> {
    let (shared, uses_host) = (Memory::at(parent).ok(), flags & USE_HOST_POINTER != 0);
    let (start, allocation) = match shared {
        _ if layout.size == 0 => return Err(INVALID_BUFFER_SIZE),
        Some(shared) if offset.saturating_add(layout.size) > shared.layout.size => {
            return Err(INVALID_VALUE);
        }
        Some(shared) => (shared.start + offset, 0),
        None if uses_host => (host as usize, 0),
        None => match calloc(1, layout.size.saturating_add(PAGE)) as usize {
            0 => return Err(ALLOCATION_FAILURE),
            allocation => (allocation.next_multiple_of(PAGE), allocation),
        },
    };
    let facts = facts
        .value(0x1100, kind) // CL_MEM_TYPE, and those after it
        .value(0x1101, flags)
        .value(0x1102, layout.size)
        .value(0x1103, if uses_host { host as usize } else { 0 })
        .value(0x1104, 0u32)
        .value(0x1106, Object::at(parent).context().handle())
        .value(0x1107, shared.map_or(Handle::default(), |_| parent))
        .value(0x1108, offset)
        .value(0x1109, 0u32);
    let memory = Memory { start, layout, allocation, destructors: Mutex::default() };
    Ok(Object::create(parent, facts, Body::Memory(memory)))
}

functions! {
    14 create_buffer(
        context: Handle, flags: u64, size: usize, host: *mut u8, status: *mut Status,
    ) -> Handle {
        let buffer = create((context, 0), (BUFFER, flags), Layout::flat(size), host, Facts::default());
        if let Ok(memory) = buffer.and_then(|buffer| Memory::at(buffer))
            && flags & COPY_HOST_POINTER != 0
            && !host.is_null()
        {
            host.copy_to(memory.start as *mut u8, size);
        }
        created(buffer, status)
    }

    82 create_sub_buffer(
        buffer: Handle, flags: u64, _: u32, region: *const [usize; 2], status: *mut Status,
    ) -> Handle {
        let ([offset, size], host) = (*region, std::ptr::null_mut());
        let facts = Facts::default();
        created(create((buffer, offset), (BUFFER, flags), Layout::flat(size), host, facts), status)
    }

    124 create_pipe(
        context: Handle, flags: u64, packet_bytes: u32, packets: u32, _: Handle, status: *mut Status,
    ) -> Handle {
        // CL_PIPE_PACKET_SIZE and CL_PIPE_MAX_PACKETS
        let facts = Facts::default().value(0x1120, packet_bytes).value(0x1121, packets);
        let layout = Layout::flat(packet_bytes as usize * packets as usize);
        created(create((context, 0), (PIPE, flags), layout, std::ptr::null_mut(), facts), status)
    }

    83 set_destructor(object: Handle, callback: Callback, data: usize) -> Status {
        let Ok(memory) = Memory::at(object) else { return INVALID_MEMORY };
        memory.destructors.lock().unwrap().push((callback, object as usize, data));
        SUCCESS
    }

    126 allocate_shared(_: Handle, _: u64, size: usize) -> *mut u8 {
        aligned_alloc(PAGE, size)
    }

    127 free_shared(_: Handle, start: *mut u8) -> () {
        free(start)
    }
}
