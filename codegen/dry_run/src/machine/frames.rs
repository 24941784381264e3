//! Runs a function: its blocks in order, each with the work-items that are waiting at it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::objects::{Contents, Object};
use super::paths::{Doubt, Flow};
use super::{Columns, Machine, Site, Stop};
use crate::code::{BlockId, End, Function, Space};
use crate::fault::Memory;
use crate::values::{Column, Kind, Lanes, Value};

const MOST_CALL_DEPTH: usize = 48;
/// A function with more steps than this computes data, and no index.
const LONG_FUNCTION_STEPS: u64 = 600;

/// What memory needs to know of a function that is running.
pub struct Level {
    pub call: Site,
    /// Whether the whole work-group made the call.
    pub is_whole: bool,
    /// Those that have not returned.
    pub alive: Lanes,
    /// Counts the changes to its variables in memory.
    pub changes: u64,
    /// Whether it is in a loop that has been cut short, where one round stands for many.
    pub is_summing_up: bool,
}

impl Level {
    pub fn new(call: Site, lanes: Lanes) -> Self {
        Self { call, is_whole: lanes.is_full(), alive: lanes, changes: 0, is_summing_up: false }
    }
}

pub struct Frame<'a> {
    pub function: &'a Function,
    pub registers: Vec<Column>,
    pub first_object: u16,
    pub waiting: BTreeMap<BlockId, Waiting>,
    /// Those that are running, the innermost last.
    pub loops: Vec<super::branches::Loop>,
}

pub struct Waiting {
    pub flow: Flow,
    /// Of the block's live registers.
    values: Vec<Column>,
}

