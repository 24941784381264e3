//! The files and settings that a command was given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::text::SourceFile;
use wavelens_codegen::Detail;
use wavelens_driver::compilers::ChosenCompilers;
use wavelens_driver::disk::builds_file::{BUILDS_FILE, is_stored, stored_place};
use wavelens_driver::disk::{
    Coverage, Files, canonical, is_opencl, read_standard_input, read_text, walk,
};
use wavelens_driver::pipeline::{Depth, Outcome, Snapshot};
use wavelens_driver::project::{Analysis, AnalysisRequest, Project};
use wavelens_driver::settings::{GpuName, Layer, Settings, SettingsFile, nearest_settings};
use wavelens_host::reading::HostFile;
use wavelens_host::syntax::{Language, Parser, is_host, mentions_opencl};

use super::diagnostics::PlacedDiagnostic;
use super::jobs::Job;
use super::output;
use crate::toolchain;

#[derive(Args, Default)]
pub struct Choices {
    /// A processor (gfx1100), target id (gfx90a:xnack+), product ("RX 7900 XTX"), family (rdna3) or all
    #[arg(long = "gpu", value_name = "G", value_parser = |name: &str| GpuName::try_from(name.to_owned()))]
    gpus: Vec<GpuName>,
    /// auto (the installed driver's, or else LLVM 22), llvm, a clang, a comgr library or a ROCm folder; give several to compare them [env: WAVELENS_COMPILER]
    #[arg(long = "compiler", value_name = "C")]
    compilers: Vec<String>,
    /// The name of the file that `-` reads from standard input, which gives its language and its settings
    #[arg(long, value_name = "FILE")]
    stdin_filename: Option<PathBuf>,
    /// Build options, as clBuildProgram takes them, and -include
    #[arg(last = true, value_name = "OPTIONS")]
    options: Vec<String>,
}

