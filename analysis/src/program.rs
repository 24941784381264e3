//! A main file analysed for all the chosen GPUs.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use crate::cache::Cache;
use crate::diagnostic::{self, Diagnostic};
use crate::preprocess::Profile;
use crate::rules;
use crate::source::{FileRange, SourceFile, Sources};
use crate::token::{FileId, Span};
use crate::unit::Unit;

pub struct Program {
    pub main: Arc<SourceFile>,
    pub profile: Arc<Profile>,
    /// One for each class of GPUs, that of the active GPU first.
    pub units: Vec<Unit>,
}

impl Program {
    pub fn analyse(
        main: Arc<SourceFile>,
        profile: Arc<Profile>,
        sources: &dyn Sources,
        cache: &Arc<Cache>,
    ) -> Self {
        let mut units = Vec::new();
        let mut remaining = profile.gpus.all();
        while !remaining.is_empty() {
            let unit = Unit::build(&main, remaining, &profile, sources, cache);
            remaining = remaining - unit.expanded.class;
            units.push(unit);
        }
        Self { main, profile, units }
    }

    pub fn active(&self) -> &Unit {
        &self.units[0]
    }

    /// The unit of the chosen GPU at `index`.
    pub fn unit_of(&self, index: usize) -> &Unit {
        self.units.iter().find(|unit| unit.expanded.class.contains(index)).unwrap_or(self.active())
    }

    /// All that the analysis can prove about the file at `focus`, and about what that reaches.
    pub fn diagnostics(&self, focus: &Path, sources: &dyn Sources) -> Vec<Diagnostic> {
        let of_unit = |unit| rules::diagnose(unit, focus, sources);
        diagnostic::merge(self.units.iter().flat_map(of_unit).chain(rules::diagnose_settings(self)))
    }

    /// The main file and all that it includes.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        let sources = self
            .units
            .iter()
            .flat_map(|unit| unit.expanded.file_ids().map(|file| unit.expanded.source(file)));
        sources
            .filter(|source| !source.is_virtual() || source.path == self.main.path)
            .unique_by(|source| &source.path)
    }

    /// The `#include` in the file at `outer` that leads to the file at `inner`.
    pub fn include_leading_to(&self, inner: &Path, outer: &Path) -> Option<FileRange> {
        self.units.iter().find_map(|unit| {
            let start = Span { file: unit.expanded.file_id(inner)?, start: 0, end: 0 };
            let chain = unit.expanded.include_chain(start).map(|span| unit.expanded.resolve(span));
            chain.into_iter().find(|range| range.file.path == outer)
        })
    }

    /// Where to put what concerns the whole program: its first token.
    pub fn start(&self) -> FileRange {
        let expanded = &self.active().expanded;
        let first = expanded.source(FileId::MAIN).lexed().tokens.first();
        self.main.token_at(first.map_or(0, |token| token.offset))
    }
}
