//! Work on stretches of memory: copies of structs, fills, asynchronous copies, and unknown changes.

use super::Machine;
use super::objects::Contents;
use super::order::{Access, FIRST_COPY};
use crate::code::{Addressing, Part, Space};
use crate::fault::Action;
use crate::values::{Column, Kind, Value, signed};

/// Past this many bytes, a copy only makes its target unknown.
const MOST_COPIED: i64 = 4096;
const MOST_COPIED_ASYNCHRONOUSLY: i64 = 1 << 16;

fn pieces_of(bytes: i64) -> u8 {
    if bytes % 4 == 0 { 4 } else { 1 }
}

impl Machine<'_> {
    pub(super) fn clobber(&mut self, pointer: &Column, space: Space) {
        let lanes = self.flow.lanes.clone();
        let pointers = lanes
            .iter()
            .take(if pointer.same().is_some() { 1 } else { usize::MAX })
            .map(|lane| pointer.at(lane));
        for pointer in pointers.filter(|pointer| pointer.number().is_none()) {
            self.forget(pointer, space, Kind::Untracked);
        }
    }

    pub(super) fn narrow(&mut self, pointer: &Column, space: Space) -> Column {
        self.count_lanes();
        Column::build(&self.flow.lanes, |lane| {
            match self.objects.get(usize::from(pointer.at(lane).object)) {
                Some(object) if ![space, Space::Generic].contains(&object.variable.space) => {
                    Value::known(0)
                }
                _ => pointer.at(lane),
            }
        })
    }

    pub(super) fn copy_memory(
        &mut self,
        to: &Column,
        from: &Column,
        bytes: &Column,
        how: Addressing,
    ) {
        let Some(bytes @ 0..=MOST_COPIED) = bytes.number() else {
            return self.clobber(to, how.space);
        };
        let reading = self.request(from, Action::Read, how, bytes as u64);
        let writing = self.request(to, Action::Write, how, bytes as u64);
        let mut offset = 0;
        while offset < bytes {
            // What was stored whole, as a pointer is, is copied whole.
            let width = from.same().and_then(|from| {
                match &self.objects.get(usize::from(from.object))?.contents {
                    Contents::Private(private) => private.width_at(from.bits.wrapping_add(offset)),
                    _ => None,
                }
            });
            let fallback =
                if offset % 4 == 0 && bytes - offset >= 4 { pieces_of(bytes) } else { 1 };
            let width =
                width.filter(|width| i64::from(*width) <= bytes - offset).unwrap_or(fallback);
            let part = Part { offset: offset as u32, bytes: width };
            let mut value = self.load(from, part, &reading);
            // A struct's padding is never written.
            if value.summary().most == Kind::Uninitialised {
                value = Column::Same(Value::DATA);
            }
            self.store(to, part, &value, &writing);
            (offset, self.steps) = (offset + i64::from(width), self.steps + 8);
        }
    }

    pub(super) fn fill(&mut self, to: &Column, byte: &Column, bytes: &Column, how: Addressing) {
        if let Some(start) = to.same().filter(|start| start.kind == Kind::Known && start.bits == 0)
            && let Some(object) = self.objects.get(usize::from(start.object))
            && let Contents::Private(private) = &object.contents
            && self.is_written_once(private.level)
            && byte.number() == Some(0)
            && bytes.number() == object.variable.bytes.map(|bytes| bytes as i64)
            && self.levels[private.level].alive == self.flow.lanes
            && let Contents::Private(private) =
                &mut self.objects[usize::from(start.object)].contents
        {
            return private.zero();
        }
        let Some(bytes @ 0..=MOST_COPIED) = bytes.number() else {
            return self.clobber(to, how.space);
        };
        let (writing, width) =
            (self.request(to, Action::Write, how, bytes as u64), pieces_of(bytes));
        let repeated = |byte: i64| Value::known(signed((byte & 0xff) * 0x0101_0101, width * 8));
        let value = Column::Same(byte.number().map_or(Value::UNTRACKED, repeated));
        for offset in (0..bytes as u32).step_by(width.into()) {
            self.store(to, Part { offset, bytes: width }, &value, &writing);
            self.steps += 4;
        }
    }

    /// The copy is made at once, by an agent of its own, which races with all until it is waited for.
    pub(super) fn async_copy(&mut self, inputs: &[Column], element_bytes: u32) -> Column {
        const NAME: &str = "async_work_group_copy";
        self.converge(NAME);
        self.agree(NAME, inputs);
        let agent =
            FIRST_COPY.saturating_add(self.order.copies.len().try_into().unwrap_or(u16::MAX));
        let event = inputs[4].number().filter(|event| *event != 0).unwrap_or(agent.into());
        let (size, how) =
            (i64::from(element_bytes), Addressing { space: Space::Generic, is_volatile: false });
        let (Some(to), Some(from), Some(count @ 0..), Some(stride), false) = (
            inputs[0].same(),
            inputs[1].same(),
            inputs[2].number(),
            inputs[3].number(),
            agent == u16::MAX,
        ) else {
            self.clobber(&inputs[0], Space::Generic);
            return Column::Same(Value::known(event));
        };
        self.order.copies.push(Some(event));
        let taint = inputs[2].summary().taint.with(inputs[3].summary().taint);
        let (to, from) = (to.tainted(taint), from.tainted(taint));
        let reading = self.request(&Column::Same(from), Action::Read, how, element_bytes.into());
        let writing = self.request(&Column::Same(to), Action::Write, how, element_bytes.into());
        let path = self.flow.lanes.iter().map(|lane| self.flow.path_of(lane)).max().unwrap_or(0);
        let is_to_local = self
            .objects
            .get(usize::from(to.object))
            .is_some_and(|object| object.variable.space == Space::Local);
        let (to_stride, from_stride) = if is_to_local { (1, stride) } else { (stride, 1) };
        let followed = count.min(MOST_COPIED_ASYNCHRONOUSLY / size);
        for (index, offset) in itertools::iproduct!(0..followed, (0..element_bytes).step_by(4)) {
            let part = Part { offset, bytes: (element_bytes - offset).min(4) as u8 };
            let at = |start: Value, stride: i64| Value {
                bits: start.bits.wrapping_add(stride.wrapping_mul(index * size)),
                ..start
            };
            let mut value = self.load_one(
                at(from, from_stride),
                part,
                &reading,
                Access { agent, path, ..reading.access },
            );
            value.kind =
                if value.kind == Kind::Symbolic && is_to_local { Kind::Data } else { value.kind };
            self.store_one(
                at(to, to_stride),
                part,
                value,
                &writing,
                Access { agent, path, ..writing.access },
            );
            self.steps += 2;
        }
        if followed < count {
            self.clobber(&inputs[0], Space::Generic);
        }
        Column::Same(Value::known(event))
    }

    pub(super) fn wait(&mut self, count: &Column, events: &Column) {
        const NAME: &str = "wait_group_events";
        self.converge(NAME);
        let how = Addressing { space: Space::Generic, is_volatile: false };
        let reading = self.request(events, Action::Read, how, 8);
        let first = self.flow.lanes.iter().next().map_or(Value::UNSET, |lane| events.at(lane));
        let bytes = match self.objects.get(usize::from(first.object)).map(|object| &object.contents)
        {
            // An event that was never set is taken at its smallest, which is in bounds.
            Some(Contents::Private(private)) => private.width_at(first.bits).unwrap_or(4),
            _ => 8,
        };
        let count = count
            .number()
            .and_then(|count| u32::try_from(count).ok())
            .filter(|count| *count <= 1024);
        let load =
            |index| self.load(events, Part { offset: index * u32::from(bytes), bytes }, &reading);
        let awaited: Vec<Column> = (0..count.unwrap_or(0)).map(load).collect();
        self.agree(NAME, &awaited);
        // An unknown event may be any.
        let awaited: Option<Vec<i64>> = count.and(awaited.iter().map(Column::number).collect());
        self.steps += self.order.copies.len() as u64;
        for copy in &mut self.order.copies {
            copy.take_if(|event| awaited.as_ref().is_none_or(|awaited| awaited.contains(event)));
        }
        // ROCm's libraries make it a barrier.
        self.order.barrier(-1, 0);
    }
}
