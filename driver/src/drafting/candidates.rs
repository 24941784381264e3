//! What might mend one of a program's errors.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use wavelens_analysis::diagnostic::{Change, Diagnostic, Missing, SettingChange};
use wavelens_analysis::preprocess::MacroTest;
use wavelens_analysis::rules::looks_like_macro;
use wavelens_analysis::text::{Token, TokenKind, sym};

use super::setting::Setting;
use crate::disk::{is_opencl, read_text};
use crate::project::{Analysis, Project, declaring_files};

/// A macro with one of these words in its name picks the code for something other than an AMD GPU.
const OTHER_TARGETS: [&str; 9] =
    ["CPU", "NVIDIA", "NV", "CUDA", "INTEL", "APPLE", "METAL", "HIP", "POCL"];

pub struct Candidates<'a> {
    project: &'a Project,
    root: &'a Path,
    /// For each name after a `-D` in the host's code: its value if that is written out, and the file.
    from_host: FxHashMap<String, (Option<String>, String)>,
}

pub fn relative(root: &Path, path: &Path) -> String {
    let relative = path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/");
    if relative.is_empty() { ".".into() } else { relative }
}

impl<'a> Candidates<'a> {
    pub fn new(project: &'a Project, root: &'a Path) -> Self {
        let option = Regex::new(r#"-D ?([A-Za-z_][A-Za-z0-9_]*)(?:=([^\s"'\\]*))?"#)
            .expect("the pattern is valid");
        let (tree, mut from_host) = (project.tree(root), FxHashMap::default());
        for (path, text) in tree.texts().filter(|(path, _)| !is_opencl(path)) {
            for hit in option.captures_iter(&text) {
                let value = hit.get(2).map_or("1", |value| value.as_str());
                let value = Some(value.to_owned())
                    .filter(|value| !value.is_empty() && !value.contains(['%', '{', '$']));
                let known = from_host.entry(hit[1].into()).or_insert((None, relative(root, path)));
                if known.0.is_none() && value.is_some() {
                    *known = (value, relative(root, path));
                }
            }
        }
        Self { project, root, from_host }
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
        let expanded = &analysis.program.active().expanded;
        let undefined =
            expanded.tests.iter().filter(|test| test.definition.is_none() && !test.is_undef);
        let is_likely = |test: &&MacroTest| {
            let site = expanded.resolve(expanded.site(&test.name));
            self.from_host.contains_key(site.text())
                || site.file.text[site.end as usize..].trim_start().starts_with("==")
        };
        let names = undefined
            .filter(is_likely)
            .map(|test| test.name.symbol.text())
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
        let is_from_host = self.from_host.contains_key(name);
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
        let has_word =
            |words: &[&str]| name.to_uppercase().split('_').any(|word| words.contains(&word));
        let uses = uses(analysis, name);
        let values = match self.from_host.get(name) {
            _ if has_word(&OTHER_TARGETS) => Vec::new(),
            Some((Some(value), file)) => {
                return vec![Setting::Define {
                    text: format!("{name}={value}"),
                    origin: Some(file.clone()),
                }];
            }
            _ if is_type(&uses) => {
                vec![if has_word(&["IDX", "INDEX", "INT"]) { "int" } else { "float" }.into()]
            }
            _ => {
                // The program says which values it is written for.
                let compared = uses.iter().filter(|around| {
                    around[2].symbol.text() == "==" && around[3].kind == TokenKind::Number
                });
                let usual = if has_word(&["GROUP", "WORKGROUP", "LOCAL"]) { "64" } else { "1" };
                let compared = compared
                    .map(|around| String::from(around[3].symbol.text()))
                    .filter(|value| value != "0");
                compared.unique().take(4).chain([usual.into()]).collect()
            }
        };
        values.into_iter().map(|value: String| Setting::guess(format!("{name}={value}"))).collect()
    }
}

/// Each use of `name`, with the token before it and the two after it.
fn uses<'a>(analysis: &'a Analysis, name: &str) -> Vec<&'a [Token]> {
    let tokens = analysis.program.files().flat_map(|file| file.lexed().tokens.windows(4));
    tokens.filter(|around| around[1].symbol.text() == name).collect()
}

/// Whether something is declared with it, and nothing is computed from it.
fn is_type(uses: &[&[Token]]) -> bool {
    let declares = |around: &&[Token]| {
        let is_qualified = around[0].symbol.is_keyword() && around[0].symbol != sym::RETURN;
        around[2].is_name() && !around[2].starts_line()
            || is_qualified && around[2].symbol == sym::STAR
    };
    let is_operand = |around: &&[Token]| {
        let is_among =
            |token: &Token, signs: &str| signs.split(' ').any(|sign| token.symbol.text() == sign);
        is_among(&around[0], "+ - * / % < <= >= == != << >> [ if elif")
            || !around[2].starts_line() && is_among(&around[2], "+ - / % < > <= >= == != << >> ]")
    };
    uses.iter().any(declares) && !uses.iter().any(is_operand)
}
