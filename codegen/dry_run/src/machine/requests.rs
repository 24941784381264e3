//! What loads, stores and atomics have in common: finding each work-item's object, and checking the access.

use super::Machine;
use super::objects::Contents;
use super::order::Access;
use super::paths::Doubt;
use super::races::memory_of;
use crate::code::{Addressing, Part, Space};
use crate::fault::{Action, Memory, Problem};
use crate::values::{Column, Kind, Taint, Value};

/// What is the same for all work-items and parts of one access.
#[derive(Clone, Copy)]
pub struct Request {
    pub access: Access,
    pub space: Space,
    /// The size of all its parts.
    pub whole: u8,
    pub is_recorded: bool,
}

impl<'a> Machine<'a> {
    pub(super) fn request(
        &mut self,
        pointer: &Column,
        action: Action,
        how: Addressing,
        whole: u64,
    ) -> Request {
        let (site, summary, lanes) = (self.site(), pointer.summary(), &self.flow.lanes);
        self.trace.depends_on = self.trace.depends_on.with(summary.taint);
        let first = lanes.iter().next().unwrap_or(0);
        let variable =
            self.objects.get(usize::from(pointer.at(first).object)).map(|object| &object.variable);
        let space = variable.map_or(Space::Generic, |variable| variable.space);
        let (is_array, mut time) =
            (variable.is_none_or(|variable| !variable.lengths.is_empty()), 0);
        let is_shared_memory = !matches!(space, Space::Private | Space::Constant);
        if is_shared_memory {
            let memory = memory_of(space);
            let only = (lanes.active.len() == 1).then_some(first as u16);
            let visit = (self.order.last_barrier(memory), only);
            time = self.order.tick(memory);
            let object = self.objects.get(usize::from(pointer.at(first).object));
            let is_outside = object.is_some_and(|object| object.is_outside(pointer.at(first), 1));
            if !is_outside && summary.least <= Kind::Symbolic {
                let visits = self.trace.visits.entry(site).or_default();
                match visits.last_mut().filter(|(barrier, _)| *barrier == visit.0) {
                    Some((_, lane)) => *lane = lane.filter(|_| *lane == only),
                    None => visits.push(visit),
                }
            }
        }
        if is_shared_memory || is_array {
            let is_reached = self.paths.doubt(self.flow.path_of(first)) < Doubt::Untracked;
            self.note_check(site, summary.most <= Kind::Symbolic && is_reached);
        }
        let access = Access {
            value: Value::UNSET,
            site,
            path: 0,
            time,
            agent: 0,
            group: self.order.group,
            bytes: 15,
            action,
            is_volatile: how.is_volatile,
            is_shared: pointer.same().is_some(),
            is_idle: false,
            taint: summary.taint,
        };
        let whole = whole.try_into().unwrap_or(4);
        Request { access, space: how.space, whole, is_recorded: true }
    }

    /// Moves `pointer` on, and returns it unless it is null or out of bounds.
    #[inline]
    pub(super) fn locate(
        &mut self,
        pointer: Value,
        part: Part,
        access: &Access,
        whole: u8,
    ) -> Option<Value> {
        let Some(object) =
            self.objects.get(usize::from(pointer.object)).filter(|_| pointer.object != 0)
        else {
            return (pointer.kind != Kind::Known)
                .then_some(Value { object: 0, ..pointer.blurred() });
        };
        let pointer = Value {
            bits: object.wrapped(pointer.bits.wrapping_add(part.offset.into())),
            ..pointer
        };
        if !object.is_outside(pointer, part.bytes) {
            return Some(pointer);
        }
        self.report_outside(pointer, access, whole);
        None
    }

    #[cold]
    fn report_outside(&mut self, pointer: Value, access: &Access, whole: u8) {
        let object = &self.objects[usize::from(pointer.object)];
        if access.path == 0 && !self.has_found(access.site) {
            let problem = Problem::OutOfBounds {
                element: object.element(pointer, whole),
                extent: object.extent(),
            };
            let actor = self.actor_of(access, false);
            self.report(problem, actor, pointer.object, pointer.taint);
        }
    }

    pub(super) fn by_lane(&self, request: &Request, lane: usize) -> Access {
        Access { agent: lane as u16, path: self.flow.path_of(lane), ..request.access }
    }

    #[inline]
    pub(super) fn check(&mut self, pointer: Value, bytes: u8, request: &Request, access: Access) {
        let object = &mut self.objects[usize::from(pointer.object)];
        let memory = memory_of(object.variable.space);
        let Contents::Shared(shared) = &mut object.contents else { return };
        if memory == Memory::Global && !self.memo.written.contains(&pointer.object) {
            if access.action == Action::Read {
                shared.has_unrecorded_reads = true;
                return;
            }
            self.memo.written.push(pointer.object);
            if shared.has_unrecorded_reads {
                (self.must_restart, self.next_pause) = (true, 0);
            }
        }
        // An index that comes from a buffer alone can be any.
        let is_placed = !pointer.is_opaque()
            || pointer.kind == Kind::Data
                && memory == Memory::Local
                && !pointer.taint.has(Taint::ANY_ID);
        if is_placed
            && request.is_recorded
            && self.paths.doubt(access.path) < Doubt::Untracked
            && self.order.is_followed(memory)
        {
            self.record(pointer, (bytes, request.whole), access);
        }
    }
}

pub fn extent(parts: &[Part]) -> u64 {
    parts
        .last()
        .map_or(1, |last| u64::from(last.offset) + u64::from(last.bytes))
        .next_power_of_two()
}
