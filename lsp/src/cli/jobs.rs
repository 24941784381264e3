//! The builds that a command covers: each file, in each of the ways that its host builds it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use wavelens_driver::disk::canonical;
use wavelens_driver::project::AnalysisRequest;
use wavelens_driver::settings::{Resolved, Settings};

use super::inputs::Inputs;

#[derive(Args)]
pub struct Variants {
    /// A variant from wavelens.toml, or a captured build; give several to cover or compare them
    #[arg(long = "variant", value_name = "NAME")]
    names: Vec<String>,
    /// Every variant from wavelens.toml
    #[arg(long, conflicts_with = "names")]
    all_variants: bool,
}

#[derive(Clone, Default)]
pub struct Job {
    pub file: PathBuf,
    /// A captured build, a named variant, or one of each.
    pub variants: Vec<String>,
    /// Whether it stands for all the files of its captured program.
    pub is_whole: bool,
    /// One of those in the strings of the file, if that is a host.
    pub program: Option<AnalysisRequest>,
}

impl Job {
    /// Itself, or for a host one for each of its programs.
    pub fn for_each_program(self, inputs: &Inputs) -> Vec<Self> {
        let plain = Self { file: self.file.clone(), ..Self::default() };
        let read = inputs
            .host(&self.file)
            .and_then(|host| Some((host, inputs.request(&plain, &inputs.compilers).ok()?)));
        let Some((host, request)) = read else { return vec![self] };
        let programs = inputs.project.programs_in(&host, &request).into_iter();
        programs.map(|program| Self { program: Some(program), ..self.clone() }).collect()
    }
}

impl Variants {
    /// Also gives the files that have no job, because another's covers them.
    pub fn jobs(&self, inputs: &Inputs) -> Result<(Vec<Job>, usize)> {
        let given: FxHashSet<PathBuf> = inputs.files.iter().map(|file| canonical(file)).collect();
        let of_file = |file: &PathBuf| self.jobs_of(file, inputs, &given);
        let each: Vec<Vec<Job>> = inputs.files.par_iter().map(of_file).collect();
        let covered = each.iter().filter(|jobs| jobs.is_empty() && self.names.is_empty()).count();
        let jobs =
            each.concat().into_iter().flat_map(|job| job.for_each_program(inputs)).collect_vec();
        for name in &self.names {
            let known =
                || inputs.files.iter().flat_map(|file| settings(inputs, file, &[]).variants);
            ensure!(
                jobs.iter().any(|job| job.variants.contains(name)),
                "no variant is named `{name}`; there are {}",
                Some(known().unique().take(20).join(", "))
                    .filter(|all| !all.is_empty())
                    .unwrap_or("none".into())
            );
        }
        Ok((jobs, covered))
    }

    fn jobs_of(&self, file: &Path, inputs: &Inputs, given: &FxHashSet<PathBuf>) -> Vec<Job> {
        let (real, plain) = (canonical(file), settings(inputs, file, &[]));
        let has_captures = inputs.project.view().captures(&real).is_some();
        let (asked_builds, asked): (Vec<_>, Vec<_>) =
            self.names.iter().cloned().partition(|name| !plain.named_variants.contains(name));
        // In a folder, only some files have a captured build's name. Any other unknown name is an error.
        let asked_builds =
            asked_builds.into_iter().filter(|name| plain.variants.contains(name) || !has_captures);
        let asked_builds = asked_builds.collect_vec();
        if !self.names.is_empty() && asked.is_empty() && asked_builds.is_empty() {
            return Vec::new();
        }
        let or_none = |names: Vec<String>| {
            if names.is_empty() { vec![None] } else { names.into_iter().map(Some).collect() }
        };
        let joins_files = asked_builds.is_empty() && inputs.is_from_folder(file);
        let builds =
            or_none(if asked_builds.is_empty() { plain.builds.clone() } else { asked_builds });
        let named = or_none(if self.all_variants { plain.named_variants.clone() } else { asked });
        let job = |(build, named): (Option<String>, Option<String>)| {
            let variants = build.into_iter().chain(named).collect_vec();
            let captured =
                plain.captured.as_ref().and_then(|_| settings(inputs, file, &variants).captured);
            let main = captured.as_ref().map(|chosen| chosen.build().main());
            let is_whole = main == Some(&real) && (joins_files || !real.exists());
            let is_covered =
                joins_files && main.is_some_and(|main| main != real && given.contains(main));
            // That is warned of where a folder is given. A file's only build is tried, and shows what it lacks.
            let is_lost = joins_files
                && !plain.builds.is_empty()
                && captured.as_ref().is_some_and(|chosen| chosen.build().lost_source().is_some());
            (!is_covered && !is_lost).then(|| Job {
                file: file.into(),
                variants,
                is_whole,
                program: None,
            })
        };
        builds.into_iter().cartesian_product(named).filter_map(job).collect()
    }
}

fn settings(inputs: &Inputs, file: &Path, variants: &[String]) -> Resolved {
    let layer =
        |name: &String| Settings { variant: Some(name.clone()), ..Settings::default() }.into();
    let layers = [inputs.layer.clone()].into_iter().chain(variants.iter().map(layer)).collect_vec();
    inputs.project.view().settings(&canonical(file), &layers)
}
