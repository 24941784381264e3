//! Finds what a project's programs need, by analysing them and mending one lack at a time.

mod draft;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use wavelens_analysis::diagnostic::{Change, Diagnostic, Missing, SettingChange, Severity};
use wavelens_analysis::rules::looks_like_macro;
use wavelens_analysis::text::sym;

use self::draft::{Define, Draft};
use crate::disk::{Files, is_opencl, is_source};
use crate::project::{Analysis, AnalysisRequest, Project, declaring_files};
use crate::settings::Layer;

const MOST_ROUNDS: usize = 40;

pub struct Drafted {
    pub draft: Draft,
    pub tried: usize,
    pub clean: usize,
}

struct Drafter<'a> {
    project: Project,
    root: &'a Path,
    /// For each name after a `-D` in the host's code: its value if that is written out, and the file.
    from_host: FxHashMap<String, (Option<String>, String)>,
    draft: Draft,
}

/// `on_progress` gets how many programs are done, and how many there are.
pub fn draft_settings(root: &Path, on_progress: impl Fn(usize, usize)) -> Drafted {
    let project = Project::new(Files::settled(), 256 << 20);
    project.folders.write().push(root.into());
    let tree = project.tree(root);
    let mut drafter =
        Drafter { project, root, from_host: FxHashMap::default(), draft: Draft::default() };
    let option = Regex::new(r#"-D ?([A-Za-z_][A-Za-z0-9_]*)(?:=([^\s"'\\]*))?"#)
        .expect("the pattern is valid");
    for (path, text) in tree.texts().filter(|(path, _)| !is_opencl(path)) {
        for hit in option.captures_iter(&text) {
            let value = hit.get(2).map_or("1", |value| value.as_str());
            let value = Some(value.to_owned())
                .filter(|value| !value.is_empty() && !value.contains(['%', '{', '$']));
            let file = drafter.relative(path);
            let known = drafter.from_host.entry(hit[1].into()).or_insert((None, file.clone()));
            if known.0.is_none() && value.is_some() {
                *known = (value, file);
            }
        }
    }

    let programs = tree
        .sources()
        .filter(|path| is_opencl(path) && !tree.is_included(path))
        .cloned()
        .collect_vec();
    for (done, program) in programs.iter().enumerate() {
        on_progress(done, programs.len());
        let _ = (0..MOST_ROUNDS).all(|_| drafter.mend(program));
    }
    let clean = programs
        .iter()
        .filter(|program| drafter.errors(program).is_some_and(|(_, errors)| errors.is_empty()))
        .count();
    Drafted { draft: drafter.draft, tried: programs.len(), clean }
}

impl Drafter<'_> {
    fn relative(&self, path: &Path) -> String {
        let relative =
            path.strip_prefix(self.root).unwrap_or(path).to_string_lossy().replace('\\', "/");
        if relative.is_empty() { ".".into() } else { relative }
    }

    fn errors(&self, program: &Path) -> Option<(Analysis, Vec<Diagnostic>)> {
        let layer = Layer {
            settings: Arc::new(self.draft.settings(&self.relative(program))),
            folder: self.root.into(),
        };
        let request =
            AnalysisRequest::new(program, self.project.files.read_once(program).ok()?, vec![layer]);
        let analysis = self
            .project
            .analyse(&AnalysisRequest { includer: Some(request.focus.path.clone()), ..request });
        let errors = analysis
            .rule_diagnostics(&self.project)
            .iter()
            .filter(|found| found.severity == Severity::Error)
            .cloned()
            .collect();
        Some((analysis, errors))
    }

    /// Adds one thing that the program lacks, and returns whether there was one.
    fn mend(&mut self, program: &Path) -> bool {
        let Some((analysis, errors)) = self.errors(program) else { return false };
        errors.iter().any(|error| self.mend_error(program, &analysis, error))
            || self.define_tested(&analysis)
    }

    fn mend_error(&mut self, program: &Path, analysis: &Analysis, error: &Diagnostic) -> bool {
        let changes = error.fixes.iter().filter_map(|fix| {
            if let Change::Setting(change) = &fix.change { Some(change) } else { None }
        });
        let needed = changes.clone().find_map(|change| {
            if let SettingChange::Standard(standard) = change { Some(*standard) } else { None }
        });
        match &error.missing {
            None => {
                needed > self.draft.standard
                    && self.draft.standard.replace(needed.unwrap_or_default()) != needed
            }
            Some(Missing::Include(name)) => self.find_include(program, name),
            Some(Missing::Name(name)) => {
                let others = changes.filter_map(|change| {
                    if let SettingChange::Define(name) = change {
                        Some(name.as_str())
                    } else {
                        None
                    }
                });
                [&**name].into_iter().chain(others).any(|name| self.supply(program, analysis, name))
            }
        }
    }

    fn find_include(&mut self, program: &Path, name: &str) -> bool {
        let add = |list: &mut Vec<String>, item: String| {
            (!list.contains(&item)).then(|| list.push(item)).is_some()
        };
        if let Some(folder) = self.project.folders_having(name, program).first() {
            let folder = self.relative(folder);
            return add(&mut self.draft.include_paths, folder);
        }
        // A computed include whose folder is a macro that nobody defined.
        match name.split_once('/').filter(|(folder, _)| looks_like_macro(folder)) {
            Some((folder, _)) => self.guess(folder, format!("{folder}=.")),
            None => add(&mut self.draft.ignored_includes, name.into()),
        }
    }

    fn supply(&mut self, program: &Path, analysis: &Analysis, name: &str) -> bool {
        let tokens = analysis
            .program
            .files()
            .map(|file| &file.lexed().tokens)
            .flat_map(|tokens| tokens.windows(3));
        let uses = tokens.filter(|around| around[1].symbol.text() == name).collect_vec();
        let is_guard = uses.iter().any(|around| matches!(around[0].symbol, sym::IFDEF));
        if uses
            .iter()
            .any(|around| around[0].symbol == sym::INCLUDE && around[2].symbol == sym::L_PAREN)
        {
            // Such a macro turns a path into a string, after expanding the macros in it.
            let inner = format!("{name}_QUOTED");
            return self.guess(&inner, format!("{inner}(x)=#x"))
                | self.guess(name, format!("{name}(x)={inner}(x)"));
        }
        if !self.from_host.contains_key(name) && !is_guard && self.add_prelude(program, name) {
            return true;
        }
        let precedes_name = |around: &&[wavelens_analysis::text::Token]| {
            around[2].is_name() && !around[2].starts_line()
        };
        let is_pointee = |around: &&[wavelens_analysis::text::Token]| {
            around[2].symbol == sym::STAR
                && around[0].symbol.is_keyword()
                && around[0].symbol != sym::RETURN
        };
        let is_called = uses.iter().any(|around| around[2].symbol == sym::L_PAREN);
        let guess = match uses.iter().any(|around| precedes_name(around) || is_pointee(around)) {
            true if name.contains("IDX") || name.contains("INDEX") => "int",
            true => "float",
            false if name.contains("GROUP") || name.contains("LOCAL_SIZE") => "64",
            false => "1",
        };
        (self.from_host.contains_key(name) || looks_like_macro(name) && !is_called)
            && self.guess(name, format!("{name}={guess}"))
    }

    fn add_prelude(&mut self, program: &Path, name: &str) -> bool {
        // Another program that happens to define the same macro is no prelude.
        let is_library = |file: &PathBuf| {
            !looks_like_macro(name)
                || is_source(file)
                    && !crate::disk::read_text(file).is_ok_and(|text| text.contains("kernel void"))
        };
        let Some(file) = declaring_files(&self.project, name, program).into_iter().find(is_library)
        else {
            return false;
        };
        let (program, file) = (self.relative(program), self.relative(&file));
        let preludes = self.draft.preludes.entry(program).or_default();
        // What a prelude needs in turn goes before it.
        (!preludes.contains(&file)).then(|| preludes.insert(0, file)).is_some()
    }

    /// Defines a name as the host does or, failing that, as `guess`.
    fn guess(&mut self, name: &str, guess: String) -> bool {
        let define = match self.from_host.get(name) {
            Some((Some(value), file)) if !guess.contains('(') => {
                Define { text: format!("{name}={value}"), origin: Some(file.clone()) }
            }
            _ => Define { text: guess, origin: None },
        };
        !self.draft.defines.contains_key(name)
            && self.draft.defines.insert(name.into(), define).is_none()
    }

    /// An undefined name in `#if` is no error, but if the host gives it a value, that matters.
    fn define_tested(&mut self, analysis: &Analysis) -> bool {
        let expanded = &analysis.program.active().expanded;
        let undefined =
            expanded.tests.iter().filter(|test| test.definition.is_none() && !test.is_undef);
        let is_value = |test: &&wavelens_analysis::preprocess::MacroTest| {
            let before = expanded
                .source(test.name.file)
                .line_before(test.name.offset)
                .trim_end_matches([' ', '\t', '(']);
            !before.ends_with("def") && !before.ends_with("defined")
        };
        let names = undefined
            .filter(is_value)
            .map(|test| test.name.symbol.text())
            .filter(|name| self.from_host.contains_key(&**name))
            .collect_vec();
        names.into_iter().any(|name| self.guess(&name, format!("{name}=1")))
    }
}
