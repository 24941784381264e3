//! Room in a cached value for what a later stage derives from it.

use std::any::Any;

use once_cell::sync::OnceCell;

use super::Cancelled;

/// A list that is computed once and lives as long as its holder, which need not know its type.
/// An empty list, the usual case, allocates nothing.
#[derive(Default)]
pub(crate) struct Memo(OnceCell<Option<Box<dyn Any + Send + Sync>>>);

impl Memo {
    /// Whether the list has been derived, and has nothing in it.
    #[inline]
    pub fn is_known_empty(&self) -> bool {
        matches!(self.0.get(), Some(None))
    }

    /// Every call on one memo must name the same `T`. A cancelled `derive` leaves it unset.
    #[inline]
    pub fn get_or_derive<T: Send + Sync + 'static>(
        &self,
        derive: impl FnOnce() -> Result<Vec<T>, Cancelled>,
    ) -> Result<&[T], Cancelled> {
        let erase = |list: Vec<T>| (!list.is_empty()).then(|| Box::new(list) as Box<_>);
        Ok(match self.0.get_or_try_init(|| derive().map(erase))? {
            Some(list) => list.downcast_ref::<Vec<T>>().expect("a memo holds one type"),
            None => &[],
        })
    }
}
