//! What Wavelens and its worker process say to each other.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The same in two programs only if their messages have the same shape.
pub fn version() -> String {
    let shape = FxBuildHasher.hash_one(include_str!("protocol.rs"));
    format!("{}+{shape:x}", env!("CARGO_PKG_VERSION"))
}

/// Makes the worker print each function's final machine code on standard error.
pub const PRINT_MACHINE_CODE: &str = "--print-machine-code";

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub version: String,
    pub llvm: String,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Compile(Job),
    /// With the kernels whose footprints are known, if those of the others are wanted.
    Survey {
        program: Arc<Bitcode>,
        known: Option<BTreeSet<String>>,
    },
    Prune {
        libraries: Vec<PathBuf>,
        names: BTreeSet<String>,
    },
}

/// A program as clang left it, linked but not optimised.
#[derive(Serialize, Deserialize)]
pub struct Bitcode {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub machine: Machine,
    /// The device libraries' controls.
    pub constants: Vec<(String, u64)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub triple: String,
    pub cpu: String,
    pub features: String,
    /// `0` to `3`, `s` or `z`.
    pub level: String,
}

/// What kernels do to the functions and variables that they share.
#[derive(Serialize, Deserialize)]
pub struct Influence {
    /// That of all the kernels together.
    pub whole: Effect,
    pub footprints: Vec<Footprint>,
}

#[derive(Serialize, Deserialize)]
pub struct Footprint {
    pub kernel: String,
    pub instructions: usize,
    /// The functions and variables that it leads to.
    pub reach: BTreeSet<String>,
    /// Its effect with no other kernel in the program.
    pub alone: Effect,
}

/// What LLVM's passes across functions leave of each function and variable, by name.
pub type Effect = BTreeMap<String, Outcome>;

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub hash: u64,
    pub users: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub program: Arc<Bitcode>,
    /// `None` for every kernel.
    pub only: Option<Vec<String>>,
    pub shortcut: Option<Shortcut>,
    pub wants_ir: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Shortcut {
    /// The program has stand-ins, which hold only if the kernels lead to nothing but these.
    Within(BTreeSet<String>),
    /// Only these kernels' code is wanted, and no line information.
    EmitOnly(Vec<String>),
}

#[derive(Serialize, Deserialize)]
pub enum Response {
    Compiled(Compiled),
    /// The result would not be exact unless these kernels were compiled too.
    Entangled(Vec<String>),
    Surveyed(Survey),
    Pruned(Vec<serde_bytes::ByteBuf>),
    /// This library cannot be used, for the reason given.
    Unusable(PathBuf, String),
    Failed(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    /// For each kernel, a key that changes when the other kernels change its code.
    pub keys: BTreeMap<String, u64>,
    pub influence: Option<Influence>,
}

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub assembly: String,
    pub kernels: Vec<KernelFacts>,
    pub enqueues: Vec<EnqueueFacts>,
    pub messages: Vec<Message>,
    /// Each with its line of `assembly`, counted from 0.
    pub assembler_errors: Vec<(usize, String)>,
    pub ir: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct KernelFacts {
    pub name: String,
    pub location: Option<Location>,
    /// The functions that it still calls after inlining.
    pub callees: Vec<String>,
    /// The functions that it calls and nothing defines, each with a call.
    pub undefined: Vec<(String, Option<Location>)>,
    /// The kernels that must be compiled together with it.
    pub group: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct EnqueueFacts {
    pub kernel: String,
    pub handle: String,
    pub caller: String,
    pub runtime_call: String,
    pub call: Option<Location>,
    pub literal: Option<Location>,
    pub literal_bytes: u64,
    /// Offsets and sizes in the literal.
    pub captures: Vec<(u64, u64)>,
    pub local_sizes: u32,
}

/// Lines and byte columns count from 1; a column of 0 is unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Level {
    Error,
    Warning,
    Remark,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Message {
    pub level: Level,
    pub location: Option<Location>,
    pub text: String,
}

impl Message {
    /// Splits the `file:line:column: ` off LLVM's description of a diagnostic.
    pub fn parse(level: Level, description: &str) -> Self {
        static PLACED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(.*?):([0-9]+):([0-9]+): ").unwrap());
        let placed = PLACED.captures(description);
        let text = description[placed.as_ref().map_or(0, |hit| hit[0].len())..].trim().into();
        let location = placed.and_then(|hit| {
            Some(Location {
                file: hit[1].into(),
                line: hit[2].parse().ok().filter(|line| *line > 0)?,
                column: hit[3].parse().ok()?,
            })
        });
        Self { level, location, text }
    }
}

pub fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    rmp_serde::encode::write(output, message).map_err(io::Error::other)?;
    output.flush()
}

pub fn receive<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    rmp_serde::decode::from_read(input).map_err(io::Error::other)
}

/// The name in the source of a symbol, which is mangled if the function is overloaded.
pub fn source_name(symbol: &str) -> &str {
    let demangled = || {
        let rest = symbol.strip_prefix("_Z")?;
        let name = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        name.get(..rest[..rest.len() - name.len()].parse().ok()?)
    };
    demangled().unwrap_or(symbol)
}
