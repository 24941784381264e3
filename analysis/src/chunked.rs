//! A list whose older parts are shared with the checkpoints that it grew from.

use std::ops::{Index, Range};
use std::sync::Arc;

#[derive(Clone)]
pub struct Chunked<T> {
    /// Each with the index of its first element.
    frozen: Vec<(u32, Arc<Vec<T>>)>,
    tail_start: u32,
    tail: Vec<T>,
}

impl<T> Default for Chunked<T> {
    fn default() -> Self {
        Self { frozen: Vec::new(), tail_start: 0, tail: Vec::new() }
    }
}

impl<T> Chunked<T> {
    pub fn len(&self) -> u32 {
        self.tail_start + self.tail.len() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn push(&mut self, value: T) -> u32 {
        self.tail.push(value);
        self.len() - 1
    }

    /// Makes all that is here cheap to clone, and unchangeable.
    pub fn freeze(&mut self) {
        if !self.tail.is_empty() {
            let (start, mut chunk) = (self.tail_start, std::mem::take(&mut self.tail));
            chunk.shrink_to_fit();
            self.tail_start += chunk.len() as u32;
            self.frozen.push((start, Arc::new(chunk)));
        }
    }

    /// What was added since the last freeze.
    pub fn tail(&self) -> &[T] {
        &self.tail
    }

    pub fn tail_start(&self) -> u32 {
        self.tail_start
    }

    pub fn tail_mut(&mut self) -> &mut Vec<T> {
        &mut self.tail
    }

    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        self.tail.get_mut(index.checked_sub(self.tail_start)? as usize)
    }

    /// The elements from `index` to the end of its chunk.
    fn rest(&self, index: u32) -> &[T] {
        if index >= self.tail_start {
            return &self.tail[(index - self.tail_start) as usize..];
        }
        let (start, chunk) = &self.frozen[self.frozen.partition_point(|(at, _)| *at <= index) - 1];
        &chunk[(index - start) as usize..]
    }

    /// The part of `range` that lies in the chunk where it starts.
    pub fn slice(&self, range: Range<u32>) -> &[T] {
        let rest = self.rest(range.start);
        &rest[..rest.len().min(range.len())]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.frozen.iter().flat_map(|(_, chunk)| chunk.iter()).chain(&self.tail)
    }

    /// The number of leading elements that satisfy `holds`, in a list ordered by it.
    pub fn partition_point(&self, holds: impl Fn(&T) -> bool) -> u32 {
        let chunks = self.frozen.iter().map(|(_, chunk)| &chunk[..]).chain([&self.tail[..]]);
        chunks.map(|chunk| chunk.partition_point(&holds) as u32).sum()
    }
}

impl<T> Index<u32> for Chunked<T> {
    type Output = T;

    fn index(&self, index: u32) -> &T {
        &self.rest(index)[0]
    }
}
