//! Why a compile gave no answer.

use thiserror::Error;

#[derive(Clone, Debug, Error, PartialEq)]
pub enum Failure {
    /// Something that the user can install or mend; it holds for every file.
    #[error("{0}")]
    Unavailable(String),
    #[error("{program} crashed{detail}")]
    Crashed { program: &'static str, detail: String },
    #[error("{program} was stopped at the limit of {limit}")]
    OverLimit { program: &'static str, limit: String },
    #[error("the compile was cancelled")]
    Cancelled,
}

impl Failure {
    pub(crate) fn io(doing: &str, error: &std::io::Error) -> Self {
        Self::Unavailable(format!("cannot {doing}: {error}"))
    }
}
