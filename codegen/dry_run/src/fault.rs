//! What a dry run finds, and how much of a kernel it covered.

use crate::ir::Location;

/// A place, and then each call that led to it.
pub type Calls = Vec<Location>;

#[derive(Default)]
pub struct Examination {
    pub faults: Vec<Fault>,
    /// One for each launch.
    pub coverage: Vec<Coverage>,
    /// Those of each launch that was run, with its description.
    pub samples: Vec<(String, Vec<Sample>)>,
    /// Of the local arrays that it declares.
    pub local_bytes: u64,
}

/// The addresses that the lanes of one wave give an access, one time.
#[derive(Clone, Debug)]
pub struct Sample<P = Calls> {
    pub place: P,
    /// Of the array or the parameter.
    pub name: String,
    pub memory: Memory,
    /// An array's, outermost first.
    pub lengths: Vec<u64>,
    pub element_bytes: Option<u64>,
    pub is_write: bool,
    /// What each lane moves.
    pub bytes: u8,
    /// Each active lane, with its byte in the array.
    pub offsets: Vec<(u8, i64)>,
    /// So many first lanes lie side by side, whichever shape the group really has.
    pub neighbours: usize,
    /// In the whole group.
    pub work_items: u32,
}

impl<P> Sample<P> {
    pub(crate) fn map<Q>(self, place: impl FnOnce(P) -> Q) -> Sample<Q> {
        Sample {
            place: place(self.place),
            name: self.name,
            memory: self.memory,
            lengths: self.lengths,
            element_bytes: self.element_bytes,
            is_write: self.is_write,
            bytes: self.bytes,
            offsets: self.offsets,
            neighbours: self.neighbours,
            work_items: self.work_items,
        }
    }
}

/// Within a run, `P` numbers a place.
#[derive(Clone, Debug)]
pub struct Fault<P = Calls> {
    pub problem: Problem<P>,
    pub actor: Actor<P>,
    /// Whether it would not be there with waves of 64.
    pub needs_wave64: bool,
    /// Such as "work-groups of 16×16 (assumed)".
    pub launch: String,
}

#[derive(Clone, Debug)]
pub struct Actor<P = Calls> {
    /// Such as "work-item (3, 0)".
    pub name: String,
    pub action: Action,
    pub place: P,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Read,
    Write,
    AtomicRead,
    AtomicUpdate,
    /// A compare-and-exchange, which checks a plain read before it.
    CompareExchange,
    Call,
}

#[derive(Clone, Debug)]
pub enum Problem<P = Calls> {
    /// `earlier` came first in the run.
    Race {
        element: String,
        memory: Memory,
        earlier: Actor<P>,
        gap: Gap<P>,
    },
    OutOfBounds {
        element: String,
        extent: String,
    },
    Uninitialised {
        element: String,
    },
    /// `absent` does not reach the call of `function`. Unless it `is_certain`, that rests on an argument.
    Divergence {
        function: String,
        absent: String,
        is_certain: bool,
    },
    /// `other` passes `function` other arguments.
    Disagreement {
        function: String,
        other: String,
    },
    MissingLane {
        lane: i64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    Local,
    Global,
}

/// What fails to order two accesses.
#[derive(Clone, Debug, PartialEq)]
pub enum Gap<P = Calls> {
    NoBarrier,
    /// The barrier here has no fence for their memory.
    NoFence(P),
    OtherGroup,
    /// Nothing has waited for an asynchronous copy.
    NoWait,
    /// They count on being in one wave.
    OtherWave,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage<P = Calls> {
    pub launch: String,
    pub groups_run: usize,
    /// Whether each size that it tried has a fault, and no fault is in all.
    pub fits_no_shape: bool,
    /// The accesses to arrays and buffers that the run reached.
    pub accesses: usize,
    /// Those of them whose address is unknown, or that it may be impossible to reach.
    pub unchecked_count: usize,
    /// The first of those.
    pub unchecked: Vec<P>,
    /// Barriers under a condition that is unknown, and may differ between work-items.
    pub unsure_barriers: Vec<P>,
    /// Loops of which only the first rounds were followed.
    pub cut_loops: Vec<P>,
    /// Where it stopped, or stopped looking for races, and at what.
    pub gave_up: Option<(String, P)>,
}

impl<P> Fault<P> {
    pub(crate) fn map<Q>(self, place: impl Fn(P) -> Q) -> Fault<Q> {
        let actor = |actor: Actor<P>| Actor {
            name: actor.name,
            action: actor.action,
            place: place(actor.place),
        };
        let problem = match self.problem {
            Problem::Race { element, memory, earlier, gap } => {
                let gap = match gap {
                    Gap::NoFence(barrier) => Gap::NoFence(place(barrier)),
                    Gap::NoBarrier => Gap::NoBarrier,
                    Gap::OtherGroup => Gap::OtherGroup,
                    Gap::NoWait => Gap::NoWait,
                    Gap::OtherWave => Gap::OtherWave,
                };
                Problem::Race { element, memory, earlier: actor(earlier), gap }
            }
            Problem::OutOfBounds { element, extent } => Problem::OutOfBounds { element, extent },
            Problem::Uninitialised { element } => Problem::Uninitialised { element },
            Problem::Divergence { function, absent, is_certain } => {
                Problem::Divergence { function, absent, is_certain }
            }
            Problem::Disagreement { function, other } => Problem::Disagreement { function, other },
            Problem::MissingLane { lane } => Problem::MissingLane { lane },
        };
        Fault {
            problem,
            actor: actor(self.actor),
            needs_wave64: self.needs_wave64,
            launch: self.launch,
        }
    }
}

impl<P> Coverage<P> {
    pub fn map<Q>(self, mut place: impl FnMut(P) -> Q) -> Coverage<Q> {
        Coverage {
            launch: self.launch,
            groups_run: self.groups_run,
            fits_no_shape: self.fits_no_shape,
            accesses: self.accesses,
            unchecked_count: self.unchecked_count,
            unsure_barriers: self.unsure_barriers.into_iter().map(&mut place).collect(),
            unchecked: self.unchecked.into_iter().map(&mut place).collect(),
            cut_loops: self.cut_loops.into_iter().map(&mut place).collect(),
            gave_up: self.gave_up.map(|(cause, at)| (cause, place(at))),
        }
    }
}
