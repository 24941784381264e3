//! Loads, stores and atomics: finds each work-item's object, and checks its bounds.

use super::objects::Contents;
use super::order::Access;
use super::paths::Doubt;
use super::races::{UnwrittenRead, memory_of};
use super::{Columns, Machine};
use crate::code::{Addressing, Atomic, Part, Space};
use crate::fault::{Action, Memory, Problem};
use crate::values::{Column, Kind, Lanes, Taint, Value};

/// What is the same for all work-items and parts of one access.
#[derive(Clone, Copy)]
pub struct Request {
    pub access: Access,
    space: Space,
    /// The size of all its parts.
    whole: u8,
    /// Whether all work-items have one address.
    is_shared: bool,
    is_recorded: bool,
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
            is_idle: false,
            taint: summary.taint,
        };
        let whole = whole.try_into().unwrap_or(4);
        Request {
            access,
            space: how.space,
            whole,
            is_shared: pointer.same().is_some(),
            is_recorded: true,
        }
    }

    /// Moves `pointer` on, and returns it unless it is null or out of bounds.
    #[inline]
    fn locate(&mut self, pointer: Value, part: Part, access: &Access, whole: u8) -> Option<Value> {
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
        if access.path == 0 && !self.has_found(access.site) {
            let problem = Problem::OutOfBounds {
                element: object.element(pointer, whole),
                extent: object.extent(),
            };
            let actor = self.actor_of(access, false);
            self.report(problem, actor, pointer.object, pointer.taint);
        }
        None
    }

    fn by_lane(&self, request: &Request, lane: usize) -> Access {
        Access { agent: lane as u16, path: self.flow.path_of(lane), ..request.access }
    }

    fn check(&mut self, pointer: Value, bytes: u8, request: &Request, access: Access) {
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

    pub(super) fn load_parts(
        &mut self,
        pointer: &Column,
        parts: &[Part],
        how: Addressing,
        is_in_loop: bool,
    ) -> Columns {
        let mut request = self.request(pointer, Action::Read, how, extent(parts));
        let object = self.objects.get(usize::from(pointer.at(0).object));
        // This is how a work-item waits for a flag that another group sets.
        let may_poll = how.is_volatile
            && is_in_loop
            && object.is_some_and(|object| object.variable.space == Space::Global);
        request.is_recorded = !may_poll;
        let mut load = |part: &Part| match self.load(pointer, *part, &request) {
            _ if may_poll => Column::Same(Value::opaque(Kind::Racing, 0)),
            value => value,
        };
        parts.iter().map(&mut load).collect()
    }

    pub(super) fn load(&mut self, pointer: &Column, part: Part, request: &Request) -> Column {
        let lanes = self.flow.lanes.clone();
        let Some(shared) = pointer.same() else {
            self.count_lanes();
            return Column::build(&lanes, |lane| {
                self.load_one(pointer.at(lane), part, request, self.by_lane(request, lane))
            });
        };
        let (Some(first), Some(last)) = (lanes.iter().next(), lanes.iter().next_back()) else {
            return Column::UNSET;
        };
        let access = self.by_lane(request, first);
        let Some(at) = self.locate(shared, part, &access, request.whole) else {
            return Column::Same(Value::UNTRACKED);
        };
        match &self.objects[usize::from(at.object)].contents {
            Contents::Private(private) if at.kind == Kind::Known => {
                private.load(at.bits, part.bytes)
            }
            Contents::Shared(_) => {
                // The first and the last stand for all that read one place.
                self.check(at, part.bytes, request, self.by_lane(request, last));
                Column::Same(self.load_one(shared, part, request, access))
            }
            _ => Column::Same(self.load_one(shared, part, request, access)),
        }
    }

    #[inline]
    pub(super) fn load_one(
        &mut self,
        pointer: Value,
        part: Part,
        request: &Request,
        access: Access,
    ) -> Value {
        let Some(at) = self.locate(pointer, part, &access, request.whole) else {
            return Value::UNTRACKED;
        };
        self.check(at, part.bytes, request, access);
        let object = &self.objects[usize::from(at.object)];
        match &object.contents {
            Contents::Constant => object.initial(at, part.bytes, request.is_shared),
            Contents::Private(private) if at.kind == Kind::Known => {
                self.steps += 2;
                private.load(at.bits, part.bytes).at(access.agent.into()).tainted(at.taint)
            }
            Contents::Private(private) => {
                self.steps += private.cell_count() as u64 / 4;
                private.anywhere().tainted(at.taint)
            }
            Contents::Shared(shared) if at.is_opaque() => shared.anywhere(),
            Contents::Shared(shared) => match shared.load(at, part.bytes) {
                Some(value) => value,
                None if object.variable.space == Space::Local
                    && access.path == 0
                    && at.kind == Kind::Known =>
                {
                    self.unwritten.push(UnwrittenRead {
                        pointer: at,
                        bytes: request.whole,
                        access,
                    });
                    Value::opaque(Kind::Uninitialised, self.unwritten.len() as u32 - 1)
                }
                None if object.variable.space == Space::Local || shared.has_atomics() => {
                    shared.anywhere()
                }
                None => object.initial(at, part.bytes, request.is_shared),
            },
        }
    }

    pub(super) fn store_parts(
        &mut self,
        pointer: &Column,
        parts: &[Part],
        values: &[Column],
        how: Addressing,
    ) {
        let request = self.request(pointer, Action::Write, how, extent(parts));
        self.let_out(pointer);
        for (part, value) in parts.iter().zip(values) {
            self.store(pointer, *part, value, &request);
        }
    }

    pub(super) fn store(
        &mut self,
        pointer: &Column,
        part: Part,
        value: &Column,
        request: &Request,
    ) {
        let lanes = self.flow.lanes.clone();
        let Some(first) = lanes.iter().next() else { return };
        let space = self
            .objects
            .get(usize::from(pointer.at(first).object))
            .map(|object| object.variable.space);
        if space == Some(Space::Global) {
            self.let_out(value);
        }
        match pointer.same() {
            Some(at) if at.kind == Kind::Known && space == Some(Space::Private) => {
                if let Some(at) =
                    self.locate(at, part, &self.by_lane(request, first), request.whole)
                {
                    self.store_private(at, part.bytes, value, &lanes);
                }
            }
            Some(at) if at.is_opaque() || space == Some(Space::Private) => {
                let highest = Value::opaque(value.summary().most, 0);
                for lane in [first, lanes.iter().next_back().unwrap_or(first)] {
                    self.store_one(at, part, highest, request, self.by_lane(request, lane));
                }
            }
            _ => {
                self.count_lanes();
                for lane in lanes.iter() {
                    self.store_one(
                        pointer.at(lane),
                        part,
                        value.at(lane),
                        request,
                        self.by_lane(request, lane),
                    );
                }
            }
        }
    }

    fn store_private(&mut self, at: Value, bytes: u8, value: &Column, lanes: &Lanes) {
        let Contents::Private(private) = &self.objects[usize::from(at.object)].contents else {
            return;
        };
        let (level, old) = (private.level, private.load(at.bits, bytes));
        let alive = self.levels[level].alive.clone();
        let is_once = self.is_written_once(level);
        let new = match (lanes.has_same_members(&alive), is_once && lanes.is_as_sure_as(&alive)) {
            (true, true) => Some(value.clone()).filter(|new| !new.is_identical(&old)),
            (true, false) if self.paths.doubt(self.flow.path) < Doubt::Racing => {
                self.widen(&old, value, lanes)
            }
            _ => {
                self.count_lanes();
                let (shares, mut has_changed) = (lanes.all_shares(), false);
                let new = Column::build(&alive, |lane| {
                    let new = match shares[lane] {
                        0 => old.at(lane),
                        share => self.stored(
                            old.at(lane),
                            value.at(lane),
                            is_once && share == alive.share(lane),
                        ),
                    };
                    has_changed |= new != old.at(lane);
                    new
                });
                has_changed.then_some(new)
            }
        };
        if let (Some(new), Contents::Private(private)) =
            (new, &mut self.objects[usize::from(at.object)].contents)
        {
            private.store(at.bits, bytes, new);
            self.levels[level].changes += 1;
        }
    }

    /// Whether a store to a variable of this level stands for one store, and not for many rounds'.
    pub(super) fn is_written_once(&self, level: usize) -> bool {
        !self.levels[level..].iter().any(|level| level.is_summing_up)
    }

    /// What a place holds after a store that is surely made, or only may be.
    fn stored(&self, old: Value, new: Value, is_sure: bool) -> Value {
        match self.paths.doubt(self.flow.path) {
            _ if is_sure => new,
            Doubt::Racing => Value { kind: Kind::Racing, ..old.join(new) },
            _ => old.join(new),
        }
    }

    #[inline]
    pub(super) fn store_one(
        &mut self,
        pointer: Value,
        part: Part,
        value: Value,
        request: &Request,
        access: Access,
    ) {
        let Some(at) = self.locate(pointer, part, &access, request.whole) else { return };
        let (object, lane) = (&self.objects[usize::from(at.object)], usize::from(access.agent));
        match &object.contents {
            Contents::Shared(shared) if !at.is_opaque() => {
                let old = shared.load(at, part.bytes);
                let is_idle =
                    old.is_some_and(|old| old.is_surely(value)) && access.action == Action::Write;
                let new = self.stored(old.unwrap_or(Value::DATA), value, access.path == 0);
                self.check(at, part.bytes, request, Access { value, is_idle, ..access });
                if let Contents::Shared(shared) = &mut self.objects[usize::from(at.object)].contents
                    && old != Some(new)
                {
                    shared.store(at, part.bytes, new);
                    self.levels[0].changes += 1;
                }
            }
            Contents::Private(private) if at.kind == Kind::Known => {
                let (level, old) = (private.level, private.load(at.bits, part.bytes).at(lane));
                let is_sure = self.flow.lanes.share(lane) == self.levels[level].alive.share(lane);
                let new = self.stored(old, value, is_sure && self.is_written_once(level));
                if let Contents::Private(private) =
                    &mut self.objects[usize::from(at.object)].contents
                    && new != old
                {
                    let mut column = private.take(at.bits, part.bytes);
                    column.set(lane, self.flow.lanes.count, new);
                    private.store(at.bits, part.bytes, column);
                    self.levels[level].changes += 1;
                }
                self.steps += 12;
            }
            _ => {
                self.check(at, part.bytes, request, access);
                self.forget(at, request.space, value.kind);
            }
        }
    }

    /// After a write at an unknown place in the object; or, if there is none, anywhere in `space`.
    pub(super) fn forget(&mut self, pointer: Value, space: Space, written: Kind) {
        let only = usize::from(pointer.object);
        let objects = if only == 0 {
            &mut self.objects[..]
        } else {
            self.objects.get_mut(only..=only).unwrap_or_default()
        };
        self.steps += objects.len() as u64;
        for object in objects
            .iter_mut()
            .filter(|object| only != 0 || [Space::Generic, object.variable.space].contains(&space))
        {
            let (level, has_changed) = match &mut object.contents {
                Contents::Private(private) => (private.level, private.forget(written)),
                Contents::Shared(shared) => (0, shared.forget(true)),
                Contents::Constant => continue,
            };
            self.levels[level].changes += u64::from(has_changed);
        }
    }

    pub(super) fn atomic(
        &mut self,
        pointer: &Column,
        kind: Atomic,
        bytes: u8,
        how: Addressing,
    ) -> Column {
        let action = match kind {
            Atomic::Load => Action::AtomicRead,
            Atomic::Store | Atomic::Update => Action::AtomicUpdate,
            Atomic::Claim | Atomic::Retry => Action::CompareExchange,
        };
        let (request, lanes) =
            (self.request(pointer, action, how, bytes.into()), self.flow.lanes.clone());
        let (part, racing) = (Part { offset: 0, bytes }, Value::opaque(Kind::Racing, 0));
        let ends = [lanes.iter().next(), lanes.iter().next_back()];
        let acts = |lane: &usize| !request.is_shared || ends.contains(&Some(*lane));
        self.count_lanes();
        for lane in lanes.iter().filter(acts) {
            let access = self.by_lane(&request, lane);
            let Some(at) = self.locate(pointer.at(lane), part, &access, bytes) else { continue };
            self.check(at, bytes, &request, access);
            let object = &mut self.objects[usize::from(at.object)];
            // An exchange may be what first sets it, and is not told from other updates.
            let sets = kind == Atomic::Store || object.variable.space == Space::Global;
            match &mut object.contents {
                _ if kind == Atomic::Load => {}
                Contents::Shared(shared) if at.is_opaque() => {
                    self.levels[0].changes +=
                        u64::from(shared.forget(false) | (sets && shared.forget(true)));
                }
                Contents::Shared(shared) => {
                    if shared.load(at, bytes).map_or(sets, |old| old != racing) {
                        shared.store(at, bytes, racing);
                        self.levels[0].changes += 1;
                    }
                }
                _ => self.forget(at, how.space, Kind::Racing),
            }
        }
        if kind == Atomic::Retry {
            self.last_retry = self.steps;
        }
        Column::Same(if kind == Atomic::Retry { Value::DATA } else { racing })
    }
}

fn extent(parts: &[Part]) -> u64 {
    parts
        .last()
        .map_or(1, |last| u64::from(last.offset) + u64::from(last.bytes))
        .next_power_of_two()
}