impl Frame<'_> {
    pub fn is_in_loop(&self) -> bool {
        !self.loops.is_empty()
    }

    pub fn values_for(&self, block: BlockId) -> Vec<Column> {
        let live = self.function.blocks[block as usize].live.iter();
        live.map(|register| self.registers[*register as usize].clone()).collect()
    }

    pub fn restore(&mut self, block: BlockId, values: Vec<Column>) {
        for (register, value) in self.function.blocks[block as usize].live.iter().zip(values) {
            self.registers[*register as usize] = value;
        }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, function: u32, arguments: Columns) -> Result<Columns, Stop> {
        let function = &self.setup.program.functions[function as usize];
        if self.passes_over(function, &arguments) {
            return Ok([Column::Same(Value::UNTRACKED)].into_iter().collect());
        }
        let first_object = self.objects.len();
        if self.levels.len() > MOST_CALL_DEPTH
            || first_object + function.variables.len() > u16::MAX.into()
        {
            return Err(Stop::GaveUp(format!("its limit of {MOST_CALL_DEPTH} nested calls")));
        }
        let (call, flow, level) = (self.site(), self.flow.clone(), self.levels.len());
        self.levels.push(Level::new(call, flow.lanes.clone()));
        self.objects
            .extend(function.variables.iter().map(|variable| Object::private(variable, level)));
        self.steps += u64::from(function.register_count) / 4 + function.variables.len() as u64;
        let mut frame = Frame {
            function,
            registers: vec![Column::UNSET; function.register_count as usize],
            first_object: first_object as u16,
            waiting: BTreeMap::new(),
            loops: Vec::new(),
        };
        for (register, argument) in function.parameters.iter().zip(arguments) {
            frame.registers[*register as usize] = argument;
        }
        self.run_blocks(&mut frame)?;
        self.levels.pop();
        self.objects.truncate(first_object);
        self.flow = flow;
        Ok(function
            .results
            .iter()
            .map(|register| frame.registers[*register as usize].clone())
            .collect())
    }

    /// Where no work-item surely is, no index is shown to be out of bounds. So a long function that
    /// only computes, as a hash does, is not worth running there.
    fn passes_over(&mut self, function: &Function, arguments: &[Column]) -> bool {
        let only_computes = function
            .summary
            .is_some_and(|summary| !summary.affects_others && summary.steps > LONG_FUNCTION_STEPS);
        if !only_computes || self.flow.lanes.iter().any(|lane| self.flow.path_of(lane) == 0) {
            return false;
        }
        // A table in local memory may not be complete yet.
        let is_being_written = |argument: &Column| {
            let object = self.objects.get(usize::from(argument.at(0).object));
            let Some(Contents::Shared(shared)) = object.map(|object| &object.contents) else {
                return false;
            };
            shared.interval.writes().any(|write| self.order.is_recent(write, Memory::Local))
        };
        if arguments.iter().any(is_being_written) {
            return false;
        }
        let site = self.site();
        self.note_check(site, false);
        for argument in arguments.iter().filter(|argument| argument.summary().has_pointer) {
            let is_private = |lane| {
                let object = self.objects.get(usize::from(argument.at(lane).object));
                object.is_some_and(|object| object.variable.space == Space::Private)
            };
            if self.flow.lanes.iter().take(1).any(is_private) {
                self.clobber(argument, Space::Private);
            }
        }
        true
    }

    fn run_blocks(&mut self, frame: &mut Frame<'a>) -> Result<(), Stop> {
        let (function, mut at) = (frame.function, 0);
        loop {
            let block = &function.blocks[at as usize];
            self.enter_block(frame, at);
            block.steps.iter().try_for_each(|step| self.execute(frame, step))?;
            self.place = block.place.or(self.place);
            self.count_step()?;
            let next = match &block.end {
                End::Exit => return Ok(()),
                End::Jump(target) => Some(*target),
                End::Repeat(first) => self.repeat(frame, *first).then_some(*first),
                End::Choose(tested, cases, otherwise) => {
                    let tested = self.read(frame, *tested);
                    self.choose(frame, &tested, cases, *otherwise)
                }
            };
            match next {
                Some(next)
                    if frame.waiting.first_key_value().is_none_or(|(first, _)| next < *first) =>
                {
                    at = next;
                    continue;
                }
                Some(next) => self.wait_at(frame, next, self.flow.clone()),
                None => {}
            }
            let Some((next, waiting)) = frame.waiting.pop_first() else { return Ok(()) };
            frame.restore(next, waiting.values);
            (at, self.flow) = (next, waiting.flow);
        }
    }

    /// Leaves `flow` at `block`, with the registers as they are now.
    pub(super) fn wait_at(&mut self, frame: &mut Frame, block: BlockId, flow: Flow) {
        for left in frame.loops.iter_mut().filter(|running| running.latch < block) {
            left.exit = Some(left.exit.map_or(block, |exit| exit.min(block)));
        }
        self.note_return(frame, block, &flow);
        let values = frame.values_for(block);
        self.steps += 4 + values.len() as u64;
        match frame.waiting.entry(block) {
            Entry::Vacant(entry) => drop(entry.insert(Waiting { flow, values })),
            Entry::Occupied(entry) => self.merge(entry.into_mut(), Waiting { flow, values }),
        }
    }

    /// Those that have returned no longer see the function's variables.
    pub(super) fn note_return(&mut self, frame: &Frame, block: BlockId, flow: &Flow) {
        if let Some(level) =
            self.levels.last_mut().filter(|_| block as usize + 1 == frame.function.blocks.len())
        {
            level.alive = level.alive.minus(&flow.lanes);
        }
    }

    fn merge(&mut self, old: &mut Waiting, new: Waiting) {
        let flow = self.paths.meet(&old.flow, &new.flow);
        let is_racing =
            [&old.flow, &new.flow].iter().any(|flow| self.paths.doubt(flow.path) == Doubt::Racing);
        let is_simple = !is_racing && old.flow.lanes.has_same_members(&new.flow.lanes);
        let mut shares = None;
        for (old_value, new_value) in old.values.iter_mut().zip(new.values) {
            if old_value.is_identical(&new_value) || new_value.is_identical(&Column::UNSET) {
                continue;
            }
            if old_value.is_identical(&Column::UNSET) || is_simple && new_value.absorbs(old_value) {
                *old_value = new_value;
            } else if is_simple {
                if let Some(either) = self.widen(old_value, &new_value, &flow.lanes) {
                    *old_value = either;
                }
            } else {
                self.count_lanes();
                let [was_here, has_come] = shares.get_or_insert_with(|| {
                    [&old.flow, &new.flow].map(|flow| flow.lanes.all_shares())
                });
                *old_value = Column::build(&flow.lanes, |lane| {
                    let (old, new) = (old_value.at(lane), new_value.at(lane));
                    match (was_here[lane], has_come[lane]) {
                        (_, 0) => old,
                        (0, _) => new,
                        _ if is_racing && !old.is_surely(new) => {
                            Value { kind: Kind::Racing, ..old.join(new) }
                        }
                        _ => old.join(new),
                    }
                });
            }
        }
        old.flow = flow;
    }

    pub(super) fn widen(&mut self, old: &Column, new: &Column, lanes: &Lanes) -> Option<Column> {
        if !(old.is_identical(new) || old.absorbs(new) || old.same().and(new.same()).is_some()) {
            self.count_lanes();
        }
        old.widened(new, lanes)
    }
}
