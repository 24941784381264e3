//! The files and settings that a command was given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_codegen::Detail;
use wavelens_driver::compilers::ChosenCompilers;
use wavelens_driver::disk::{Coverage, Files, canonical, is_opencl, read_text, walk};
use wavelens_driver::pipeline::{Depth, Outcome, Snapshot};
use wavelens_driver::project::{Analysis, AnalysisRequest, Project};
use wavelens_driver::settings::{GpuName, Layer, Settings, SettingsFile, nearest_settings};

use super::diagnostics::PlacedDiagnostic;
use crate::toolchain;

#[derive(Args, Default)]
pub struct Choices {
    /// A processor (gfx1100), target id (gfx90a:xnack+), product ("RX 7900 XTX"), family (rdna3) or all
    #[arg(long = "gpu", value_name = "G", value_parser = |name: &str| GpuName::try_from(name.to_owned()))]
    gpus: Vec<GpuName>,
    /// auto (the installed driver's, or else LLVM 22), llvm, a clang, a comgr library or a ROCm folder; give several to compare them [env: WAVELENS_COMPILER]
    #[arg(long = "compiler", value_name = "C")]
    compilers: Vec<String>,
    /// Build options, as clBuildProgram takes them, and -include
    #[arg(last = true, value_name = "OPTIONS")]
    options: Vec<String>,
}

pub struct Inputs {
    pub project: Project,
    /// Each as it was given, or found under a folder that was given.
    pub files: Vec<PathBuf>,
    /// What could not be read, so that files or settings may be missing.
    pub gaps: Vec<String>,
    pub layer: Layer,
    pub compilers: ChosenCompilers,
}

