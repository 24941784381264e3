//! Records each access to local and global memory, and checks it against the earlier ones.

use smallvec::SmallVec;

use super::history::Interval;
use super::objects::Contents;
use super::order::{Access, FIRST_COPY};
use super::shared::words;
use super::{Machine, Site};
use crate::code::Space;
use crate::fault::{Actor, Gap, Memory, Problem};
use crate::values::{Column, Kind, SURE, Value};

pub struct UnwrittenRead {
    pub pointer: Value,
    pub bytes: u8,
    pub access: Access,
}

pub fn memory_of(space: Space) -> Memory {
    if space == Space::Local { Memory::Local } else { Memory::Global }
}

struct Clash {
    accesses: [Access; 2],
    gap: Gap<Site>,
    address: Value,
    /// The one of them, if any, whose index is from a buffer.
    blind: Option<usize>,
}

impl Machine<'_> {
    /// `pointer` is into an object in local or global memory. `whole` is the size of what is accessed,
    /// of which these bytes are part.
    #[inline(never)]
    pub(super) fn record(&mut self, pointer: Value, (bytes, whole): (u8, u8), access: Access) {
        let object = &mut self.objects[usize::from(pointer.object)];
        let (memory, size) = (memory_of(object.variable.space), object.variable.bytes);
        // A count from a buffer that leads into a neighbour's part is the host's business, like a short pitch.
        let is_in_unsure_round = || self.levels.iter().any(|level| level.is_summing_up);
        if memory == Memory::Global && access.path != 0 && is_in_unsure_round() {
            return;
        }
        let Contents::Shared(shared) = &mut object.contents else { return };
        let (order, paths, seen) = (&self.order, &self.paths, &self.trace.races);
        if shared.interval.start != order.last_barrier(memory) {
            shared.interval = Interval::starting(order.last_barrier(memory));
        }
        self.steps += 3;
        let (interval, mut clashes) = (&mut shared.interval, SmallVec::<[Clash; 1]>::new());
        let mut check = |old: &Access, new: &Access, address, blind| {
            let Some(gap) = order.race(old, new, memory, paths) else { return };
            let known = seen.get(&(old.site.min(new.site), old.site.max(new.site)));
            if known.is_none_or(|between_waves| *between_waves && gap != Gap::OtherWave) {
                clashes.push(Clash { accesses: [*old, *new], gap, address, blind });
            }
        };
        let all_words = size.filter(|_| memory == Memory::Local).map(|size| size.div_ceil(4));
        if let Some(all_words) = all_words.filter(|_| pointer.is_opaque()) {
            interval
                .add_blind(access, all_words, |old, address| check(old, &access, address, Some(1)));
        }
        for (word, mask) in words(pointer, bytes).filter(|_| !pointer.is_opaque()) {
            let (access, accesses) =
                (Access { bytes: mask, ..access }, &mut shared.cells.get_or_default(word).accesses);
            accesses.retain(|old| order.is_recent(old, memory));
            let is_first =
                interval.add(word, accesses, access, |old| check(old, &access, pointer, None));
            if let Some(all_words) =
                all_words.filter(|_| is_first && mask & 1 != 0 && pointer.kind == Kind::Known)
            {
                interval.sweep(pointer, access, all_words, |old, new, address| {
                    check(old, new, address, Some(0))
                });
            }
        }
        clashes.into_iter().for_each(|clash| self.report_race(clash, memory, whole));
    }

    fn report_race(&mut self, clash: Clash, memory: Memory, bytes: u8) {
        let Clash { accesses: [old, new], gap, address, blind } = clash;
        let element = self.objects[usize::from(address.object)].element(address, bytes);
        let mut actors = [old, new].map(|access| self.actor_of(&access, gap == Gap::OtherGroup));
        if let Some(blind) = blind {
            actors[blind].name += ", for some input,";
        }
        let (sites, [earlier, actor]) = ((old.site.min(new.site), old.site.max(new.site)), actors);
        if self.trace.races.get(&sites) != Some(&false) {
            self.trace.races.insert(sites, gap == Gap::OtherWave);
            self.report(
                Problem::Race { element, memory, earlier, gap },
                actor,
                address.object,
                old.taint.with(new.taint),
            );
        }
    }

    pub(super) fn actor_of(&self, access: &Access, names_group: bool) -> Actor<Site> {
        let name = match access.agent >= FIRST_COPY {
            true => format!("an asynchronous copy{}", self.group_suffix(access.group, names_group)),
            false => self.work_item_name(access.agent.into(), access.group, names_group),
        };
        Actor { name, action: access.action, place: access.site }
    }

    /// The value that stands for it, and leads back to this read.
    pub(super) fn read_unwritten(&mut self, pointer: Value, bytes: u8, access: Access) -> Value {
        self.unwritten.push(UnwrittenRead { pointer, bytes, access });
        Value::opaque(Kind::Uninitialised, self.unwritten.len() as u32 - 1)
    }

    /// Reports unwritten local memory where it leaves the kernel. To read it and drop it does no harm.
    pub(super) fn let_out(&mut self, values: &Column) {
        if values.summary().most != Kind::Uninitialised {
            return;
        }
        let lanes = self.flow.lanes.clone();
        for value in
            lanes.iter().filter(|lane| lanes.share(*lane) == SURE).map(|lane| values.at(lane))
        {
            let read = self
                .unwritten
                .get(value.symbol as usize)
                .filter(|_| value.kind == Kind::Uninitialised);
            let Some(&UnwrittenRead { pointer, bytes, access }) = read else { continue };
            if !self.has_found(access.site) {
                let element = self.objects[usize::from(pointer.object)].element(pointer, bytes);
                let actor = self.actor_of(&access, false);
                self.report(
                    Problem::Uninitialised { element },
                    actor,
                    pointer.object,
                    pointer.taint,
                );
            }
        }
    }
}
