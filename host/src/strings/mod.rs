//! The texts that a host makes, each part of which knows where it is written.

pub mod literals;
pub mod macro_uses;
pub mod templates;
mod text;

pub use text::{Part, Text};
