//! Runs work-groups of one launch. All work-items of a group take each step together.

mod arguments;
mod atomics;
mod branches;
mod copies;
mod findings;
mod frames;
mod history;
mod loads;
mod objects;
mod operations;
mod order;
mod paths;
mod private;
mod races;
mod requests;
mod samples;
mod shared;
mod sites;
mod stores;
mod synchronisation;
mod waves;
mod word_map;
mod work_items;

pub use arguments::Parameter;
pub use findings::{Finding, Trace};
use objects::Object;
use order::Order;
use paths::{Flow, Paths};
pub use sites::{Site, Sites};
use smallvec::SmallVec;
pub use work_items::Grid;

use crate::code::{Operand, Operation, Program, Step};
use crate::launch::{Guess, Launch};
use crate::values::{Column, Lanes, Taint, Value};

/// A step takes some ten nanoseconds: one operation on a shared value, or on four that differ.
const GROUP_STEPS: u64 = 3_000_000;

/// One launch, with every choice made.
pub struct Setup<'a> {
    pub program: &'a Program,
    pub kernel: u32,
    pub parameters: &'a [Parameter],
    pub launch: &'a Launch,
    pub grid: Grid,
    pub guess: Guess,
    pub wave_size: usize,
    pub is_cancelled: &'a dyn Fn() -> bool,
}

/// What the runs of one kernel have in common.
#[derive(Default)]
pub struct Memo {
    pub sites: Sites,
    /// The buffers that it writes. Reads of any other need no record.
    written: Vec<u16>,
}

enum Stop {
    GaveUp(String),
    /// A buffer turned out to be written after it was read.
    Restart,
}

struct Machine<'a> {
    setup: &'a Setup<'a>,
    memo: &'a mut Memo,
    trace: Trace,
    /// By the number that pointers have; the first is none.
    objects: Vec<Object<'a>>,
    /// The launch itself, and then each function that is running.
    levels: Vec<frames::Level>,
    flow: Flow,
    paths: Paths,
    order: Order,
    /// Those that have been run, and last the one that is running.
    groups: Vec<[u64; 3]>,
    /// Of the step that is running.
    place: crate::code::Place,
    /// The reads of local memory that nothing had written.
    unwritten: Vec<races::UnwrittenRead>,
    /// What the branches of this group have depended on.
    decided_by: Taint,
    /// The step of the last compare-and-exchange that retries an update.
    last_retry: u64,
    /// That of the last other atomic, or of the last read of a flag that another group may set.
    last_poll: u64,
    /// The numbers that a place in the grid has been compared with.
    grid_bounds: Vec<i64>,
    /// The one of them that this group lies at, if the grid may not reach so far.
    supposed_bound: Option<i64>,
    /// Whether it has met a barrier, or another call that all must make.
    has_converged: bool,
    steps: u64,
    /// At this step it looks at whether to stop.
    next_pause: u64,
    last_step: u64,
    must_restart: bool,
}

pub fn run(setup: &Setup, memo: &mut Memo) -> Trace {
    let mut steps = 0;
    loop {
        let lanes = Lanes::all(setup.grid.work_items());
        let mut machine = Machine {
            setup,
            memo,
            trace: Trace::default(),
            objects: Vec::new(),
            levels: Vec::new(),
            flow: Flow { lanes: lanes.clone(), path: 0 },
            paths: Paths::new(lanes),
            order: Order::new(setup.wave_size),
            groups: Vec::new(),
            place: None,
            unwritten: Vec::new(),
            decided_by: Taint::NONE,
            last_retry: 0,
            last_poll: 0,
            grid_bounds: Vec::new(),
            supposed_bound: None,
            has_converged: false,
            steps,
            next_pause: 0,
            last_step: 0,
            must_restart: false,
        };
        match machine.run_groups() {
            Err(Stop::Restart) => steps = machine.steps,
            outcome => {
                if let Err(Stop::GaveUp(cause)) = outcome {
                    machine.trace.gave_up = Some((cause, machine.site()));
                }
                return machine.into_trace();
            }
        }
    }
}

