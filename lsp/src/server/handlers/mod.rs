//! One thin module for each kind of request: convert, call the analysis, convert back.

pub mod actions;
pub mod commands;
pub mod custom;
pub mod editing;
mod figures;
pub mod formatting;
pub mod hints;
mod host;
pub mod hover;
pub mod isa;
pub mod lenses;
pub mod navigation;
pub mod rename;
pub mod symbols;
pub mod tokens;
mod workspace_edit;

use std::sync::Arc;
use std::time::Duration;

pub use commands::COMMANDS;
pub use tokens::{TOKEN_MODIFIERS, TOKEN_TYPES};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Position, Range, TextDocumentPositionParams, Uri};
use wavelens_analysis::ide::FileView;
use wavelens_analysis::text::{FileRange, SourceFile};
use wavelens_codegen::Detail;
use wavelens_driver::pipeline::Snapshot;
use wavelens_driver::project::Analysis;
use wavelens_driver::workspace::{Document, Until};

use super::protocol::{blocking, refusal};
use super::state::State;

/// Waits for the active GPU's reference build, but no longer than `patience`.
async fn await_figures(
    state: &State,
    document: &Arc<Document>,
    detail: Detail,
    patience: Duration,
) {
    let reader = state.workspace.reader(document);
    if !patience.is_zero() {
        let _ =
            tokio::time::timeout(patience, reader.figures_when(Until::Built, None, detail)).await;
    }
}

/// As `blocking`, except for work that would take less time than the change of threads does.
pub async fn run<T: Send + 'static>(
    is_quick: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    if is_quick { Ok(work()) } else { blocking(work).await }
}

/// How much an answer reads, which decides whether it is quick.
#[derive(Clone, Copy)]
pub enum Extent {
    /// A function or two.
    Nearby,
    File,
    /// Each file that may use the name at this position.
    Uses(Position),
    /// The hover at this position, which for a kernel or an `#if` analyses the file for every GPU.
    Hover(Position),
    Unbounded,
}

fn is_small(source: &SourceFile) -> bool {
    source.text.len() <= 16 << 10
}

/// A document as it was when the request came.
pub struct Reading<'a> {
    pub state: &'a Arc<State>,
    pub document: &'a Arc<Document>,
    pub snapshot: &'a Arc<Snapshot>,
    pub analysis: &'a Analysis,
    pub view: FileView<'a>,
}

impl<'a> Reading<'a> {
    fn new(
        state: &'a Arc<State>,
        document: &'a Arc<Document>,
        snapshot: &'a Arc<Snapshot>,
    ) -> Option<Self> {
        let analysis = document.is_program().then(|| snapshot.analyse(&state.workspace.project))?;
        let view = analysis
            .program
            .view(&analysis.focus.path)
            .filter(|_| !analysis.settings.is_excluded)?;
        Some(Self { state, document, snapshot, analysis, view })
    }

    fn is_quick(&self, extent: Extent) -> bool {
        match extent {
            Extent::Nearby => true,
            Extent::File => is_small(self.view.source()),
            Extent::Uses(at) => {
                self.view.entity_at(self.offset(at)).is_none_or(|entity| !entity.is_shared())
            }
            Extent::Hover(at) => {
                self.view.kernel_at(self.offset(at)).is_none()
                    && self.view.branches_at(self.offset(at)).is_none()
            }
            Extent::Unbounded => false,
        }
    }

    pub fn offset(&self, position: Position) -> u32 {
        self.state.abilities().encoding.offset(self.view.source(), position)
    }

    pub fn range(&self, range: &FileRange) -> Range {
        self.state.abilities().encoding.range(range)
    }
}

/// Answers from the analysis; with nothing for a file that is not open, is a host, or is left alone.
pub async fn read<T: Send + 'static>(
    state: &Arc<State>,
    uri: &Uri,
    extent: Extent,
    answer: impl FnOnce(Reading) -> Option<T> + Send + 'static,
) -> Result<Option<T>> {
    let Some(document) = state.document(uri) else { return Ok(None) };
    read_in(state, document, extent, answer).await
}

async fn read_in<T: Send + 'static>(
    state: &Arc<State>,
    document: Arc<Document>,
    extent: Extent,
    answer: impl FnOnce(Reading) -> Option<T> + Send + 'static,
) -> Result<Option<T>> {
    let (state, snapshot) = (state.clone(), document.current());
    let is_quick = snapshot.analysis().is_some()
        && Reading::new(&state, &document, &snapshot)
            .is_none_or(|reading| reading.is_quick(extent));
    run(is_quick, move || answer(Reading::new(&state, &document, &snapshot)?)).await
}

/// In a host, from the program whose string the position is in.
pub async fn read_at<T: Send + 'static>(
    state: &Arc<State>,
    at: TextDocumentPositionParams,
    extent: fn(Position) -> Extent,
    answer: impl FnOnce(Reading, u32) -> Option<T> + Send + 'static,
) -> Result<Option<T>> {
    let Some(document) = host::program_at(state, &at).await? else { return Ok(None) };
    read_in(state, document, extent(at.position), move |reading| {
        let offset = reading.offset(at.position);
        answer(reading, offset)
    })
    .await
}

/// From the file or, in a host, from each of its programs.
async fn read_each<T: Send + 'static>(
    state: &Arc<State>,
    programs: Vec<Arc<Document>>,
    answer: impl Fn(Reading) -> Vec<T> + Clone + Send + 'static,
) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for (program, answer) in programs.into_iter().zip(std::iter::repeat(answer)) {
        all.extend(
            read_in(state, program, Extent::File, move |reading| Some(answer(reading)))
                .await?
                .into_iter()
                .flatten(),
        );
    }
    Ok(all)
}
