//! comgr as the engine: the library that AMD's OpenCL runtime compiles with.

mod header;
mod host;
mod library;
mod protocol;
mod steps;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use header::Header;
pub use host::serve_comgr_if_asked;
use protocol::{Action, Job, Outcome, Version};
use rustc_hash::FxHashSet;
use steps::Steps;
use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::options::{BuildOptions, Standard};
use wavelens_dry_run::ir::unescaped;

use super::answers::{Answers, unusable};
use super::arguments::{Words, prerequisites};
use super::assembler;
use super::engine::{
    Engine, Link, MOST_MESSAGE_BYTES, Product, Ran, Run, cannot_write, rocm_release,
};
use super::facts::definitions;
use super::overlay::Overlay;
use crate::compiler::{BuildRequest, Identity};
use crate::libraries::Libraries;
use crate::process::{Cancel, Failure, Limits, ScratchFile, Spares};

/// One that every release knows, for the jobs that do not depend on the GPU.
const ANY_ISA: &str = "amdgcn-amd-amdhsa--gfx900";

pub(super) struct Comgr {
    library: PathBuf,
    release: Answers<Arc<Release>>,
    /// For each language; `None` where the library has no precompiled header.
    headers: Answers<Option<Arc<Header>>>,
    spares: Spares,
}

struct Release {
    identity: Identity,
    version: Version,
    /// The macros that its clang defines without any header.
    own_macros: FxHashSet<String>,
}

impl Comgr {
    pub fn new(library: PathBuf) -> Self {
        let (release, headers, spares) = Default::default();
        Self { library, release, headers, spares }
    }

    fn ask(
        &self,
        job: &Job,
        limits: Limits,
        cancel: &Cancel,
        can_wait: bool,
    ) -> Result<(Version, Outcome), Failure> {
        Failure::retrying(|| {
            let spare = self.spares.take(self.stamp()?);
            let mut process = spare.map_or_else(|| host::spawn(&self.library), Ok)?;
            if can_wait {
                process.give_way();
            }
            host::ask(&mut process, &self.library, job, limits, cancel)
        })
    }

    fn ask_about_itself(
        &self,
        action: Action,
        option: Option<&str>,
        is_opencl_2: bool,
        limits: Limits,
    ) -> Result<(Version, Vec<u8>), Failure> {
        let steps = vec![(action, option.into_iter().map(String::from).collect())];
        let job = Job { isa: ANY_ISA.into(), is_opencl_2, source: "\n".into(), steps };
        match self.ask(&job, limits, &Cancel::default(), false)? {
            (version, Outcome { failed: None, output, .. }) => Ok((version, output.into_vec())),
            (_, Outcome { log, .. }) => Err(self.failure_without_error(&log)),
        }
    }

    fn failure_without_error(&self, log: &str) -> Failure {
        let silent = format!(
            "it failed without a message, as it does when {} is full",
            std::env::temp_dir().display()
        );
        unusable(&self.library, log.lines().next().unwrap_or(&silent))
    }

    fn release(&self, limits: Limits) -> Result<Arc<Release>, Failure> {
        self.release.get(self.stamp()?, &self.library, limits, |limits| {
            let (version, listed) =
                self.ask_about_itself(Action::Preprocess, Some("-dM"), false, limits)?;
            let listed = String::from_utf8_lossy(&listed);
            let part = |part: &str| -> u32 {
                let name = format!("__clang_{part}__");
                let definition = definitions(&listed).find(|(defined, _)| *defined == name);
                definition.and_then(|(_, text)| text[name.len()..].trim().parse().ok()).unwrap_or(0)
            };
            let (llvm_major, Version { major, minor }) = (part("major"), version);
            let llvm = format!("{llvm_major}.{}.{}", part("minor"), part("patchlevel"));
            let name =
                format!("{}comgr {major}.{minor} (LLVM {llvm})", rocm_release(&self.library));
            let own_macros = definitions(&listed).map(|(name, _)| name.into()).collect();
            Ok(Arc::new(Release { identity: Identity { name, llvm_major }, version, own_macros }))
        })
    }

