//! Machine instructions: reading them from assembly, and explaining them.

mod assembly;
mod explain;
mod inlined_calls;
mod listing;
mod location;
mod modifiers;
mod unit;

pub use assembly::Assembly;
pub use explain::{Explanation, explain};
pub(crate) use inlined_calls::with_inlined_calls;
pub use listing::{Line, Listing, Loop, unnumbered};
pub use location::Location;
pub(crate) use location::frames;
pub use unit::ExecutionUnit;
