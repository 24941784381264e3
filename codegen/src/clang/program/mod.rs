//! A clang program as the engine: one plain run for each job, with ROCm's defaults.

mod linking;
mod runner;

use std::path::{Path, PathBuf};

use linking::Linker;
use runner::Runner;
use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::options::BuildOptions;

use super::answers::{Answers, unusable};
use super::arguments::{UNOPTIMISED_TEXT, Words, prerequisites};
use super::engine::{Engine, Link, Product, Ran, Run, cannot_write, rocm_release};
use super::overlay::Overlay;
use crate::compiler::{BuildRequest, Identity};
use crate::libraries::{Libraries, LinkingClang};
use crate::process::{Failure, Limits, ScratchFile, Spares, Tool};

const OLDEST_MAJOR: u32 = 15;

pub(super) struct Program {
    path: Result<PathBuf, Failure>,
    /// Whether it was chosen as `llvm`, and so must be of that release.
    is_llvm_22: bool,
    identity: Answers<Identity>,
    has_short_generic_names: Answers<bool>,
    spares: Spares,
    linker: Linker,
}

impl Program {
    pub fn new(path: Result<PathBuf, Failure>, is_llvm_22: bool) -> Self {
        let (identity, has_short_generic_names, spares, linker) = Default::default();
        Self { path, is_llvm_22, identity, has_short_generic_names, spares, linker }
    }

    pub fn llvm_22(found: Option<PathBuf>) -> Self {
        Self::new(found.ok_or_else(|| without_clang_22("clang 22 was not found")), true)
    }

    fn llvm_major(&self, limits: Limits) -> Result<u32, Failure> {
        // Asking takes as long as a compile, so a path that says the version is believed.
        let real = self.path()?.canonicalize().unwrap_or_default();
        match self.is_llvm_22 && real.iter().any(|part| part == "llvm-22" || part == "clang-22") {
            true => Ok(22),
            false => Ok(self.identity(limits)?.llvm_major),
        }
    }

    fn runner(&self) -> Result<Runner<'_>, Failure> {
        Ok(Runner { program: self.path()?, stamp: self.stamp()?, spares: &self.spares })
    }

    fn for_target(&self, request: &BuildRequest) -> Result<Words, Failure> {
        let (gpu, mut words) = (request.target(), Words::for_modes(request));
        words.split(&format!("-nogpulib -target {} -mcpu={}", gpu.triple(), gpu.target_id()));
        if self.llvm_major(request.limits)? > 15 {
            words.split("--no-default-config");
        }
        Ok(words)
    }

    fn arguments(
        &self,
        run: &Run,
        overlay: &Path,
        file_list: Option<&Path>,
    ) -> Result<Words, Failure> {
        let (request, main) = (run.request, &run.request.unit.expanded.main.path);
        let (options, major) = (&request.unit.profile.options, self.llvm_major(request.limits)?);
        let mut words = self.for_target(request)?;
        let standard = options.cpp_standard.as_deref().unwrap_or(options.standard.name());
        words.split(&format!("-x cl -cl-std={standard}"));
        for extension in request.target().runtime_extensions() {
            words.split(&format!("-Xclang -cl-ext=+{extension}"));
        }
        match run.product {
            Product::Macros => words.split("-E -dM"),
            Product::Diagnostics { .. } => words.split("-fsyntax-only"),
            Product::UnlinkedIr | Product::DryRunIr | Product::LinkedIr => {
                words.split(UNOPTIMISED_TEXT)
            }
            Product::OptimisedIr => words.split("-S -emit-llvm"),
            Product::Assembly => words.split("-S"),
        }
        if matches!(run.product, Product::OptimisedIr | Product::Assembly) {
            words.add_back_end(run, || major);
        }
        words.add_flags(run);
        words.add_source(run, file_list);
        // The driver does not look in the overlay, so a buffer with no file is included into an empty one.
        let is_on_disk = main.is_file();
        if !is_on_disk {
            words.include(main);
        }
        words.split("-o - -ivfsoverlay");
        words.path(overlay);
        words.path(if is_on_disk { main } else { Path::new("-") });
        Ok(words)
    }

    /// Whether it names a function on generic pointers as clang 22 does. The request has such pointers.
    fn has_short_generic_names(&self, request: &BuildRequest) -> Result<bool, Failure> {
        if self.is_llvm_22 {
            return Ok(true);
        }
        self.has_short_generic_names.get(self.stamp()?, self.path()?, request.limits, |_| {
            let flags = "-x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx900 -S -emit-llvm";
            let source = "__attribute__((overloadable)) void f(float *p) {}";
            Ok(String::from_utf8_lossy(&self.convert(request, flags, source)?).contains("@_Z1fPf"))
        })
    }

    /// What it makes of a text that is not the user's.
    fn convert(&self, request: &BuildRequest, flags: &str, text: &str) -> Result<Vec<u8>, Failure> {
        let input = ScratchFile::holding(text.as_bytes()).map_err(cannot_write)?;
        let mut words = Words::default();
        words.split(&format!("{flags} -nogpulib -w -o -"));
        if self.llvm_major(request.limits)? > 15 {
            words.split("--no-default-config");
        }
        words.path(&input.path);
        Ok(self.runner()?.run(&words.0, request, false)?.output)
    }
}