    /// The runtime has comgr add it at each build. Here it is fetched once, and named in the options.
    fn header(&self, request: &BuildRequest) -> Result<Option<Arc<Header>>, Failure> {
        let is_opencl_2 = is_opencl_2(request);
        self.headers.get((self.stamp()?, is_opencl_2), &self.library, request.limits, |limits| {
            let (_, bytes) =
                self.ask_about_itself(Action::AddPrecompiledHeader, None, is_opencl_2, limits)?;
            let header = (!bytes.is_empty()).then(|| Header::new(bytes).map(Arc::new));
            header.transpose().map_err(cannot_write)
        })
    }

    fn run_steps(
        &self,
        request: &BuildRequest,
        source: &str,
        steps: Vec<(Action, Vec<String>)>,
        can_wait: bool,
    ) -> Result<Outcome, Failure> {
        let isa = format!("amdgcn-amd-amdhsa--{}", request.target().target_id());
        let job = Job { isa, is_opencl_2: is_opencl_2(request), source: source.into(), steps };
        Ok(self.ask(&job, request.limits, request.cancel, can_wait)?.1)
    }

    /// comgr hands bitcode from step to step, and writing that assembles what stands at file scope.
    fn refuse_file_reading(&self, run: &Run) -> Result<Option<Ran>, Failure> {
        let Some(range) = assembler::at_file_scope(run.request.unit) else { return Ok(None) };
        let ir = self.run(&Run { product: Product::UnlinkedIr, libraries: &[], ..*run })?.text();
        let mut assembly = ir.lines().filter(|line| line.starts_with("module asm")).map(unescaped);
        Ok(assembly.any(|line| assembler::may_read_files(&line)).then(|| {
            let (file, line) = (range.file.path.display(), range.line().number());
            let messages =
                format!("{file}:{line}:1: error: inline assembly: {}", assembler::READS_FILES);
            Ran { has_passed_front_end: true, messages, ..Ran::default() }
        }))
    }
}

fn is_opencl_2(request: &BuildRequest) -> bool {
    request.unit.profile.options.standard == Standard::Cl20
}

/// From ROCm 6.4 comgr sets up clang's file system itself, and passes over `-ivfsoverlay` in silence.
fn remappings(overlay: &Overlay, empty: &Path) -> Result<Words, Failure> {
    let hidden = overlay.hidden().iter().map(|path| (path, empty));
    let mut words = Words::default();
    for (path, text) in overlay.texts().map(|(path, text)| (path, &**text)).chain(hidden) {
        let path = path.display().to_string();
        if path.contains(';') {
            return Err(Failure::Unavailable(format!(
                "comgr cannot be given {path}, whose path has a semicolon"
            )));
        }
        words.front_end_path("-remap-file", format!("{path};{}", text.display()).as_ref());
    }
    Ok(words)
}

impl Engine for Comgr {
    fn path(&self) -> Result<&Path, Failure> {
        Ok(&self.library)
    }

    fn identity(&self, limits: Limits) -> Result<Identity, Failure> {
        Ok(self.release(limits)?.identity.clone())
    }

    fn is_llvm_22(&self) -> bool {
        false
    }

    fn refusal(&self, gpu: &Gpu, options: &BuildOptions) -> Option<String> {
        let standard = options.cpp_standard.as_deref().unwrap_or(options.standard.name());
        match options.cpp_standard.is_some() || options.standard > Standard::Cl20 {
            _ if !gpu.is_amdgcn() => Some(format!("does not know {}", gpu.name)),
            true => {
                Some(format!("is not given {standard}, since ROCm's runtime takes CL1.0 to CL2.0"))
            }
            false => None,
        }
    }

