//! One value across a work-group. What all share, and what is opaque in all, takes constant time.

use std::rc::Rc;

use super::lanes::Lanes;
use super::value::{Kind, Taint, Value};

#[derive(Clone)]
pub enum Column {
    Same(Value),
    Each(Rc<Varying>),
}

#[derive(Clone)]
pub struct Varying {
    values: Vec<Value>,
    summary: Summary,
}

/// Bounds that hold for every value of a column.
#[derive(Clone, Copy)]
pub struct Summary {
    pub least: Kind,
    pub most: Kind,
    pub taint: Taint,
    pub has_pointer: bool,
}

impl Summary {
    fn of(value: Value) -> Self {
        Self {
            least: value.kind,
            most: value.kind,
            taint: value.taint,
            has_pointer: value.object != 0,
        }
    }

    fn add(&mut self, value: Value) {
        (self.least, self.most) = (self.least.min(value.kind), self.most.max(value.kind));
        self.taint = self.taint.with(value.taint);
        self.has_pointer |= value.object != 0;
    }
}

impl Column {
    pub const UNSET: Self = Self::Same(Value::UNSET);

    /// Work-items that are not among `lanes` get any value.
    #[inline]
    pub fn build(lanes: &Lanes, mut value: impl FnMut(usize) -> Value) -> Self {
        let mut active = lanes.iter();
        let Some(first) = active.next().map(&mut value) else { return Self::UNSET };
        let (mut values, mut summary) = (Vec::new(), Summary::of(first));
        for lane in active {
            let next = value(lane);
            if values.is_empty() {
                if next == first {
                    continue;
                }
                values = vec![first; lanes.count];
            }
            summary.add(next);
            values[lane] = next;
        }
        if values.is_empty() {
            Self::Same(first)
        } else {
            Self::Each(Rc::new(Varying { values, summary }))
        }
    }

    #[inline]
    pub fn at(&self, lane: usize) -> Value {
        match self {
            Self::Same(value) => *value,
            Self::Each(varying) => varying.values[lane],
        }
    }

    pub fn set(&mut self, lane: usize, count: usize, value: Value) {
        if let Self::Same(old) = *self {
            *self = Self::Each(Rc::new(Varying {
                values: vec![old; count],
                summary: Summary::of(old),
            }));
        }
        if let Self::Each(varying) = self {
            let varying = Rc::make_mut(varying);
            varying.values[lane] = value;
            varying.summary.add(value);
        }
    }

    pub fn same(&self) -> Option<Value> {
        if let Self::Same(value) = self { Some(*value) } else { None }
    }

    pub fn number(&self) -> Option<i64> {
        self.same()?.number()
    }

    pub fn summary(&self) -> Summary {
        match self {
            Self::Same(value) => Summary::of(*value),
            Self::Each(varying) => varying.summary,
        }
    }

    pub fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Same(own), Self::Same(other)) => own == other,
            (Self::Each(own), Self::Each(other)) => Rc::ptr_eq(own, other),
            _ => false,
        }
    }

    /// Whether it is opaque, and can stand for anything that is made from it and `other`.
    pub fn absorbs(&self, other: &Self) -> bool {
        let (own, other) = (self.summary(), other.summary());
        own.least >= other.most.max(Kind::Untracked)
            && own.most < Kind::Uninitialised
            && !own.has_pointer
            && !other.taint.without(own.taint).has(Taint::ANY_ID)
            && !self.is_identical(&Self::UNSET)
    }

    /// What holds of either in `lanes`, unless that is `self`.
    pub fn widened(&self, other: &Self, lanes: &Lanes) -> Option<Self> {
        if self.is_identical(other) || self.absorbs(other) {
            return None;
        }
        if let (Self::Same(own), Self::Same(other)) = (self, other) {
            return Some(own.join(*other)).filter(|either| either != own).map(Self::Same);
        }
        let mut has_changed = false;
        let either = Self::build(lanes, |lane| {
            let either = self.at(lane).join(other.at(lane));
            has_changed |= either != self.at(lane);
            either
        });
        has_changed.then_some(either)
    }
}
