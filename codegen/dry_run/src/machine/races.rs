//! Records each access to local and global memory, and checks it against the earlier ones.

use smallvec::SmallVec;

use super::objects::Contents;
use super::order::{Access, FIRST_COPY};
use super::shared::{Interval, words};
use super::{Machine, Site};
use crate::code::Space;
use crate::fault::{Action, Actor, Gap, Memory, Problem};
use crate::values::{Column, Kind, SURE, Value};

/// A word remembers this many accesses.
const MOST_ACCESSES: usize = 12;
const MOST_SWEEPS: usize = 16;

pub struct UnwrittenRead {
    pub pointer: Value,
    pub bytes: u8,
    pub access: Access,
}

pub fn memory_of(space: Space) -> Memory {
    if space == Space::Local { Memory::Local } else { Memory::Global }
}

fn is_alike(old: &Access, new: &Access) -> bool {
    (old.site, old.action, old.group) == (new.site, new.action, new.group)
}

impl Machine<'_> {
    /// `pointer` is into an object in local or global memory. `whole` is the size of what is accessed,
    /// of which these bytes are part.
    pub(super) fn record(&mut self, pointer: Value, (bytes, whole): (u8, u8), access: Access) {
        let object = &mut self.objects[usize::from(pointer.object)];
        let (memory, size) = (memory_of(object.variable.space), object.variable.bytes);
        let Contents::Shared(shared) = &mut object.contents else { return };
        let (order, paths, seen) = (&self.order, &self.paths, &self.trace.races);
        if shared.interval.start != order.last_barrier(memory) {
            shared.interval = Interval { start: order.last_barrier(memory), ..Interval::default() };
        }
        self.steps += 3;
        let (interval, mut races) = (&mut shared.interval, SmallVec::<[_; 1]>::new());
        let mut check = |old: &Access, new: &Access, pointer: Value, is_blind: bool| {
            let gap = order.race(old, new, memory, paths)?;
            let known = seen.get(&(old.site.min(new.site), old.site.max(new.site)));
            let is_new = known.is_none_or(|between_waves| *between_waves && gap != Gap::OtherWave);
            is_new.then(|| races.push((*old, *new, gap, pointer, is_blind)))
        };
        let all_words = size.filter(|_| memory == Memory::Local).map(|size| size.div_ceil(4));
        let is_new_blind = pointer.is_opaque()
            && !interval
                .blind
                .iter()
                .any(|old| is_alike(old, &access) && old.agent == access.agent);
        if is_new_blind && all_words.is_some() && interval.blind.len() < MOST_SWEEPS {
            interval.blind.push(access);
            let full = interval.sweeps.iter().filter(|(count, _)| Some(*count) == all_words);
            full.flat_map(|(_, ends)| ends).find_map(|(at, old)| check(old, &access, *at, true));
        }
        for (word, mask) in words(pointer, if pointer.is_opaque() { 0 } else { bytes })
            .filter(|(_, mask)| *mask != 0)
        {
            let (access, accesses) = (
                Access { bytes: mask, ..access },
                &mut shared.cells.entry(word).or_default().accesses,
            );
            accesses.retain(|old| order.is_recent(old, memory));
            let duplicate = accesses.iter().find(|old| {
                [old.action, access.action] == [Action::Write; 2]
                    && old.bytes == mask
                    && (old.group, old.agent) != (access.group, access.agent)
                    && !old.value.is_shown_to_differ(access.value)
            });
            // Whoever writes what another wrote can read it back safely.
            match duplicate.copied() {
                Some(old) if old.group != access.group => {
                    accesses.retain(|old| old.group == access.group)
                }
                Some(old) => interval.duplicates.extend([(word, old.agent), (word, access.agent)]),
                None => {}
            }
            let (mut alike, mut last_alike) = (0, 0);
            for (index, old) in accesses.iter().enumerate() {
                let is_own = (old.action, access.action) == (Action::Write, Action::Read)
                    && interval.duplicates.contains(&(word, access.agent));
                if !is_own {
                    check(old, &access, pointer, false);
                }
                if is_alike(old, &access) && old.bytes == mask {
                    (alike, last_alike) =
                        (if old.agent == access.agent { 2 } else { alike + 1 }, index);
                }
            }
            // Two work-items for each site are enough: any other differs from one of them.
            match alike {
                2.. if access.is_idle => {}
                2.. => accesses[last_alike] = access,
                _ if accesses.len() == MOST_ACCESSES => accesses[MOST_ACCESSES - 1] = access,
                _ => accesses.push(access),
            }
            if alike == 0 && mask & 1 != 0 && pointer.kind == Kind::Known && all_words.is_some() {
                let sweeps = &mut interval.sweeps;
                let position = sweeps.iter().position(|(_, [(_, old), _])| is_alike(old, &access));
                if position.is_none() && sweeps.len() < MOST_SWEEPS {
                    sweeps.push((0, [(pointer, access); 2]));
                }
                let last = sweeps.len() - 1;
                let Some((count, ends)) = sweeps
                    .get_mut(position.unwrap_or(last))
                    .filter(|(_, [(_, old), _])| is_alike(old, &access))
                else {
                    continue;
                };
                (*count, ends[1]) = (*count + 1, (pointer, access));
                if Some(*count) == all_words {
                    let mut pairs = itertools::iproduct!(&interval.blind, &*ends);
                    pairs.find_map(|(old, (at, new))| check(old, new, *at, true));
                }
            }
        }
        for (old, new, gap, at, is_blind) in races {
            let element = self.objects[usize::from(at.object)].element(at, whole);
            let between_groups = gap == Gap::OtherGroup;
            let [mut earlier, mut actor] =
                [old, new].map(|access| self.actor_of(&access, between_groups));
            if is_blind {
                let blind = if pointer.is_opaque() { &mut actor } else { &mut earlier };
                blind.name += ", for some input,";
            }
            self.trace
                .races
                .insert((old.site.min(new.site), old.site.max(new.site)), gap == Gap::OtherWave);
            let problem = Problem::Race { element, memory, earlier, gap };
            self.report(problem, actor, at.object, old.taint.with(new.taint));
        }
    }

    pub(super) fn actor_of(&self, access: &Access, names_group: bool) -> Actor<Site> {
        let name = match access.agent >= FIRST_COPY {
            true => format!("an asynchronous copy{}", self.group_suffix(access.group, names_group)),
            false => self.work_item_name(access.agent.into(), access.group, names_group),
        };
        Actor { name, action: access.action, place: access.site }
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
