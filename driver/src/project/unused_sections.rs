//! Finds the sections of a wavelens.toml that name no kernel or no file, and so do nothing.

use std::collections::BTreeSet;
use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::{Diagnostic, Message, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::rules::compiler::CONFIGURATION;
use wavelens_analysis::support::suggest;

use super::{Analysis, AnalysisRequest, Project};
use crate::disk::{canonical, is_opencl};
use crate::settings::{Layer, Pattern, Settings, SettingsFile};

impl Project {
    /// `known` are kernels that have been seen already; the project is searched only for the rest.
    pub fn unknown_kernel_sections(
        &self,
        config: &SettingsFile,
        layers: &[Layer],
        known: &BTreeSet<String>,
    ) -> Vec<Diagnostic> {
        let is_among = |name: &str, kernels: &BTreeSet<String>| {
            kernels.contains(name)
                || parent_of_block(name).is_some_and(|parent| kernels.contains(parent))
        };
        let sections = config.layer.settings.with_sections().into_iter();
        let mut unknown = sections.flat_map(|section| &section.kernels).collect_vec();
        unknown.retain(|(name, _)| !is_among(name, known));
        if unknown.is_empty() {
            return Vec::new();
        }
        let mut kernels = self.possible_kernels(config, layers);
        kernels.extend(known.iter().cloned());
        unknown.retain(|(name, _)| !is_among(name, &kernels));
        let report = |(name, section): (&String, &Settings)| {
            let source = &config.source;
            let after_key = source.text.find("kernels").unwrap_or(0);
            let is_whole = |at: &usize| {
                let is_letter = |next: char| next.is_alphanumeric() || next == '_';
                !source.text[..*at].ends_with(is_letter)
                    && !source.text[at + name.len()..].starts_with(is_letter)
            };
            let places = source.text.match_indices(name.as_str()).map(|(at, _)| at);
            let range = places.filter(|at| *at >= after_key).find(is_whole);
            let range = range.map_or(0..0, |at| at as u32..(at + name.len()) as u32);
            let has_budget = section.has_budget();
            let effect = if has_budget { "budget is not checked" } else { "section does nothing" };
            let nearest = suggest::nearest(name, kernels.iter().map(String::as_str));
            let message = Message::from(format!("no kernel is named `{name}`, so its {effect}"))
                .advise(
                    nearest
                        .first()
                        .map(|best| format!("did you mean `{best}`?"))
                        .unwrap_or_default(),
                );
            Diagnostic {
                severity: if has_budget { Severity::Error } else { Severity::Warning },
                ..CONFIGURATION.at(source.range(range), GpuSet::NONE, message)
            }
        };
        unknown.into_iter().map(report).collect()
    }

    /// The `[[files]]` sections with a budget that no file gets. `known` may lie in ignored folders.
    pub fn unmatched_file_sections(
        &self,
        config: &SettingsFile,
        known: &[PathBuf],
    ) -> Vec<Diagnostic> {
        let (source, folder) = (&config.source, &config.layer.folder);
        let is_unmatched = |section: &&Settings| {
            let matches = |path: &PathBuf| config.layer.matches(&section.patterns, path);
            !known.iter().any(|path| matches(&canonical(path)))
                && !self.tree(folder).sources().any(matches)
        };
        let report = |section: &Settings| {
            let patterns = section.patterns.iter().map(Pattern::text).collect_vec();
            let range = patterns.first().and_then(|first| {
                source.text.find(first).map(|at| at as u32..(at + first.len()) as u32)
            });
            let fault = format!("no file matches {patterns:?}, so its budget is not checked");
            let found = CONFIGURATION.at(
                source.range(range.unwrap_or(0..0)),
                GpuSet::NONE,
                Message::from(fault),
            );
            Diagnostic { severity: Severity::Error, ..found }
        };
        let sections = config.layer.settings.files.iter().filter(|section| section.has_budget());
        sections.filter(is_unmatched).map(report).collect()
    }

    fn possible_kernels(&self, config: &SettingsFile, layers: &[Layer]) -> BTreeSet<String> {
        let tree = self.tree(&config.layer.folder);
        let files: Vec<&PathBuf> =
            tree.sources().filter(|path| is_opencl(path) || tree.is_included(path)).collect();
        let sections = config.layer.settings.with_sections().into_iter();
        let variants = sections.flat_map(|section| section.variants.keys()).unique();
        let variants = variants.cloned().map(Some).chain([None]).collect_vec();
        let in_file = |path: &PathBuf| {
            let focus = self.files.read_once(path).ok()?;
            let alone = AnalysisRequest {
                includer: Some(focus.path.clone()),
                ..AnalysisRequest::new(path, focus, layers.into())
            };
            let of_variant = |variant: &Option<String>| {
                let variant = Settings { variant: variant.clone(), ..Settings::default() };
                kernels_and_candidates(&self.analyse(&alone.with(variant)))
            };
            Some(variants.iter().flat_map(of_variant).collect_vec())
        };
        files.into_par_iter().filter_map(in_file).flatten_iter().collect()
    }
}

/// The kernels, and what may be one for another GPU or host: a `void` function that was not parsed.
fn kernels_and_candidates(analysis: &Analysis) -> Vec<String> {
    let unit = analysis.program.active();
    let (kernels, helpers): (Vec<_>, Vec<_>) =
        unit.functions().partition(|function| function.is_kernel());
    let helpers: BTreeSet<_> = helpers.iter().map(|helper| helper.decl.name_text()).collect();
    let words = analysis.focus.lexed().tokens.iter().map(|token| token.symbol.text());
    let written = words.tuple_windows().filter_map(|(before, name, after)| {
        (matches!(&*before, "void" | ")") && after == "(" && !helpers.contains(&name))
            .then_some(name)
    });
    kernels.iter().map(|kernel| kernel.decl.name_text()).chain(written).map(String::from).collect()
}

/// `parent` for `__parent_block_invoke_2_kernel`.
fn parent_of_block(name: &str) -> Option<&str> {
    Some(name.strip_prefix("__")?.split_once("_block_invoke")?.0)
}
