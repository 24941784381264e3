//! Reads, writes, copies, fills and maps, so that a host gets back what it wrote.

use super::events::{Command, complete};
use super::functions;
use super::memory::Memory;
use super::object::created;
use crate::api::*;

type Triple = *const [usize; 3];

/// Where a box of bytes starts, and how its rows and slices lie.
#[derive(Clone, Copy)]
pub struct Region {
    start: usize,
    pub steps: [usize; 3],
    /// The first address past its object.
    limit: usize,
}

impl Region {
    /// A pitch of 0 means that there is no gap.
    pub fn of_host(start: *const u8, [row, slice]: [usize; 2], extent: [usize; 3]) -> Self {
        let row = if row == 0 { extent[0] } else { row };
        let slice = if slice == 0 { row * extent[1] } else { slice };
        let limit = if start.is_null() { 0 } else { usize::MAX };
        Self { start: start as usize, steps: [1, row, slice], limit }
    }

    /// `steps` are the object's own, unless they are given.
    pub fn within(memory: &Memory, origin: [usize; 3], steps: Option<[usize; 3]>) -> Self {
        let steps = steps.unwrap_or(memory.layout.steps);
        Self { start: memory.start, steps, limit: memory.start + memory.layout.size }.at(origin)
    }

    fn at(self, origin: [usize; 3]) -> Self {
        let offsets = origin.into_iter().zip(self.steps).map(|(at, step)| at.saturating_mul(step));
        Self { start: offsets.fold(self.start, usize::saturating_add), ..self }
    }

    fn check(self, [bytes, rows, slices]: [usize; 3]) -> Result<Self, Status> {
        let last_row = self.at([0, rows.saturating_sub(1), slices.saturating_sub(1)]);
        let fits = last_row.start.saturating_add(bytes) <= self.limit;
        if fits { Ok(self) } else { Err(INVALID_VALUE) }
    }
}

/// `extent` counts bytes, rows and slices.
pub unsafe fn copy(from: Region, to: Region, extent: [usize; 3]) -> Result<(), Status> {
    let (from, to) = (from.check(extent)?, to.check(extent)?);
    for origin in (0..extent[2]).flat_map(|slice| (0..extent[1]).map(move |row| [0, row, slice])) {
        (from.at(origin).start as *const u8).copy_to(to.at(origin).start as *mut u8, extent[0]);
    }
    Ok(())
}

/// One end of a transfer.
#[derive(Clone, Copy)]
enum End {
    /// With its origin and its pitches.
    Host(*const u8, [usize; 3], [usize; 2]),
    Buffer(Handle, [usize; 3], [usize; 2]),
    Image(Handle, [usize; 3]),
}

fn host(start: *const u8) -> End {
    End::Host(start, [0; 3], [0; 2])
}

fn buffer(handle: Handle, offset: usize) -> End {
    End::Buffer(handle, [offset, 0, 0], [0; 2])
}

impl End {
    unsafe fn region(self, extent: [usize; 3]) -> Result<Region, Status> {
        Ok(match self {
            Self::Host(start, origin, pitches) => {
                Region::of_host(start, pitches, extent).at(origin)
            }
            Self::Buffer(handle, origin, pitches) => {
                let steps = Region::of_host(std::ptr::null(), pitches, extent).steps;
                Region::within(Memory::at(handle)?, origin, Some(steps))
            }
            Self::Image(handle, origin) => Region::within(Memory::at(handle)?, origin, None),
        })
    }

    unsafe fn element_bytes(self) -> usize {
        let Self::Image(handle, _) = self else { return 1 };
        Memory::at(handle).map_or(1, |image| image.layout.steps[0])
    }
}

/// `extent` starts with a count of elements where one end is an image.
unsafe fn transfer(
    queue: Handle,
    (from, to): (End, End),
    mut extent: [usize; 3],
    event: *mut Handle,
) -> Status {
    extent[0] *= from.element_bytes().max(to.element_bytes());
    let command = match (from, to) {
        (End::Host(..), _) => Command::Write,
        (_, End::Host(..)) => Command::Read,
        _ => Command::Copy,
    };
    let copied = from.region(extent).and_then(|from| copy(from, to.region(extent)?, extent));
    copied.err().unwrap_or_else(|| complete(queue, command, extent.iter().product(), event))
}

unsafe fn fill(queue: Handle, to: End, pattern: &[u8], size: usize, event: *mut Handle) -> Status {
    let extent = [size, 1, 1];
    match to.region(extent).and_then(|to| to.check(extent)) {
        Ok(_) if pattern.is_empty() => INVALID_VALUE,
        Ok(Region { start, .. }) => {
            let bytes = std::slice::from_raw_parts_mut(start as *mut u8, size);
            // Clearing a new buffer must not bring in its pages.
            let differing = bytes.chunks_exact_mut(pattern.len()).filter(|old| old != &pattern);
            differing.for_each(|old| old.copy_from_slice(pattern));
            complete(queue, Command::Fill, size, event)
        }
        Err(status) => status,
    }
}

unsafe fn map(queue: Handle, end: End, size: usize, event: *mut Handle) -> Result<Handle, Status> {
    let start = end.region([size, 1, 1])?.check([size, 1, 1])?.start;
    complete(queue, Command::Map, 0, event);
    Ok(start as Handle)
}

