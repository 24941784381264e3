//! The saved or committed kernels, which lenses show the change from.

use std::hash::BuildHasher;
use std::sync::Arc;

use wavelens_codegen::Build;

use super::document::{Document, Snapshot};
use super::figures::LENSES;
use super::outbox::Refresh;
use super::results::Baseline;
use super::state::State;
use crate::config;
use crate::project::{Subject, committed};

impl State {
    /// The text that lenses compare with, and a key for it and the settings.
    pub fn baseline_subject(
        &self,
        document: &Document,
        snapshot: &Snapshot,
    ) -> Option<(u64, Subject)> {
        let analysed = snapshot.analyse(&self.project);
        let focus = match analysed.settings.get(|own| own.baseline).unwrap_or_default() {
            config::Baseline::Save => document.results.lock().saved.clone(),
            config::Baseline::Git => committed(&analysed.focus.path).ok()?,
            config::Baseline::None => return None,
        };
        let key = rustc_hash::FxBuildHasher.hash_one((focus.hash, &analysed.program.profile));
        Some((key, Subject { focus, ..snapshot.subject.clone() }))
    }

    /// Takes `build` as the baseline if it is of that text; otherwise returns what is still to be built.
    pub fn adopt_baseline(
        &self,
        document: &Document,
        snapshot: &Snapshot,
        build: &Build,
    ) -> Option<(u64, Subject)> {
        let wanted = self.baseline_subject(document, snapshot);
        let mut results = document.results.lock();
        results.baseline.take_if(|known| wanted.as_ref().is_none_or(|(key, _)| *key != known.key));
        let (key, subject) = wanted?;
        if subject.focus.hash == snapshot.source().hash {
            results.baseline = Some(Baseline { key, kernels: build.kernels.clone() });
        }
        results.baseline.is_none().then_some((key, subject))
    }

    pub fn build_baseline(
        &self,
        document: &Document,
        snapshot: &Snapshot,
        key: u64,
        subject: &Subject,
    ) {
        let analysed = self.project.analyse(subject);
        let gpu = (analysed.program.profile.gpus[0].name.clone(), LENSES);
        // Most kernels are as they are now.
        let cache = document.results.lock().slots.get(&gpu).map(|slot| slot.cache.clone());
        let mut cache = cache.map(|own| own.lock().clone()).unwrap_or_default();
        let build = || {
            self.project.compiler().rebuild(
                &analysed.wanted(0, LENSES, &snapshot.cancel),
                &mut cache,
                Some(&|_| {}),
            )
        };
        if let Some(Ok(build)) = analysed.compilable(&self.project).contains(0).then(build) {
            document.results.lock().baseline = Some(Baseline { key, kernels: build.kernels });
            self.refresh(Refresh::Lenses);
        }
    }

    /// Makes the saved text the baseline. A compile that is under way takes it up when it ends.
    pub fn saved(self: &Arc<Self>, document: &Arc<Document>) {
        let snapshot = document.current();
        document.results.lock().saved = snapshot.source().clone();
        if self.is_ready(document, &snapshot) {
            self.renew(document);
        }
    }
}
