//! Brings a program's kernels up to date for one GPU, compiling only those that an edit changed.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::Unit;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;

use crate::back_end::{Reader, report_failure};
use crate::kernel_cache::{Entry, Failed};
use crate::preview::Preview;
use crate::protocol::{Bitcode, Job, Request, Response, Survey};
use crate::worker::out_of_turn;
use crate::{Cancel, Compiler, Failure, Kernel, KernelCache, Libraries, Limits, SourceHashes};

/// What is found out beyond the figures, at some cost in time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Detail {
    pub lines: bool,
    pub pressure: bool,
    pub ir: bool,
}

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub unit: &'a Unit,
    /// An index into the chosen GPUs.
    pub gpu: usize,
    /// `None` for every kernel.
    pub kernel: Option<&'a str>,
    pub detail: Detail,
    pub device_libraries: Option<&'a Path>,
    pub limits: Limits,
    pub cancel: &'a Cancel,
}

#[derive(Clone, Default)]
pub struct Build {
    /// In source order, blocks last. Each is exact for the text that was given.
    pub kernels: Vec<Arc<Kernel>>,
    /// The back end's, and clang's errors where it refused the program.
    pub diagnostics: Vec<Diagnostic>,
    /// The kernels that were compiled, not taken from the cache.
    pub compiled: Vec<String>,
    pub libraries: Option<Libraries>,
}

struct Builder<'a> {
    compiler: &'a Compiler,
    wanted: &'a Wanted<'a>,
    libraries: &'a Libraries,
    sources: &'a SourceHashes<'a>,
    cache: &'a mut KernelCache,
    build: Build,
    /// The sets of kernels that LLVM has crashed on, so that none is tried without end.
    crashed: BTreeSet<BTreeSet<String>>,
}

impl Compiler {
    /// Compiles once, with nothing to keep.
    pub fn build(&self, wanted: &Wanted) -> Result<Build, Failure> {
        self.rebuild(wanted, &mut KernelCache::default(), None)
    }

    /// `on_edited` gets the edited kernels early, before the others have been checked against them.
    /// Without it the cache is not worth the check, and is left unfit for another build.
    pub fn rebuild(
        &self,
        wanted: &Wanted,
        cache: &mut KernelCache,
        on_edited: Option<&(dyn Fn(&Build) + Sync)>,
    ) -> Result<Build, Failure> {
        let (unit, gpu) = (wanted.unit, &wanted.unit.profile.gpus[wanted.gpu]);
        let sources = &SourceHashes::new(unit);
        if !gpu.has_back_end() || sources.kernels.is_empty() && !sources.is_opaque {
            return Ok(Build::default());
        }
        self.clang()?;
        let libraries = &Libraries::find(gpu, wanted.device_libraries)?;
        let lines = wanted.detail.lines || wanted.detail.pressure || sources.is_opaque;
        let wanted = &Wanted { detail: Detail { lines, ..wanted.detail }, ..*wanted };
        let setup = Some((gpu.name.clone(), wanted.detail, libraries.clone(), wanted.limits));
        if cache.setup != setup {
            *cache = KernelCache { setup, ..KernelCache::default() };
        }
        cache.failed.retain(|own| own.source == sources.of_all(&own.kernels));
        let build = Build { libraries: Some(libraries.clone()), ..Build::default() };
        let crashed = BTreeSet::new();
        let builder = Builder { compiler: self, wanted, libraries, sources, cache, build, crashed };
        builder.update(on_edited)
    }
}

impl<'a> Builder<'a> {
    fn gpus(&self) -> GpuSet {
        GpuSet::only(self.wanted.gpu)
    }

