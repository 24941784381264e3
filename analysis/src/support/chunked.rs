//! A list whose older parts are shared with the checkpoints that it grew from.

use std::marker::PhantomData;
use std::ops::Index;
use std::sync::Arc;

use super::{Id, IdRange};

/// `I` is the type that indexes it.
#[derive(Clone)]
pub struct Chunked<T, I = u32> {
    /// Each with the index of its first element.
    frozen: Vec<(u32, Arc<Vec<T>>)>,
    tail_start: u32,
    tail: Vec<T>,
    index: PhantomData<I>,
}

impl<T, I> Default for Chunked<T, I> {
    fn default() -> Self {
        Self { frozen: Vec::new(), tail_start: 0, tail: Vec::new(), index: PhantomData }
    }
}

impl<T, I: Id> Chunked<T, I> {
    pub fn len(&self) -> u32 {
        self.tail_start + self.tail.len() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The index that the next element will get.
    pub fn end(&self) -> I {
        I::from_u32(self.len())
    }

    pub fn ids(&self) -> IdRange<I> {
        IdRange { start: I::from_u32(0), end: self.end() }
    }

    pub fn push(&mut self, value: T) -> I {
        self.tail.push(value);
        I::from_u32(self.len() - 1)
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

    pub fn tail_start(&self) -> I {
        I::from_u32(self.tail_start)
    }

    pub fn tail_mut(&mut self) -> &mut Vec<T> {
        &mut self.tail
    }

    pub fn get_mut(&mut self, index: I) -> Option<&mut T> {
        self.tail.get_mut(index.to_u32().checked_sub(self.tail_start)? as usize)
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
    pub fn slice(&self, range: IdRange<I>) -> &[T] {
        let rest = self.rest(range.start.to_u32());
        &rest[..rest.len().min(range.len() as usize)]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.frozen.iter().flat_map(|(_, chunk)| chunk.iter()).chain(&self.tail)
    }

    /// Each element with its index.
    pub fn entries(&self) -> impl Iterator<Item = (I, &T)> + Clone {
        (0..).map(I::from_u32).zip(self.iter())
    }

    /// The index of the first element that does not satisfy `holds`, in a list ordered by it.
    pub fn partition_point(&self, holds: impl Fn(&T) -> bool) -> I {
        let chunks = self.frozen.iter().map(|(_, chunk)| &chunk[..]).chain([&self.tail[..]]);
        I::from_u32(chunks.map(|chunk| chunk.partition_point(&holds) as u32).sum())
    }
}

impl<T, I: Id> Index<I> for Chunked<T, I> {
    type Output = T;

    fn index(&self, index: I) -> &T {
        &self.rest(index.to_u32())[0]
    }
}