pub struct Inputs {
    pub project: Project,
    /// Each as it was given, or found under a folder that was given.
    pub files: Vec<PathBuf>,
    /// The folders that were given.
    folders: Vec<PathBuf>,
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
        let (mut files, mut folders, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            if path == Path::new("-") {
                files.push(standard_input(&project, &folder, choices.stdin_filename.as_deref())?);
                continue;
            }
            let metadata =
                || path.metadata().with_context(|| format!("cannot read {}", path.display()));
            if !is_stored(path) && metadata()?.is_dir() {
                let walked = walk(path, Coverage::Visible);
                let stores =
                    walked.files.iter().filter(|file| file.ends_with(BUILDS_FILE)).cloned();
                let stores = stores.chain([path.join(BUILDS_FILE)]).unique();
                let captured: Vec<_> = stores
                    .map(|store| captured_programs(&project, &store))
                    .flatten_ok()
                    .try_collect()?;
                project.folders.write().push(canonical(path));
                let is_wanted = |file: &PathBuf| is_opencl(file) || uses_opencl(&project, file);
                let mut found: Vec<_> = walked.files.into_par_iter().filter(is_wanted).collect();
                found.extend(captured);
                folders.push(path.clone());
                ensure!(
                    !found.is_empty() || !walked.gaps.is_empty(),
                    "there are no OpenCL files in {}",
                    path.display()
                );
                gaps.extend(walked.gaps.iter().map(ToString::to_string));
                files.extend(found);
            } else if path.ends_with(BUILDS_FILE) {
                folders.push(path.with_file_name(""));
                files.extend(captured_programs(&project, path)?);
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
        for file in files.iter().unique_by(|file| file.parent()).map(|file| canonical(file)) {
            gaps.extend(unreadable_settings(&file).filter(|gap| !gaps.contains(gap)));
            project.view().captures(&file).transpose().map_err(|why| anyhow!(why))?;
        }
        Ok(Box::leak(Box::new(Self {
            project,
            files,
            folders,
            gaps,
            layer: Layer { settings, folder },
            compilers,
        })))
    }

    pub fn is_from_folder(&self, file: &Path) -> bool {
        self.folders.iter().any(|folder| file.starts_with(folder))
    }

    /// `None` for OpenCL, and for a file that cannot be read.
    pub fn host(&self, file: &Path) -> Option<Arc<HostFile>> {
        let source = self.project.files.read_once(file).ok()?;
        is_host(file, &source.text).then(|| self.project.read_host(&source, &mut Parser::default()))
    }

    /// For a host, it is for its file unless the job names one of its programs.
    pub fn request(&self, job: &Job, compiler: &ChosenCompilers) -> Result<AnalysisRequest> {
        if let Some(program) = &job.program {
            let variant = |request: AnalysisRequest, name: &String| {
                request.with(Settings { variant: Some(name.clone()), ..Settings::default() })
            };
            return Ok(job.variants.iter().fold(program.by(compiler.clone()), variant));
        }
        let focus = self.project.files.read_once(&job.file);
        let focus = focus.with_context(|| format!("cannot read {}", job.file.display()))?;
        let mut request = AnalysisRequest::new(&job.file, focus, vec![self.layer.clone()]);
        for name in &job.variants {
            request = request.with(Settings { variant: Some(name.clone()), ..Settings::default() });
        }
        let from_host =
            is_opencl(&job.file).then(|| self.project.settings_from_host(&request.focus)).flatten();
        Ok(AnalysisRequest { is_whole: job.is_whole, from_host, ..request.by(compiler.clone()) })
    }

    /// Fails if the request names a variant that the file's settings do not have.
    pub fn run(&self, request: AnalysisRequest, depth: Depth, detail: Detail) -> Result<Outcome> {
        Ok(Outcome::of(&self.project, self.snapshot(request)?, depth, detail))
    }

    /// Fails if a variant that is named does not exist.
    pub fn snapshot(&self, request: AnalysisRequest) -> Result<std::sync::Arc<Snapshot>> {
        let snapshot = Snapshot::new(0, request);
        let known = &snapshot.analyse(&self.project).settings.variants;
        let mut named =
            snapshot.request.layers.iter().filter_map(|layer| layer.settings.variant.as_ref());
        match named.find(|name| !known.contains(name)) {
            Some(name) if known.is_empty() => {
                bail!("no variant is named `{name}`; wavelens.toml has none")
            }
            Some(name) => bail!("no variant is named `{name}`; there are {}", known.join(", ")),
            None => Ok(snapshot.clone()),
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
        let focus = analysis.focus.written_path();
        let spell = |path: &Path| self.spell(path, Some((given, &focus)));
        let place = |mut diagnostic: Diagnostic| {
            let variant = analysis.settings.variant_at(&diagnostic.range.file.path);
            if searches && self.files.len() <= 20 {
                diagnostic.fixes = self.project.fixes(analysis, &diagnostic);
            }
            let mut placed = PlacedDiagnostic::new(
                analysis.written(diagnostic)?,
                &analysis.program.profile.gpus,
                &spell,
            );
            placed.variants.extend(variant);
            placed.is_captured =
                analysis.settings.captured.as_ref().is_some_and(|chosen| !chosen.is_borrowed);
            placed.assumed = analysis
                .settings
                .captured
                .as_ref()
                .and_then(|chosen| chosen.assumption(analysis.program.profile.gpus.active()));
            if placed.compilers.is_empty() {
                placed
                    .compilers
                    .extend(self.compilers.each().filter_map(|each| each.label_among_several()));
            }
            Some(placed)
        };
        diagnostics.into_iter().filter_map(place).collect()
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
            // From a stored text, the project's files are one folder up.
            let up =
                |file: &'_ Path| stored_place(file).map_or(file.to_owned(), |(store, _)| store);
            Some(if path == actual {
                given.into()
            } else {
                let mut outwards = up(given)
                    .ancestors()
                    .skip(1)
                    .map(PathBuf::from)
                    .zip(up(actual).ancestors().skip(1).map(PathBuf::from))
                    .collect_vec()
                    .into_iter();
                outwards.find_map(|(spelt, real)| {
                    Some(spelt.join(path.strip_prefix(&real).ok()?))
                        .filter(|_| canonical(&spelt) == real)
                })?
            })
        };
        let spelt: PathBuf = beside()
            .unwrap_or_else(|| path.strip_prefix(&self.layer.folder).unwrap_or(path).into());
        spelt.to_string_lossy().into()
    }
}

/// The main file, or stored text, of each build in `store`, which need not exist.
fn captured_programs(project: &Project, store: &Path) -> Result<Vec<PathBuf>> {
    let folder = store.with_file_name("");
    let real = canonical(&folder);
    if store.symlink_metadata().is_err() {
        return Ok(Vec::new());
    }
    read_text(store).with_context(|| format!("cannot read {}", store.display()))?;
    let captures =
        project.view().captures(&real.join(BUILDS_FILE)).transpose().map_err(|why| anyhow!(why))?;
    let builds = captures.iter().flat_map(|captures| captures.builds());
    let lost = builds.clone().filter_map(|build| build.lost_source()).unique();
    for file in lost.map(|file| file.strip_prefix(&real).unwrap_or(file)) {
        let (file, store) = (file.display(), store.display());
        output::complain(
            "warning",
            &format!("{file} is gone, so its builds in {store} are passed over; remove them there"),
        );
    }
    let whole = builds.filter(|build| build.lost_source().is_none());
    Ok(whole.filter_map(|build| Some(folder.join(build.recorded.sources.last()?))).collect())
}

/// Whether it is a host with a kernel in its strings, or a call of one.
fn uses_opencl(project: &Project, file: &Path) -> bool {
    let text = Language::of(file).and_then(|_| read_text(file).ok());
    let text = text.filter(|text| mentions_opencl(text) && is_host(file, text));
    let host = text.map(|text| {
        project.read_host(&SourceFile::new(canonical(file), text), &mut Parser::default())
    });
    host.is_some_and(|host| {
        !host.programs.is_empty()
            || host.limit.is_some()
            || host.calls.names.iter().any(|name| !name.is_wrapped)
    })
}

/// Puts its text in the place of a file, whose name it returns.
fn standard_input(project: &Project, folder: &Path, name: Option<&Path>) -> Result<PathBuf> {
    let text = read_standard_input().context("cannot read standard input")?;
    let name = name.map_or_else(
        || format!("<stdin>.{}", Language::extension_for(&text)).into(),
        PathBuf::from,
    );
    project.files.open(SourceFile::new(canonical(&folder.join(&name)), text));
    Ok(name)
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
