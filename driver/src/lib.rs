//! All that the server and the command line do, short of talking to the user.
//!
//! Each module uses only those before it here: `disk`, `settings`, `project`, `editing`, `drafting`,
//! `figures`, `report`, `pipeline`, `workspace`.

pub mod capture;
pub mod compilers;
pub mod disk;
pub mod drafting;
pub mod editing;
pub mod figures;
pub mod pipeline;
pub mod project;
pub mod report;
pub mod settings;
pub mod workspace;
