//! What is reported to the user, whichever stage found it.

mod fix;

use std::borrow::Cow;

pub use fix::{Change, Edit, Fix, SettingChange};
use serde::{Deserialize, Serialize};

use crate::gpu::{GpuSet, Gpus};
use crate::support::suggest;
use crate::text::{FileRange, SymbolText};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
    Hint,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub code: Cow<'static, str>,
    pub severity: Severity,
    pub message: Message,
    pub range: FileRange,
    pub gpus: GpuSet,
    pub notes: Vec<Note>,
    pub fixes: Vec<Fix>,
    /// What the program needs and does not have, where that is the fault.
    pub missing: Option<Missing>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Missing {
    Name(SymbolText),
    Include(String),
}

impl Diagnostic {
    pub fn new(
        code: impl Into<Cow<'static, str>>,
        severity: Severity,
        message: impl Into<Message>,
        range: FileRange,
        gpus: GpuSet,
    ) -> Self {
        let (code, message) = (code.into(), message.into());
        Self {
            code,
            severity,
            message,
            range,
            gpus,
            notes: Vec::new(),
            fixes: Vec::new(),
            missing: None,
        }
    }

    /// The message, with the GPUs that it is about.
    pub fn text(&self, chosen: &Gpus) -> String {
        let names = chosen.describe(self.gpus);
        let list = suggest::list(&names, "and");
        let Message { fault, lacking, advice } = &self.message;
        let advice = if advice.is_empty() { String::new() } else { format!("; {advice}") };
        match (lacking, names.len()) {
            (true, 1) => format!("{fault}, which {list} lacks{advice}"),
            (true, _) => format!("{fault}, which {list} lack{advice}"),
            (false, _) if self.gpus == chosen.all() || self.gpus.is_empty() => {
                format!("{fault}{advice}")
            }
            (false, _) => format!("{fault} (on {list}){advice}"),
        }
    }
}

/// A message whose list of GPUs is filled in last, once equal faults have been merged.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Message {
    pub fault: String,
    /// Whether `fault` ends in something that the GPUs lack.
    pub lacking: bool,
    pub advice: String,
}

impl Message {
    pub fn lacking(fault: String) -> Self {
        Self { fault, lacking: true, advice: String::new() }
    }

    pub fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), ..self }
    }
}

impl From<String> for Message {
    fn from(fault: String) -> Self {
        Self { fault, ..Self::default() }
    }
}

impl From<&str> for Message {
    fn from(fault: &str) -> Self {
        fault.to_owned().into()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub message: String,
    pub range: FileRange,
}

/// Joins diagnostics that differ only in their GPUs, and orders all by position.
pub fn merge(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    fn key(d: &Diagnostic) -> impl Ord {
        (d.range.key(), d.severity, &d.code, &d.message)
    }
    let mut merged: Vec<Diagnostic> = diagnostics.into_iter().collect();
    merged.sort_by(|a, b| key(a).cmp(&key(b)));
    merged.dedup_by(|later, kept| {
        let same = key(later) == key(kept);
        if same {
            kept.gpus |= later.gpus;
        }
        same
    });
    merged
}
