//! Brings a program's kernels up to date for one GPU, compiling only those that an edit changed.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::token::TokenKind;
use wavelens_analysis::{Unit, builtins};

use crate::back_end::{Reader, report_failure};
use crate::clang::{Output, Run};
use crate::protocol::{Bitcode, Job, Request, Response};
use crate::scratch_file::ScratchFile;
use crate::{Cancel, Compiler, Failure, Kernel, Libraries, Limits, SourceHashes, libraries};

/// What is found out beyond the figures, at some cost in time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Detail {
    pub lines: bool,
    pub pressure: bool,
    pub ir: bool,
}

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

#[derive(Clone)]
struct Entry {
    kernel: Arc<Kernel>,
    /// Of what the other kernels contribute to it; `None` until that has been surveyed.
    surroundings: Option<u64>,
    group: Vec<String>,
}

/// The last results for one file on one GPU.
#[derive(Clone, Default)]
pub struct KernelCache {
    entries: FxHashMap<String, Entry>,
    /// What all the entries were made with.
    setup: Option<(String, Detail, Libraries)>,
    /// The hash of the program for which every entry is known to hold.
    verified: Option<u64>,
}

struct Builder<'a> {
    compiler: &'a Compiler,
    wanted: &'a Wanted<'a>,
    detail: Detail,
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
        on_edited: Option<&dyn Fn(&Build)>,
    ) -> Result<Build, Failure> {
        let (unit, gpu) = (wanted.unit, &wanted.unit.profile.gpus[wanted.gpu]);
        let sources = SourceHashes::new(unit);
        if !gpu.has_back_end() || sources.kernels.is_empty() && !sources.is_opaque {
            return Ok(Build::default());
        }
        self.clang()?;
        let libraries = Libraries::find(gpu, wanted.device_libraries)?;
        let (whole, is_opaque) = (sources.whole, sources.is_opaque);
        let detail = Detail {
            lines: wanted.detail.lines || wanted.detail.pressure || is_opaque,
            ..wanted.detail
        };
        let setup = Some((gpu.name.clone(), detail, libraries.clone()));
        if cache.setup != setup || is_opaque && cache.verified != Some(whole) {
            *cache = KernelCache { setup, ..KernelCache::default() };
        }
        let build = Build { libraries: Some(libraries.clone()), ..Build::default() };
        let mut builder = Builder {
            compiler: self,
            wanted,
            detail,
            sources: &sources,
            cache,
            build,
            crashed: BTreeSet::new(),
        };

        if builder.cache.verified != Some(whole) {
            builder.cache.verified = None;
            let Some(program) = builder.bitcode(&libraries, &sources.reached)? else {
                return Ok(builder.build);
            };
            let edited = builder.drop_edited();
            let has_others = !builder.cache.entries.is_empty();
            let asked = wanted
                .kernel
                .filter(|name| edited.iter().any(|own| own == name))
                .map(|name| vec![name.to_owned()]);
            builder.compile(&program, asked.unwrap_or(edited), is_opaque)?;
            if let Some(on_edited) = on_edited {
                if !is_opaque {
                    // Shown before their survey, a whole file's results would be lost to the next edit.
                    if has_others {
                        on_edited(&builder.snapshot());
                    }
                    builder.follow_surroundings(&program)?;
                }
                builder.cache.verified = builder.build.diagnostics.is_empty().then_some(whole);
            }
        }
        Ok(builder.snapshot())
    }

    /// The builtins' library, cut down to those that `reached` functions name.
    fn pruned_library(
        &self,
        library: &Path,
        wanted: &Wanted,
        reached: &[bool],
    ) -> Result<Arc<ScratchFile>, Failure> {
        const MOST_KEPT: usize = 8;
        let unit = wanted.unit;
        let items = unit
            .globals
            .items
            .iter()
            .zip(reached)
            .filter(|(item, reached)| **reached || item.function.is_none());
        let tokens = items
            .flat_map(|(item, _)| unit.expanded.tokens.slice(item.tokens.start..item.tokens.end));
        let words: rustc_hash::FxHashSet<_> = tokens
            .filter(|token| token.kind == TokenKind::Identifier)
            .map(|token| token.symbol)
            .collect();
        // clang makes calls to the first by itself, for a sampler.
        let names = words
            .into_iter()
            .filter(|word| builtins::function(*word).is_some() || word.as_str().starts_with("__"));
        let names: BTreeSet<String> = ["__translate_sampler_initializer".into()]
            .into_iter()
            .chain(names.map(|name| name.to_string()))
            .collect();
        let serves = |(own, served, _): &&crate::compiler::PrunedLibrary| {
            own == library && names.is_subset(served)
        };
        if let Some((.., file)) = self.pruned.lock().iter().find(serves) {
            return Ok(Arc::clone(file));
        }
        let request =
            Request::Prune { library: library.into(), names: names.iter().cloned().collect() };
        let (Response::Pruned(bytes), _) =
            self.workers.ask(&request, wanted.detail.pressure, wanted.limits, wanted.cancel)?
        else {
            return Err(out_of_turn());
        };
        let file = Arc::new(
            ScratchFile::holding(&bytes)
                .map_err(|error| Failure::io("write a temporary file", &error))?,
        );
        let mut pruned = self.pruned.lock();
        pruned.insert(0, (library.into(), names, file.clone()));
        pruned.truncate(MOST_KEPT);
        Ok(file)
    }
}

