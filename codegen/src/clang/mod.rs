//! Any compiler that is a clang, as a program or within comgr. Figures are read from its assembly.

mod answers;
mod arguments;
mod assembler;
mod blocks;
mod comgr;
mod diagnostics;
mod engine;
mod facts;
mod faults;
mod overlay;
mod program;
mod reader;
mod small_libraries;

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub use blocks::BLOCK_MARK;
use blocks::Blocks;
use comgr::Comgr;
pub use comgr::serve_comgr_if_asked;
use engine::{Engine, Link, Product, Ran, Run};
use facts::Facts;
use itertools::Itertools;
use program::Program;
use reader::{Compiled, Extras};
use small_libraries::SmallLibraries;
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::{CompilerFacts, Gpu, GpuSet};
use wavelens_analysis::options::BuildOptions;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::semantic::ItemSet;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use crate::compiler::{Build, BuildRequest, Compiler, Identity, Inputs, Reading, Scope};
use crate::isa::with_inlined_calls;
use crate::kernel::{Detail, Toolchain};
use crate::libraries::{FileVersion, Libraries, controls};
use crate::process::{Failure, Limits, Programs};

pub(crate) struct Clang {
    engine: Box<dyn Engine>,
    facts: Facts,
    small_libraries: SmallLibraries,
}

impl Clang {
    pub fn llvm_22(programs: &Programs) -> Self {
        let engine = Program::llvm_22(programs.find("clang", "WAVELENS_CLANG"));
        Self {
            small_libraries: SmallLibraries::by_worker(programs.worker.clone()),
            ..Self::new(engine)
        }
    }

    /// Where there is no such program, the failure is the answer to every request.
    pub fn program(path: Result<PathBuf, Failure>) -> Self {
        Self::new(Program::new(path, false))
    }

    pub fn comgr(library: PathBuf) -> Self {
        Self::new(Comgr::new(library))
    }

    fn new(engine: impl Engine + 'static) -> Self {
        let (facts, small_libraries) = (Facts::default(), SmallLibraries::by_compiler());
        Self { engine: Box::new(engine), facts, small_libraries }
    }

    /// Fails if it builds no program for this GPU and standard.
    fn check_target(&self, request: &BuildRequest) -> Result<(), Failure> {
        if self.is_llvm_22() {
            return Ok(());
        }
        self.facts(request.target(), &request.unit.profile.options, &[], request.limits).map(drop)
    }

    /// Every library file that the request's build depends on, as it is now.
    fn library_versions(&self, request: &BuildRequest) -> Result<Vec<FileVersion>, Failure> {
        let libraries = self.libraries(request.target(), request.device_libraries)?;
        let mut versions = libraries.versions()?;
        if let Libraries::Rocm(folder) = &libraries {
            let controls = controls(request.target(), &request.unit.profile.options).into_iter();
            versions.extend(
                controls.filter_map(|control| FileVersion::of(folder.join(control.file)).ok()),
            );
        }
        Ok(versions)
    }

    /// The part of a build's key that is known before it runs.
    fn given(&self, request: &BuildRequest) -> Result<u64, Failure> {
        let expanded = &request.unit.expanded;
        let files = expanded.file_ids().filter(|file| !expanded.source(*file).is_virtual());
        let texts = files.map(|file| (expanded.path(file), expanded.source(file).hash));
        let tools = (self.fingerprint(), self.library_versions(request)?);
        let settings = (request.target().target_id(), &request.unit.profile.options);
        Ok(Xxh3DefaultBuilder.hash_one((tools, settings, texts.collect_vec())))
    }

    /// One run to assembly, with the bodies that are true in `kept`, or else all.
    fn compile(
        &self,
        request: &BuildRequest,
        link: &Link,
        kept: Option<&ItemSet>,
    ) -> Result<(Compiled, Ran), Failure> {
        let engine = &*self.engine;
        let run = |product| engine.run(&Run { request, product, kept, libraries: &link.files });
        // The first time, asking for its name takes as long as a small compile.
        let (ran, identity) = std::thread::scope(|scope| {
            let identity = scope.spawn(|| engine.identity(request.limits));
            (run(Product::Assembly), identity.join().expect("asking for a name does not panic"))
        });
        let (mut ran, identity) = (ran?, identity?);
        link.check_readable(&ran.messages)?;
        let mut assembly = ran.text();
        if request.detail.lines && identity.llvm_major < 21 {
            assembly = with_inlined_calls(&assembly, &ran.messages);
        }
        let assembler_errors = assembler::check(engine, request, &assembly)?;
        let is_block =
            |line: &str| line.starts_with("\t.amdhsa_kernel ") && line.contains(BLOCK_MARK);
        let has_blocks = assembly.contains(BLOCK_MARK) && assembly.lines().any(is_block);
        let blocks = has_blocks.then(|| Blocks::find(engine, request, kept));
        let blocks = blocks.transpose()?.unwrap_or_default();
        if has_blocks && request.detail.lines {
            assembly = blocks.with_real_names(&assembly).into();
            ran.messages = blocks.with_real_names(&ran.messages).into();
        }
        let wants_ir = request.detail.ir && ran.is_success;
        let ir = wants_ir.then(|| run(Product::OptimisedIr)).transpose()?.map(|ran| ran.text());
        let toolchain = Arc::new(Toolchain {
            compiler: identity.name,
            libraries: link.libraries.clone(),
            files: Xxh3DefaultBuilder.hash_one((self.fingerprint(), link.libraries.versions()?)),
        });
        let extras = Extras { toolchain, assembler_errors, enqueues: blocks.enqueues, ir };
        Ok((reader::read(request, &ran, &assembly, extras), ran))
    }
}

