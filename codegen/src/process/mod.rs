//! Other programs: finding them, running them within bounds, and the files that they read.

mod child;
mod failure;
mod formatter;
pub(crate) mod launcher;
mod programs;
mod scratch_file;
mod spares;
mod stamp;
mod tool;

pub use child::{Cancel, Limits};
pub(crate) use child::{MOST_OUTPUT_BYTES, Process};
pub use failure::Failure;
pub use launcher::{launch_if_asked, own_program};
pub use programs::{Programs, without_home};
pub(crate) use programs::{on_path, path_variable, setup_prefix};
pub(crate) use scratch_file::ScratchFile;
pub(crate) use spares::Spares;
pub use stamp::FileStamp;
pub use tool::Tool;
