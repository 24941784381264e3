//! The answers of a `clGet...Info` function, written as a table.

use crate::messages::Answers;

#[derive(Default)]
pub struct Facts(pub Answers);

impl Facts {
    pub fn value<T: Copy>(self, what: u32, value: T) -> Self {
        self.values(what, &[value])
    }

    pub fn values<T: Copy>(mut self, what: u32, values: &[T]) -> Self {
        // SAFETY: every `T` here is a number or a pointer, and so has no padding.
        let bytes = unsafe {
            std::slice::from_raw_parts(values.as_ptr().cast::<u8>(), size_of_val(values))
        };
        self.0.push((what.into(), bytes.into()));
        self
    }

    pub fn text(self, what: u32, text: &str) -> Self {
        self.values(what, &[text.as_bytes(), &[0]].concat())
    }
}
