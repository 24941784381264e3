//! Settings: their keys, where they are read from, and what they come to for one file.

mod compile_database;
pub mod edit;
mod file;
mod resolve;
mod settings;

pub use file::{ConfigFile, ConfigFiles, FILE_NAME};
pub use resolve::{Layer, Resolved, resolve};
pub use settings::*;
