//! What is known of how a kernel is launched, and the values that stand in for the rest.

use std::collections::BTreeMap;

/// The most work-items in a group that is run.
pub const MOST_WORK_ITEMS: u64 = 4096;
/// The runtime launches no more in a group, unless the kernel requires it.
pub const MOST_UNREQUIRED: u64 = 256;

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Launch {
    pub group_size: GroupSize,
    /// Empty if it is not known.
    pub global_size: Vec<u64>,
    /// By name, with a number for each element of a vector.
    pub arguments: BTreeMap<String, Vec<Number>>,
    /// By the name of each `local` parameter.
    pub local_bytes: BTreeMap<String, u64>,
    /// For all `local` parameters together.
    pub all_local_bytes: Option<u64>,
    /// Whether the sizes were given for a whole file, and not for this kernel.
    pub is_for_all_kernels: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub enum GroupSize {
    #[default]
    Unknown,
    /// In any shape.
    WorkItems(u64),
    Shape(Vec<u64>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

impl std::hash::Hash for Number {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        match self {
            Self::Integer(number) => number.hash(hasher),
            Self::Float(number) => number.to_bits().hash(hasher),
        }
    }
}

/// A way to make up the integers that are not known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guess {
    /// Each a different multiple of 1024.
    Round,
    /// Each a different, larger and odd number, so that nothing collides by chance in both.
    Odd,
    /// All this number, but every work-item passes a test such as `get_global_id(0) < n`.
    Within(i64),
    /// All 3, so that such a test parts a work-group.
    Ragged,
}

impl Guess {
    /// The `index`th unknown, as an integer of this many bits.
    pub fn value(self, index: usize, bits: u8) -> i64 {
        const PRIMES: [i64; 12] = [3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41];
        let index = index % PRIMES.len();
        let (wide, narrow) = match self {
            Self::Round => (1024 * PRIMES[index], 64),
            Self::Odd => (20_011 + 4002 * index as i64, 77),
            Self::Within(number) => (number, number.min(64)),
            Self::Ragged => (3, 3),
        };
        if wide < 1 << (bits.clamp(1, 32) - 1) { wide } else { narrow }
    }

    pub fn group_count(self) -> u64 {
        match self {
            Self::Round => 4,
            Self::Odd => 7,
            Self::Within(number) => number.max(2) as u64,
            Self::Ragged => 2,
        }
    }
}