    fn update(mut self, on_edited: Option<&(dyn Fn(&Build) + Sync)>) -> Result<Build, Failure> {
        let (compiler, wanted, sources) = (self.compiler, self.wanted, self.sources);
        if self.cache.verified == Some(sources.whole) {
            return Ok(self.snapshot());
        }
        self.cache.verified = None;
        if sources.is_opaque {
            self.cache.entries.clear();
        }
        let failed = self.cache.failed.clone();
        failed.iter().try_for_each(|own| self.report(own.failure.clone(), &own.kernels))?;
        let outdated = self.cache.outdated(sources);
        let is_due = |name: &String| {
            outdated.contains(name) && !failed.iter().any(|own| own.kernels.contains(name))
        };
        let edited =
            sources.kernels.iter().map(|(name, _)| name.to_string()).filter(is_due).collect_vec();
        if sources.is_opaque && !failed.is_empty() {
            return Ok(self.build);
        }

        let mut others = self.snapshot();
        others.kernels.retain(|kernel| !outdated.contains(&kernel.name));
        let preview = on_edited.filter(|_| !self.cache.was_misled && !sources.is_opaque);
        let preview = preview.map(|show| Preview {
            compiler,
            wanted,
            sources,
            edited: &edited,
            others,
            show,
        });
        let shown = preview
            .as_ref()
            .map(|own| own.beside_stand_ins(&self.cache.footprints, self.libraries));
        let shown = shown.transpose()?.unwrap_or_default();
        let program = match compiler.bitcode(wanted, self.libraries, sources, &sources.reached)? {
            Ok(program) => program,
            Err(diagnostics) => return Ok(Build { diagnostics, ..self.build }),
        };
        let has_others = self.cache.entries.keys().any(|name| !outdated.contains(name));
        let survey = (on_edited.is_some() && !sources.is_opaque).then(|| self.survey(&program));
        let has_spare_core = self.cache.changed_in_groups(sources).is_empty();
        let early_survey = std::thread::scope(|scope| {
            // A whole file's results are not shown before their survey, or the next edit would lose them.
            let early = survey.as_ref().filter(|_| !has_others && has_spare_core);
            let early = early.map(|survey| scope.spawn(survey));
            self.replace(&program, &outdated, &edited, preview.filter(|_| shown.is_empty()))?;
            early.and_then(|thread| thread.join().ok()).transpose()
        })?;
        self.cache.confirm(&shown);

        if let Some(on_edited) = on_edited {
            if let Some(survey) = survey.filter(|_| !self.cache.entries.is_empty()) {
                if has_others {
                    on_edited(&self.snapshot());
                }
                self.follow_surroundings(&program, early_survey.map_or_else(survey, Ok)?)?;
            }
            self.cache.verified = self.build.diagnostics.is_empty().then_some(sources.whole);
        }
        Ok(self.snapshot())
    }

    /// Compiles `edited` in place of the `outdated` entries, and meanwhile previews part of a group.
    fn replace(
        &mut self,
        program: &Arc<Bitcode>,
        outdated: &BTreeSet<String>,
        edited: &[String],
        preview: Option<Preview>,
    ) -> Result<(), Failure> {
        let Wanted { kernel, detail, .. } = *self.wanted;
        let asked = edited.iter().find(|name| Some(name.as_str()) == kernel);
        let asked = asked.map_or(edited, std::slice::from_ref).to_vec();
        let changed = self.cache.changed_in_groups(self.sources);
        let preview = preview.filter(|_| !changed.is_empty() && !detail.pressure && !detail.ir);
        let (old, mut shown) = (self.cache.take(outdated), Vec::new());
        let outcome = std::thread::scope(|scope| {
            if let Some(preview) = preview {
                scope.spawn(|| {
                    shown = preview.part_of_group(program.clone(), changed).unwrap_or_default()
                });
            }
            self.compile(program, asked, self.sources.is_opaque)
        });
        match outcome {
            Ok(()) => self.cache.confirm(&shown),
            // The next edit needs to know their groups, and an undo makes them current again.
            Err(_) => self.cache.entries.extend(old),
        }
        outcome
    }

