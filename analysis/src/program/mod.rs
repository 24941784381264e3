//! A main file analysed for all the chosen GPUs.

pub mod anchor;
mod bodies;
mod build;
mod cache;
pub mod compiler_input;
pub mod reach;
mod spare_trees;
mod surroundings;
mod unit;
mod uses;

use std::path::Path;
use std::sync::Arc;

pub use cache::Cache;
use itertools::Itertools;
pub use unit::{Function, Unit};

use crate::gpu::{GpuId, GpuSet};
use crate::preprocess::Profile;
use crate::support::{Cancellation, Cancelled};
use crate::text::{FileId, FileRange, SourceFile, Sources, Span};

pub struct Program {
    pub main: Arc<SourceFile>,
    /// With the active GPU's options. Each unit has its own.
    pub profile: Arc<Profile>,
    /// One for each class of GPUs, that of the active GPU first.
    pub units: Vec<Unit>,
}

impl Program {
    /// Preprocesses `main` and parses all but its functions' bodies, which wait until they are needed.
    pub fn analyse(
        main: Arc<SourceFile>,
        profile: Arc<Profile>,
        sources: &dyn Sources,
        cache: &Arc<Cache>,
        cancellation: Cancellation,
    ) -> Result<Self, Cancelled> {
        Self::analyse_on(profile.gpus.all(), main, profile, sources, cache, cancellation)
    }

    /// For only some of the GPUs. The others have other options, and their units are to be added.
    pub fn analyse_on(
        mut remaining: GpuSet,
        main: Arc<SourceFile>,
        profile: Arc<Profile>,
        sources: &dyn Sources,
        cache: &Arc<Cache>,
        cancellation: Cancellation,
    ) -> Result<Self, Cancelled> {
        let mut units = Vec::new();
        while !remaining.is_empty() {
            let unit = Unit::build(&main, remaining, &profile, sources, cache, cancellation)?;
            remaining = remaining - unit.expanded.class;
            units.push(unit);
        }
        Ok(Self { main, profile, units })
    }

    pub fn active(&self) -> &Unit {
        &self.units[0]
    }

    pub fn unit_of(&self, gpu: GpuId) -> &Unit {
        self.units.iter().find(|unit| unit.expanded.class.contains(gpu)).unwrap_or(self.active())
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