    fn libraries(&self, _: &Gpu, _: Option<&Path>) -> Result<Libraries, Failure> {
        Ok(Libraries::Comgr(self.library.clone()))
    }

    fn link(&self, _: &BuildRequest) -> Result<Link, Failure> {
        Ok(Link {
            libraries: Libraries::Comgr(self.library.clone()),
            files: Vec::new(),
            copies: Vec::new(),
        })
    }

    fn run(&self, run: &Run) -> Result<Ran, Failure> {
        let (request, release) = (run.request, self.release(run.request.limits)?);
        let is_check = matches!(run.product, Product::Diagnostics { .. });
        let links =
            matches!(run.product, Product::LinkedIr | Product::OptimisedIr | Product::Assembly);
        if links && let Some(refusal) = self.refuse_file_reading(run)? {
            return Ok(refusal);
        }
        // The preprocessor alone cannot load it.
        let header = self.header(request)?.filter(|_| run.product != Product::Macros);
        let restored = header.as_ref().filter(|header| header.has_stand_in());
        let restored = restored
            .map(|_| header::restored_macros(&release.own_macros, &request.unit.profile.options));
        let scratch = |text: &str| ScratchFile::holding(text.as_bytes()).map_err(cannot_write);
        let (restored, empty, mut list) =
            (scratch(&restored.unwrap_or_default())?, scratch("")?, scratch("")?);
        let mut header_words = Words::default();
        if let Some(header) = &header {
            header_words.split("-Xclang -fno-validate-pch -include-pch");
            header_words.path(&header.file.path);
            header_words.include(&restored.path);
        }
        let overlay = Overlay::new(run).map_err(cannot_write)?;
        let steps =
            Steps { run, version: release.version, llvm_major: release.identity.llvm_major };
        let file_list = run.lists_files().then_some(&*list.path);
        let steps = steps.list(header_words, remappings(&overlay, &empty.path)?, file_list);
        let Outcome { log, failed, output } =
            self.run_steps(request, "\n", steps, run.can_wait())?;

        if log.len() as u64 > MOST_MESSAGE_BYTES && !request.detail.lines {
            let limit = format!("{} MiB of messages", MOST_MESSAGE_BYTES >> 20);
            return Err(Failure::OverLimit { program: "comgr", limit });
        }
        // A check makes no output, which comgr counts as a failure.
        if failed.is_some() && !is_check && !log.contains("error") {
            return Err(self.failure_without_error(&log));
        }
        let is_of_comgr = |path: &PathBuf| {
            *path == restored.path
                || path.iter().any(|part| part.to_string_lossy().starts_with("wavelens-comgr-"))
        };
        let mut read = prerequisites(&list.text().map_err(cannot_write)?);
        read.retain(|path| !is_of_comgr(path) && !path.starts_with("/proc"));
        Ok(Ran {
            is_success: failed.is_none(),
            has_passed_front_end: links
                && !matches!(failed, Some(Action::Compile | Action::CompileWithLibraries)),
            output: output.into_vec(),
            messages: log,
            follows_line_markers: true,
            read,
            overlaid: overlay.paths(),
        })
    }

    fn assemble(&self, request: &BuildRequest, text: &str) -> Result<String, Failure> {
        let mut words = steps::for_modes(request);
        words.split("-w");
        Ok(self.run_steps(request, text, vec![(Action::Assemble, words.0)], false)?.log)
    }

    fn bitcode(&self, request: &BuildRequest, ir: &str) -> Result<Vec<u8>, Failure> {
        let mut words = Words::default();
        words.split("-w -Xclang -disable-llvm-passes -x ir");
        Ok(self.run_steps(request, ir, vec![(Action::Compile, words.0)], true)?.output.into_vec())
    }

    fn start_spares(&self) {
        if let Ok(stamp) = self.stamp() {
            self.spares.fill(stamp, || host::spawn(&self.library));
        }
    }
}
