//! One or some of the chosen GPUs, by their positions in the choice.

use std::hash::Hash;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use itertools::Itertools;

use crate::support::id_type;

id_type! {
    /// One of the chosen GPUs.
    GpuId
}

impl GpuId {
    /// The GPU that the editing features and the figures are for.
    pub const ACTIVE: Self = Self::FIRST;
}

/// Some of the chosen GPUs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GpuSet(pub(super) u128);

impl GpuSet {
    pub const NONE: Self = Self(0);

    pub fn only(gpu: GpuId) -> Self {
        Self(1 << gpu.get())
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn first(self) -> GpuId {
        GpuId::new(self.0.trailing_zeros())
    }

    pub fn contains(self, gpu: GpuId) -> bool {
        self.0 >> gpu.get() & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = GpuId> + Clone {
        (0..u128::BITS - self.0.leading_zeros())
            .map(GpuId::new)
            .filter(move |gpu| self.contains(*gpu))
    }

    /// Into the groups that share a key, in the order of their first GPUs.
    pub fn split_by<K: Eq + Hash>(self, key: impl Fn(&GpuId) -> K) -> Vec<Self> {
        let groups = self.iter().into_grouping_map_by(key);
        let groups = groups.fold(Self::NONE, |group, _, gpu| group | Self::only(gpu));
        groups.into_values().sorted_by_key(|group| group.first()).collect()
    }
}

impl FromIterator<GpuId> for GpuSet {
    fn from_iter<T: IntoIterator<Item = GpuId>>(gpus: T) -> Self {
        gpus.into_iter().fold(Self::NONE, |set, gpu| set | Self::only(gpu))
    }
}

impl BitOr for GpuSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for GpuSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for GpuSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for GpuSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
