//! What a host's file says of its kernels' calls. Every range is in that file.

use std::ops::Range;
use std::sync::Arc;

use super::shape::Shape;

/// A place that asks for a kernel by its name.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelName {
    pub name: Arc<str>,
    pub range: Range<u32>,
    /// Whether `range` holds just the name.
    pub is_spelt: bool,
    /// The programs that it may be asked of, each by where it is made. Empty if that is not known.
    pub programs: Arc<[u32]>,
    /// Whether it goes to a function of the host's own, which may do anything with it.
    pub is_wrapped: bool,
}

/// A kernel's handle is one of these.
pub type Handles = Arc<[Arc<KernelName>]>;

/// What is passed for a parameter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Given {
    pub bytes: Option<u64>,
    pub passed: Passed,
    pub shape: Option<Shape>,
    /// What a buffer holds.
    pub element: Option<Shape>,
    /// Whether that is just one, so that padding after it does not matter.
    pub has_one_element: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Passed {
    #[default]
    Unknown,
    /// A size and no value, as for local memory or a null buffer.
    Nothing,
    Value,
}

#[derive(Clone)]
pub struct Argument {
    pub kernels: Handles,
    pub index: u64,
    pub given: Given,
    pub index_range: Range<u32>,
    pub size_range: Range<u32>,
    pub value_range: Range<u32>,
    /// Calls that follow each other with nothing between share this.
    pub series: u32,
}

/// A call that gives all of a kernel's arguments.
#[derive(Clone)]
pub struct ArgumentList {
    pub kernels: Handles,
    pub count: usize,
    pub range: Range<u32>,
}

#[derive(Clone)]
pub struct Launch {
    pub kernels: Handles,
    pub group_size: Option<Vec<u64>>,
    pub global_size: Option<Vec<u64>>,
    pub range: Range<u32>,
    /// Whether the host may have asked the device for its limit first.
    pub may_be_guarded: bool,
}

#[derive(Clone, Default)]
pub struct Calls {
    pub names: Vec<Arc<KernelName>>,
    pub arguments: Vec<Argument>,
    pub lists: Vec<ArgumentList>,
    pub launches: Vec<Launch>,
}

impl Given {
    pub(super) fn of_shape(shape: Option<Shape>) -> Self {
        let passed = if shape.is_some() { Passed::Value } else { Passed::Unknown };
        Self { bytes: shape.as_ref().map(|shape| shape.size), passed, shape, ..Self::default() }
    }
}