// A `u32` after the first handles says whether to block. The last `u32` and handle are the events to wait for.
functions! {
    48 read_buffer(
        queue: Handle, from: Handle, _: u32, offset: usize, size: usize, to: *const u8,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        transfer(queue, (buffer(from, offset), host(to)), [size, 1, 1], event)
    }

    49 write_buffer(
        queue: Handle, to: Handle, _: u32, offset: usize, size: usize, from: *const u8,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        transfer(queue, (host(from), buffer(to, offset)), [size, 1, 1], event)
    }

    50 copy_buffer(
        queue: Handle, from: Handle, to: Handle, from_offset: usize, to_offset: usize, size: usize,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        transfer(queue, (buffer(from, from_offset), buffer(to, to_offset)), [size, 1, 1], event)
    }

    86 read_rectangle(
        queue: Handle, from: Handle, _: u32, origin: Triple, host_origin: Triple, extent: Triple,
        row: usize, slice: usize, host_row: usize, host_slice: usize, to: *const u8,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        let to = End::Host(to, *host_origin, [host_row, host_slice]);
        transfer(queue, (End::Buffer(from, *origin, [row, slice]), to), *extent, event)
    }

    87 write_rectangle(
        queue: Handle, to: Handle, _: u32, origin: Triple, host_origin: Triple, extent: Triple,
        row: usize, slice: usize, host_row: usize, host_slice: usize, from: *const u8,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        let from = End::Host(from, *host_origin, [host_row, host_slice]);
        transfer(queue, (from, End::Buffer(to, *origin, [row, slice])), *extent, event)
    }

    88 copy_rectangle(
        queue: Handle, from: Handle, to: Handle, from_origin: Triple, to_origin: Triple,
        extent: Triple, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        let from = End::Buffer(from, *from_origin, [from_row, from_slice]);
        transfer(queue, (from, End::Buffer(to, *to_origin, [to_row, to_slice])), *extent, event)
    }

    51 read_image(
        queue: Handle, from: Handle, _: u32, origin: Triple, extent: Triple, row: usize,
        slice: usize, to: *const u8, _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        let to = End::Host(to, [0; 3], [row, slice]);
        transfer(queue, (End::Image(from, *origin), to), *extent, event)
    }

    52 write_image(
        queue: Handle, to: Handle, _: u32, origin: Triple, extent: Triple, row: usize, slice: usize,
        from: *const u8, _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        let from = End::Host(from, [0; 3], [row, slice]);
        transfer(queue, (from, End::Image(to, *origin)), *extent, event)
    }

    53 copy_image(
        queue: Handle, from: Handle, to: Handle, from_origin: Triple, to_origin: Triple,
        extent: Triple, _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        transfer(queue, (End::Image(from, *from_origin), End::Image(to, *to_origin)), *extent, event)
    }

    54 copy_image_to_buffer(
        queue: Handle, from: Handle, to: Handle, origin: Triple, extent: Triple, offset: usize,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        transfer(queue, (End::Image(from, *origin), buffer(to, offset)), *extent, event)
    }

    55 copy_buffer_to_image(
        queue: Handle, from: Handle, to: Handle, offset: usize, origin: Triple, extent: Triple,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        transfer(queue, (buffer(from, offset), End::Image(to, *origin)), *extent, event)
    }

    129 copy_shared(
        queue: Handle, _: u32, to: *const u8, from: *const u8, size: usize,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        transfer(queue, (host(from), host(to)), [size, 1, 1], event)
    }

    102 fill_buffer(
        queue: Handle, to: Handle, pattern: *const u8, length: usize, offset: usize, size: usize,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        fill(queue, buffer(to, offset), list(pattern, length), size, event)
    }

    130 fill_shared(
        queue: Handle, to: *const u8, pattern: *const u8, length: usize, size: usize,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        fill(queue, host(to), list(pattern, length), size, event)
    }

    // On a GPU this is a kernel that converts the colour, and no kernel runs.
    103 fill_image(
        queue: Handle, _: Handle, _: Handle, _: Triple, _: Triple, _: u32, _: Handle,
        event: *mut Handle,
    ) -> Status {
        complete(queue, Command::Fill, 0, event)
    }

    56 map_buffer(
        queue: Handle, object: Handle, _: u32, _: u64, offset: usize, size: usize,
        _: u32, _: Handle, event: *mut Handle, status: *mut Status,
    ) -> Handle {
        created(map(queue, buffer(object, offset), size, event), status)
    }

    57 map_image(
        queue: Handle, object: Handle, _: u32, _: u64, origin: Triple, _: Triple, row: *mut usize,
        slice: *mut usize, _: u32, _: Handle, event: *mut Handle, status: *mut Status,
    ) -> Handle {
        let steps = Memory::at(object).map_or([0; 3], |image| image.layout.steps);
        give(row, steps[1]);
        give(slice, steps[2]);
        created(map(queue, End::Image(object, *origin), 0, event), status)
    }

    131 map_shared(
        queue: Handle, _: u32, _: u64, _: Handle, _: usize, _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        complete(queue, Command::Map, 0, event)
    }

    58 unmap(queue: Handle, _: Handle, _: Handle, _: u32, _: Handle, event: *mut Handle) -> Status {
        complete(queue, Command::Unmap, 0, event)
    }

    132 unmap_shared(queue: Handle, _: Handle, _: u32, _: Handle, event: *mut Handle) -> Status {
        complete(queue, Command::Unmap, 0, event)
    }

    104 migrate(
        queue: Handle, _: u32, _: Handle, _: u64, _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        complete(queue, Command::Marker, 0, event)
    }

    128 free_shared_later(
        queue: Handle, count: u32, starts: *const *mut u8,
        callback: Option<unsafe extern "C" fn(Handle, u32, *const *mut u8, Handle)>, data: Handle,
        _: u32, _: Handle, event: *mut Handle,
    ) -> Status {
        match callback {
            Some(callback) => callback(queue, count, starts, data),
            None => list(starts, count as usize).iter().for_each(|start| super::memory::free_shared(queue, *start)),
        }
        complete(queue, Command::Marker, 0, event)
    }
}
