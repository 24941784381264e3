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
    /// The compilers that give it, where several are chosen and the others do not.
    pub compilers: Vec<String>,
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
            compilers: Vec::new(),
            notes: Vec::new(),
            fixes: Vec::new(),
            missing: None,
        }
    }

    /// The message, with the GPUs and the compilers that it is about.
    pub fn text(&self, chosen: &Gpus) -> String {
        let names = chosen.describe(self.gpus);
        let list = suggest::list(&names, "and");
        let Message { fault, lacking, advice } = &self.message;
        let gpus = match (lacking, names.len()) {
            (true, 1) => format!(", which {list} lacks"),
            (true, _) => format!(", which {list} lack"),
            (false, _) if self.gpus == chosen.all() || self.gpus.is_empty() => String::new(),
            (false, _) => format!(" (on {list})"),
        };
        let compilers = match self.compilers.is_empty() {
            true => String::new(),
            false => format!(" [with {}]", suggest::list(&self.compilers, "and")),
        };
        let separator = if advice.is_empty() { "" } else { "; " };
        format!("{fault}{gpus}{compilers}{separator}{advice}")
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
        (d.range.key(), d.severity, &d.code, &d.message, &d.compilers)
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

/// Joins what each of several compilers found, and names the compilers of whatever not all found.
pub fn across_compilers(found: Vec<(String, Vec<Diagnostic>)>) -> Vec<Diagnostic> {
    let (count, mut all) = (found.len(), Vec::<Diagnostic>::new());
    for (compiler, diagnostics) in found {
        let earlier = all.len();
        for new in diagnostics {
            let is_same = |old: &&mut Diagnostic| {
                (old.range.key(), old.severity, &old.code, &old.message, old.gpus)
                    == (new.range.key(), new.severity, &new.code, &new.message, new.gpus)
            };
            match all[..earlier].iter_mut().find(is_same) {
                Some(old) if old.compilers.contains(&compiler) => {}
                Some(old) => old.compilers.push(compiler.clone()),
                None => all.push(Diagnostic { compilers: vec![compiler.clone()], ..new }),
            }
        }
    }
    let unanimous = all.iter_mut().filter(|found| found.compilers.len() == count);
    unanimous.for_each(|found| found.compilers.clear());
    all
}
