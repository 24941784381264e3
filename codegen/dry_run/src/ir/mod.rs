//! Reads LLVM's text, which unlike bitcode needs no LLVM of that release.

mod cursor;
mod instruction;
mod module;
mod types;

pub use cursor::unescaped;
pub(crate) use instruction::{Instruction, Typed, Value};
pub(crate) use module::{Definition, Global};
pub use module::{FirstStruct, Location, Module};
pub(crate) use types::{Leaf, Scalar, Type};
