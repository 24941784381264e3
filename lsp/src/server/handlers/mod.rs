//! One thin module for each kind of request: convert, call the analysis, convert back.

pub mod actions;
pub mod commands;
mod custom;
pub mod editing;
pub mod formatting;
pub mod hints;
pub mod hover;
mod isa;
pub mod lenses;
pub mod navigation;
pub mod rename;
pub mod symbols;
pub mod tokens;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

pub use commands::COMMANDS;
use rayon::prelude::*;
pub use tokens::{TOKEN_MODIFIERS, TOKEN_TYPES};
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::{Position, Range, TextDocumentPositionParams, Uri};
use wavelens_analysis::ide::{Entity, FileView};
use wavelens_analysis::source::FileRange;

use super::document::{Document, Snapshot};
use super::state::State;
use crate::project::Analysed;

/// A request that was understood, and cannot be met.
pub fn refusal(reason: impl Display) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: reason.to_string().into(),
        data: None,
    }
}

/// Runs `work` off the thread that reads edits. A panic fails this request alone.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let failed = |error: tokio::task::JoinError| Error {
        message: format!("Wavelens failed on this request: {error}").into(),
        ..Error::internal_error()
    };
    tokio::task::spawn_blocking(work).await.map_err(failed)
}

/// A document as it was when the request came.
pub struct Reading<'a> {
    pub state: &'a Arc<State>,
    pub document: &'a Arc<Document>,
    pub snapshot: &'a Arc<Snapshot>,
    pub analysed: &'a Analysed,
    pub view: FileView<'a>,
}

impl Reading<'_> {
    pub fn offset(&self, position: Position) -> u32 {
        self.state.abilities().encoding.offset(self.view.source(), position)
    }

    pub fn range(&self, range: &FileRange) -> Range {
        self.state.abilities().encoding.range(range)
    }
}

/// Answers from the analysis; with nothing for a file that is not open, or is left alone.
pub async fn read<T: Send + 'static>(
    state: &Arc<State>,
    uri: &Uri,
    answer: impl FnOnce(Reading) -> Option<T> + Send + 'static,
) -> Result<Option<T>> {
    let Some(document) = state.document(uri) else { return Ok(None) };
    let (state, snapshot) = (state.clone(), document.current());
    blocking(move || {
        let analysed = state.is_program(&snapshot).then(|| snapshot.analyse(&state.project))?;
        let view = analysed
            .program
            .view(&analysed.focus.path)
            .filter(|_| !analysed.settings.is_excluded)?;
        answer(Reading { state: &state, document: &document, snapshot: &snapshot, analysed, view })
    })
    .await
}

pub async fn read_at<T: Send + 'static>(
    state: &Arc<State>,
    at: TextDocumentPositionParams,
    answer: impl FnOnce(Reading, u32) -> Option<T> + Send + 'static,
) -> Result<Option<T>> {
    read(state, &at.text_document.uri, move |reading| {
        let offset = reading.offset(at.position);
        answer(reading, offset)
    })
    .await
}

impl State {
    /// Gives `read` a file within its program, whether or not it is open.
    pub fn with_file<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&Analysed, FileView) -> T,
    ) -> Option<T> {
        let snapshot = match self.document_at(path) {
            Some(document) => document.current(),
            None => Snapshot::new(0, self.subject(path, self.project.files.read_once(path).ok()?)),
        };
        let analysed = Some(snapshot.analyse(&self.project))
            .filter(|analysed| !analysed.settings.is_excluded)?;
        Some(read(analysed, analysed.program.view(&analysed.focus.path)?))
    }

    /// Calls `search` for each file that may use `entity`, those of its own program first.
    pub fn search<T: Send>(
        &self,
        analysed: &Analysed,
        own: FileView,
        entity: &Entity,
        search: impl Fn(FileView) -> T + Sync,
    ) -> Vec<T> {
        if !entity.is_shared() {
            return vec![search(own)];
        }
        let program = &analysed.program;
        let mentions = |file: &&Arc<wavelens_analysis::source::SourceFile>| {
            file.path == own.source().path || file.text.contains(entity.name.as_str())
        };
        let mut found: Vec<T> = program
            .files()
            .filter(mentions)
            .filter_map(|file| program.view(&file.path))
            .map(&search)
            .collect();

        // What a program's own file declares is seen by no other, unless that file is part of one.
        let is_private = |home: &Path| {
            let options = &program.profile.options;
            home == program.main.path
                && analysed.settings.program.is_empty()
                && options.preludes.is_empty()
                && !self.project.is_part(home)
        };
        if entity.homes().is_empty() || !entity.homes().into_iter().all(is_private) {
            let mut others = self.files_mentioning(entity.name, &analysed.focus.path);
            others.retain(|path| program.view(path).is_none());
            found.par_extend(
                others.par_iter().filter_map(|path| self.with_file(path, |_, view| search(view))),
            );
        }
        found
    }
}
