//! Brings a program's kernels up to date for one GPU, compiling only those that an edit changed.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wavelens_analysis::Unit;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;

use crate::back_end::{Reader, report_failure};
use crate::kernel_cache::Entry;
use crate::protocol::{Bitcode, Compiled, Job, Request, Response};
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

pub(crate) struct Builder<'a> {
    pub compiler: &'a Compiler,
    pub wanted: &'a Wanted<'a>,
    pub libraries: &'a Libraries,
    pub sources: &'a SourceHashes<'a>,
    pub cache: &'a mut KernelCache,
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
        on_edited: Option<&dyn Fn(&Build)>,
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
        let setup = Some((gpu.name.clone(), wanted.detail, libraries.clone()));
        if cache.setup != setup || sources.is_opaque && cache.verified != Some(sources.whole) {
            *cache = KernelCache { setup, ..KernelCache::default() };
        }
        let build = Build { libraries: Some(libraries.clone()), ..Build::default() };
        let crashed = BTreeSet::new();
        let builder = Builder { compiler: self, wanted, libraries, sources, cache, build, crashed };
        builder.update(on_edited)
    }
}

impl Builder<'_> {
    fn gpus(&self) -> GpuSet {
        GpuSet::only(self.wanted.gpu)
    }

    fn update(mut self, on_edited: Option<&dyn Fn(&Build)>) -> Result<Build, Failure> {
        let SourceHashes { whole, is_opaque, ref reached, .. } = *self.sources;
        if self.cache.verified == Some(whole) {
            return Ok(self.with_kernels(self.cached()));
        }
        self.cache.verified = None;
        let outdated = self.cache.outdated(self.sources);
        let names = self.sources.kernels.iter().map(|(name, _)| name.to_string());
        let edited = names.filter(|name| outdated.contains(name)).collect_vec();
        let previewed = self.preview(&edited)?;
        if let Some((kernels, on_edited)) = previewed.as_ref().zip(on_edited) {
            let others = self.cached().filter(|kernel| !outdated.contains(&kernel.name));
            on_edited(&Build {
                compiled: edited.clone(),
                ..self.with_kernels(others.chain(kernels.clone()))
            });
        }

        let program =
            match self.compiler.bitcode(self.wanted, self.libraries, self.sources, reached)? {
                Ok(program) => program,
                Err(diagnostics) => return Ok(Build { diagnostics, ..self.build }),
            };
        self.cache.forget(&outdated);
        let has_others = !self.cache.entries.is_empty();
        let asked = edited.iter().find(|name| Some(name.as_str()) == self.wanted.kernel);
        self.compile(
            &program,
            asked.map_or_else(|| edited.clone(), |name| vec![name.clone()]),
            is_opaque,
        )?;
        for early in previewed.iter().flatten() {
            if self
                .cache
                .entries
                .get(&early.name)
                .is_some_and(|own| own.kernel.figures != early.figures)
            {
                tracing::warn!("the stand-ins gave other figures for {}", early.name);
                self.cache.stand_ins = Some((self.hash_of_others(&edited), None));
            }
        }
        if let Some(on_edited) = on_edited {
            if !is_opaque {
                // Shown before their survey, a whole file's results would be lost to the next edit.
                if has_others {
                    on_edited(&self.with_kernels(self.cached()));
                }
                self.follow_surroundings(&program, edited)?;
            }
            self.cache.verified = self.build.diagnostics.is_empty().then_some(whole);
        }
        Ok(self.with_kernels(self.cached()))
    }

    /// The kernels in an answer, each with its group, and the diagnostics.
    pub fn read(
        &self,
        compiled: &Compiled,
        machine_code: &str,
    ) -> (Vec<(Kernel, Vec<String>)>, Vec<Diagnostic>) {
        let (unit, sources) = (self.wanted.unit, self.sources);
        let mut reader = Reader { unit, sources, gpus: self.gpus(), diagnostics: Vec::new() };
        (
            reader.read(compiled, self.wanted.detail.pressure.then_some(machine_code)),
            reader.diagnostics,
        )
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
                within: None,
                wants_ir: self.wanted.detail.ir,
            };
            match self.compiler.workers.ask(&Request::Compile(job), self.wanted) {
                Ok((Response::Entangled(more), _)) => kernels.extend(more),
                Ok((Response::Compiled(compiled), machine_code)) => {
                    let (kernels, diagnostics) = self.read(&compiled, &machine_code);
                    for (kernel, group) in kernels {
                        let entry = Entry { kernel: Arc::new(kernel), surroundings: None, group };
                        self.cache.entries.insert(entry.kernel.name.clone(), entry);
                    }
                    self.build.diagnostics.extend(diagnostics);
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
        let unit = self.wanted.unit;
        let first = unit
            .kernels()
            .find(|kernel| kernels.iter().any(|name| name == kernel.decl.name_text()));
        let range = first
            .map_or_else(|| unit.expanded.main.range(0..0), |kernel| unit.name_range(kernel.decl));
        self.build.diagnostics.push(report_failure(failure, range, self.gpus())?);
        Ok(())
    }

    /// Recompiles the kernels whose code the edit changed from outside, through a shared function.
    fn follow_surroundings(
        &mut self,
        program: &Arc<Bitcode>,
        edited: Vec<String>,
    ) -> Result<(), Failure> {
        if self.cache.entries.is_empty() {
            return Ok(());
        }
        // The kernels that were edited are likely to be edited again.
        let wants_stand_ins = self.cache.stand_ins.is_none()
            && self.build.compiled.len() == edited.len()
            && self.part_worth_compiling(&edited).is_some();
        let others = wants_stand_ins.then(|| self.hash_of_others(&edited));
        let request = Request::Survey { program: program.clone(), edited: others.map(|_| edited) };
        let (keys, stand_ins) = match self.compiler.workers.ask(&request, self.wanted) {
            Ok((Response::Surveyed { keys, stand_ins }, _)) => {
                (FxHashMap::from_iter(keys), stand_ins)
            }
            Err(failure @ (Failure::Cancelled | Failure::Unavailable(_))) => return Err(failure),
            _ => Default::default(),
        };
        if let Some(others) = others {
            tracing::debug!("stand-ins: {:?}", stand_ins.as_ref().map(|own| &own.kernels));
            self.cache.stand_ins = Some((others, stand_ins));
        }
        let is_affected = |(name, entry): &(&String, &Entry)| {
            !self.build.compiled.contains(name)
                && (entry.surroundings.is_none() || entry.surroundings != keys.get(*name).copied())
        };
        let affected = self.cache.entries.iter().filter(is_affected).map(|(name, _)| name.clone());
        let affected = self.cache.with_groups(affected.collect());
        self.cache.forget(&affected);
        self.compile(program, affected, false)?;
        for (name, entry) in &mut self.cache.entries {
            entry.surroundings = keys.get(name).copied();
        }
        Ok(())
    }

    fn cached(&self) -> impl Iterator<Item = Arc<Kernel>> {
        self.cache.entries.values().map(|entry| entry.kernel.clone())
    }

    fn with_kernels(&self, kernels: impl Iterator<Item = Arc<Kernel>>) -> Build {
        let key = |kernel: &Arc<Kernel>| {
            (self.sources.position(&kernel.name).unwrap_or(usize::MAX), kernel.name.clone())
        };
        Build { kernels: kernels.sorted_by_cached_key(key).collect(), ..self.build.clone() }
    }
}
