//! What is known of a document's kernels on one GPU. This alone decides each one's state.

use std::sync::Arc;

use wavelens_codegen::{Build, Detail, Failure, Kernel};

use super::snapshot::Revision;
use super::token_hashes::TokenHashes;
use crate::figures::{Figures, KernelFigures, Reason};

#[derive(Clone, Default)]
pub(super) struct Track {
    /// The latest figures of each kernel, from any build.
    known: Vec<Known>,
    /// The last reference build, which a later snapshot may be able to reuse.
    pub reference: Option<Arc<Build>>,
    /// How the current snapshot's reference build ended; `None` until it has.
    pub verdict: Option<Verdict>,
    /// The kernels that were previewed for the current snapshot.
    pub previewed: Vec<String>,
    /// The detail that views want of the current snapshot, that is being made, and that has been.
    pub asked: Detail,
    pub claimed: Detail,
    pub annotated: Detail,
    pub stuck: Option<Stuck>,
    pub revision: Revision,
}

#[derive(Clone)]
struct Known {
    kernel: Arc<Kernel>,
    /// Of the tokens that it was made from.
    tokens: u64,
    /// Whether the analysis found it too, and so can tell when it is gone.
    is_written: bool,
}

#[derive(Clone)]
pub(super) struct Verdict {
    /// Why the whole program has no exact figures. If there is none, `reference` has them.
    pub obstacle: Option<Reason>,
    /// The kernels that have none for a reason of their own.
    pub refusals: Vec<(String, Reason)>,
}

/// Kernels on which the compiler ran past a limit. They are not tried again until they change.
#[derive(Clone)]
pub(super) struct Stuck {
    pub kernels: Vec<String>,
    pub key: u64,
    pub failure: Failure,
}

impl Track {
    /// Forgets what held only for an earlier snapshot.
    pub fn move_to(&mut self, revision: Revision) {
        if self.revision != revision {
            let Self { known, reference, stuck, .. } = std::mem::take(self);
            *self = Self { known, reference, stuck, revision, ..Self::default() };
        }
    }

    /// The kernels whose figures are of other tokens, or missing.
    pub fn edited(&self, hashes: &TokenHashes) -> Vec<String> {
        hashes
            .kernels
            .iter()
            .filter(|name| self.unedited(name, hashes).is_none())
            .cloned()
            .collect()
    }

    pub fn unedited(&self, name: &str, hashes: &TokenHashes) -> Option<&Arc<Kernel>> {
        self.find(name).filter(|known| known.tokens == hashes.of(name)).map(|known| &known.kernel)
    }

    fn find(&self, name: &str) -> Option<&Known> {
        self.known.iter().find(|known| known.kernel.name == name)
    }

    /// Whether any compile has ended, so that this is not the file's first.
    pub fn has_history(&self) -> bool {
        !self.known.is_empty() || self.reference.is_some() || self.stuck.is_some()
    }

    pub fn learn(&mut self, kernels: &[Arc<Kernel>], hashes: &TokenHashes) {
        self.known.retain(|known| kernels.iter().all(|kernel| kernel.name != known.kernel.name));
        self.known.extend(kernels.iter().map(|kernel| Known {
            kernel: kernel.clone(),
            tokens: hashes.of(&kernel.name),
            is_written: hashes.has(&kernel.name),
        }));
    }

    pub fn take_reference(&mut self, build: Arc<Build>, hashes: &TokenHashes) {
        if build.is_accepted {
            let is_refused =
                |name: &String| build.refusals.iter().any(|refusal| refusal.kernel == *name);
            self.known.retain(|known| is_refused(&known.kernel.name));
        }
        self.learn(&build.kernels, hashes);
        self.reference = Some(build);
    }

    /// The build whose figures are exact, if nothing has changed on disk since.
    pub fn accepted(&self) -> Option<&Arc<Build>> {
        let verdict = self.verdict.as_ref();
        self.reference
            .as_ref()
            .filter(|_| verdict.is_some_and(|verdict| verdict.obstacle.is_none()))
    }

    /// Each kernel, where `accepted` is the build and still holds.
    pub fn exact_figures(&self, accepted: &Build) -> Vec<KernelFigures> {
        let exact = accepted.kernels.iter().map(|kernel| KernelFigures {
            name: kernel.name.clone(),
            figures: Figures::Exact(kernel.clone()),
        });
        let refusals = self.verdict.iter().flat_map(|verdict| &verdict.refusals);
        exact.chain(refusals.map(|(name, reason)| self.lacking(name, reason))).collect()
    }

    /// Each kernel, where `obstacle` keeps all from being exact.
    pub fn inexact_figures(&self, obstacle: &Reason, hashes: &TokenHashes) -> Vec<KernelFigures> {
        let refusals = self.verdict.as_ref().map_or(&[][..], |verdict| &verdict.refusals);
        let unwritten = self.known.iter().filter(|known| !known.is_written);
        let unwritten = unwritten.map(|known| &known.kernel.name).filter(|name| !hashes.has(name));
        let figures = |name: &String| {
            let refusal = refusals.iter().find(|(refused, _)| refused == name);
            match (refusal, self.unedited(name, hashes)) {
                (Some((_, reason)), _) => self.lacking(name, reason),
                (None, None) => self.lacking(name, obstacle),
                (None, Some(kernel)) => KernelFigures {
                    name: name.clone(),
                    figures: Figures::Provisional(kernel.clone()),
                },
            }
        };
        hashes.kernels.iter().chain(unwritten).map(figures).collect()
    }

    pub fn lacking(&self, name: &str, reason: &Reason) -> KernelFigures {
        let figures = match self.find(name) {
            Some(known) => Figures::Stale(known.kernel.clone(), reason.clone()),
            None => Figures::Absent(reason.clone()),
        };
        KernelFigures { name: name.into(), figures }
    }
}
