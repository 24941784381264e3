//! The work-items that run a piece of code.
//!
//! Where a condition is unknown, a work-item goes both ways, and its share is split at random. Shares
//! add up where the ways meet, so it is surely there once its share is whole again.

use std::rc::Rc;

pub const SURE: u64 = u64::MAX;

#[derive(Clone, PartialEq)]
pub struct Lanes {
    /// The size of the work-group.
    pub count: usize,
    /// The linear ids of those with a share, in order.
    pub active: Rc<[u16]>,
    shares: Shares,
}

#[derive(Clone, PartialEq)]
enum Shares {
    Same(u64),
    Each(Rc<[u64]>),
}

impl Lanes {
    pub fn all(count: usize) -> Self {
        Self { count, active: (0..count as u16).collect(), shares: Shares::Same(SURE) }
    }

    /// `shares` has one for each work-item of the group.
    pub fn new(shares: Vec<u64>) -> Self {
        let count = shares.len();
        let active: Rc<[u16]> =
            (0..count as u16).filter(|lane| shares[*lane as usize] != 0).collect();
        let first = active.first().map_or(0, |lane| shares[*lane as usize]);
        let is_same = active.iter().all(|lane| shares[*lane as usize] == first);
        let shares = if is_same { Shares::Same(first) } else { Shares::Each(shares.into()) };
        Self { count, active, shares }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = usize> + Clone + '_ {
        self.active.iter().map(|lane| usize::from(*lane))
    }

    pub fn is_full(&self) -> bool {
        self.active.len() == self.count
    }

    pub fn has_same_members(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.active, &other.active) || self.active == other.active
    }

    /// Of one that is active.
    pub fn share(&self, lane: usize) -> u64 {
        match &self.shares {
            Shares::Same(share) => *share,
            Shares::Each(shares) => shares[lane],
        }
    }

    pub fn common_share(&self) -> Option<u64> {
        if let Shares::Same(share) = self.shares { Some(share) } else { None }
    }

    /// With 0 for those that are not active.
    pub fn all_shares(&self) -> Vec<u64> {
        let mut shares = vec![0; self.count];
        self.iter().for_each(|lane| shares[lane] = self.share(lane));
        shares
    }

    /// Whether each of these has the share that it has in `earlier`, where it was active too.
    pub fn is_as_sure_as(&self, earlier: &Self) -> bool {
        match (&self.shares, &earlier.shares) {
            (Shares::Same(own), Shares::Same(other)) => own == other,
            _ => self.iter().all(|lane| self.share(lane) == earlier.share(lane)),
        }
    }

    pub fn with_share(&self, share: u64) -> Self {
        Self { shares: Shares::Same(share), ..self.clone() }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, u64::wrapping_add)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.combine(other, u64::wrapping_sub)
    }

    fn combine(&self, other: &Self, apply: fn(u64, u64) -> u64) -> Self {
        if let (Shares::Same(own), Shares::Same(theirs)) = (&self.shares, &other.shares)
            && self.has_same_members(other)
            && apply(*own, *theirs) != 0
        {
            return self.with_share(apply(*own, *theirs));
        }
        let mut shares = self.all_shares();
        other.iter().for_each(|lane| shares[lane] = apply(shares[lane], other.share(lane)));
        Self::new(shares)
    }
}
