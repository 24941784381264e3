//! The files and settings that a command was given.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use parking_lot::Mutex;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_codegen::Failure;

use super::output;
use crate::config::{ConfigFile, FILE_NAME, GpuName, Layer, Settings};
use crate::project::{
    Analysed, Coverage, Files, Project, Subject, canonical, is_opencl, read_text, walk,
};

#[derive(Args, Default)]
pub struct Choices {
    /// A processor (gfx1100), target id (gfx90a:xnack+), product ("RX 7900 XTX"), family (rdna3) or all
    #[arg(long = "gpu", value_name = "G", value_parser = |name: &str| GpuName::try_from(name.to_owned()))]
    gpus: Vec<GpuName>,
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
    /// What is missing from the machine, which is said once at the end.
    unavailable: Mutex<BTreeSet<String>>,
    noted: Mutex<BTreeSet<String>>,
}

impl Inputs {
    /// Not dropped, since the process ends sooner than the caches could be freed.
    pub fn new(paths: &[PathBuf], choices: Choices) -> Result<&'static Self> {
        let folder = canonical(Path::new("."));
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
            unavailable: Mutex::default(),
            noted: Mutex::default(),
        })))
    }

    pub fn subject(&self, path: &Path) -> Result<Subject> {
        let focus = self
            .project
            .files
            .read_once(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Subject::new(path, focus, vec![self.layer.clone()]))
    }

    /// `variant` must be one that the file's settings have.
    pub fn analyse(&self, subject: &Subject, variant: Option<&String>) -> Result<Analysed> {
        let analysed = self
            .project
            .analyse(&subject.with(Settings { variant: variant.cloned(), ..Settings::default() }));
        match (variant, &analysed.settings.variants[..]) {
            (Some(name), []) => bail!("no variant is named `{name}`; wavelens.toml has none"),
            (Some(name), known) if !known.contains(name) => {
                bail!("no variant is named `{name}`; there are {}", known.join(", "))
            }
            _ => Ok(analysed),
        }
    }

    /// The wavelens.toml files that govern the inputs.
    pub fn configs(&self) -> Vec<Arc<ConfigFile>> {
        let neighbours = self.files.iter().unique_by(|file| file.parent());
        let configs = neighbours.filter_map(|file| self.project.config(&canonical(file)));
        configs.unique_by(|config| config.source.path.clone()).collect()
    }

    /// Says what could not be read, and returns whether there is anything.
    pub fn report_gaps(&self) -> bool {
        self.gaps.iter().for_each(|gap| output::complain("error", gap));
        !self.gaps.is_empty()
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
            .map(|own| output::Shown::new(own, &Default::default(), &|path| self.spell(path, None)))
            .collect_vec();
        shown.iter().for_each(|own| anstream::eprintln!("{}\n", own.render()));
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

    /// The result, unless a tool is missing.
    pub fn available<T>(&self, result: Result<T, Failure>) -> Option<T> {
        result.map_err(|failure| self.unavailable.lock().insert(failure.to_string())).ok()
    }

    /// Warns at once, but only once.
    pub fn note(&self, message: String) {
        if self.noted.lock().insert(message.clone()) {
            output::complain("warning", &message);
        }
    }

    /// Says what is missing, and returns whether anything is.
    pub fn report_unavailable(&self, level: &str) -> bool {
        let unavailable = self.unavailable.lock();
        unavailable.iter().for_each(|message| output::complain(level, message));
        !unavailable.is_empty()
    }
}

/// The nearest wavelens.toml would be passed over if it could not be read, and its budgets with it.
fn unreadable_settings(file: &Path) -> Option<String> {
    let mut paths = file.ancestors().skip(1).map(|folder| folder.join(FILE_NAME));
    let nearest = paths.find(|path| path.symlink_metadata().is_ok())?;
    read_text(&nearest).err().map(|error| format!("cannot read {}: {error}", nearest.display()))
}