impl Machine<'_> {
    fn run_groups(&mut self) -> Result<(), Stop> {
        let arguments = self.bind_arguments()?;
        while let Some(group) = self.next_group() {
            self.order.start_group(self.groups.len() as u8);
            self.groups.push(group);
            self.place = None;
            self.objects.iter_mut().for_each(Object::start_group);
            self.flow = Flow { lanes: Lanes::all(self.setup.grid.work_items()), path: 0 };
            self.levels = vec![frames::Level::new(0, self.flow.lanes.clone())];
            (self.decided_by, self.last_step) = (Taint::NONE, self.steps + GROUP_STEPS);
            self.call(self.setup.kernel, arguments.iter().cloned().collect())?;
            if self.must_restart {
                return Err(Stop::Restart);
            }
        }
        Ok(())
    }

    #[inline]
    fn count_step(&mut self) -> Result<(), Stop> {
        self.steps += 1;
        if self.steps < self.next_pause {
            return Ok(());
        }
        self.next_pause = self.steps + 20_000;
        if self.must_restart {
            Err(Stop::Restart)
        } else if self.steps > self.last_step || (self.setup.is_cancelled)() {
            Err(Stop::GaveUp(format!("its limit of {} million steps", GROUP_STEPS / 1_000_000)))
        } else {
            Ok(())
        }
    }

    /// Counts work that is done for each work-item.
    fn count_lanes(&mut self) {
        self.steps += self.flow.lanes.count as u64 / 4;
    }

    fn site(&mut self) -> Site {
        let caller = self.levels.last().map_or(0, |level| level.call);
        self.memo.sites.get(caller, self.place)
    }

    #[inline]
    fn read(&self, frame: &frames::Frame, operand: Operand) -> Column {
        Column::Same(match operand {
            Operand::Register(register) => return frame.registers[register as usize].clone(),
            Operand::Number(number) => Value::known(number),
            Operand::Variable(index) => Value::start_of(index + 1),
            Operand::Private(index) => Value::start_of(frame.first_object + index),
            Operand::Unset => Value::UNSET,
            Operand::Unknown => Value::UNTRACKED,
        })
    }

    fn execute(&mut self, frame: &mut frames::Frame, step: &Step) -> Result<(), Stop> {
        self.place = step.place;
        self.count_step()?;
        let input = |index: usize| self.read(frame, step.inputs[index]);
        let result = match step.operation {
            Operation::Copy => input(0),
            Operation::Unary(operation) => self.unary(operation, input(0)),
            Operation::Binary(operation, bits) => self.binary(operation, bits, input(0), input(1)),
            Operation::Index(bytes) => self.index(input(0), input(1), bytes),
            Operation::Select => self.select(input(0), input(1), input(2)),
            _ => {
                let inputs: Columns =
                    step.inputs.iter().map(|input| self.read(frame, *input)).collect();
                self.steps += (inputs.len() + step.outputs.len()) as u64;
                let mut results = self.perform(step, inputs, frame.is_in_loop())?.into_iter();
                let mut result = Column::UNSET;
                for output in &step.outputs {
                    // The last result serves for any further outputs.
                    result = results.next().unwrap_or(result);
                    frame.registers[*output as usize] = result.clone();
                }
                return Ok(());
            }
        };
        frame.registers[step.outputs[0] as usize] = result;
        Ok(())
    }

    fn perform(&mut self, step: &Step, inputs: Columns, is_in_loop: bool) -> Result<Columns, Stop> {
        let mut results = Columns::new();
        match (&step.operation, &inputs[..]) {
            (Operation::Call(function), _) => return self.call(*function, inputs),
            (Operation::Load(how, parts), [pointer]) => {
                results = self.load_parts(pointer, parts, *how, is_in_loop)
            }
            (Operation::Store(how, parts), [pointer, values @ ..]) => {
                self.store_parts(pointer, parts, values, *how)
            }
            (Operation::Atomic(how, kind, bytes), [pointer]) => {
                results.push(self.atomic(pointer, *kind, *bytes, *how))
            }
            (Operation::CopyMemory(how), [to, from, bytes]) => {
                self.copy_memory(to, from, bytes, *how)
            }
            (Operation::Fill(how), [to, byte, bytes]) => self.fill(to, byte, bytes, *how),
            (Operation::Clobber(space), [pointer]) => self.clobber(pointer, *space),
            (Operation::Narrow(space), [pointer]) => results.push(self.narrow(pointer, *space)),
            (Operation::Output, values) => values.iter().for_each(|value| self.let_out(value)),
            (Operation::Unevaluated(name, dependence), _) => {
                results = self.unevaluated(*name, *dependence, &inputs, step.outputs.len())
            }
            (Operation::Query(query), [_, ..]) => results.push(self.query(*query, &inputs)),
            (Operation::Barrier, [flags]) => self.barrier(flags),
            (Operation::Fence, [flags]) => self.order.fence(flags.number().unwrap_or(-1)),
            (Operation::Collective(name), _) => results.push(self.collective(name, &inputs)),
            (Operation::Exchange(exchange), [value, selector]) => {
                results.push(self.exchange(*exchange, value, selector))
            }
            (Operation::AsyncCopy(bytes), [_, _, _, _, _]) => {
                results.push(self.async_copy(&inputs, *bytes))
            }
            (Operation::Wait, [count, events]) => self.wait(count, events),
            (Operation::Outside(name), _) => self.call_outside(name),
            (Operation::Unsupported(cause), _) => return Err(Stop::GaveUp((*cause).into())),
            _ => return Err(Stop::GaveUp("a builtin with arguments that it does not know".into())),
        }
        Ok(results)
    }
}

type Columns = SmallVec<[Column; 4]>;
