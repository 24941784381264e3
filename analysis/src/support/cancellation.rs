//! Stops work whose result nobody wants any more.

use thiserror::Error;

/// A question that long work asks at every step: should it stop?
#[derive(Clone, Copy)]
pub struct Cancellation<'a>(&'a (dyn Fn() -> bool + Sync));

/// The work stopped early. What it had finished may be cached; nothing partial is.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[error("the analysis was cancelled")]
pub struct Cancelled;

impl<'a> Cancellation<'a> {
    pub const NEVER: Self = Self(&|| false);

    /// `is_cancelled` should be as cheap as reading a flag. Once true, it must stay true.
    pub fn new(is_cancelled: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self(is_cancelled)
    }

    #[inline]
    pub fn is_cancelled(self) -> bool {
        (self.0)()
    }

    #[inline]
    pub fn check(self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }
}

/// Runs `work` to its end.
pub fn uncancelled<T>(work: impl FnOnce(Cancellation<'static>) -> Result<T, Cancelled>) -> T {
    work(Cancellation::NEVER).expect("nothing cancels this work")
}
