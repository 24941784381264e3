//! An array in local memory, or a buffer: its values, and who has touched each word.

use super::history::{Accesses, Interval};
use super::private::opaque;
use super::word_map::{Word, WordMap};
use crate::values::{Kind, Taint, Value};

#[derive(Default)]
pub struct Shared {
    pub cells: WordMap<Cell>,
    /// Only the values that were stored in this generation still hold.
    generation: u32,
    has_values: bool,
    /// The unknown part of the last address that was written.
    last_symbol: u32,
    /// Whether any word may have been written.
    may_be_written: bool,
    has_atomics: bool,
    /// Of all that has been stored.
    taint: Taint,
    /// Whether reads have gone unrecorded, as it was not known to be written.
    pub has_unrecorded_reads: bool,
    pub interval: Interval,
}

#[derive(Default)]
pub struct Cell {
    /// With its first byte in the word and its length; the second word of a long one has length 0.
    value: Option<(Value, u8, u8)>,
    generation: u32,
    /// A bit for each byte.
    written: u8,
    pub accesses: Accesses,
}

/// Each word that an access touches, with a bit for each of its bytes there.
pub fn words(pointer: Value, bytes: u8) -> impl Iterator<Item = (Word, u8)> {
    let (first, start) = (pointer.bits >> 2, (pointer.bits & 3) as u8);
    let mask = ((1u64 << bytes.min(32)) - 1) << start;
    let word = move |index: u8| {
        ((pointer.symbol, first + i64::from(index)), (mask >> (4 * index)) as u8 & 15)
    };
    (0..(start + bytes.min(32)).div_ceil(4)).map(word)
}

impl Shared {
    pub fn anywhere(&self) -> Value {
        opaque(if self.has_atomics { Kind::Racing } else { Kind::Data }).tainted(self.taint)
    }

    /// `None` if nothing has written it.
    #[inline]
    pub fn load(&self, pointer: Value, bytes: u8) -> Option<Value> {
        let (mut found, mut is_intact, mut is_written) = (None, true, false);
        for (index, (word, mask)) in words(pointer, bytes).enumerate() {
            let cell = self.cells.get(word);
            is_written |= cell.is_some_and(|cell| cell.written & mask != 0);
            let stored =
                cell.filter(|cell| cell.generation == self.generation).and_then(|cell| cell.value);
            let expected = if index == 0 { ((pointer.bits & 3) as u8, bytes) } else { (0, 0) };
            is_intact &= stored.is_some_and(|(_, start, length)| (start, length) == expected);
            found = found.or(stored.map(|(value, ..)| value));
        }
        match found {
            _ if !is_written => self.may_be_written.then(|| self.anywhere()),
            Some(value) if pointer.symbol != self.last_symbol => Some(opaque(value.kind)),
            Some(value) => Some(if is_intact { value } else { opaque(value.kind) }),
            None => Some(self.anywhere()),
        }
    }

    pub fn has_atomics(&self) -> bool {
        self.has_atomics
    }

    pub fn store(&mut self, pointer: Value, bytes: u8, value: Value) {
        if std::mem::replace(&mut self.last_symbol, pointer.symbol) != pointer.symbol {
            self.forget(true);
        }
        for (index, (word, mask)) in words(pointer, bytes).enumerate() {
            let cell = self.cells.get_or_default(word);
            let (start, length) =
                if index == 0 { ((pointer.bits & 3) as u8, bytes) } else { (0, 0) };
            (cell.value, cell.generation) = (Some((value, start, length)), self.generation);
            cell.written |= mask;
        }
        self.has_atomics |= value.kind == Kind::Racing;
        (self.has_values, self.taint) = (true, self.taint.with(value.taint));
    }

    /// After a write at an unknown place; one that only updates leaves unwritten words so.
    /// Returns whether anything was lost.
    pub fn forget(&mut self, initialises: bool) -> bool {
        self.generation += 1;
        self.has_atomics |= !initialises;
        let is_new = initialises && !std::mem::replace(&mut self.may_be_written, true);
        std::mem::take(&mut self.has_values) || is_new
    }
}
