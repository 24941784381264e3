//! One value in one work-item.

/// The result of an operation has the highest kind among its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Known,
    /// An unknown that the whole work-group shares, plus a known number.
    Symbolic,
    /// Fixed by the program, but not worked out. A branch on it may never be taken.
    Untracked,
    /// Depends on a buffer's contents, so a branch on it can go either way.
    Data,
    /// Depends on what other work-items have done, as an atomic's result does.
    Racing,
    /// Comes from local memory that nothing has written.
    Uninitialised,
}

/// What a value was made from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Taint(u8);

impl Taint {
    pub const NONE: Self = Self(0);
    /// An argument, or another size, that the run made up.
    pub const GUESS: Self = Self(1);
    /// A test of a place in the grid against such a guess, as in `get_global_id(0) < n`.
    pub const EXTENT: Self = Self(2);
    pub const LOCAL_ID: Self = Self(4);
    pub const GLOBAL_ID: Self = Self(8);
    pub const GROUP_ID: Self = Self(16);
    /// A test of data for equality with another unknown, which may hold for one work-item only.
    pub const MATCH: Self = Self(32);
    pub const GRID: Self = Self::GLOBAL_ID.with(Self::GROUP_ID);
    pub const ANY_ID: Self = Self::GRID.with(Self::LOCAL_ID);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    /// The known part, sign-extended. For a pointer it is the offset.
    pub bits: i64,
    /// For a symbolic value, a random stand-in for the unknown part, so that equal sums of unknowns
    /// are equal. For an opaque one, a hash of one thing that it comes from, or 0.
    pub symbol: u32,
    /// What it points into, or 0.
    pub object: u16,
    pub kind: Kind,
    pub taint: Taint,
}

/// Never 0.
pub fn mix(first: u64, second: u64) -> u32 {
    let product =
        u128::from(first ^ 0x243f_6a88_85a3_08d3) * u128::from(second ^ 0x1319_8a2e_0370_7345);
    let folded = ((product >> 64) as u64 ^ product as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (folded >> 33) as u32 + 1
}

impl Value {
    pub const UNTRACKED: Self = Self::opaque(Kind::Untracked, 0);
    pub const DATA: Self = Self::opaque(Kind::Data, 0);
    /// A variable's, before it is given one. No correct program uses it.
    pub const UNSET: Self = Self { bits: 1, ..Self::UNTRACKED };

    pub const fn known(bits: i64) -> Self {
        Self { bits, symbol: 0, object: 0, kind: Kind::Known, taint: Taint::NONE }
    }

    pub const fn opaque(kind: Kind, symbol: u32) -> Self {
        Self { kind, symbol, ..Self::known(0) }
    }

    pub const fn start_of(object: u16) -> Self {
        Self { object, ..Self::known(0) }
    }

    pub fn tainted(self, taint: Taint) -> Self {
        Self { taint: self.taint.with(taint), ..self }
    }

    pub fn number(self) -> Option<i64> {
        (self.kind == Kind::Known && self.object == 0).then_some(self.bits)
    }

    pub fn is_opaque(self) -> bool {
        self.kind >= Kind::Untracked
    }

    pub fn hash(self) -> u64 {
        (self.bits as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ (u64::from(self.symbol) << 16 | u64::from(self.object))
    }

    /// Something that is made from it, in a way that is not followed.
    pub fn blurred(self) -> Self {
        match self.kind {
            Kind::Known => Self::UNTRACKED,
            Kind::Symbolic => Self::DATA,
            kind => Self::opaque(kind, self.symbol),
        }
        .tainted(self.taint)
    }

    pub fn is_surely(self, other: Self) -> bool {
        !self.is_opaque() && Self { taint: other.taint, ..self } == other
    }

    /// Whether the two differ, at least for some contents of the buffers.
    pub fn is_shown_to_differ(self, other: Self) -> bool {
        let is_traced = |value: Self| value.symbol != 0 && value.kind < Kind::Racing;
        match (self.is_opaque(), other.is_opaque()) {
            (false, false) => !self.is_surely(other),
            (true, true) => is_traced(self) && is_traced(other) && self.symbol != other.symbol,
            (true, false) => {
                is_traced(self) && self.kind == Kind::Data && other.kind == Kind::Known
            }
            (false, true) => other.is_shown_to_differ(self),
        }
    }

    /// What holds of a value that is either. It is `self` whenever that says no more.
    pub fn join(self, other: Self) -> Self {
        if self == Self::UNSET || other == Self::UNSET {
            return if self == Self::UNSET { other } else { self };
        }
        if self.is_surely(other) {
            return self.tainted(other.taint);
        }
        let either = match (self.kind, other.kind) {
            (Kind::Uninitialised, Kind::Uninitialised) => self,
            // Which of the two it is may follow from the same test as whether it is used.
            (Kind::Uninitialised, _) => Self::DATA,
            (_, Kind::Uninitialised) if self.kind < Kind::Data => Self::DATA,
            (_, Kind::Uninitialised) => self,
            (own, new) if own >= new => self.blurred(),
            _ => other.blurred(),
        };
        let object = if self.object == other.object { self.object } else { 0 };
        Self { object, taint: self.taint.with(other.taint), ..either }
    }
}