fn without_clang_22(cause: &str) -> Failure {
    Failure::Unavailable(format!(
        "{cause}, so there are no compiler diagnostics or figures; install clang 22 (clang-22 in Debian, clang=22 in conda-forge), or set WAVELENS_CLANG"
    ))
}

impl Engine for Program {
    fn path(&self) -> Result<&Path, Failure> {
        self.path.as_deref().map_err(Clone::clone)
    }

    fn identity(&self, limits: Limits) -> Result<Identity, Failure> {
        let path = self.path()?;
        let identity = self.identity.get(self.stamp()?, path, limits, |limits| {
            let mut clang = Tool::new("clang", path);
            clang.command.arg("-dumpversion");
            let answer = clang.run(b"", limits, 1 << 10)?;
            let version = String::from_utf8_lossy(&answer.output).trim().to_owned();
            let major = version.split_once('.').and_then(|(major, _)| major.parse().ok());
            let name = match self.is_llvm_22 {
                true => format!("LLVM {version}"),
                false => format!("{}clang {version}", rocm_release(path)),
            };
            match (major, answer.messages.lines().next()) {
                (None, Some(complaint)) => Err(unusable(path, complaint)),
                _ => Ok(Identity { name, llvm_major: major.unwrap_or(0) }),
            }
        })?;
        match identity.llvm_major {
            22 => Ok(identity),
            _ if self.is_llvm_22 => {
                Err(without_clang_22(&format!("{} is not clang 22", path.display())))
            }
            OLDEST_MAJOR.. => Ok(identity),
            _ => Err(unusable(path, &format!("it is not clang {OLDEST_MAJOR} or later"))),
        }
    }

    fn is_llvm_22(&self) -> bool {
        self.is_llvm_22
    }

    fn refusal(&self, _: &Gpu, _: &BuildOptions) -> Option<String> {
        None
    }

    fn libraries(&self, gpu: &Gpu, setting: Option<&Path>) -> Result<Libraries, Failure> {
        let clang = match self.is_llvm_22 {
            true => LinkingClang::LLVM_22,
            false => LinkingClang {
                llvm_major: self.llvm_major(Limits::default())?,
                program: Some(self.path()?),
            },
        };
        Libraries::find(gpu, setting, clang)
    }

    fn link(&self, request: &BuildRequest) -> Result<Link, Failure> {
        let renames =
            linking::has_generic_pointers(request) && self.has_short_generic_names(request)?;
        self.linker.whole(self, request, renames)
    }

    fn run(&self, run: &Run) -> Result<Ran, Failure> {
        let overlay = Overlay::new(run).map_err(cannot_write)?;
        let file_system = overlay.virtual_file_system().map_err(cannot_write)?;
        let list = run.lists_files().then(ScratchFile::empty).transpose().map_err(cannot_write)?;
        let attempt = |list: Option<&Path>| {
            let (mut words, runner) =
                (self.arguments(run, &file_system.path, list)?, self.runner()?);
            let ran = runner.run(&words.0, run.request, run.can_wait())?;
            // Past the limit the back end goes on in silence, and its faulty kernels would look sound.
            if ran.output.is_empty() || !ran.messages.contains("too many errors emitted") {
                return Ok(ran);
            }
            words.split("-ferror-limit=0");
            runner.run(&words.0, run.request, run.can_wait())
        };
        let mut ran = attempt(list.as_ref().map(|list| list.path.as_path()))?;
        if let Some(mut list) = list {
            ran.read = prerequisites(&list.text().map_err(cannot_write)?);
            // While it lists its files, clang 22 passes over an `#embed` of one that is missing, and
            // writes no list. Without the list it reports the error.
            if ran.is_success && ran.read.is_empty() {
                ran = attempt(None)?;
            }
        }
        Ok(Ran { overlaid: overlay.paths(), ..ran })
    }

    fn assemble(&self, request: &BuildRequest, text: &str) -> Result<String, Failure> {
        let input = ScratchFile::holding(text.as_bytes()).map_err(cannot_write)?;
        let output = ScratchFile::empty().map_err(cannot_write)?;
        let mut words = self.for_target(request)?;
        words.split("-x assembler -w -c -o");
        words.path(&output.path);
        words.path(&input.path);
        Ok(self.runner()?.run(&words.0, request, false)?.messages)
    }

    fn bitcode(&self, request: &BuildRequest, ir: &str) -> Result<Vec<u8>, Failure> {
        let triple = request.target().triple();
        let flags = format!("-x ir -target {triple} -c -emit-llvm -Xclang -disable-llvm-passes");
        self.convert(request, &flags, ir)
    }

    fn start_spares(&self) {
        self.runner().iter().for_each(Runner::start_spares);
    }
}
