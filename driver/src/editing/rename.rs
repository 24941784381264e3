//! Renames across a workspace, completely or not at all. It trusts no index and no cache.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::ide::{Entity, Renamed};
use wavelens_analysis::text::FileRange;

use super::RequestFor;
use super::scan::{Scanner, Start};
use crate::disk::{Coverage, canonical, is_source, walk};
use crate::project::{Analysis, AnalysisRequest, Project};

pub struct Renamer<'a> {
    pub project: &'a Project,
    /// The files that the editor has open as OpenCL.
    pub open_programs: Vec<PathBuf>,
    pub request_for: &'a RequestFor<'a>,
}

/// A written name, by its file and offset.
type Spot = (PathBuf, u32);

fn spot(range: &FileRange) -> Spot {
    (range.file.path.clone(), range.start)
}

fn place(range: &FileRange) -> String {
    format!("{}:{}", range.file.path.display(), range.line().number())
}

/// What one program makes of the rename.
struct Outcome {
    main: PathBuf,
    files: Vec<PathBuf>,
    /// Whether it read a file that declares the entity.
    has_entity: bool,
    renamed: Renamed,
}

impl Outcome {
    fn of(analysis: &Analysis, entity: &Entity, new_name: &str) -> Result<Self, String> {
        let (program, homes) = (&analysis.program, entity.homes());
        if program.active().expanded.abandoned {
            return Err(format!(
                "{} cannot be searched: it is past a limit",
                program.main.path.display()
            ));
        }
        let files = program.files().map(|file| file.path.clone()).collect_vec();
        Ok(Self {
            main: program.main.path.clone(),
            has_entity: homes.iter().any(|home| program.view(home).is_some()),
            renamed: program.active().rename(entity, new_name)?,
            files: files.into_iter().filter(|path| program.view(path).is_some()).collect(),
        })
    }
}

impl Renamer<'_> {
    /// Every place of the name at `offset` in the request, or why they cannot all be found.
    pub fn rename(
        &self,
        request: &AnalysisRequest,
        offset: u32,
        new_name: &str,
    ) -> Result<Vec<FileRange>, String> {
        let project = self.fresh_project();
        let analysis = project.analyse(&request.afresh());
        let view =
            analysis.program.view(&request.focus.path).ok_or("there is nothing to rename here")?;
        let entity = view.prepare_rename(offset)?.entity;
        let first = Outcome::of(&analysis, &entity, new_name)?;

        let files = all_files(&project, &request.focus.path)?;
        let scanner = Scanner::new(&project, &files, entity.name.text());
        let starts = scanner.starts(&self.open_programs, self.request_for)?;
        let outcomes = self.rename_in_programs(&project, &starts, first, &entity, new_name)?;
        let changed = outcomes.iter().flat_map(|it| &it.renamed.changed);
        let changed = changed.unique_by(|range| spot(range)).cloned().collect_vec();

        check_agreement(&changed, &outcomes)?;
        check_unread(&project, &scanner, &starts, &outcomes, &entity)?;
        for file in changed.iter().map(|range| &range.file).unique_by(|file| &file.path) {
            let layers = (self.request_for)(&file.path, file.clone()).layers;
            if project.view().settings(&file.path, &layers).is_excluded {
                let (path, name) = (file.path.display(), &entity.name);
                return Err(format!("{path} uses `{name}`, but the settings exclude it"));
            }
        }
        Ok(changed)
    }

    fn fresh_project(&self) -> Project {
        let project = Project::new(self.project.files.frozen(), 32 << 20);
        project.folders.write().clone_from(&self.project.folders.read());
        project
    }

    /// Analyses each program that may read a file which changes, until no more files change.
    fn rename_in_programs(
        &self,
        project: &Project,
        starts: &[Start],
        first: Outcome,
        entity: &Entity,
        new_name: &str,
    ) -> Result<Vec<Outcome>, String> {
        let opencl = starts.iter().filter(|start| start.is_opencl);
        let parts: BTreeSet<&PathBuf> = opencl
            .flat_map(|start| {
                let path = canonical(&start.named);
                start.reach.iter().filter(move |file| **file != path)
            })
            .collect();
        let is_whole = |start: &Start| start.is_opencl && !parts.contains(&canonical(&start.named));
        let analyse = |start: &&Start| {
            let source = project.files.read_once(&start.named);
            let source = source.map_err(|error| {
                format!("{} cannot be searched: {error}", start.named.display())
            })?;
            let mut request = (self.request_for)(&start.named, source);
            let settings = project.view().settings(&request.focus.path, &request.layers);
            request.includer = Some(settings.program.last().unwrap_or(&request.focus.path).clone());
            Outcome::of(&project.analyse(&request), entity, new_name)
        };

        let mut pending =
            starts.iter().filter(|it| it.is_opencl || is_source(&it.named)).collect_vec();
        let mut outcomes = vec![first];
        loop {
            let changed = outcomes.iter().flat_map(|it| &it.renamed.changed);
            let changed: BTreeSet<&Path> = changed.map(|range| &*range.file.path).collect();
            let read: BTreeSet<&PathBuf> = outcomes.iter().flat_map(|it| &it.files).collect();
            let is_affected = |start: &Start| {
                start.is_opencl && start.has_computed
                    || changed.iter().any(|it| start.reach.contains(*it))
            };
            // A part means little by itself, so it is read alone only if no program has read it.
            let mut batch =
                pending.extract_if(.., |it| is_whole(it) && is_affected(it)).collect_vec();
            if batch.is_empty() {
                pending.retain(|it| is_whole(it) || !read.contains(&canonical(&it.named)));
                let affected = pending.iter().enumerate().filter(|(_, it)| is_affected(it));
                let widest = affected.max_by_key(|(_, it)| it.reach.len()).map(|(index, _)| index);
                let Some(index) = widest else { return Ok(outcomes) };
                batch.push(pending.remove(index));
            }
            outcomes.extend(batch.par_iter().map(analyse).collect::<Result<Vec<_>, _>>()?);
        }
    }
}

