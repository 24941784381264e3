//! What the workspace tells the editor's side without being asked.

use std::path::Path;

use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::Gpus;

use super::document::Document;
use super::status::Status;
use crate::project::Analysis;

/// Is told how many files a pass has done.
type OnProgress<'a> = &'a dyn Fn(usize);

pub trait Listener: Send + Sync {
    /// Called from any thread. One document's diagnostics come in order.
    fn notify(&self, event: Event);

    /// Whether `Event::Status` is of any use, since it takes some work to make.
    fn wants_status(&self) -> bool;

    /// Runs a pass over `total` files, which reports how many it has done.
    fn show_progress(&self, total: usize, pass: &mut dyn FnMut(OnProgress));
}

pub enum Event<'a> {
    Diagnostics {
        document: &'a Document,
        version: i32,
        gpus: &'a Gpus,
        diagnostics: &'a [Diagnostic],
    },
    /// A document that had diagnostics was closed.
    Withdrawn(&'a Document),
    Analysed {
        document: &'a Document,
        version: i32,
        analysis: &'a Analysis,
    },
    Status(&'a Document, Status),
    /// A wavelens.toml has this mistake, or none any more.
    Settings(&'a Path, Option<&'a Diagnostic>),
    /// Some kernel's figures, or their state, may be new.
    FiguresChanged,
    /// A text that was not edited may mean something else.
    MeaningChanged,
    IncludesChanged,
    /// Something is missing from the machine.
    Unavailable(&'a str),
    Panicked,
}
