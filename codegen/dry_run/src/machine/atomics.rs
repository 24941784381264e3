//! Atomic accesses. Their results depend on the order of the work-items, and so are never known.

use super::Machine;
use super::objects::Contents;
use crate::code::{Addressing, Atomic, Part, Space};
use crate::fault::Action;
use crate::values::{Column, Kind, Value};

impl Machine<'_> {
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
        let acts = |lane: &usize| !request.access.is_shared || ends.contains(&Some(*lane));
        let mut result = if kind == Atomic::Retry { Value::DATA } else { racing };
        self.count_lanes();
        for lane in lanes.iter().filter(acts) {
            let access = self.by_lane(&request, lane);
            let Some(at) = self.locate(pointer.at(lane), part, &access, bytes) else { continue };
            self.check(at, bytes, &request, access);
            let object = &mut self.objects[usize::from(at.object)];
            // An update of unwritten local memory leaves it unwritten.
            let sets = kind == Atomic::Store || object.variable.space == Space::Global;
            match &mut object.contents {
                _ if kind == Atomic::Load => {}
                Contents::Shared(shared) if at.is_opaque() => {
                    self.levels[0].changes +=
                        u64::from(shared.forget(false) | (sets && shared.forget(true)));
                }
                Contents::Shared(shared) => match shared.load(at, bytes) {
                    None if !sets && access.path == 0 && at.kind == Kind::Known => {
                        result = self.read_unwritten(at, bytes, access)
                    }
                    old if old.map_or(sets, |old| old != racing) => {
                        shared.store(at, bytes, racing);
                        self.levels[0].changes += 1;
                    }
                    _ => {}
                },
                _ => self.forget(at, how.space, Kind::Racing),
            }
        }
        *(if kind == Atomic::Retry { &mut self.last_retry } else { &mut self.last_poll }) =
            self.steps;
        // Where some work-items update written memory, theirs is not the unwritten one's value.
        Column::Same(if request.access.is_shared || result.kind != Kind::Uninitialised {
            result
        } else {
            racing
        })
    }
}
