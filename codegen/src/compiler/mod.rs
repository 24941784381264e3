//! What any compiler is asked, and what it answers.

mod build;
mod inputs;

use std::path::Path;
use std::sync::Arc;

pub use build::{Build, Refusal};
pub use inputs::Inputs;
pub(crate) use inputs::Reading;
use wavelens_analysis::Unit;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::{Gpu, GpuId, GpuSet};
use wavelens_analysis::semantic::ItemSet;
use wavelens_analysis::text::SourceFile;

use crate::kernel::Detail;
use crate::process::{Cancel, Failure, Limits};

pub trait Compiler: Send + Sync {
    /// The reference build: the user's whole text, unchanged, in one run of the compiler. Its
    /// figures are exact only without `detail`, since asking for more could change the code.
    fn build(&self, request: &BuildRequest) -> Result<Build, Failure>;

    /// Whether `build` is what this request would give now.
    fn still_holds(&self, build: &Build, request: &BuildRequest) -> bool;

    /// Only `kernels`, by any short cut. The figures are provisional.
    fn preview(&self, request: &BuildRequest, kernels: &[String]) -> Result<Build, Failure>;

    /// The front end's diagnostics, which hold for all of `gpus`.
    fn diagnose(
        &self,
        request: &BuildRequest,
        gpus: GpuSet,
        scope: Scope,
    ) -> Result<Vec<Diagnostic>, Failure>;

    /// Gets ready for the next edit of this program, while nothing else is to be done.
    fn prepare(&self, request: &BuildRequest);
}

/// One program on one GPU.
#[derive(Clone, Copy)]
pub struct BuildRequest<'a> {
    pub unit: &'a Unit,
    /// An index into the chosen GPUs.
    pub gpu: GpuId,
    pub detail: Detail,
    /// The editor's unsaved files. The compiler may read one that the analysis did not.
    pub unsaved: &'a [Arc<SourceFile>],
    pub device_libraries: Option<&'a Path>,
    pub limits: Limits,
    pub cancel: &'a Cancel,
}

impl<'a> BuildRequest<'a> {
    pub fn target(&self) -> &'a Gpu {
        &self.unit.profile.gpus[self.gpu]
    }
}

/// What a front end is to check.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Whole,
    /// The bodies of the items that are true here.
    Only(&'a ItemSet),
    /// The whole, after what was edited has been checked. It gives way to the figures.
    Rest,
}
