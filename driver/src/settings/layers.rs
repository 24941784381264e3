//! Layers of settings, and the sections of them that apply to a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::{Pattern, Settings};

/// Settings, and the folder that their relative paths start at.
#[derive(Clone, Default)]
pub struct Layer {
    pub settings: Arc<Settings>,
    pub folder: PathBuf,
}

impl From<Settings> for Layer {
    fn from(settings: Settings) -> Self {
        Self { settings: Arc::new(settings), folder: PathBuf::new() }
    }
}

impl Layer {
    /// Whether any of these patterns, which start at the layer's folder, matches `file`.
    pub fn matches(&self, patterns: &[Pattern], file: &Path) -> bool {
        let relative = || pathdiff::diff_paths(file, &self.folder).unwrap_or_else(|| file.into());
        patterns.iter().any(|pattern| pattern.matches(&relative()))
    }
}

/// The strongest come last.
pub(super) struct Sections<'a> {
    /// Each with its folder.
    pub applying: Vec<(&'a Settings, &'a Path)>,
    pub variant: Option<String>,
    pub variants: Vec<String>,
}

impl<'a> Sections<'a> {
    /// A `files` section applies if it matches any of `files`.
    pub fn of(layers: &'a [Layer], files: &[&Path]) -> Self {
        let mut applying: Vec<(&Settings, &Path)> = Vec::new();
        let mut ends = Vec::new();
        for layer in layers {
            let matches = |section: &&Settings| {
                files.iter().any(|file| layer.matches(&section.patterns, file))
            };
            let sections =
                [&*layer.settings].into_iter().chain(layer.settings.files.iter().filter(matches));
            applying.extend(sections.map(|section| (section, layer.folder.as_path())));
            ends.push(applying.len());
        }
        let variants = applying.iter().flat_map(|(section, _)| section.variants.keys().cloned());
        let variants = variants.unique().collect_vec();
        let mut named = applying.iter().rev().filter_map(|(section, _)| section.variant.clone());
        let variant = named.find(|name| variants.contains(name));
        // A variant outranks the rest of its own layer, and no later one.
        for (start, end) in
            [0].into_iter().chain(ends).tuple_windows().collect_vec().into_iter().rev()
        {
            let chosen = applying[start..end].iter().filter_map(|(section, folder)| {
                Some((section.variants.get(variant.as_ref()?)?, *folder))
            });
            let chosen = chosen.collect_vec();
            applying.splice(end..end, chosen);
        }
        Self { applying, variant, variants }
    }

    /// The position of the strongest section that names GPUs.
    pub fn naming_gpus(&self) -> Option<usize> {
        self.applying.iter().rposition(|(section, _)| !section.gpus.is_empty())
    }

    /// Each variant that is named, the strongest first, with its section's position.
    pub fn named_variants(&self) -> impl Iterator<Item = (usize, &'a str)> {
        let sections = self.applying.iter().enumerate().rev();
        sections
            .filter_map(|(position, (section, _))| Some((position, section.variant.as_deref()?)))
    }

    /// Whether a variant that is not in use has `file` in a program, or as a prelude.
    pub fn has_in_other_variant(&self, file: &Path) -> bool {
        self.applying.iter().any(|(section, folder)| {
            let others =
                section.variants.iter().filter(|(name, _)| Some(*name) != self.variant.as_ref());
            let mut names = others.flat_map(|(_, other)| {
                other.programs.iter().flat_map(|program| &program.files).chain(&other.preludes)
            });
            names.any(|name| named_file(folder, name) == file)
        })
    }
}

pub(super) fn named_file(folder: &Path, name: &str) -> PathBuf {
    let path = folder.join(name.replace('\\', "/"));
    dunce::canonicalize(&path).unwrap_or(path)
}
