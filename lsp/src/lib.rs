//! The language server, the command line, and the settings that they share.

mod cli;
pub mod config;
mod editing;
mod project;
mod report;
mod server;

pub use cli::run;
