//! Libraries that are cut down to the builtins which a program names, for its previews.
//!
//! Loading the whole ones takes clang longer than compiling most kernels does.

mod extraction;
mod names;
mod pruning;

use std::path::PathBuf;

use extraction::Extractor;
use pruning::Pruner;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::semantic::ItemSet;

use super::engine::{Engine, Link};
use crate::compiler::BuildRequest;
use crate::process::Failure;

pub(super) enum SmallLibraries {
    Pruned(Pruner),
    Extracted(Extractor),
}

impl SmallLibraries {
    pub fn by_worker(worker: PathBuf) -> Self {
        Self::Pruned(Pruner::new(worker))
    }

    pub fn by_compiler() -> Self {
        Self::Extracted(Extractor::default())
    }

    /// For the `kept` items. `None` where none can be had quickly.
    pub fn get(
        &self,
        engine: &dyn Engine,
        request: &BuildRequest,
        reach: &Reach,
        kept: &ItemSet,
    ) -> Result<Option<Link>, Failure> {
        let whole = engine.link(request)?;
        match self {
            Self::Pruned(pruner) => pruner.pruned(whole, request, reach, kept),
            Self::Extracted(extractor) => extractor.get(engine, whole, request, reach, kept),
        }
    }

    /// Makes them for all of the program's kernels, however long that takes.
    pub fn prepare(&self, engine: &dyn Engine, request: &BuildRequest) -> Result<(), Failure> {
        let reach = Reach::new(request.unit);
        match self {
            Self::Pruned(_) => self.get(engine, request, &reach, &reach.from_kernels()).map(drop),
            Self::Extracted(extractor) => extractor.make(engine, request, &reach),
        }
    }

    /// Notes that they lacked a function which the whole libraries have.
    pub fn were_too_small(&self, request: &BuildRequest) {
        if let Self::Extracted(extractor) = self {
            extractor.forget(request);
        }
    }
}
