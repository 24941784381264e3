//! A compiler that runs no process, for testing the order of the pipeline's steps.
//!
//! A kernel's VGPRs are the last number in it. A number in a comment `// really N` overrides that in
//! the reference build alone, as something that the token hashes cannot see would.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::{Condvar, Mutex};
use wavelens_analysis::diagnostic::Diagnostic;
use wavelens_analysis::gpu::{CompilerFacts, Gpu, GpuSet};
use wavelens_analysis::options::BuildOptions;
use wavelens_codegen::{
    Build, BuildRequest, Compiler, Failure, Identity, Inputs, Kernel, Libraries, Limits, Resources,
    Scope, Toolchain,
};

use crate::compilers::ChosenCompilers;
use crate::figures::KernelFigures;

#[derive(Default)]
pub struct Scripted {
    /// Each compile so far.
    pub log: Mutex<Vec<String>>,
    /// While this is true, reference builds wait.
    is_held: Mutex<bool>,
    changed: Condvar,
    /// Stands for the compiler's own files.
    pub version: Mutex<u64>,
}

impl Scripted {
    pub fn chosen(self: &Arc<Self>) -> ChosenCompilers {
        ChosenCompilers::new([self.clone() as Arc<dyn Compiler>])
    }

    pub fn hold(&self, is_held: bool) {
        *self.is_held.lock() = is_held;
        self.changed.notify_all();
    }

    pub fn take_log(&self) -> Vec<String> {
        std::mem::take(&mut self.log.lock())
    }

    fn given(&self, request: &BuildRequest) -> u64 {
        let expanded = &request.unit.expanded;
        let texts = expanded.file_ids().map(|file| expanded.source(file).hash).collect_vec();
        rustc_hash::FxBuildHasher.hash_one((texts, &request.target().name, *self.version.lock()))
    }

    fn compile(&self, request: &BuildRequest, only: Option<&[String]>) -> Result<Build, Failure> {
        let (unit, mut kernels) = (request.unit, Vec::new());
        let really = unit.expanded.main.text.split_once("// really ").filter(|_| only.is_none());
        let really = really.and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
        for kernel in unit.kernels() {
            let (name, range) =
                (kernel.decl.name_text().to_string(), unit.item(kernel.item).tokens);
            let tokens = unit.expanded.tokens.slice(range).iter();
            let last = tokens.rev().find_map(|token| token.symbol.text().parse::<u32>().ok());
            let vgprs = match last.unwrap_or(0) {
                _ if only.is_some_and(|only| !only.contains(&name)) => continue,
                666 => return Err(Failure::Crashed { program: "clang", detail: String::new() }),
                999 => return Err(Failure::OverLimit { program: "clang", limit: "1 s".into() }),
                // Line tables change this kernel's code.
                555 if request.detail.lines => 556,
                777 => panic!("in a build"),
                vgprs => really.unwrap_or(vgprs),
            };
            let (libraries, files) = (Libraries::Rocm("/".into()), *self.version.lock());
            kernels.push(Arc::new(Kernel {
                code_bytes: None,
                name,
                toolchain: Arc::new(Toolchain { compiler: "scripted".into(), libraries, files }),
                detail: request.detail,
                resources: Resources { vgprs, ..Resources::default() },
                arguments: Vec::new(),
                listing: Default::default(),
                anchor: None,
                enqueues: Vec::new(),
                outside_calls: Vec::new(),
                unrollings: Vec::new(),
                pressure: None,
                ir: None,
            }));
        }
        let inputs = only.is_none().then(|| Arc::new(Inputs::only_given(self.given(request))));
        Ok(Build { kernels, is_accepted: true, inputs, ..Build::default() })
    }
}

impl Compiler for Scripted {
    fn path(&self) -> Result<&Path, Failure> {
        Ok(Path::new("scripted"))
    }

    fn identity(&self) -> Result<Identity, Failure> {
        Ok(Identity { name: "scripted".into(), llvm_major: 22 })
    }

    fn libraries(&self, _: &Gpu, _: Option<&Path>) -> Result<Libraries, Failure> {
        Ok(Libraries::Rocm("/".into()))
    }

    fn fingerprint(&self) -> u64 {
        *self.version.lock()
    }

    fn is_llvm_22(&self) -> bool {
        true
    }

    fn facts(
        &self,
        _: &Gpu,
        _: &BuildOptions,
        _: &[String],
        _: Limits,
    ) -> Result<Arc<CompilerFacts>, Failure> {
        unreachable!("LLVM 22 is not asked")
    }

    fn build(&self, request: &BuildRequest) -> Result<Build, Failure> {
        self.log.lock().push(if request.detail.lines { "lines" } else { "build" }.into());
        self.changed.wait_while(&mut self.is_held.lock(), |is_held| *is_held);
        self.compile(request, None)
    }

    fn still_holds(&self, build: &Build, request: &BuildRequest) -> bool {
        build.inputs.as_ref().is_some_and(|inputs| inputs.given == self.given(request))
    }

    fn preview(&self, request: &BuildRequest, kernels: &[String]) -> Result<Build, Failure> {
        self.log.lock().push(format!("preview {}", kernels.join(" ")));
        self.compile(request, Some(kernels))
    }

    fn diagnose(&self, _: &BuildRequest, _: GpuSet, _: Scope) -> Result<Vec<Diagnostic>, Failure> {
        Ok(Vec::new())
    }

    fn unoptimised_ir(
        &self,
        _: &BuildRequest,
        _: Option<&wavelens_analysis::semantic::ItemSet>,
    ) -> Result<Option<String>, Failure> {
        Ok(None)
    }

    fn prepare(&self, _: &BuildRequest) {}
}

/// Kernels named `a`, `b` and so on, with these numbers in them.
pub fn program(numbers: &[u32]) -> String {
    let kernel =
        |(name, number)| format!("kernel void {name}(global int *p) {{ *p = {number}; }}\n");
    ('a'..).zip(numbers).map(kernel).collect()
}

/// As `a 1, b 2 stale`.
pub fn summary(kernels: &[KernelFigures]) -> String {
    let words = |kernel: &KernelFigures| {
        let vgprs = kernel.figures.latest().map(|latest| latest.resources.vgprs.to_string());
        [kernel.name.clone()].into_iter().chain(vgprs).chain(kernel.figures.mark()).join(" ")
    };
    kernels.iter().map(words).join(", ")
}
