//! What might mend one of a program's errors.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Change, Diagnostic, Missing, SettingChange};
use wavelens_analysis::rules::looks_like_macro;
use wavelens_analysis::text::sym;

use super::setting::Setting;
use crate::disk::read_text;
use crate::project::guesses::{likely_values, undefined_tests, uses};
use crate::project::{Analysis, HostDefine, Project, Tree, declaring_files};

/// A macro with one of these words in its name picks the code for something other than an AMD GPU.
const OTHER_TARGETS: [&str; 9] =
    ["CPU", "NVIDIA", "NV", "CUDA", "INTEL", "APPLE", "METAL", "HIP", "POCL"];

pub struct Candidates<'a> {
    project: &'a Project,
    root: &'a Path,
    tree: Arc<Tree>,
}

pub fn relative(root: &Path, path: &Path) -> String {
    let relative = path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/");
    if relative.is_empty() { ".".into() } else { relative }
}

impl<'a> Candidates<'a> {
    pub fn new(project: &'a Project, root: &'a Path) -> Self {
        Self { project, root, tree: project.tree(root) }
    }

    /// The likeliest first. Each is one step, which may take two settings.
    pub fn for_error(&self, analysis: &Analysis, error: &Diagnostic) -> Vec<Vec<Setting>> {
        let changes = error.fixes.iter().filter_map(|fix| match &fix.change {
            Change::Setting(change) => Some(change),
            Change::Edits(_) => None,
        });
        let main = &analysis.program.main.path;
        let of_change = |change: &SettingChange| match change {
            SettingChange::Standard(standard) => vec![vec![Setting::Standard(*standard)]],
            SettingChange::Define(name) => self.for_name(analysis, name),
            _ => Vec::new(),
        };
        let own = match &error.missing {
            Some(Missing::Include(name)) => {
                self.for_include(main, name).into_iter().map(|one| vec![one]).collect()
            }
            Some(Missing::Name(name)) => self.for_name(analysis, name),
            None => Vec::new(),
        };
        own.into_iter().chain(changes.flat_map(of_change)).unique().collect()
    }

    /// The macros that the program tests and that are not defined: the host's, and those that it compares.
    pub fn tested(&self, analysis: &Analysis) -> Vec<Vec<Setting>> {
        const MOST_TRIED: usize = 24;
        let is_likely = |(name, is_compared): &(String, bool)| {
            *is_compared || self.tree.host_define(name).is_some()
        };
        let names = undefined_tests(analysis)
            .filter(is_likely)
            .map(|(name, _)| name)
            .unique()
            .take(MOST_TRIED);
        names
            .flat_map(|name| self.defines(analysis, &name).into_iter().take(1))
            .map(|one| vec![one])
            .collect()
    }

    fn for_include(&self, program: &Path, name: &str) -> Vec<Setting> {
        let folders = self.project.folders_having(name, program).into_iter();
        let folders =
            folders.map(|folder| Setting::IncludePath(relative(self.root, &folder))).collect_vec();
        match name.split_once('/').filter(|(folder, _)| looks_like_macro(folder)) {
            _ if !folders.is_empty() => folders,
            // A computed include, whose folder is a macro that nobody defined.
            Some((folder, _)) => vec![Setting::guess(format!("{folder}=."))],
            None => vec![Setting::IgnoredInclude(name.into())],
        }
    }

    fn for_name(&self, analysis: &Analysis, name: &str) -> Vec<Vec<Setting>> {
        let uses = uses(analysis, name);
        if uses
            .iter()
            .any(|around| around[0].symbol == sym::INCLUDE && around[2].symbol == sym::L_PAREN)
        {
            // Such a macro turns a path into a string, after expanding the macros in it.
            let texts = [format!("{name}_QUOTED(x)=#x"), format!("{name}(x)={name}_QUOTED(x)")];
            return vec![texts.map(Setting::guess).into()];
        }
        let is_from_host = self.tree.host_define(name).is_some();
        let is_guard = uses.iter().any(|around| around[0].symbol == sym::IFDEF);
        let is_called = uses.iter().any(|around| around[2].symbol == sym::L_PAREN);
        let preludes = match is_from_host || is_guard {
            true => Vec::new(),
            false => self.preludes(analysis, name),
        };
        let may_be_macro = is_from_host || looks_like_macro(name) && !is_called;
        let settings = if preludes.is_empty() && may_be_macro {
            self.defines(analysis, name)
        } else {
            preludes
        };
        settings.into_iter().map(|one| vec![one]).collect()
    }

    fn preludes(&self, analysis: &Analysis, name: &str) -> Vec<Setting> {
        let program = &analysis.program;
        // Another program that happens to define the same macro is no prelude.
        let is_library = |file: &PathBuf| {
            !looks_like_macro(name)
                || !read_text(file).is_ok_and(|text| text.contains("kernel void"))
        };
        let files =
            declaring_files(self.project, name, &program.main.path).into_iter().filter(is_library);
        // A file that is included already has the name under a condition that is off.
        let includes = &program.active().expanded.files;
        let files = files.filter(|path| {
            !includes.iter().any(|file| file.included_at.is_some() && file.source.path == *path)
        });
        files.map(|file| Setting::Prelude(relative(self.root, &file))).collect()
    }

    /// The host's value, or else guesses.
    fn defines(&self, analysis: &Analysis, name: &str) -> Vec<Setting> {
        match self.tree.host_define(name) {
            _ if name.to_uppercase().split('_').any(|word| OTHER_TARGETS.contains(&word)) => {
                Vec::new()
            }
            Some(HostDefine { value: Some(value), file, .. }) => {
                vec![Setting::Define {
                    text: format!("{name}={value}"),
                    origin: Some(relative(self.root, file)),
                }]
            }
            _ => likely_values(analysis, name)
                .into_iter()
                .map(|value| Setting::guess(format!("{name}={value}")))
                .collect(),
        }
    }
}