impl Inputs {
    /// Not dropped, since the process ends sooner than the caches could be freed.
    pub fn new(paths: &[PathBuf], choices: Choices) -> Result<&'static Self> {
        let folder = canonical(Path::new("."));
        let compilers = toolchain::choose_existing(&choices.compilers, Some(&folder))?;
        let project = Project::new(Files::settled(), 512 << 20);
        let (mut files, mut gaps) = (Vec::new(), Vec::new());
        for path in paths {
            if path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir()
            {
                let walked = walk(path, Coverage::Visible);
                let found = walked.files.into_iter().filter(|file| is_opencl(file)).collect_vec();
                ensure!(
                    !found.is_empty() || !walked.gaps.is_empty(),
                    "there are no OpenCL files in {}",
                    path.display()
                );
                gaps.extend(walked.gaps.iter().map(ToString::to_string));
                project.folders.write().push(canonical(path));
                files.extend(found);
            } else {
                files.push(path.clone());
            }
        }
        // A whole disk or home is no project.
        if folder.parent().is_some() && Some(&folder) != std::env::home_dir().as_ref() {
            project.folders.write().push(folder.clone());
        }
        let settings = Arc::new(Settings {
            gpus: choices.gpus,
            options: choices.options,
            ..Settings::default()
        });
        let files = files.into_iter().unique().collect_vec();
        let folders = files.iter().unique_by(|file| file.parent());
        gaps.extend(folders.filter_map(|file| unreadable_settings(&canonical(file))).unique());
        Ok(Box::leak(Box::new(Self {
            project,
            files,
            gaps,
            layer: Layer { settings, folder },
            compilers,
        })))
    }

    pub fn request(
        &self,
        path: &Path,
        variant: Option<&String>,
        compiler: &ChosenCompilers,
    ) -> Result<AnalysisRequest> {
        let focus = self
            .project
            .files
            .read_once(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let variant = Settings { variant: variant.cloned(), ..Settings::default() };
        Ok(AnalysisRequest::new(path, focus, vec![self.layer.clone()])
            .with(variant)
            .by(compiler.clone()))
    }

    /// Fails if the request names a variant that the file's settings do not have.
    pub fn run(&self, request: AnalysisRequest, depth: Depth, detail: Detail) -> Result<Outcome> {
        let snapshot = Snapshot::new(0, request);
        let variant =
            snapshot.request.layers.iter().rev().find_map(|layer| layer.settings.variant.as_ref());
        match (variant, &snapshot.analyse(&self.project).settings.variants[..]) {
            (Some(name), []) => bail!("no variant is named `{name}`; wavelens.toml has none"),
            (Some(name), known) if !known.contains(name) => {
                bail!("no variant is named `{name}`; there are {}", known.join(", "))
            }
            _ => Ok(Outcome::of(&self.project, snapshot, depth, detail)),
        }
    }

    /// `searches` says whether to look through the project for fixes, which takes a while.
    pub fn place(
        &self,
        given: &Path,
        analysis: &Analysis,
        diagnostics: Vec<Diagnostic>,
        searches: bool,
    ) -> Vec<PlacedDiagnostic> {
        let spell = |path: &Path| self.spell(path, Some((given, &analysis.focus.path)));
        let place = |mut diagnostic: Diagnostic| {
            if searches && self.files.len() <= 20 {
                diagnostic.fixes = self.project.fixes(analysis, &diagnostic);
            }
            let mut placed =
                PlacedDiagnostic::new(diagnostic, &analysis.program.profile.gpus, &spell);
            if placed.compilers.is_empty() {
                placed
                    .compilers
                    .extend(self.compilers.each().filter_map(|each| each.label_among_several()));
            }
            placed
        };
        diagnostics.into_iter().map(place).collect()
    }

    /// The wavelens.toml files that govern the inputs.
    pub fn configs(&self) -> Vec<Arc<SettingsFile>> {
        let neighbours = self.files.iter().unique_by(|file| file.parent());
        let configs = neighbours.filter_map(|file| self.project.config(&canonical(file)));
        configs.unique_by(|config| config.source.path.clone()).collect()
    }

    /// The mistakes in the wavelens.toml files that govern the inputs.
    pub fn configuration_mistakes(&self) -> Vec<Diagnostic> {
        self.configs().iter().filter_map(|config| config.mistake.clone()).collect()
    }

    /// Fails, after showing them, if there are any.
    pub fn require_sound_configuration(&self) -> Result<()> {
        let mistakes = self.configuration_mistakes();
        let shown = mistakes
            .into_iter()
            .map(|mistake| {
                PlacedDiagnostic::new(mistake, &Default::default(), &|path| self.spell(path, None))
            })
            .collect_vec();
        shown.iter().for_each(|mistake| anstream::eprintln!("{}\n", mistake.render()));
        ensure!(shown.is_empty(), "wavelens.toml has a mistake");
        Ok(())
    }

    /// A file as the user would name it: as `given` if it is that one, or else from here.
    pub fn spell(&self, path: &Path, given: Option<(&Path, &Path)>) -> String {
        let beside = || {
            let (given, actual) = given?;
            Some(if path == actual {
                given.into()
            } else {
                given.parent()?.join(path.strip_prefix(actual.parent()?).ok()?)
            })
        };
        let spelt: PathBuf = beside()
            .unwrap_or_else(|| path.strip_prefix(&self.layer.folder).unwrap_or(path).into());
        spelt.to_string_lossy().into()
    }
}

/// The nearest wavelens.toml would be passed over if it could not be read, and its budgets with it.
fn unreadable_settings(file: &Path) -> Option<String> {
    let nearest = nearest_settings(file, |_| false)?;
    read_text(&nearest).err().map(|error| format!("cannot read {}: {error}", nearest.display()))
}

/// Runs `work` on all cores, and gives the results in order. The longest files go first, so that no
/// core is left with one at the end.
pub fn in_parallel<J: Sync, T: Send>(
    jobs: &[J],
    file: fn(&J) -> &PathBuf,
    work: impl Fn(&J) -> T + Sync,
) -> Vec<T> {
    let length = |(_, job): &(usize, &J)| {
        std::cmp::Reverse(file(job).metadata().map_or(0, |file| file.len()))
    };
    let longest_first = jobs.iter().enumerate().sorted_by_cached_key(length);
    let done: Vec<_> = longest_first.par_bridge().map(|(order, job)| (order, work(job))).collect();
    done.into_iter().sorted_by_key(|(order, _)| *order).map(|(_, result)| result).collect()
}
