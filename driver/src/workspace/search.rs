//! Looks for a name in the files of the workspace, open or not.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::ide::{Entity, FileView, match_quality};
use wavelens_analysis::text::SourceFile;

use super::document::{Document, DocumentKind, Documents};
use super::editor_settings::EditorSettings;
use super::index::Index;
use super::outline::Indexed;
use crate::disk::canonical;
use crate::editing::{has_saved_includer, reads};
use crate::pipeline::Snapshot;
use crate::project::{Analysis, Project};

pub struct Search<'a> {
    pub(super) project: &'a Project,
    pub(super) documents: &'a Documents,
    pub(super) index: &'a Index,
    pub(super) settings: EditorSettings,
}

impl Search<'_> {
    /// Gives `read` a file within its program, whether or not it is open.
    pub fn with_file<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&Analysis, FileView) -> T,
    ) -> Option<T> {
        let snapshot = match self.documents.at(path) {
            Some(document) => document.current(),
            None => {
                let focus = self.project.files.read_once(path).ok()?;
                Snapshot::new(0, self.settings.request(self.project, path, focus))
            }
        };
        let analysis = Some(snapshot.analyse(self.project))
            .filter(|analysis| !analysis.settings.is_excluded)?;
        Some(read(analysis, analysis.program.view(&analysis.focus.path)?))
    }

    /// Calls `look` for each file that may use `entity`, those of its own program first.
    pub fn uses<T: Send>(
        &self,
        analysis: &Analysis,
        here: FileView,
        entity: &Entity,
        look: impl Fn(FileView) -> T + Sync,
    ) -> Vec<T> {
        if !entity.is_shared() {
            return vec![look(here)];
        }
        let program = &analysis.program;
        let mentions = |file: &&Arc<SourceFile>| {
            file.path == here.source().path || file.text.contains(entity.name.text())
        };
        let views = program.files().filter(mentions).filter_map(|file| program.view(&file.path));
        let mut found: Vec<T> = views.map(&look).collect();

        // What a program's own file declares is seen by no other, unless that file is part of one.
        let is_private = |home: &Path| {
            home == program.main.path
                && analysis.settings.program.is_empty()
                && program.profile.options.preludes.is_empty()
                && !self.project.is_part(home)
        };
        if entity.homes().is_empty() || !entity.homes().into_iter().all(is_private) {
            let mut others = self.files_mentioning(entity.name.text(), &analysis.focus.path);
            others.retain(|path| program.view(path).is_none());
            found.par_extend(
                others.par_iter().filter_map(|path| self.with_file(path, |_, view| look(view))),
            );
        }
        found
    }

    /// The files of the project around `near` that may use `name`.
    fn files_mentioning(&self, name: &str, near: &Path) -> Vec<PathBuf> {
        let open = self.documents.of_kind(Document::is_program).into_iter();
        let open = open.filter(|snapshot| snapshot.source().text.contains(name));
        let mut roots = self.project.folders.read().clone();
        let root = self.project.root(near);
        roots.extend((!roots.iter().any(|folder| root.starts_with(folder))).then_some(root));
        let trees = roots.iter().map(|root| self.project.tree(root)).collect_vec();
        let saved = trees
            .iter()
            .flat_map(|tree| tree.sources())
            .filter(|path| self.index.mentions(path, name));
        let open = open.map(|snapshot| snapshot.source().path.clone());
        open.chain(saved.map(|path| canonical(path))).unique().collect()
    }

    /// Whether `symbols` has little to do.
    pub fn has_few_symbols(&self) -> bool {
        let is_listed =
            |document: &Arc<Document>| document.symbols.lock().0 == document.current().revision;
        self.index.file_count() <= 100 && self.documents.all().iter().all(is_listed)
    }

    /// The symbols that match `query`, the best first.
    pub fn symbols(&self, query: &str) -> Vec<(Arc<Path>, Indexed)> {
        const MOST_SYMBOLS: usize = 100;
        let mut found = Vec::new();
        let mut consider = |path: &Path, symbols: &[Indexed]| {
            let path = LazyCell::new(|| Arc::<Path>::from(path));
            for symbol in symbols {
                if let Some(quality) = match_quality(query, &symbol.name) {
                    let rank = (
                        quality,
                        !symbol.is_definition,
                        symbol.name.len(),
                        symbol.name.clone(),
                        path.clone(),
                    );
                    found.push((rank, symbol.clone()));
                }
            }
        };
        let mut open = Vec::new();
        for document in self.documents.all().iter().filter(|document| document.is_program()) {
            let (snapshot, mut listed) = (document.current(), document.symbols.lock());
            if listed.0 != snapshot.revision {
                *listed =
                    (snapshot.revision, self.index.symbols_of(snapshot.analyse(self.project)));
            }
            consider(&snapshot.source().path, &listed.1);
            open.push(snapshot.source().path.as_os_str().to_owned());
        }
        let unopened = self
            .index
            .files
            .iter()
            .filter(|entry| !open.iter().any(|path| path == entry.key().as_os_str()));
        unopened.for_each(|entry| consider(entry.key(), &entry.symbols));
        let best =
            found.into_iter().k_smallest_by(MOST_SYMBOLS, |first, second| first.0.cmp(&second.0));
        best.map(|((.., path), symbol)| (path, symbol)).collect()
    }

    pub fn includer_of(&self, header: &Path) -> Option<Includer> {
        let request_for = |named: &Path, text| self.settings.request(self.project, named, text);
        if has_saved_includer(self.project, header, &request_for) {
            return Some(Includer::Saved);
        }
        let open = self.documents.of_kind(|document| document.kind == DocumentKind::OpenCl);
        let mut programs = open.iter().map(|snapshot| snapshot.analyse(self.project));
        let includer = programs.find(|analysis| reads(self.project, analysis, header))?;
        Some(Includer::Open(includer.program.main.path.clone()))
    }
}

/// What makes a header part of an OpenCL program.
pub enum Includer {
    Saved,
    /// Only this open document's text, so that a search of the disk would not find it.
    Open(PathBuf),
}
