//! The ways out that a diagnostic offers.

use serde::{Deserialize, Serialize};

use crate::text::FileRange;

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub title: String,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Edits(Vec<Edit>),
    Setting(SettingChange),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub range: FileRange,
    pub text: String,
}

impl Edit {
    /// As the user's file takes it. `None` for an edit of a program in strings that they cannot hold.
    pub fn written(&self) -> Option<Self> {
        let Some(origin) = self.range.file.origin() else { return Some(self.clone()) };
        let (range, text) = origin.edit(self.range.start..self.range.end, &self.text)?;
        Some(Self { range, text })
    }
}

/// A change to the project's settings, which the caller knows how to store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SettingChange {
    Standard(crate::options::Standard),
    Define(String),
    IncludeFolder(std::path::PathBuf),
    IgnoreInclude(String),
    /// For one program only, since others may declare the same names themselves.
    Prelude {
        prelude: std::path::PathBuf,
        program: std::path::PathBuf,
    },
}
