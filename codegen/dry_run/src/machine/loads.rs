//! Reads from memory of any kind.

use super::objects::Contents;
use super::order::Access;
use super::requests::{Request, extent};
use super::{Columns, Machine};
use crate::code::{Addressing, Part, Space};
use crate::fault::Action;
use crate::values::{Column, Kind, Value};

impl Machine<'_> {
    pub(super) fn load_parts(
        &mut self,
        pointer: &Column,
        parts: &[Part],
        how: Addressing,
        is_in_loop: bool,
    ) -> Columns {
        let mut request = self.request(pointer, Action::Read, how, extent(parts));
        self.sample(pointer, parts, &request);
        let object = self.objects.get(usize::from(pointer.at(0).object));
        // This is how a work-item waits for a flag that another group sets.
        let may_poll = how.is_volatile
            && is_in_loop
            && object.is_some_and(|object| object.variable.space == Space::Global);
        request.is_recorded = !may_poll;
        if may_poll {
            self.last_poll = self.steps;
        }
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
            Contents::Constant => object.initial(at, part.bytes, request.access.is_shared),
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
                    self.read_unwritten(at, request.whole, access)
                }
                None if object.variable.space == Space::Local || shared.has_atomics() => {
                    shared.anywhere()
                }
                None => object.initial(at, part.bytes, request.access.is_shared),
            },
        }
    }
}
