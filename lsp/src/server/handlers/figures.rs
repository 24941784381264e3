//! Gets the figures that a request means: of a chosen GPU, or of another build altogether.

use std::sync::Arc;

use serde::Deserialize;
use tower_lsp_server::jsonrpc::{Error, Result};
use wavelens_analysis::gpu::Gpus;
use wavelens_codegen::{Detail, Failure};
use wavelens_driver::figures::Reason;
use wavelens_driver::pipeline::{GpuFigures, Snapshot};
use wavelens_driver::project::AnalysisRequest;
use wavelens_driver::settings::GpuName;
use wavelens_driver::workspace::{Document, Interruption, Until};

use crate::server::protocol::{blocking, fault, refusal};
use crate::server::state::State;

/// The parameters that all requests for figures share.
#[derive(Clone, Default, Deserialize)]
pub struct Choice {
    pub kernel: Option<String>,
    pub gpu: Option<GpuName>,
    /// Whether to wait for the reference build. By default a named kernel's preview will do.
    pub wait: Option<bool>,
}

pub fn interrupted(document: &Document, why: Interruption) -> Error {
    match why {
        Interruption::Closed => refusal(format!("{} is not an open OpenCL file", document.id)),
        Interruption::Panicked => fault(),
        Interruption::GpuDropped => Error::content_modified(),
    }
}

pub async fn analysed(state: &State, document: &Arc<Document>) -> Result<Arc<Snapshot>> {
    state.workspace.reader(document).analysed().await.map_err(|why| interrupted(document, why))
}

/// On any GPU, chosen or not; on the active one if none is named.
pub async fn figures(
    state: &Arc<State>,
    document: &Arc<Document>,
    choice: &Choice,
    detail: Detail,
) -> Result<GpuFigures> {
    let snapshot = analysed(state, document).await?;
    let named = choice.gpu.as_ref().and_then(|gpu| Gpus::choose(&[gpu]).ok());
    let name = named.as_ref().map(|gpus| &*gpus.active().name);
    let mut chosen = snapshot.analyse(&state.workspace.project).program.profile.gpus.iter();
    let until = match (choice.wait, &choice.kernel) {
        (Some(false), _) => Until::Analysed,
        (None, Some(kernel)) => Until::Previewed(kernel),
        _ => Until::Built,
    };
    let figures = match choice.gpu.clone().filter(|_| !chosen.any(|gpu| Some(&*gpu.name) == name)) {
        Some(gpu) => of_other(state, document, snapshot.request.on(gpu), detail, choice).await?,
        None => {
            let reader = state.workspace.reader(document);
            reader
                .figures_when(until, name, detail)
                .await
                .map_err(|why| interrupted(document, why))?
        }
    };
    match &figures.obstacle {
        Some(Reason::Failed(Failure::Unavailable(cause))) => Err(refusal(cause)),
        _ => Ok(figures),
    }
}

/// Compiles something other than what is open: another GPU, variant or text.
pub async fn of_other(
    state: &Arc<State>,
    document: &Arc<Document>,
    request: AnalysisRequest,
    detail: Detail,
    choice: &Choice,
) -> Result<GpuFigures> {
    struct CancelOnDrop(Arc<Snapshot>);
    impl Drop for CancelOnDrop {
        fn drop(&mut self) {
            self.0.cancel.cancel();
        }
    }
    let (reader, snapshot) = (state.workspace.reader(document), Snapshot::new(0, request.afresh()));
    // The request may be cancelled while the compile runs.
    let (_guard, compiles) = (CancelOnDrop(snapshot.clone()), choice.wait != Some(false));
    blocking(move || reader.figures_of_other(&snapshot, detail, compiles)).await
}
