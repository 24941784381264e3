//! Writes to memory of any kind. One that is not sure to happen leaves either value.

use super::Machine;
use super::objects::Contents;
use super::order::Access;
use super::paths::Doubt;
use super::requests::{Request, extent};
use crate::code::{Addressing, Part, Space};
use crate::fault::Action;
use crate::values::{Column, Kind, Lanes, Value};

impl Machine<'_> {
    pub(super) fn store_parts(
        &mut self,
        pointer: &Column,
        parts: &[Part],
        values: &[Column],
        how: Addressing,
    ) {
        let request = self.request(pointer, Action::Write, how, extent(parts));
        self.sample(pointer, parts, &request);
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
                for lane in [first, lanes.iter().next_back().unwrap_or(first)] {
                    self.store_one(at, part, value.at(lane), request, self.by_lane(request, lane));
                }
                if value.summary().most > value.at(first).kind && at.number().is_none() {
                    self.forget(at, request.space, value.summary().most);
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
                self.check(at, part.bytes, request, Access { value, ..access });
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
}
