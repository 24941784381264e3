//! What Wavelens and the process that holds comgr say to each other.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// The library's version, or why it cannot be used.
pub(super) type Hello = Result<Version, String>;

/// Of comgr's interface, which ROCm's release does not follow.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) struct Version {
    pub major: usize,
    pub minor: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    /// Such as `amdgcn-amd-amdhsa--gfx906`.
    pub isa: String,
    pub is_opencl_2: bool,
    pub source: String,
    /// Each works on what the one before made, with these options.
    pub steps: Vec<(Action, Vec<String>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Action {
    Preprocess,
    AddPrecompiledHeader,
    Compile,
    CompileWithLibraries,
    /// Up to comgr 2.7.
    AddLibraries,
    Link,
    MakeAssembly,
    Assemble,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub log: String,
    pub failed: Option<Action>,
    /// What the last step made.
    pub output: ByteBuf,
}
