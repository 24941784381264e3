//! What Wavelens and its worker process say to each other.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf;

/// The same in two programs only if their messages have the same shape.
pub fn version() -> String {
    let shape = FxBuildHasher.hash_one(include_str!("protocol.rs"));
    format!("{}+{shape:x}", env!("CARGO_PKG_VERSION"))
}

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub version: String,
    pub llvm: String,
}

/// Asks for copies of the libraries with only the functions of these names, and what those use.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub libraries: Vec<PathBuf>,
    pub names: BTreeSet<String>,
}

pub type Response = Result<Vec<ByteBuf>, String>;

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
