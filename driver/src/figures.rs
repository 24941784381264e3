//! A kernel's figures, with how far they can be trusted. Every view starts from these types.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use wavelens_codegen::{Failure, Kernel};

#[derive(Clone)]
pub enum Figures {
    /// The reference build made them from the bytes that are there now.
    Exact(Arc<Kernel>),
    /// Of the kernel's present tokens, but by a short cut, or from before an edit elsewhere.
    Provisional(Arc<Kernel>),
    /// Of an earlier text of the kernel.
    Stale(Arc<Kernel>, Reason),
    Absent(Reason),
}

/// Why there are no exact figures.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Compiling,
    Excluded,
    SwitchedOff,
    NoBackEnd,
    /// In the program; the text is that of its diagnostic.
    Fault(String),
    /// For a program in strings, what is not known until its host runs.
    HostSupplies(String),
    Failed(Failure),
    NoSuchKernel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Exact,
    Provisional,
    Stale,
    Absent,
}

#[derive(Clone)]
pub struct KernelFigures {
    pub name: String,
    pub figures: Figures,
}

impl Figures {
    pub fn state(&self) -> State {
        match self {
            Self::Exact(_) => State::Exact,
            Self::Provisional(_) => State::Provisional,
            Self::Stale(..) => State::Stale,
            Self::Absent(_) => State::Absent,
        }
    }

    /// The last that is known, however old.
    pub fn latest(&self) -> Option<&Arc<Kernel>> {
        match self {
            Self::Exact(kernel) | Self::Provisional(kernel) | Self::Stale(kernel, _) => {
                Some(kernel)
            }
            Self::Absent(_) => None,
        }
    }

    /// What is of the kernel's present text.
    pub fn current(&self) -> Option<&Arc<Kernel>> {
        self.latest().filter(|_| self.reason().is_none())
    }

    pub fn reason(&self) -> Option<&Reason> {
        match self {
            Self::Stale(_, reason) | Self::Absent(reason) => Some(reason),
            Self::Exact(_) | Self::Provisional(_) => None,
        }
    }

    /// What a view puts beside the figures, or in their place. Only exact ones have no mark.
    pub fn mark(&self) -> Option<String> {
        match self {
            Self::Exact(_) => None,
            Self::Provisional(_) => Some("provisional".into()),
            Self::Stale(_, Reason::Compiling) => Some("stale".into()),
            Self::Stale(_, reason) => Some(format!("stale: {reason}")),
            Self::Absent(Reason::Compiling) => Some("compiling".into()),
            Self::Absent(reason) => Some(format!("no figures: {reason}")),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compiling => out.write_str("it is being compiled"),
            Self::SwitchedOff => out.write_str("no program includes the file under these options"),
            Self::Excluded => out.write_str("the settings exclude the file"),
            Self::NoBackEnd => out.write_str("LLVM's back end does not work for this GPU"),
            Self::Fault(text) | Self::HostSupplies(text) => out.write_str(text),
            Self::Failed(failure) => failure.fmt(out),
            Self::NoSuchKernel => out.write_str("the program has no kernel of this name"),
        }
    }
}
