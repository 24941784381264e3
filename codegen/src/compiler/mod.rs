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
use wavelens_analysis::gpu::{CompilerFacts, Gpu, GpuId, GpuSet};
use wavelens_analysis::options::BuildOptions;
use wavelens_analysis::semantic::ItemSet;
use wavelens_analysis::text::SourceFile;

use crate::kernel::Detail;
use crate::libraries::Libraries;
use crate::process::{Cancel, Failure, Limits};

pub trait Compiler: Send + Sync {
    /// Where it was found. This runs nothing.
    fn path(&self) -> Result<&Path, Failure>;

    fn identity(&self) -> Result<Identity, Failure>;

    /// `setting` is the folder that the settings name, if any.
    fn libraries(&self, gpu: &Gpu, setting: Option<&Path>) -> Result<Libraries, Failure>;

    /// Differs between compilers, and changes when one is upgraded in place. This runs nothing.
    fn fingerprint(&self) -> u64;

    /// Whether it was chosen as `llvm`. Its facts are then the analysis's own tables.
    fn is_llvm_22(&self) -> bool;

    /// What it predefines on `gpu`, and its answers to `questions` such as `__has_builtin(name)`.
    fn facts(
        &self,
        gpu: &Gpu,
        options: &BuildOptions,
        questions: &[String],
        limits: Limits,
    ) -> Result<Arc<CompilerFacts>, Failure>;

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

    /// LLVM's text for a dry run, with the bodies that are true in `kept`, or else all. `None` if the
    /// front end refuses the program.
    fn unoptimised_ir(
        &self,
        request: &BuildRequest,
        kept: Option<&ItemSet>,
    ) -> Result<Option<String>, Failure>;

    /// Gets ready for the next edit of this program, while nothing else is to be done.
    fn prepare(&self, request: &BuildRequest);
}

#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    /// Such as "LLVM 22.1.8" or "comgr 2.8 (LLVM 19.1.7)".
    pub name: String,
    pub llvm_major: u32,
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
