//! Images, which are buffers with rows and slices.

use super::devices::give_list;
use super::functions;
use super::memory::{self, COPY_HOST_POINTER, Layout, Memory};
use super::object::created;
use super::transfers::{Region, copy};
use crate::api::*;
use crate::facts::Facts;

const INVALID_FORMAT: Status = -39;

const IMAGE_2D: u32 = 0x10F1;
const IMAGE_3D: u32 = 0x10F2;
const ARRAY_OF_2D: u32 = 0x10F3;
const ARRAY_OF_1D: u32 = 0x10F5;

/// `cl_image_format`: the order of the channels, and their type.
type Format = [u32; 2];

/// R, A, RG, RGBA, BGRA, ARGB, INTENSITY, LUMINANCE, DEPTH and sRGBA, each with its count of channels.
const ORDERS: [(u32, usize); 10] = [
    (0x10B0, 1),
    (0x10B1, 1),
    (0x10B2, 2),
    (0x10B5, 4),
    (0x10B6, 4),
    (0x10B7, 4),
    (0x10B8, 1),
    (0x10B9, 1),
    (0x10BD, 1),
    (0x10C1, 4),
];

/// From CL_SNORM_INT8 to CL_FLOAT, apart from the packed ones, each with its bytes.
const CHANNELS: [(u32, usize); 12] = [
    (0x10D0, 1),
    (0x10D1, 2),
    (0x10D2, 1),
    (0x10D3, 2),
    (0x10D7, 1),
    (0x10D8, 2),
    (0x10D9, 4),
    (0x10DA, 1),
    (0x10DB, 2),
    (0x10DC, 4),
    (0x10DD, 2),
    (0x10DE, 4),
];

/// `cl_image_desc`.
#[repr(C)]
#[derive(Default)]
pub struct Description {
    kind: u32,
    extent: [usize; 3],
    array_size: usize,
    pitches: [usize; 2],
    levels_and_samples: [u32; 2],
    buffer: Handle,
}

unsafe fn image(
    context: Handle,
    flags: u64,
    format: Format,
    description: &Description,
    host: *mut u8,
) -> Result<Handle, Status> {
    let find = |table: &[(u32, usize)], key| table.iter().find(|row| row.0 == key).map(|row| row.1);
    let element = find(&ORDERS, format[0]).zip(find(&CHANNELS, format[1]));
    let element = element.map(|(count, bytes)| count * bytes).ok_or(INVALID_FORMAT)?;
    let Description { kind, extent: [width, height, depth], array_size, buffer, .. } = *description;
    let (height, depth, array_size) = match kind {
        IMAGE_2D => (height, 0, 0),
        IMAGE_3D => (height, depth, 0),
        ARRAY_OF_2D => (height, 0, array_size),
        ARRAY_OF_1D => (0, 0, array_size),
        _ => (0, 0, 0),
    };
    let extent = match kind {
        ARRAY_OF_1D => [width * element, array_size, 1],
        _ => [width * element, height.max(1), depth.max(array_size).max(1)],
    };
    let given = Region::of_host(host, description.pitches, extent);
    let [_, row, slice] = given.steps;
    let facts = Facts::default()
        .value(0x1110, format) // CL_IMAGE_FORMAT, and those after it
        .value(0x1111, element)
        .value(0x1112, row)
        .value(0x1113, if depth + array_size > 0 { slice } else { 0 })
        .value(0x1114, width)
        .value(0x1115, height)
        .value(0x1116, depth)
        .value(0x1117, array_size)
        .value(0x1118, buffer)
        .value(0x1119, 0u32)
        .value(0x111A, 0u32);
    let layout = Layout { size: slice * extent[2], steps: [element, row, slice] };
    let parent = if buffer.is_null() { context } else { buffer };
    let image = memory::create((parent, 0), (kind, flags), layout, host, facts)?;
    if flags & COPY_HOST_POINTER != 0 {
        copy(given, Region::within(Memory::at(image)?, [0; 3], None), extent)?;
    }
    Ok(image)
}

functions! {
    96 create_image(
        context: Handle, flags: u64, format: *const Format, description: *const Description,
        host: *mut u8, status: *mut Status,
    ) -> Handle {
        created(image(context, flags, *format, &*description, host), status)
    }

    15 create_2d(
        context: Handle, flags: u64, format: *const Format, width: usize, height: usize, row: usize,
        host: *mut u8, status: *mut Status,
    ) -> Handle {
        let (extent, pitches) = ([width, height, 0], [row, 0]);
        let description = Description { kind: IMAGE_2D, extent, pitches, ..Description::default() };
        create_image(context, flags, format, &description, host, status)
    }

    16 create_3d(
        context: Handle, flags: u64, format: *const Format, width: usize, height: usize,
        depth: usize, row: usize, slice: usize, host: *mut u8, status: *mut Status,
    ) -> Handle {
        let (extent, pitches) = ([width, height, depth], [row, slice]);
        let description = Description { kind: IMAGE_3D, extent, pitches, ..Description::default() };
        create_image(context, flags, format, &description, host, status)
    }

    19 formats(_: Handle, _: u64, _: u32, room: u32, out: *mut Format, count: *mut u32) -> Status {
        let all = ORDERS.iter().flat_map(|(order, _)| CHANNELS.map(|(channel, _)| [*order, channel]));
        give_list(&all.collect::<Vec<_>>(), room, out, count)
    }
}
