//! The unknown conditions under which code runs, as a tree.

use crate::values::{Kind, Lanes, SURE};

/// 0 is the root, where nothing is in doubt.
pub type PathId = u32;

#[derive(Clone)]
pub struct Flow {
    pub lanes: Lanes,
    pub path: PathId,
}

impl Flow {
    /// The root for a work-item that is surely here.
    pub fn path_of(&self, lane: usize) -> PathId {
        if self.lanes.share(lane) == SURE { 0 } else { self.path }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Doubt {
    None,
    /// Some input takes all these work-items here.
    Shared,
    /// Some input takes each here, but maybe none takes two that are neighbours.
    Data,
    /// Some input takes each here, but maybe none takes two.
    Match,
    /// Maybe no input does.
    Untracked,
    /// It depends on an atomic, which may order it with other accesses.
    Racing,
}

impl Doubt {
    pub fn of_condition(kind: Kind) -> Self {
        match kind {
            Kind::Known => Self::None,
            Kind::Symbolic => Self::Shared,
            Kind::Data | Kind::Uninitialised => Self::Data,
            Kind::Untracked => Self::Untracked,
            Kind::Racing => Self::Racing,
        }
    }
}

struct Path {
    parent: PathId,
    doubt: Doubt,
    /// Whether a condition on the way may differ between work-items.
    may_part: bool,
    /// Those that entered it.
    lanes: Lanes,
}

pub struct Paths(Vec<Path>);

impl Paths {
    pub fn new(all: Lanes) -> Self {
        Self(vec![Path { parent: 0, doubt: Doubt::None, may_part: false, lanes: all }])
    }

    pub fn doubt(&self, path: PathId) -> Doubt {
        self.0[path as usize].doubt
    }

    pub fn may_part(&self, path: PathId) -> bool {
        self.0[path as usize].may_part
    }

    pub fn enter(&mut self, parent: PathId, doubt: Doubt, may_part: bool, lanes: Lanes) -> Flow {
        let (doubt, may_part) = (doubt.max(self.doubt(parent)), may_part || self.may_part(parent));
        self.0.push(Path { parent, doubt, may_part, lanes: lanes.clone() });
        Flow { lanes, path: self.0.len() as PathId - 1 }
    }

    /// A path's number is above its parent's.
    fn common(&self, mut first: PathId, mut second: PathId) -> PathId {
        while first != second {
            let later = if first > second { &mut first } else { &mut second };
            *later = self.0[*later as usize].parent;
        }
        first
    }

    pub fn meet(&mut self, first: &Flow, second: &Flow) -> Flow {
        let (lanes, path) = (first.lanes.plus(&second.lanes), self.common(first.path, second.path));
        if lanes.is_as_sure_as(&self.0[0].lanes) {
            return Flow { lanes, path: 0 };
        }
        if first.path == second.path || lanes.is_as_sure_as(&self.0[path as usize].lanes) {
            return Flow { lanes, path };
        }
        let may_part = self.may_part(first.path) || self.may_part(second.path);
        self.enter(path, self.doubt(first.path).max(self.doubt(second.path)), may_part, lanes)
    }

    /// Whether both have passed the same test of their data, as many may.
    pub fn pass_one_test(&self, first: PathId, second: PathId) -> bool {
        first == second && self.doubt(first) == Doubt::Data
    }

    /// Whether some input makes two work-items take these paths.
    pub fn go_together(&self, first: PathId, second: PathId, is_one_group: bool) -> bool {
        let (lesser, greater) = (first.min(second), first.max(second));
        lesser == 0
            || is_one_group
                && self.doubt(lesser) == Doubt::Shared
                && self.common(lesser, greater) == lesser
    }
}
