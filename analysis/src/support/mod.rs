//! Limits, cancellation and containers. Nothing here knows about C or GPUs.

mod cancellation;
mod chunked;
mod id;
mod intern_table;
pub mod limits;
mod memo;
mod shared;
pub mod suggest;

pub use cancellation::{Cancellation, Cancelled, uncancelled};
pub use chunked::Chunked;
pub(crate) use id::id_type;
pub use id::{Id, IdRange, IdSet};
pub(crate) use intern_table::{FIRST_TEMPORARY, InternTable};
pub(crate) use memo::Memo;
pub use shared::Shared;
