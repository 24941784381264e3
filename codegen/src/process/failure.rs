//! Why a compile gave no answer.

use thiserror::Error;

#[derive(Clone, Debug, Error, PartialEq)]
pub enum Failure {
    /// Something that the user can install or mend; it holds for every file.
    #[error("{0}")]
    Unavailable(String),
    #[error("{program} crashed{detail}")]
    Crashed { program: &'static str, detail: String },
    /// From outside, so the input may not be to blame.
    #[error("{program} was killed, perhaps because the machine is short of memory")]
    Killed { program: &'static str },
    #[error("{program} was stopped at the limit of {limit}")]
    OverLimit { program: &'static str, limit: String },
    #[error("its files kept changing while it was compiled")]
    FilesChanging,
    #[error("the compile was cancelled")]
    Cancelled,
}

impl Failure {
    /// Runs `attempt` once more if its process was killed.
    pub(crate) fn retrying<T>(attempt: impl Fn() -> Result<T, Self>) -> Result<T, Self> {
        match attempt() {
            Err(Self::Killed { .. }) => attempt(),
            outcome => outcome,
        }
    }

    pub(crate) fn io(doing: &str, error: &std::io::Error) -> Self {
        Self::Unavailable(format!("cannot {doing}: {error}"))
    }
}
