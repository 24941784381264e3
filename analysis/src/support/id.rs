//! Numbers that count one kind of thing, so that one kind cannot be passed for another.

use std::marker::PhantomData;
use std::ops::Index;

pub trait Id: Copy + Ord + 'static {
    fn from_u32(number: u32) -> Self;
    fn to_u32(self) -> u32;
}

impl Id for u32 {
    fn from_u32(number: u32) -> Self {
        number
    }

    fn to_u32(self) -> u32 {
        self
    }
}

/// Declares an [`Id`] that counts from 0. A distance is a plain number, and can be added to one.
macro_rules! id_type {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub const FIRST: Self = Self(0);
            /// After every real one.
            pub const MAX: Self = Self(u32::MAX);

            pub const fn new(number: u32) -> Self {
                Self(number)
            }

            /// How many come before it.
            pub const fn get(self) -> u32 {
                self.0
            }

            /// As `get`, for indexing a slice.
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            pub fn previous(self) -> Option<Self> {
                self.0.checked_sub(1).map(Self)
            }

            /// This one and all that follow it.
            pub fn onwards(self) -> impl Iterator<Item = Self> + Clone {
                (self.0..).map(Self)
            }
        }

        impl $crate::support::Id for $name {
            fn from_u32(number: u32) -> Self {
                Self(number)
            }

            fn to_u32(self) -> u32 {
                self.0
            }
        }

        impl std::ops::Add<u32> for $name {
            type Output = Self;
            fn add(self, distance: u32) -> Self {
                Self(self.0 + distance)
            }
        }

        impl std::ops::Sub<u32> for $name {
            type Output = Self;
            fn sub(self, distance: u32) -> Self {
                Self(self.0 - distance)
            }
        }

        impl std::ops::Sub for $name {
            type Output = u32;
            fn sub(self, earlier: Self) -> u32 {
                self.0 - earlier.0
            }
        }
    };
}

pub(crate) use id_type;

/// Consecutive ids, `end` excluded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IdRange<I> {
    pub start: I,
    pub end: I,
}

impl<I: Id> IdRange<I> {
    /// The range of `id` alone.
    pub fn at(id: I) -> Self {
        Self { start: id, end: I::from_u32(id.to_u32() + 1) }
    }

    pub fn contains(self, id: I) -> bool {
        self.start <= id && id < self.end
    }

    pub fn len(self) -> u32 {
        self.end.to_u32().saturating_sub(self.start.to_u32())
    }

    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    /// The last id; for an empty range the one before it, if there is one.
    pub fn last(self) -> I {
        I::from_u32(self.end.to_u32().saturating_sub(1))
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I> {
        (self.start.to_u32()..self.end.to_u32()).map(I::from_u32)
    }

    /// The range as plain numbers, for indexing a slice.
    pub fn indices(self) -> std::ops::Range<usize> {
        self.start.to_u32() as usize..self.end.to_u32() as usize
    }
}

/// Some of the ids below a bound. Indexing tells whether an id is among them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdSet<I>(Vec<bool>, PhantomData<I>);

impl<I: Id> IdSet<I> {
    /// An empty set, with room for the ids before `end`.
    pub fn new(end: I) -> Self {
        Self(vec![false; end.to_u32() as usize], PhantomData)
    }

    /// Returns whether `id` is new to the set.
    pub fn insert(&mut self, id: I) -> bool {
        !std::mem::replace(&mut self.0[id.to_u32() as usize], true)
    }

    /// The ids in the set, in order.
    pub fn iter(&self) -> impl Iterator<Item = I> + Clone {
        self.0.iter().zip(0..).filter(|(is_in, _)| **is_in).map(|(_, id)| I::from_u32(id))
    }
}

impl<I: Id> Index<I> for IdSet<I> {
    type Output = bool;

    fn index(&self, id: I) -> &bool {
        &self.0[id.to_u32() as usize]
    }
}
