//! clang 22 as the compiler. All figures are read from the assembly that it writes.

mod arguments;
mod assembler;
mod blocks;
mod diagnostics;
mod faults;
mod linking;
mod overlay;
mod reader;
mod runner;

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use arguments::{Product, Run};
use blocks::Blocks;
use itertools::Itertools;
use linking::{Link, Linker};
use reader::{Compiled, Extras};
use runner::{Ran, Runner};
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::reach::Reach;
use wavelens_analysis::semantic::ItemSet;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use crate::compiler::{Build, BuildRequest, Compiler, Inputs, Reading, Scope};
use crate::kernel::{Detail, Toolchain};
use crate::process::{Cancel, Failure, Limits, Programs};
use crate::worker::Worker;

/// The edited functions, the whole program and a preview each take a clang at the next edit.
const SPARES: usize = 3;

pub struct Clang {
    programs: Programs,
    runner: Runner,
    linker: Linker,
}

impl Clang {
    pub fn new(programs: Programs) -> Self {
        let runner = Runner::new(programs.find("clang", "WAVELENS_CLANG"));
        Self { linker: Linker::new(programs.worker.clone()), programs, runner }
    }

    /// The program and its version.
    pub fn installed(&self) -> Result<(&Path, &str), Failure> {
        Ok((self.runner.program()?, self.runner.version().unwrap_or_default()))
    }

    pub fn worker_version(&self) -> Result<String, Failure> {
        Worker::start(&self.programs.worker, Limits::default(), &Cancel::default())
            .map(|worker| worker.llvm_version)
    }

    /// The part of a build's key that is known before it runs.
    fn given(&self, request: &BuildRequest) -> Result<u64, Failure> {
        let expanded = &request.unit.expanded;
        let files = expanded.file_ids().filter(|file| !expanded.source(*file).is_virtual());
        let texts = files.map(|file| (expanded.path(file), expanded.source(file).hash));
        let tools = (self.runner.stamp()?, linking::versions(request)?);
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
        let run =
            |product| self.runner.run(&Run { request, product, kept, libraries: &link.files });
        let mut ran = run(Product::Assembly)?;
        link.check_readable(&ran.messages)?;
        let mut assembly = String::from_utf8_lossy(&ran.output);
        let assembler_errors = assembler::check(&self.runner, request, &assembly)?;
        // Writing bitcode would assemble what was just refused.
        let has_blocks = assembler_errors.is_empty() && assembly.contains(".device_enqueue_symbol");
        let blocks =
            has_blocks.then(|| Blocks::find(&self.runner, &self.programs.worker, request, kept));
        let blocks = blocks.transpose()?.unwrap_or_default();
        if has_blocks && request.detail.lines {
            assembly = blocks.with_real_names(&assembly).into_owned().into();
            ran.messages = blocks.with_real_names(&ran.messages).into();
        }
        let wants_ir = request.detail.ir && ran.is_success;
        let ir = wants_ir.then(|| run(Product::Ir)).transpose()?;
        let ir = ir.map(|ran| String::from_utf8_lossy(&ran.output).into_owned());
        let version = reader::version(&assembly).or_else(|| self.runner.version());
        let toolchain = Arc::new(Toolchain {
            compiler: format!("LLVM {}", version.unwrap_or_default()),
            libraries: link.libraries.clone(),
            files: Xxh3DefaultBuilder.hash_one((self.runner.stamp()?, link.libraries.versions()?)),
        });
        let extras = Extras { toolchain, assembler_errors, enqueues: blocks.enqueues, ir };
        Ok((reader::read(request, &ran, &assembly, extras), ran))
    }
}

impl Compiler for Clang {
    fn build(&self, request: &BuildRequest) -> Result<Build, Failure> {
        const MOST_TRIES: usize = 3;
        for _ in 0..MOST_TRIES {
            let (given, started) = (self.given(request)?, SystemTime::now());
            let link = self.linker.whole(&self.runner, request)?;
            let (Compiled { mut build, needs_lines, .. }, ran) =
                self.compile(request, &link, None)?;
            if !ran.read.is_empty() {
                let tools = link
                    .libraries
                    .files()
                    .into_iter()
                    .chain([self.runner.program()?.into()])
                    .collect();
                let reading =
                    Reading { given, tools, started, paths: &ran.read, overlaid: &ran.overlaid };
                let Some(inputs) = Inputs::record(request, reading) else { continue };
                build.inputs = Some(Arc::new(inputs));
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
        let (unit, reach) = (request.unit, Reach::new(request.unit));
        let is_wanted = |name: &str| kernels.iter().any(|wanted| wanted == name);
        let roots = unit.kernels().filter(|kernel| is_wanted(&kernel.decl.name_text()));
        let kept = reach.from(roots.map(|kernel| kernel.item));
        let pruned = self.linker.pruned(&self.runner, request, &reach, &kept)?;
        let compiled = pruned.map(|link| self.compile(request, &link, Some(&kept))).transpose()?;
        // clang calls some functions, as those for pipes, by names that the source does not have.
        let compiled = match compiled.filter(|(compiled, _)| !compiled.lacks_builtin) {
            Some(compiled) => compiled,
            None => {
                self.compile(request, &self.linker.whole(&self.runner, request)?, Some(&kept))?
            }
        };
        let mut build = compiled.0.build;
        build.kernels.retain(|kernel| is_wanted(&kernel.name));
        Ok(build)
    }

    fn diagnose(
        &self,
        request: &BuildRequest,
        gpus: GpuSet,
        scope: Scope,
    ) -> Result<Vec<Diagnostic>, Failure> {
        let kept = if let Scope::Only(kept) = scope { Some(kept) } else { None };
        let product = Product::Diagnostics { can_wait: matches!(scope, Scope::Rest) };
        let ran = self.runner.run(&Run { request, product, kept, libraries: &[] })?;
        Ok(diagnostics::parse(&ran.messages, request.unit, gpus))
    }

    fn prepare(&self, request: &BuildRequest) {
        self.runner.start_spares(SPARES);
        let reach = Reach::new(request.unit);
        if request.target().has_back_end() && request.unit.kernels().next().is_some() {
            // A failure is met again, and reported, by the build that needs this.
            let _ = self.linker.pruned(&self.runner, request, &reach, &reach.from_kernels());
        }
    }
}
