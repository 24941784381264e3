//! A map from words to what is known of them. The first words of an array are found without hashing.

use rustc_hash::FxHashMap;

/// The unknown part of an address, and the number of a word of four bytes from there.
pub type Word = (u32, i64);

/// As many as local memory usually has.
const DIRECT_WORDS: i64 = 1 << 14;

#[derive(Default)]
pub struct WordMap<T> {
    /// These hold positions in `items`, counted from 1.
    direct: Vec<u32>,
    hashed: FxHashMap<Word, u32>,
    items: Vec<T>,
}

impl<T: Default> WordMap<T> {
    #[inline]
    pub fn get(&self, word: Word) -> Option<&T> {
        let position = match word {
            (0, index @ 0..DIRECT_WORDS) => self.direct.get(index as usize),
            _ => self.hashed.get(&word),
        };
        self.items.get(position?.checked_sub(1)? as usize)
    }

    #[inline]
    pub fn get_or_default(&mut self, word: Word) -> &mut T {
        let position = match word {
            (0, index @ 0..DIRECT_WORDS) => {
                if self.direct.len() <= index as usize {
                    self.direct.resize((index as usize + 1).next_power_of_two(), 0);
                }
                &mut self.direct[index as usize]
            }
            _ => self.hashed.entry(word).or_default(),
        };
        if *position == 0 {
            self.items.push(T::default());
            *position = self.items.len() as u32;
        }
        &mut self.items[*position as usize - 1]
    }
}
