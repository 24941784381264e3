//! The project between one edit and the next: its bytes, clang's build of them, and what was shown.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use wavelens_tests::Folder;
use wavelens_tests::reference::{self, Kernels};
use wavelens_tests::views::{Sighting, State, View};

use super::project::{PROGRAMS, Project};

/// What was shown of each of `PROGRAMS`.
pub type Sightings = Vec<(&'static str, Sighting)>;

pub struct Moment {
    copy: Folder,
    options: BTreeMap<&'static str, Vec<String>>,
    active_gpu: String,
    /// It keeps its rows while another is picked in the editor.
    configured_gpu: String,
    /// By program and GPU. Each is made when first needed, so that edits can follow each other fast.
    builds: BTreeMap<(&'static str, String), Result<Kernels, String>>,
}

impl Moment {
    pub fn of(project: &Project) -> Self {
        let configured_gpu = project.setting("gpus").remove(0);
        Self {
            copy: project.saved_copy(),
            options: PROGRAMS.map(|program| (program, project.options(program))).into(),
            active_gpu: project.picked_gpu.map_or(configured_gpu.clone(), String::from),
            configured_gpu,
            builds: BTreeMap::new(),
        }
    }

    fn build_on(&mut self, program: &'static str, gpu: &str) -> &Result<Kernels, String> {
        self.builds.entry((program, gpu.into())).or_insert_with(|| {
            let options = self.options[program].iter().map(String::as_str).collect_vec();
            reference::build(self.copy.path(), program, gpu, &options)
        })
    }

    pub fn build(&mut self, program: &'static str) -> &Result<Kernels, String> {
        self.build_on(program, &self.active_gpu.clone())
    }

    /// Whether clang's result differs from `other`'s. One refusal is like another.
    pub fn differs_from(&mut self, other: &mut Self) -> bool {
        PROGRAMS
            .iter()
            .any(|file| self.build(file).as_ref().ok() != other.build(file).as_ref().ok())
    }

    /// Fails if anything that is not marked differs from clang's build.
    pub fn check_truth(&mut self, sightings: &Sightings) -> Result<(), String> {
        for (program, sighting) in sightings.iter().filter(|(_, seen)| seen.state == State::Exact) {
            let is_of_now = sighting.gpu == self.active_gpu
                || sighting.view == View::Row && sighting.gpu == self.configured_gpu;
            if !is_of_now {
                return Err(format!("the GPU is {}, but {sighting:?}", self.active_gpu));
            }
            if let Some(untruth) = sighting.untruth(self.build_on(program, &sighting.gpu)) {
                return Err(format!("in {program}, {untruth}"));
            }
        }
        Ok(())
    }

    /// Fails unless `view` has every kernel that clang builds as exact, and nothing is still to come.
    pub fn check_complete(&mut self, sightings: &Sightings, view: View) -> Result<(), String> {
        for program in PROGRAMS {
            let seen =
                sightings.iter().filter(|(file, seen)| *file == program && seen.view == view);
            let seen = seen.map(|(_, seen)| seen).filter(|seen| seen.gpu == self.active_gpu);
            let seen = seen.collect_vec();
            if let Some(waiting) = seen.iter().find(|seen| seen.text.ends_with(" · compiling")) {
                return Err(format!("all compiles have ended, but {waiting:?}"));
            }
            let Ok(kernels) = self.build(program) else { continue };
            let exact = seen.iter().filter(|seen| seen.state == State::Exact);
            let exact: BTreeSet<&String> = exact.map(|seen| &seen.kernel).collect();
            // ISA is also asked for by names that no kernel has now.
            let has_others = view != View::Isa && seen.len() != kernels.len();
            if exact != kernels.keys().collect() || has_others {
                let headings = seen.iter().map(|seen| (&seen.kernel, seen.text.lines().next()));
                return Err(format!(
                    "clang builds {:?} of {program}, but the {view:?} view has {:#?}",
                    kernels.keys(),
                    headings.collect_vec()
                ));
            }
        }
        Ok(())
    }

    /// The rows of a command line that has seen nothing else.
    pub fn cold_rows(&self) -> Sightings {
        let rows = |program| {
            let stats = format!("stats --format json --gpu {} {program}", self.active_gpu);
            let rows = self.copy.run(&stats).rows();
            rows.into_iter().map(move |row| (program, Sighting::of_row(&row)))
        };
        PROGRAMS.into_iter().flat_map(rows).collect()
    }
}
