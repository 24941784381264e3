//! The compact form that a program is lowered to. Vectors and structs are split into scalars.

use smallvec::SmallVec;

use crate::values::{Binary, Unary};

pub type Register = u32;
pub type BlockId = u32;
/// The number of a `!dbg` node.
pub type Place = Option<u32>;

#[derive(Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// Those at file scope, and the `local` ones.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Global,
    Local,
    Constant,
    Private,
    Generic,
}

impl Space {
    pub fn numbered(space: u8) -> Self {
        match space {
            1 => Self::Global,
            3 => Self::Local,
            4 | 6 => Self::Constant,
            5 => Self::Private,
            _ => Self::Generic,
        }
    }
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub space: Space,
    pub bytes: Option<u64>,
    /// The lengths of an array, outermost first.
    pub lengths: Vec<u64>,
    /// `None` for what an argument points to.
    pub element_bytes: Option<u64>,
    /// Those of a constant, where all are plain numbers.
    pub contents: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Function {
    pub parameters: Vec<Register>,
    pub results: Vec<Register>,
    pub register_count: u32,
    /// Its private variables that are not held in registers.
    pub variables: Vec<Variable>,
    /// In the order of the source. The last one ends the function.
    pub blocks: Vec<Block>,
    pub summary: Option<Summary>,
}

/// Of a function, with all that it calls.
#[derive(Clone, Copy)]
pub struct Summary {
    pub steps: u64,
    /// Whether it can change memory that is not private, or synchronise.
    pub affects_others: bool,
}

#[derive(Default)]
pub struct Block {
    pub steps: Vec<Step>,
    pub end: End,
    /// The registers whose values it, or a block after it, needs.
    pub live: Vec<Register>,
    /// Where it starts a loop, the block that ends each round.
    pub latch: Option<BlockId>,
    pub place: Place,
}

#[derive(Default)]
pub enum End {
    Jump(BlockId),
    /// The block for each value, and the one for any other.
    Choose(Operand, Vec<(i64, BlockId)>, BlockId),
    /// The only way to an earlier block.
    Repeat(BlockId),
    #[default]
    Exit,
}

impl End {
    pub fn targets(&mut self) -> SmallVec<[&mut BlockId; 2]> {
        match self {
            Self::Jump(target) | Self::Repeat(target) => [target].into_iter().collect(),
            Self::Choose(_, cases, otherwise) => {
                cases.iter_mut().map(|(_, target)| target).chain([otherwise]).collect()
            }
            Self::Exit => SmallVec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(Register),
    Number(i64),
    /// The start of one of the program's variables.
    Variable(u16),
    /// The start of one of the function's.
    Private(u16),
    /// Not yet given a value.
    Unset,
    Unknown,
}

pub struct Step {
    pub operation: Operation,
    pub inputs: SmallVec<[Operand; 2]>,
    pub outputs: SmallVec<[Register; 2]>,
    pub place: Place,
}

/// The inputs are named in parentheses.
pub enum Operation {
    Copy,
    Unary(Unary),
    /// With the bits of its inputs.
    Binary(Binary, u8),
    /// (condition, if true, if false)
    Select,
    /// (pointer, index), with the bytes of an element.
    Index(i64),
    /// (pointer), which becomes null unless it is into this space.
    Narrow(Space),
    /// A function that is not worked out, with a hash of its name.
    Unevaluated(u32, Dependence),
    /// (dimension)
    Query(Query),
    /// (pointer), with a part for each output.
    Load(Addressing, SmallVec<[Part; 1]>),
    /// (pointer, a value for each part)
    Store(Addressing, SmallVec<[Part; 1]>),
    /// (pointer), with the bytes that it covers.
    Atomic(Addressing, Atomic, u8),
    /// (to, from, bytes)
    CopyMemory(Addressing),
    /// (to, byte, bytes)
    Fill(Addressing),
    /// (pointer), whose object may be changed in any way.
    Clobber(Space),
    /// Its inputs leave the kernel, as to an image.
    Output,
    Call(u32),
    /// (fence flags)
    Barrier,
    /// (fence flags)
    Fence,
    /// (values), for a function that the whole work-group must call.
    Collective(String),
    /// (value, selector), for a function that passes values within a wave.
    Exchange(Exchange),
    /// (to, from, count, stride, event), with the bytes of an element.
    AsyncCopy(u32),
    /// (count, events)
    Wait,
    /// A call of a function that has no body here.
    Outside(String),
    /// The run ends here, for this reason.
    Unsupported(&'static str),
}

impl Operation {
    pub fn is_pure(&self) -> bool {
        use Operation::*;
        matches!(self, Copy | Unary(_) | Binary(..) | Select | Index(_) | Narrow(_))
            || matches!(self, Unevaluated(..) | Query(_))
    }
}

/// What a function's result shows about its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Dependence {
    /// Different arguments may well give the same result.
    Coarse,
    /// They give different results, as a rule.
    Fine,
    /// They say where it reads, as from an image.
    Reads,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Query {
    LocalId,
    GlobalId,
    GroupId,
    LocalSize,
    GlobalSize,
    GroupCount,
    Dimensions,
    Lane,
    WaveId,
    WaveCount,
    WaveSize,
    /// The lanes that this wave has, which the last of a group may lack.
    LanesInWave,
    /// (image, number of the extent)
    ImageExtent,
}

#[derive(Clone, Copy)]
pub struct Addressing {
    pub space: Space,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub offset: u32,
    pub bytes: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Atomic {
    Load,
    /// What it writes does not depend on what was there.
    Store,
    Update,
    /// A compare-and-exchange with a fixed value, as takes a lock.
    Claim,
    /// A compare-and-exchange with a value that was read before, as adds floats.
    Retry,
}

/// Which lane a value comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Exchange {
    First,
    Lane,
    /// The selector is four times the lane, and wraps round.
    Permute,
    Xor,
    Up,
    Down,
    /// All of the wave's, with one result.
    Reduce,
    Other,
}
