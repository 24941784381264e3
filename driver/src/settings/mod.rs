//! Settings: their keys, where they are read from, and what they come to for one file.

pub mod captures;
mod chosen_build;
mod chosen_program;
mod compile_database;
pub mod edit;
mod file;
mod from_host;
mod keys;
mod launches;
mod layers;
mod naming;
pub mod options;
mod resolve;

pub use chosen_build::{ChosenBuild, Loan, Target};
pub use file::{FILE_NAME, SettingsFile, SettingsFiles, is_settings_file, nearest_settings};
pub use from_host::FromHost;
pub use keys::*;
pub use layers::Layer;
pub use resolve::{Resolved, resolve};
