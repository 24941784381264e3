//! The language server and the command line: two callers of one driver.

mod cli;
mod server;
mod toolchain;

pub use cli::run;
