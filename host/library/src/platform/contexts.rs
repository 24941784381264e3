//! Contexts, queues and samplers, which only remember how they were made.

use super::object::{Body, Object, created};
use super::{devices, functions};
use crate::api::*;
use crate::facts::Facts;

pub const CONTEXT_DEVICES: u32 = 0x1081;
const QUEUE_PROPERTIES: u32 = 0x1093;

/// Pairs of a key and a value, with the zero that ends them.
unsafe fn properties<'a, T: Default + PartialEq>(first: *const T) -> &'a [T] {
    let end = (0..).step_by(2).find(|at| first.is_null() || *first.add(*at) == T::default());
    list(first, end.unwrap_or(0) + 1)
}

unsafe fn property(first: *const u64, key: u32) -> Option<u64> {
    let mut pairs = properties(first).chunks_exact(2);
    pairs.find(|pair| pair[0] == u64::from(key)).map(|pair| pair[1])
}

unsafe fn context(given: *const isize, devices: &[Handle]) -> Handle {
    let facts = Facts::default()
        .values(CONTEXT_DEVICES, devices)
        .values(0x1082, properties(given)) // CL_CONTEXT_PROPERTIES
        .value(0x1083, devices.len() as u32); // CL_CONTEXT_NUM_DEVICES
    Object::create(Handle::default(), facts, Body::Plain)
}

functions! {
    4 create_context(
        given: *const isize, count: u32, devices: *const Handle, _: Handle, _: Handle,
        status: *mut Status,
    ) -> Handle {
        created(Ok(context(given, list(devices, count as usize))), status)
    }

    5 create_context_from_type(
        given: *const isize, types: u64, _: Handle, _: Handle, status: *mut Status,
    ) -> Handle {
        created(devices::of_type(types).map(|devices| context(given, &devices)), status)
    }

    9 create_queue(context: Handle, device: Handle, flags: u64, status: *mut Status) -> Handle {
        let facts = Facts::default()
            .value(0x1090, context) // CL_QUEUE_CONTEXT
            .value(QUEUE_DEVICE, device)
            .value(QUEUE_PROPERTIES, flags);
        created(Ok(Object::create(context, facts, Body::Plain)), status)
    }

    123 create_queue_with_properties(
        context: Handle, device: Handle, given: *const u64, status: *mut Status,
    ) -> Handle {
        create_queue(context, device, property(given, QUEUE_PROPERTIES).unwrap_or(0), status)
    }

    22 create_sampler(
        context: Handle, is_normalised: u32, addressing: u32, filter: u32, status: *mut Status,
    ) -> Handle {
        let facts = Facts::default()
            .value(0x1151, context) // CL_SAMPLER_CONTEXT, and the three after it
            .value(0x1152, is_normalised)
            .value(0x1153, addressing)
            .value(0x1154, filter);
        created(Ok(Object::create(context, facts, Body::Plain)), status)
    }

    133 create_sampler_with_properties(
        context: Handle, given: *const u64, status: *mut Status,
    ) -> Handle {
        const CLAMP: u32 = 0x1132;
        const NEAREST: u32 = 0x1140;
        let get = |key, default| property(given, key).map_or(default, |value| value as u32);
        create_sampler(context, get(0x1152, 1), get(0x1153, CLAMP), get(0x1154, NEAREST), status)
    }
}
