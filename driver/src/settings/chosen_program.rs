//! Chooses the entry of `programs` that a file is analysed in.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::ProgramEntry;
use super::chosen_build::Target;
use super::layers::{Sections, named_file};
use super::naming::distinguishing;

pub(super) struct ChosenProgram<'a> {
    pub entry: &'a ProgramEntry,
    pub folder: &'a Path,
    pub files: Vec<PathBuf>,
    /// Entries that have the file and end in the same one are its variants. These are their names.
    pub names: Vec<String>,
    /// `None` for the first, unless it has options of its own.
    pub name: Option<String>,
}

impl<'a> ChosenProgram<'a> {
    pub fn choose(sections: &Sections<'a>, target: Target) -> Option<Self> {
        let entries = sections.applying.iter().flat_map(|(section, folder)| {
            let files = |entry: &ProgramEntry| {
                entry.files.iter().map(|name| named_file(folder, name)).collect_vec()
            };
            section.programs.iter().map(move |entry| (entry, *folder, files(entry)))
        });
        let has = |files: &[PathBuf], file: &Path| files.iter().any(|member| member == file);
        let mut entries = entries.filter(|(.., files)| has(files, target.main)).collect_vec();
        if entries.iter().any(|(.., files)| has(files, target.focus)) {
            entries.retain(|(.., files)| has(files, target.focus));
        }
        let ending_here =
            entries.iter().find(|(.., files)| files.last().is_some_and(|last| last == target.main));
        let last = ending_here.or(entries.first())?.2.last().cloned();
        entries.retain(|(.., files)| files.last() == last.as_ref());

        let words = |entry: &ProgramEntry| {
            let all = entry.defines.iter().chain(&entry.options).chain(&entry.files);
            all.map(|word| word.trim_start_matches("-D").to_owned())
                .filter(|word| !word.is_empty())
                .collect_vec()
        };
        let names = distinguishing(&entries.iter().map(|(entry, ..)| words(entry)).collect_vec());
        let names =
            names.into_iter().map(|name| if name.is_empty() { "plain".into() } else { name });
        let names = names.filter(|_| entries.len() > 1).collect_vec();
        let named = sections
            .named_variants()
            .find_map(|(_, wish)| names.iter().position(|name| name == wish));
        let position = named.unwrap_or(0);
        let (entry, folder, files) = entries.swap_remove(position);
        let is_plain = position == 0 && entry.defines.is_empty() && entry.options.is_empty();
        let name = names.get(position).filter(|_| !is_plain).cloned();
        Some(Self { entry, folder, files, names, name })
    }
}
