//! What is known of a value in each work-item, and which work-items are running.

mod arithmetic;
mod column;
mod lanes;
mod value;

pub use arithmetic::{Binary, Relation, Rounding, Unary, float_bits, signed};
pub use column::Column;
pub use lanes::{Lanes, SURE};
pub use value::{Kind, Taint, Value, mix};