fn out_of_turn() -> Failure {
    Failure::Crashed { program: "LLVM", detail: " (its answer was to another question)".into() }
}

impl Builder<'_> {
    fn gpus(&self) -> GpuSet {
        GpuSet::only(self.wanted.gpu)
    }

    /// Runs clang. `None` if the program has errors, which are then in the build.
    fn bitcode(
        &mut self,
        libraries: &Libraries,
        reached: &[bool],
    ) -> Result<Option<Arc<Bitcode>>, Failure> {
        let Wanted { unit, limits, cancel, .. } = *self.wanted;
        let (gpu, options) = (&unit.profile.gpus[self.wanted.gpu], &unit.profile.options);
        let mut files = libraries.files();
        // Pipes and enqueue become calls that are not named in the source.
        let can_prune = !self.sources.is_opaque
            && options.standard < wavelens_analysis::options::Standard::Cl20;
        let pruned = can_prune
            .then(|| self.compiler.pruned_library(&files[0], self.wanted, reached))
            .transpose()?;
        if let Some(pruned) = &pruned {
            files[0] = pruned.path.clone();
        }
        let output = Output::Bitcode { libraries: &files, with_lines: self.detail.lines };
        let bytes = match self.compiler.clang()?.run(
            &Run { unit, gpus: self.gpus(), kept: Some(reached), output },
            limits,
            cancel,
        ) {
            Ok(outcome) if outcome.output.is_some() => outcome.output,
            Ok(outcome) => {
                let errors = outcome
                    .diagnostics
                    .into_iter()
                    .filter(|own| own.severity == wavelens_analysis::diagnostic::Severity::Error);
                self.build.diagnostics.extend(errors);
                None
            }
            Err(failure) => {
                self.build.diagnostics.push(report_failure(
                    failure,
                    unit.expanded.main.range(0..0),
                    self.gpus(),
                )?);
                None
            }
        };
        let modes = gpu
            .modes()
            .map(|mode| format!("{1}{0}", &mode[..mode.len() - 1], &mode[mode.len() - 1..]));
        let wave64 =
            (options.wave64() && gpu.has_mode("wave64")).then(|| "+wavefrontsize64".to_owned());
        let cu_mode = (options.cu_mode() && gpu.is_amdgcn()).then(|| "+cumode".to_owned());
        let features = modes.chain(wave64).chain(cu_mode).join(",");
        let (triple, cpu, level) =
            (gpu.triple().into(), gpu.processor.name.into(), options.optimisation().into());
        Ok(bytes.map(|bytes| {
            Arc::new(Bitcode {
                bytes,
                triple,
                cpu,
                features,
                level,
                constants: libraries::constants(gpu, options),
            })
        }))
    }

    /// Forgets the kernels whose tokens changed, and returns all that have no entry.
    fn drop_edited(&mut self) -> Vec<String> {
        let is_edited =
            |(name, entry): &(&String, &Entry)| self.sources.of(name) != entry.kernel.source;
        let edited =
            self.cache.entries.iter().filter(is_edited).map(|(name, _)| name.clone()).collect();
        self.forget(edited);
        let missing =
            self.sources.kernels.iter().filter(|(name, _)| !self.cache.entries.contains_key(*name));
        missing.map(|(name, _)| name.to_string()).collect()
    }

    /// Removes entries, with those that were compiled as one group with them, and returns their names.
    fn forget(&mut self, mut names: Vec<String>) -> Vec<String> {
        let mut forgotten = Vec::new();
        while let Some(name) = names.pop() {
            if let Some(entry) = self.cache.entries.remove(&name) {
                names.extend(entry.group);
                forgotten.push(name);
            }
        }
        forgotten
    }

    fn compile(
        &mut self,
        program: &Arc<Bitcode>,
        mut kernels: Vec<String>,
        is_whole: bool,
    ) -> Result<(), Failure> {
        let Wanted { unit, limits, cancel, .. } = *self.wanted;
        while is_whole || !kernels.is_empty() {
            let job = Job {
                program: program.clone(),
                only: (!is_whole).then(|| kernels.clone()),
                wants_ir: self.detail.ir,
            };
            match self.compiler.workers.ask(
                &Request::Compile(job),
                self.detail.pressure,
                limits,
                cancel,
            ) {
                Ok((Response::Entangled(more), _)) => kernels.extend(more),
                Ok((Response::Compiled(compiled), machine_code)) => {
                    let mut reader = Reader {
                        unit,
                        sources: self.sources,
                        gpus: self.gpus(),
                        diagnostics: Vec::new(),
                    };
                    for (kernel, group) in
                        reader.read(&compiled, self.detail.pressure.then_some(&machine_code))
                    {
                        self.cache.entries.insert(
                            kernel.name.clone(),
                            Entry { kernel: Arc::new(kernel), surroundings: None, group },
                        );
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
    fn follow_surroundings(&mut self, program: &Arc<Bitcode>) -> Result<(), Failure> {
        let Wanted { limits, cancel, .. } = *self.wanted;
        let keys: FxHashMap<String, u64> = match self.compiler.workers.ask(
            &Request::Survey(program.clone()),
            self.detail.pressure,
            limits,
            cancel,
        ) {
            _ if self.cache.entries.is_empty() => return Ok(()),
            Ok((Response::Surveyed(keys), _)) => keys.into_iter().collect(),
            Err(failure @ (Failure::Cancelled | Failure::Unavailable(_))) => return Err(failure),
            _ => FxHashMap::default(),
        };
        let is_affected = |(name, entry): &(&String, &Entry)| {
            !self.build.compiled.contains(name)
                && (entry.surroundings.is_none() || entry.surroundings != keys.get(*name).copied())
        };
        let affected =
            self.cache.entries.iter().filter(is_affected).map(|(name, _)| name.clone()).collect();
        let affected = self.forget(affected);
        self.compile(program, affected, false)?;
        self.cache
            .entries
            .iter_mut()
            .for_each(|(name, entry)| entry.surroundings = keys.get(name).copied());
        Ok(())
    }

    fn snapshot(&self) -> Build {
        let position = |kernel: &Arc<Kernel>| {
            self.sources
                .kernels
                .iter()
                .position(|(name, _)| *name == kernel.name)
                .unwrap_or(usize::MAX)
        };
        let kernels = self.cache.entries.values().map(|entry| entry.kernel.clone());
        Build {
            kernels: kernels
                .sorted_by_key(|kernel| (position(kernel), kernel.name.clone()))
                .collect(),
            ..self.build.clone()
        }
    }
}
