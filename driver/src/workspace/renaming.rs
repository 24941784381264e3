//! Renames in files and in hosts' strings, and with a kernel the strings that ask for it.

use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::text::FileRange;

use super::document::DocumentKind;
use super::search::Search;
use crate::editing::Renamer;
use crate::pipeline::Snapshot;

/// In a warning.
const MOST_PLACES: usize = 8;

pub struct Renaming {
    /// In the files that the user sees.
    pub ranges: Vec<FileRange>,
    /// What is left for the user to change.
    pub warning: Option<String>,
}

fn place(range: &FileRange) -> String {
    format!("{}:{}", range.file.name(), range.written().line().number())
}

impl Search<'_> {
    /// Every place of the name at `offset`, or why they cannot all be found.
    pub fn rename(
        &self,
        snapshot: &Snapshot,
        offset: u32,
        new_name: &str,
    ) -> Result<Renaming, String> {
        let analysis = snapshot.analyse(self.project);
        let view =
            analysis.program.view(&analysis.focus.path).ok_or("there is nothing to rename here")?;
        let target = view.prepare_rename(offset)?;
        let mut ranges = match () {
            _ if analysis.focus.origin().is_some() => {
                self.rename_in_strings(snapshot, &target.range, new_name)?
            }
            _ if target.entity.is_shared() => {
                let open = self.documents.of_kind(|document| document.kind == DocumentKind::OpenCl);
                let renamer = Renamer {
                    project: self.project,
                    open_programs: open
                        .iter()
                        .map(|snapshot| snapshot.source().path.clone())
                        .collect(),
                    request_for: &|named, source| {
                        self.settings.request(self.project, named, source)
                    },
                };
                renamer.rename(&snapshot.request, offset, new_name)?
            }
            _ => view.rename(&target.entity, new_name)?,
        };
        let uses = view
            .kernel_definition_at(offset)
            .map(|kernel| self.project.uses_of_kernel(&kernel, &snapshot.request));
        let (uses, old) = (uses.unwrap_or_default(), target.entity.name);
        let root = self.project.root(&analysis.focus.written_path());
        let in_project = |range: &FileRange| {
            let path = range.file.path.strip_prefix(&root).unwrap_or(&range.file.path);
            format!("{}:{}", path.display(), range.line().number())
        };
        let mut unsure =
            uses.possible.iter().chain(&uses.unexplained).map(in_project).collect_vec();
        if let more @ 1.. = unsure.len().saturating_sub(MOST_PLACES) {
            unsure.splice(MOST_PLACES.., [format!("{more} more")]);
        }
        let unsure = unsure.join(", ");
        let warning = match () {
            _ if !unsure.is_empty() => Some(format!(
                "\"{old}\" may name this kernel in {unsure}, and is not changed there."
            )),
            _ if target.is_kernel && uses.certain.is_empty() => Some(format!(
                "Host programs look kernels up by name: change \"{old}\" to \"{new_name}\" where yours calls clCreateKernel."
            )),
            _ => None,
        };
        ranges.extend(uses.certain);
        Ok(Renaming { ranges, warning })
    }

    /// `kernel` is the name in its definition, which need not be in an open file.
    pub fn rename_kernel(&self, kernel: &FileRange, new_name: &str) -> Result<Renaming, String> {
        let (written, at) = (kernel.written(), kernel.start);
        let request = self.settings.request(self.project, &written.file.path, written.file.clone());
        let request = match kernel.file.origin() {
            None => request,
            Some(_) => {
                let programs = self.project.programs_in(
                    &self.project.read_host(&written.file, &mut Default::default()),
                    &request,
                );
                programs
                    .into_iter()
                    .find(|program| program.focus.path == kernel.file.path)
                    .ok_or("the host has changed; try again")?
            }
        };
        self.rename(&Snapshot::new(0, request), at, new_name)
    }

    /// Programs may share a string, so a name that changes in one is renamed in each that has it.
    fn rename_in_strings(
        &self,
        snapshot: &Snapshot,
        name: &FileRange,
        new_name: &str,
    ) -> Result<Vec<FileRange>, String> {
        let written = name.written();
        let request = crate::project::AnalysisRequest {
            focus: written.file.clone(),
            ..snapshot.request.afresh()
        };
        let programs = self
            .project
            .programs_in(&self.project.read_host(&written.file, &mut Default::default()), &request);
        let programs: Vec<Arc<Snapshot>> =
            programs.into_iter().map(|program| Snapshot::new(0, program)).collect();
        let (mut found, mut done, mut next) = (vec![written], vec![Vec::new(); programs.len()], 0);
        while let Some(spot) = found.get(next).cloned() {
            next += 1;
            for (program, done) in
                programs.iter().zip(&mut done).filter(|(_, done)| !done.contains(&spot))
            {
                let Some(offset) =
                    program.source().origin().and_then(|origin| origin.code_offset(spot.start))
                else {
                    continue;
                };
                let analysis = program.analyse(self.project);
                let view = analysis
                    .program
                    .view(&analysis.focus.path)
                    .ok_or("there is nothing to rename here")?;
                let unsure = |_| {
                    format!(
                        "the `{}` at {} has no known meaning in another of the host's programs",
                        spot.text(),
                        place(&spot)
                    )
                };
                let entity = view.prepare_rename(offset).map_err(unsure)?.entity;
                for range in view.rename(&entity, new_name)? {
                    let spelt = range.written();
                    if range.file.origin().is_none()
                        || entity.homes().iter().any(|home| *home != analysis.focus.path)
                    {
                        return Err(format!(
                            "`{}` comes from a file that other programs may include",
                            entity.name
                        ));
                    } else if spelt.text() != range.text() {
                        return Err(format!(
                            "the host puts the `{}` at {} together",
                            entity.name,
                            place(&range)
                        ));
                    }
                    found.extend((!found.contains(&spelt)).then(|| spelt.clone()));
                    done.push(spelt);
                }
            }
        }
        Ok(found)
    }
}
