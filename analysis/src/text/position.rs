//! The ways to count a place in a program. A place that is a plain `u32` is a byte offset in a file.

use crate::support::{IdRange, id_type};

id_type! {
    /// A line of a file.
    Line
}

impl Line {
    /// The line that people and compilers call `number`, counting from 1.
    pub fn numbered(number: u32) -> Option<Self> {
        Self::new(number).previous()
    }

    /// What people and compilers call it, counting from 1.
    pub fn number(self) -> u32 {
        self.get() + 1
    }
}

id_type! {
    /// A token among all that the preprocessor gives for a program.
    ExpandedPosition
}

id_type! {
    /// An expanded token, counted from the first of its item, so that it holds when the item moves.
    ItemPosition
}

pub type ExpandedRange = IdRange<ExpandedPosition>;

/// Tokens within one item.
pub type ItemRange = IdRange<ItemPosition>;

impl ItemPosition {
    /// Its place in the program, in an item that starts at `item_start`.
    pub fn in_program(self, item_start: ExpandedPosition) -> ExpandedPosition {
        item_start + self.get()
    }
}
