//! Machine instructions: reading them from assembly, and explaining them.

mod explain;
mod listing;
mod modifiers;
mod unit;

pub use explain::{Explanation, explain};
pub(crate) use listing::frames;
pub use listing::{Assembly, Line, Listing, Loop};
pub use unit::ExecutionUnit;
