//! Searches the project for what a program lacks: the folder of an include, or a file with a name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Change, Diagnostic, Fix, Missing, SettingChange};
use wavelens_analysis::semantic::DeclFlags;
use wavelens_analysis::text::{FileId, OwnedSymbol, SourceFile};
use wavelens_analysis::{Program, uncancelled};

use super::damage::redefinitions;
use super::{Analysis, AnalysisRequest, Project};
use crate::disk::{is_opencl, read_text};

const MOST_OFFERED: usize = 3;

impl Project {
    /// The folders from which `name` could be included.
    pub fn folders_having(&self, name: &str, near: &Path) -> Vec<PathBuf> {
        let name = PathBuf::from(name.replace('\\', "/"));
        let tail: PathBuf = name
            .components()
            .filter(|part| matches!(part, std::path::Component::Normal(_)))
            .collect();
        let tree = self.tree(&self.root(near));
        let found = tree.sources().filter(|path| path.ends_with(&tail));
        let folders = found
            .filter_map(|path| path.ancestors().nth(tail.iter().count()))
            .filter(|folder| folder.join(&name).is_file());
        folders.map(PathBuf::from).take(MOST_OFFERED).collect()
    }

    /// The diagnostic's own fixes, after those that take a search to find.
    pub fn fixes(&self, analysis: &Analysis, diagnostic: &Diagnostic) -> Vec<Fix> {
        let (main, root) = (&analysis.program.main.written_path(), self.root(&analysis.focus.path));
        let shown = |path: &Path| {
            path.strip_prefix(&root)
                .ok()
                .filter(|rest| *rest != Path::new(""))
                .unwrap_or(Path::new("."))
                .display()
                .to_string()
        };
        let fix = |title: String, change| Fix { title, change: Change::Setting(change) };
        let found = match &diagnostic.missing {
            None => Vec::new(),
            Some(Missing::Include(name)) => {
                let add = |folder: PathBuf| {
                    fix(
                        format!("Add `{}` to the include paths in wavelens.toml", shown(&folder)),
                        SettingChange::IncludeFolder(folder),
                    )
                };
                self.folders_having(name, main).into_iter().map(add).collect()
            }
            Some(Missing::Name(name)) => {
                let add = |prelude: PathBuf| {
                    fix(
                        format!(
                            "Add `{}` as a prelude of `{}` in wavelens.toml",
                            shown(&prelude),
                            shown(main)
                        ),
                        SettingChange::Prelude { prelude, program: main.clone() },
                    )
                };
                let files = declaring_files(self, name, main).into_iter();
                files.filter(|file| self.helps_as_prelude(analysis, file, name)).map(add).collect()
            }
        };
        let (edits, settings): (Vec<_>, Vec<_>) = diagnostic
            .fixes
            .iter()
            .cloned()
            .partition(|fix| matches!(fix.change, Change::Edits(_)));
        [edits, found, settings].concat()
    }

    /// Whether `name` is declared with it, and nothing of the program's own is defined twice. What the
    /// prelude lacks in turn is left to the next fix.
    fn helps_as_prelude(&self, analysis: &Analysis, file: &Path, name: &str) -> bool {
        let (main, mut profile) = (&analysis.program.main, analysis.program.profile.clone());
        Arc::make_mut(&mut profile)
            .options
            .preludes
            .push((file.to_string_lossy().into(), PathBuf::new()));
        let view = self.view();
        let (program, found) = uncancelled(|cancellation| {
            let program =
                Program::analyse(main.clone(), profile.clone(), &view, &self.cache, cancellation)?;
            let found = program.diagnostics(&main.path, &view, cancellation)?;
            Ok((program, found))
        });
        let is_lacking = |found: &Diagnostic| matches!(&found.missing, Some(Missing::Name(lacking)) if &**lacking == name);
        !found.iter().any(is_lacking)
            && redefinitions(program.active()) <= redefinitions(analysis.program.active())
    }
}

/// The project's files, other than `main`, that declare or define `name` at file scope.
pub fn declaring_files(project: &Project, name: &str, main: &Path) -> Vec<PathBuf> {
    const MOST_ANALYSED: usize = 40;
    let held = OwnedSymbol::new(name);
    let symbol = held.symbol();
    let tree = project.tree(&project.root(main));
    // Headers and neighbours are likelier than other programs.
    let others = tree
        .sources()
        .filter(|path| *path != main)
        .sorted_by_key(|path| (is_opencl(path), path.parent() != main.parent()));
    let mentioning = others.filter_map(|path| {
        Some(SourceFile::new(path, read_text(path).ok().filter(|text| text.contains(name))?))
    });
    let declares = |source: &Arc<SourceFile>| {
        let request = AnalysisRequest {
            includer: Some(source.path.clone()),
            ..AnalysisRequest::new(&source.path, source.clone(), Vec::new())
        };
        let analysis = project.analyse(&request);
        let unit = analysis.program.active();
        let mut decls = unit
            .globals
            .decls
            .iter()
            .filter(|decl| decl.name == Some(symbol) && decl.is(DeclFlags::FILE_SCOPE));
        let mut macros =
            unit.expanded.macros.iter().filter(|definition| definition.name.symbol == symbol);
        decls.any(|decl| unit.item_span(decl.item).file == FileId::MAIN)
            || macros.any(|definition| definition.name.file == FileId::MAIN)
    };
    mentioning
        .take(MOST_ANALYSED)
        .filter(declares)
        .take(MOST_OFFERED)
        .map(|source| source.path.clone())
        .collect()
}