/// Hidden and ignored ones too: a program is no less broken for being out of git's sight.
fn all_files(project: &Project, focus: &Path) -> Result<Vec<PathBuf>, String> {
    let mut roots = project.folders.read().clone();
    roots.push(project.root(focus));
    roots.sort();
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    let mut files = Vec::new();
    for root in roots {
        let found = walk(&root, Coverage::Everything);
        if let Some(gap) = found.gaps.first() {
            return Err(format!("not every file can be searched: {gap}"));
        }
        files.extend(found.files);
    }
    Ok(files)
}

/// A name in a header that several programs share may mean something else in some of them.
fn check_agreement(changed: &[FileRange], outcomes: &[Outcome]) -> Result<(), String> {
    let changed: BTreeSet<Spot> = changed.iter().map(spot).collect();
    for Outcome { main, renamed, .. } in outcomes {
        if let Some(range) = renamed.namesakes.iter().find(|it| changed.contains(&spot(it))) {
            let (name, main) = (range.text(), main.display());
            return Err(format!(
                "the `{name}` at {} stands for something else in {main}",
                place(range)
            ));
        }
    }
    Ok(())
}

/// Fails if the name is written where it may mean the entity, and no analysis could tell.
fn check_unread(
    project: &Project,
    scanner: &Scanner,
    starts: &[Start],
    outcomes: &[Outcome],
    entity: &Entity,
) -> Result<(), String> {
    let (homes, name) = (entity.homes(), &entity.name);
    let with_entity = outcomes.iter().filter(|outcome| outcome.has_entity);
    let understood: BTreeSet<&PathBuf> = with_entity.flat_map(|outcome| &outcome.files).collect();
    let decided =
        outcomes.iter().flat_map(|it| it.renamed.changed.iter().chain(&it.renamed.namesakes));
    let decided: BTreeSet<Spot> = decided.map(spot).collect();
    let mut seen = BTreeSet::new();
    let reaching = starts.iter().filter(|it| homes.iter().any(|home| it.reach.contains(*home)));
    for start in reaching.sorted_by_key(|start| !start.is_opencl) {
        let unread =
            start.reach.iter().filter(|path| !understood.contains(path) && seen.insert(*path));
        for source in
            unread.filter(|it| scanner.mentions(it)).filter_map(|it| project.files.read(it))
        {
            let written =
                source.lexed().tokens.iter().filter(|token| token.symbol == name.symbol());
            let mut ranges = written.map(|token| source.token_at(token.offset));
            if let Some(range) = ranges.find(|range| !decided.contains(&spot(range))) {
                let cause = match start.is_opencl || is_source(&start.named) {
                    true => "an include that would tell is missing or inactive",
                    false => "it is in the host's code, which is not renamed",
                };
                return Err(format!(
                    "the `{name}` at {} may be this one, but {cause}",
                    place(&range)
                ));
            }
        }
    }
    Ok(())
}
