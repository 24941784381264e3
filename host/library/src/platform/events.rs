//! Events. A command is complete as soon as it is enqueued.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::functions;
use super::object::{self, Body, Object, created};
use crate::api::*;
use crate::facts::Facts;

const COMPLETE: Status = 0;
const SUBMITTED: Status = 2;
const INVALID_EVENT: Status = -58;

const EVENT_QUEUE: u32 = 0x11D0;
const EVENT_COMMAND: u32 = 0x11D1;
const EVENT_STATUS: u32 = 0x11D3;
const EVENT_CONTEXT: u32 = 0x11D4;

type EventCallback = unsafe extern "C" fn(Handle, Status, *mut c_void);

pub struct Event {
    status: Status,
    /// Each with its data, until a user's event is set.
    callbacks: Vec<(EventCallback, usize)>,
}

/// The numbers of `CL_COMMAND_...`.
#[derive(Clone, Copy)]
pub enum Command {
    Launch = 0x11F0,
    Read = 0x11F3,
    Write = 0x11F4,
    Copy = 0x11F5,
    Map = 0x11FB,
    Unmap = 0x11FD,
    Marker = 0x11FE,
    User = 0x1204,
    Fill = 0x1207,
}

/// Ends a `clEnqueue...` function. `work` counts work-items or bytes. A host's tuning loop divides by
/// the time taken, and goes on until that grows, so each unit takes a nanosecond.
pub unsafe fn complete(queue: Handle, command: Command, work: usize, event: *mut Handle) -> Status {
    static NANOSECONDS: AtomicU64 = AtomicU64::new(1);
    if !event.is_null() {
        let duration = 1000u64.saturating_add(work as u64);
        let start = NANOSECONDS.fetch_add(duration, Ordering::Relaxed);
        let end = start.wrapping_add(duration);
        // From CL_PROFILING_COMMAND_QUEUED to CL_PROFILING_COMMAND_COMPLETE.
        let times = (0x1280..).zip([start, start, start, end, end]);
        let facts = times.fold(Facts::default(), |facts, (what, time)| facts.value(what, time));
        *event = create(queue, facts.value(EVENT_QUEUE, queue), command, COMPLETE);
    }
    SUCCESS
}

unsafe fn create(parent: Handle, facts: Facts, command: Command, status: Status) -> Handle {
    let context = Object::at(parent).context().handle();
    let facts = facts.value(EVENT_COMMAND, command as u32).value(EVENT_CONTEXT, context);
    Object::create(parent, facts, Body::Event(Mutex::new(Event { status, callbacks: Vec::new() })))
}

unsafe fn change(handle: Handle, change: impl FnOnce(&mut Event)) -> Status {
    let Body::Event(event) = &Object::at(handle).body else { return INVALID_EVENT };
    let mut event = event.lock().unwrap();
    change(&mut event);
    let status = event.status;
    let due = if status <= COMPLETE { std::mem::take(&mut event.callbacks) } else { Vec::new() };
    drop(event);
    due.into_iter().for_each(|(callback, data)| callback(handle, status, data as *mut c_void));
    SUCCESS
}

functions! {
    42 info(handle: Handle, what: u32, room: usize, out: *mut u8, size: *mut usize) -> Status {
        match &Object::at(handle).body {
            Body::Event(event) if what == EVENT_STATUS => {
                answer(&event.lock().unwrap().status.to_ne_bytes(), room, out, size)
            }
            _ => object::info(handle, what, room, out, size),
        }
    }

    81 set_callback(event: Handle, _: Status, callback: Option<EventCallback>, data: usize) -> Status {
        change(event, |event| event.callbacks.extend(callback.map(|callback| (callback, data))))
    }

    84 create_user_event(context: Handle, status: *mut Status) -> Handle {
        let facts = Facts::default().value(EVENT_QUEUE, 0usize);
        created(Ok(create(context, facts, Command::User, SUBMITTED)), status)
    }

    85 set_status(event: Handle, status: Status) -> Status {
        change(event, |event| event.status = status)
    }

    62 marker(queue: Handle, event: *mut Handle) -> Status {
        complete(queue, Command::Marker, 0, event)
    }

    105 | 106 marker_or_barrier(queue: Handle, _: u32, _: Handle, event: *mut Handle) -> Status {
        complete(queue, Command::Marker, 0, event)
    }
}
