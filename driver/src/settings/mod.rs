//! Settings: their keys, where they are read from, and what they come to for one file.

mod compile_database;
pub mod edit;
mod file;
mod keys;
mod resolve;

pub use file::{FILE_NAME, SettingsFile, SettingsFiles, is_settings_file, nearest_settings};
pub use keys::*;
pub use resolve::{Layer, Resolved, resolve};
