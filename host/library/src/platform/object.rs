//! What a handle points to, and the functions that all kinds of object share.

use std::sync::{Arc, Mutex};

use super::events::Event;
use super::kernels::Kernel;
use super::memory::Memory;
use super::programs::Program;
use super::{TABLE, functions};
use crate::api::*;
use crate::facts::Facts;
use crate::messages::Answers;

#[repr(C)]
pub struct Object {
    /// A loader expects this first.
    table: &'static Table,
    answers: Answers,
    /// The object that this one was made from, which lives at least as long.
    pub parent: Option<Arc<Object>>,
    pub body: Body,
}

pub enum Body {
    Plain,
    Event(Mutex<Event>),
    Memory(Memory),
    Program(Mutex<Program>),
    Kernel(Kernel),
}

pub unsafe fn answer_from(
    answers: &Answers,
    what: u32,
    room: usize,
    out: *mut u8,
    size: *mut usize,
) -> Status {
    let found = answers.iter().find(|(query, _)| *query == u64::from(what));
    found.map_or(INVALID_VALUE, |(_, bytes)| answer(bytes, room, out, size))
}

impl Object {
    /// `parent` may be null.
    pub unsafe fn create(parent: Handle, facts: Facts, body: Body) -> Handle {
        let parent = (!parent.is_null()).then(|| {
            retain(parent);
            Arc::from_raw(parent.cast_const().cast())
        });
        Arc::into_raw(Arc::new(Self { table: &TABLE, answers: facts.0, parent, body })) as Handle
    }

    /// The loader has followed the handle already, so it is not null.
    pub unsafe fn at<'a>(handle: Handle) -> &'a Self {
        &*handle.cast()
    }

    pub fn handle(&self) -> Handle {
        std::ptr::from_ref(self) as Handle
    }

    /// Empty if it has none.
    pub fn answer(&self, what: u32) -> &[u8] {
        let found = self.answers.iter().find(|(query, _)| *query == u64::from(what));
        found.map_or(&[], |(_, bytes)| bytes)
    }

    pub fn context(&self) -> &Self {
        self.parent.as_ref().map_or(self, |parent| parent.context())
    }
}

/// Ends a function that makes an object.
pub unsafe fn created(outcome: Result<Handle, Status>, status: *mut Status) -> Handle {
    give(status, outcome.err().unwrap_or(SUCCESS));
    outcome.unwrap_or_default()
}

/// Those of contexts, queues, memory, samplers, programs, kernels and events.
const REFERENCE_COUNTS: [u32; 7] = [0x1080, 0x1092, 0x1105, 0x1150, 0x1160, 0x1192, 0x11D2];

functions! {
    6 | 10 | 17 | 23 | 28 | 36 | 43 retain(object: Handle) -> Status {
        Arc::increment_strong_count(object.cast::<Object>());
        SUCCESS
    }

    7 | 11 | 18 | 24 | 29 | 37 | 44 release(object: Handle) -> Status {
        Arc::decrement_strong_count(object.cast::<Object>());
        SUCCESS
    }

    1 | 3 | 8 | 12 | 20 | 21 | 25 | 39 | 45 | 125
    info(object: Handle, what: u32, room: usize, out: *mut u8, size: *mut usize) -> Status {
        const FREE_MEMORY_AMD: u32 = 0x4039;
        if REFERENCE_COUNTS.contains(&what) {
            let object = std::mem::ManuallyDrop::new(Arc::from_raw(object.cast::<Object>()));
            return answer(&(Arc::strong_count(&object) as u32).to_ne_bytes(), room, out, size);
        }
        // ROCm gives the first of its two numbers to a host that has room for only one.
        if what == FREE_MEMORY_AMD && room == size_of::<usize>() {
            return answer(&Object::at(object).answer(what)[..room], room, out, size);
        }
        answer_from(&Object::at(object).answers, what, room, out, size)
    }
}
