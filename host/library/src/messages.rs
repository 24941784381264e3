//! What the library and `wavelens capture` say to each other: one request and its answer a connection.

use crate::wire::{Wire, records};

/// The environment variable that has the path of the socket.
pub const SOCKET_VARIABLE: &str = "WAVELENS_CAPTURE_SOCKET";

/// What ROCm allows in a work-group, unless the kernel asks for more.
pub const USUAL_MOST_WORK_ITEMS: u64 = 256;

/// The bytes that a `clGet...Info` function gives, by the number of the query.
pub type Answers = Vec<(u64, Vec<u8>)>;

records! {
    Platform {
        answers: Answers,
        devices: Vec<Answers>,
    }

    /// One text that is compiled.
    Source {
        text: String,
        options: String,
        /// The name and the text of each header given to `clCompileProgram`.
        headers: Vec<(String, String)>,
        /// The host's working directory at the time.
        folder: String,
    }

    Build {
        /// Several where they were compiled apart and linked.
        sources: Vec<Source>,
        link_options: String,
        device: String,
        /// AMD's name for the card; empty for other devices.
        board: String,
    }

    /// What a build comes to.
    Built {
        id: u64,
        /// The build log, if the build is to fail.
        refusal: String,
        /// Whether it is certain that `kernels` are all of them.
        is_complete: bool,
        kernels: Vec<Kernel>,
    }

    Kernel {
        name: String,
        parameters: Vec<Parameter>,
        /// Three numbers, or none.
        required_size: Vec<u64>,
        /// In one work-group.
        most_work_items: u64,
    }

    Parameter {
        name: String,
        /// Whether it is a number or a vector. No other argument's bytes leave the host.
        is_scalar: bool,
        is_local: bool,
        /// For `clGetKernelArgInfo`.
        answers: Answers,
    }

    Launch {
        build: u64,
        kernel: String,
        global_size: Vec<u64>,
        /// Empty where the driver is left to choose.
        local_size: Vec<u64>,
        /// Each with its parameter's index.
        scalars: Vec<(u64, Vec<u8>)>,
        local_bytes: Vec<(u64, u64)>,
    }
}

pub enum Request {
    /// The loader has taken the library as a layer.
    Loaded,
    /// Asks for the [`Platform`].
    Platform,
    /// Asks for what is [`Built`], and has it recorded.
    Record(Build),
    /// The same, with nothing recorded.
    Describe(Build),
    /// A program that has no source was built.
    Binary,
    Launch(Launch),
    /// The driver has refused the build with this id.
    Failed(u64),
}

impl Wire for Request {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(match self {
            Self::Loaded => vec![0],
            Self::Platform => vec![1],
            Self::Record(build) => (2u8, build.clone()).to_bytes(),
            Self::Describe(build) => (3u8, build.clone()).to_bytes(),
            Self::Binary => vec![4],
            Self::Launch(launch) => (5u8, launch.clone()).to_bytes(),
            Self::Failed(build) => (6u8, *build).to_bytes(),
        });
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        match u8::take(bytes)? {
            0 => Some(Self::Loaded),
            1 => Some(Self::Platform),
            2 => Build::take(bytes).map(Self::Record),
            3 => Build::take(bytes).map(Self::Describe),
            4 => Some(Self::Binary),
            5 => Launch::take(bytes).map(Self::Launch),
            6 => u64::take(bytes).map(Self::Failed),
            _ => None,
        }
    }
}
