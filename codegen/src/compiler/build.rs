//! The outcome of one run of a compiler.

use std::sync::Arc;

use wavelens_analysis::diagnostic::Diagnostic;

use super::Inputs;
use crate::kernel::Kernel;

#[derive(Clone, Default)]
pub struct Build {
    /// In the order of the code, blocks last.
    pub kernels: Vec<Arc<Kernel>>,
    pub refusals: Vec<Refusal>,
    pub front_end: Vec<Diagnostic>,
    /// The back end's.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the compiler took the program. If not, a driver would run none of `kernels`.
    pub is_accepted: bool,
    /// `None` for a preview, and where the compiler stopped before it said what it had read.
    pub inputs: Option<Arc<Inputs>>,
}

/// A kernel that gets no figures.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub kernel: String,
    pub cause: String,
}

impl Build {
    pub fn kernel(&self, name: &str) -> Option<&Arc<Kernel>> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// Gives each kernel the source lines and other detail of its twin, if their code is the same.
    pub fn annotate<'a>(&mut self, twin_of: impl Fn(&Kernel) -> Option<&'a Kernel>) {
        for kernel in &mut self.kernels {
            if let Some(annotated) = twin_of(kernel).and_then(|twin| kernel.annotated_by(twin)) {
                *kernel = Arc::new(annotated);
            }
        }
    }
}
