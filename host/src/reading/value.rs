//! What is known of a value of the host's.

use std::sync::Arc;

use itertools::Itertools;

use super::facts::{Given, Handles};
use super::shape::Shape;
use crate::strings::Text;

/// A handle that may be any of more kernels than this is unknown.
const MOST_CHOICES: usize = 64;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Unknown,
    /// A variable's, before it is given one.
    Unset,
    Null,
    /// With the type whose size it is a multiple of.
    Number(Option<i64>, Option<Arc<Shape>>),
    Text(Text),
    /// A text that a template engine has been given.
    Template(Text),
    List(Arc<[Value]>),
    /// An argument by keyword, or an entry of a dictionary.
    Named(Arc<str>, Arc<Value>),
    /// Anything that comes from the OpenCL file of this name.
    File(Arc<str>),
    /// Something that can be passed to a kernel.
    Argument(Arc<Given>),
    /// A type of NumPy's, and an array of it.
    Type(Arc<Shape>),
    Array(Arc<Shape>),
    /// One of these, each by where it is made.
    Programs(Arc<[u32]>),
    Kernels(Handles),
    /// opencl.hpp's functor, with the types that it passes.
    Functor(Handles, Arc<[Option<Shape>]>),
}

impl Value {
    pub fn integer(number: i64) -> Self {
        Self::Number(Some(number), None)
    }

    pub fn number(&self) -> Option<i64> {
        if let Self::Number(number, _) = self { *number } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null | Self::Number(Some(0), _))
    }

    pub fn is_handle(&self) -> bool {
        matches!(self, Self::Programs(_) | Self::Kernels(_) | Self::Functor(..) | Self::Argument(_))
    }

    /// A launch's sizes, from a list of them or from one.
    pub fn sizes(&self, count: Option<usize>) -> Option<Vec<u64>> {
        let all = if let Self::List(all) = self { &all[..] } else { std::slice::from_ref(self) };
        let size = |value: &Self| u64::try_from(value.number()?).ok().filter(|size| *size > 0);
        let taken =
            all.get(..count.unwrap_or(all.len())).filter(|taken| (1..=3).contains(&taken.len()))?;
        taken.iter().map(size).collect()
    }

    /// What holds of a value that is one of the two.
    pub fn either(&self, other: &Self) -> Self {
        fn union<T: Clone + PartialEq>(first: &[T], second: &[T]) -> Option<Arc<[T]>> {
            let all = first
                .iter()
                .chain(second.iter().filter(|each| !first.contains(each)))
                .cloned()
                .collect_vec();
            (all.len() <= MOST_CHOICES).then(|| all.into())
        }
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Unset, known) | (known, Self::Unset) => known.clone(),
            // A handle that is null is not used.
            (null, handle) | (handle, null) if null.is_null() && handle.is_handle() => {
                handle.clone()
            }
            (Self::Kernels(first), Self::Kernels(second)) => {
                union(first, second).map_or(Self::Unknown, Self::Kernels)
            }
            (Self::Programs(first), Self::Programs(second)) => {
                union(first, second).map_or(Self::Unknown, Self::Programs)
            }
            (Self::Text(first), Self::Text(second)) => Self::Text(first.either(second)),
            _ => Self::Unknown,
        }
    }

    /// What is left of it after a change that is not followed.
    pub fn disturbed(&self) -> Self {
        match self {
            Self::Text(text) => Self::Text(text.left_open_at_both_ends()),
            _ => Self::Unknown,
        }
    }
}
