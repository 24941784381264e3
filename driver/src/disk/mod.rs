//! Files and folders: reading, walking, watching and writing them, and their past in git.

pub mod builds_file;
mod files;
mod git;
mod ignore_rules;
mod kinds;
mod machine;
mod read;
mod stream;
mod walk;
mod watcher;
mod write;

pub use files::{Era, Files};
pub use git::Head;
pub use kinds::{is_opencl, is_source, may_have_options};
pub use machine::machine_gpus;
pub use read::{canonical, read_exactly, read_standard_input, read_text};
pub use stream::Stream;
pub use walk::{Coverage, walk};
pub use watcher::Watcher;
pub use write::{create_file, replace_file};