impl Compiler for Clang {
    fn path(&self) -> Result<&Path, Failure> {
        self.engine.path()
    }

    fn identity(&self) -> Result<Identity, Failure> {
        self.engine.identity(Limits::default())
    }

    fn libraries(&self, gpu: &Gpu, setting: Option<&Path>) -> Result<Libraries, Failure> {
        self.engine.libraries(gpu, setting)
    }

    fn fingerprint(&self) -> u64 {
        let engine = &self.engine;
        Xxh3DefaultBuilder.hash_one((engine.path().ok(), engine.stamp().ok(), engine.is_llvm_22()))
    }

    fn is_llvm_22(&self) -> bool {
        self.engine.is_llvm_22()
    }

    fn facts(
        &self,
        gpu: &Gpu,
        options: &BuildOptions,
        questions: &[String],
        limits: Limits,
    ) -> Result<Arc<CompilerFacts>, Failure> {
        self.facts.get(&*self.engine, gpu, options, questions, limits)
    }

    fn build(&self, request: &BuildRequest) -> Result<Build, Failure> {
        const MOST_TRIES: usize = 3;
        self.check_target(request)?;
        for _ in 0..MOST_TRIES {
            let (given, started) = (self.given(request)?, SystemTime::now());
            let link = self.engine.link(request)?;
            let (Compiled { mut build, needs_lines, .. }, ran) =
                self.compile(request, &link, None)?;
            if !ran.read.is_empty() {
                let tools =
                    link.libraries.files().into_iter().chain([self.path()?.into()]).collect();
                let reading =
                    Reading { given, tools, started, paths: &ran.read, overlaid: &ran.overlaid };
                let Some(inputs) = Inputs::record(request, reading) else { continue };
                build.inputs = Some(Arc::new(inputs));
            }
            let has_line_markers = !request.unit.expanded.line_markers.is_empty();
            if ran.follows_line_markers && has_line_markers && !build.front_end.is_empty() {
                build.front_end =
                    self.diagnose(request, GpuSet::only(request.gpu), Scope::Whole)?;
            }
            if needs_lines && !request.detail.lines {
                let with_lines = &BuildRequest { detail: Detail::LINES, ..*request };
                let placed = self.compile(with_lines, &link, None)?.0.build;
                build.annotate(|kernel| placed.kernel(&kernel.name).map(Arc::as_ref));
                if placed.refusals == build.refusals && placed.is_accepted == build.is_accepted {
                    build.diagnostics = placed.diagnostics;
                }
            }
            return Ok(build);
        }
        Err(Failure::FilesChanging)
    }

    fn still_holds(&self, build: &Build, request: &BuildRequest) -> bool {
        build.inputs.as_ref().is_some_and(|inputs| {
            self.given(request) == Ok(inputs.given) && inputs.are_current(request.unsaved)
        })
    }

    /// Two short cuts: the bodies that `kernels` do not reach become prototypes, and the libraries
    /// are cut down to the builtins that the program names.
    fn preview(&self, request: &BuildRequest, kernels: &[String]) -> Result<Build, Failure> {
        self.check_target(request)?;
        let (unit, reach) = (request.unit, Reach::new(request.unit));
        let is_wanted = |name: &str| kernels.iter().any(|wanted| wanted == name);
        let roots = unit.kernels().filter(|kernel| is_wanted(&kernel.decl.name_text()));
        let kept = reach.from(roots.map(|kernel| kernel.item));
        let compile =
            |link| self.compile(request, &link, Some(&kept)).map(|(compiled, _)| compiled);
        let small = self.small_libraries.get(&*self.engine, request, &reach, &kept)?;
        let mut build = match small.map(compile).transpose()? {
            Some(compiled) if !compiled.lacks_builtin => compiled.build,
            // clang calls some functions, as those for pipes, by names that the source does not have.
            lacking => {
                let compiled = compile(self.engine.link(request)?)?;
                if lacking.is_some() && !compiled.lacks_builtin {
                    self.small_libraries.were_too_small(request);
                }
                compiled.build
            }
        };
        build.kernels.retain(|kernel| is_wanted(&kernel.name));
        Ok(build)
    }

    fn diagnose(
        &self,
        request: &BuildRequest,
        gpus: GpuSet,
        scope: Scope,
    ) -> Result<Vec<Diagnostic>, Failure> {
        self.check_target(request)?;
        let kept = if let Scope::Only(kept) = scope { Some(kept) } else { None };
        let product = Product::Diagnostics { can_wait: matches!(scope, Scope::Rest) };
        let ran = self.engine.run(&Run { request, product, kept, libraries: &[] })?;
        Ok(diagnostics::parse(&ran.messages, request.unit, gpus))
    }

    fn unoptimised_ir(
        &self,
        request: &BuildRequest,
        kept: Option<&ItemSet>,
    ) -> Result<Option<String>, Failure> {
        self.check_target(request)?;
        let ran =
            self.engine.run(&Run { request, product: Product::DryRunIr, kept, libraries: &[] })?;
        Ok(ran.is_success.then(|| ran.text()))
    }

    fn prepare(&self, request: &BuildRequest) {
        if self.check_target(request).is_err() {
            return;
        }
        self.engine.start_spares();
        if request.target().has_back_end() && request.unit.kernels().next().is_some() {
            // A failure is met again, and reported, by the build that needs this.
            let _ = self.small_libraries.prepare(&*self.engine, request);
        }
    }
}