    fn compile(
        &mut self,
        program: &Arc<Bitcode>,
        mut kernels: Vec<String>,
        is_whole: bool,
    ) -> Result<(), Failure> {
        while is_whole || !kernels.is_empty() {
            let job = Job {
                program: program.clone(),
                only: (!is_whole).then(|| kernels.clone()),
                shortcut: None,
                wants_ir: self.wanted.detail.ir,
            };
            match self.compiler.workers.ask(&Request::Compile(job), self.wanted) {
                Ok((Response::Entangled(more), _)) => {
                    tracing::debug!("{kernels:?} must be compiled with {more:?}");
                    kernels.extend(more)
                }
                Ok((Response::Compiled(compiled), machine_code)) => {
                    let mut reader = Reader::new(self.wanted, self.sources);
                    for (kernel, group) in reader.read(&compiled, &machine_code) {
                        let entry = Entry { kernel: Arc::new(kernel), surroundings: None, group };
                        self.cache.entries.insert(entry.kernel.name.clone(), entry);
                    }
                    self.build.diagnostics.extend(reader.diagnostics);
                    self.build
                        .compiled
                        .extend(compiled.kernels.into_iter().map(|kernel| kernel.name));
                    break;
                }
                Ok(_) => return Err(out_of_turn()),
                Err(failure) => return self.isolate_crash(program, kernels, is_whole, failure),
            }
        }
        Ok(())
    }

    /// Halves the kernels until those that crash LLVM stand alone, so that the rest get figures.
    fn isolate_crash(
        &mut self,
        program: &Arc<Bitcode>,
        kernels: Vec<String>,
        is_whole: bool,
        failure: Failure,
    ) -> Result<(), Failure> {
        let is_new = self.crashed.insert(kernels.iter().cloned().collect());
        if let Failure::Crashed { .. } = failure
            && kernels.len() > 1
            && !is_whole
            && is_new
        {
            return kernels
                .chunks(kernels.len().div_ceil(2))
                .try_for_each(|half| self.compile(program, half.to_vec(), false));
        }
        self.report(failure.clone(), &kernels)?;
        if !matches!(failure, Failure::Killed { .. }) {
            self.cache.failed.push(Failed {
                source: self.sources.of_all(&kernels),
                kernels,
                failure,
            });
        }
        Ok(())
    }

    fn report(&mut self, failure: Failure, kernels: &[String]) -> Result<(), Failure> {
        let unit = self.wanted.unit;
        let first = unit
            .kernels()
            .find(|kernel| kernels.iter().any(|name| name == kernel.decl.name_text()));
        let range = first
            .map_or_else(|| unit.expanded.main.range(0..0), |kernel| unit.name_range(kernel.decl));
        self.build.diagnostics.push(report_failure(failure, range, self.gpus())?);
        Ok(())
    }

    /// The question to LLVM, to be asked on any thread. If LLVM fails, nothing is known of any kernel.
    fn survey(&self, program: &Arc<Bitcode>) -> impl Fn() -> Result<Survey, Failure> + use<'a> {
        let (compiler, wanted, sources) = (self.compiler, self.wanted, self.sources);
        let known =
            self.cache.footprints.current(sources).into_iter().map(|own| own.kernel.clone());
        let known = sources.has_small_part().then(|| known.collect());
        let request = Request::Survey { program: program.clone(), known };
        move || match compiler.workers.ask(&request, wanted) {
            Ok((Response::Surveyed(survey), _)) => Ok(survey),
            Err(failure @ (Failure::Cancelled | Failure::Unavailable(_))) => Err(failure),
            _ => Ok(Survey::default()),
        }
    }

    /// Recompiles the kernels whose code the edit changed from outside, through a shared function.
    fn follow_surroundings(
        &mut self,
        program: &Arc<Bitcode>,
        Survey { keys, influence }: Survey,
    ) -> Result<(), Failure> {
        if let Some(influence) = influence {
            self.cache.footprints.update(self.sources, influence);
        }
        let is_affected = |(name, entry): &(&String, &Entry)| {
            // A call to unknown code is given the most registers that any function uses.
            let is_local = entry.surroundings.is_some() && entry.kernel.outside_calls.is_empty();
            let holds = is_local && entry.surroundings == keys.get(*name).copied();
            !holds && !self.build.compiled.contains(name)
        };
        let affected = self.cache.entries.iter().filter(is_affected).map(|(name, _)| name.clone());
        let affected = self.cache.with_groups(affected.collect());
        self.cache.take(&affected);
        self.compile(program, affected.into_iter().collect(), false)?;
        for (name, entry) in &mut self.cache.entries {
            entry.surroundings = keys.get(name).copied();
        }
        Ok(())
    }

    fn snapshot(&self) -> Build {
        let kernels = self.cache.entries.values().map(|entry| entry.kernel.clone());
        Build { kernels: self.sources.in_order(kernels), ..self.build.clone() }
    }
}
