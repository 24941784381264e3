//! The two ways to run a clang: as a program, or within the comgr library.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_analysis::gpu::Gpu;
use wavelens_analysis::options::BuildOptions;
use wavelens_analysis::semantic::ItemSet;

use crate::compiler::{BuildRequest, Identity};
use crate::libraries::Libraries;
use crate::process::{Failure, FileStamp, Limits};

pub(super) trait Engine: Send + Sync {
    fn path(&self) -> Result<&Path, Failure>;

    /// Runs it the first time, and again after an upgrade.
    fn identity(&self, limits: Limits) -> Result<Identity, Failure>;

    /// Whether it is the LLVM 22 that the analysis's tables were made from.
    fn is_llvm_22(&self) -> bool;

    /// Why it builds no such program, where that is known without asking it.
    fn refusal(&self, gpu: &Gpu, options: &BuildOptions) -> Option<String>;

    fn libraries(&self, gpu: &Gpu, setting: Option<&Path>) -> Result<Libraries, Failure>;

    fn link(&self, request: &BuildRequest) -> Result<Link, Failure>;

    /// Runs it on the program.
    fn run(&self, run: &Run) -> Result<Ran, Failure>;

    /// What its assembler says of `text`.
    fn assemble(&self, request: &BuildRequest, text: &str) -> Result<String, Failure>;

    /// Turns LLVM's text into bitcode that this compiler can read.
    fn bitcode(&self, request: &BuildRequest, ir: &str) -> Result<Vec<u8>, Failure>;

    fn start_spares(&self);

    /// Changes when it is upgraded in place.
    fn stamp(&self) -> Result<FileStamp, Failure> {
        let path = self.path()?;
        FileStamp::of(path).map_err(|error| Failure::io(&format!("run {}", path.display()), &error))
    }
}

pub(super) struct Run<'a> {
    pub request: &'a BuildRequest<'a>,
    pub product: Product,
    /// The items whose bodies clang gets; `None` for the text as it is.
    pub kept: Option<&'a ItemSet>,
    /// The library files to link. For comgr, none stands for its own.
    pub libraries: &'a [PathBuf],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Product {
    /// The definitions that hold before the program's first line, as `-dM` lists them.
    Macros,
    Diagnostics {
        can_wait: bool,
    },
    /// As text, straight from the front end.
    UnlinkedIr,
    /// The same, with source lines and names, and in the plainest form.
    DryRunIr,
    /// As text, with the library functions that the program needs, none of them inlined yet. It is
    /// empty where the engine could not link that module in their place.
    LinkedIr,
    /// As text.
    OptimisedIr,
    Assembly,
}

impl Run<'_> {
    /// Whether it is a reference build, which must say which files it read.
    pub fn lists_files(&self) -> bool {
        self.product == Product::Assembly && self.kept.is_none()
    }

    pub fn can_wait(&self) -> bool {
        matches!(self.product, Product::Diagnostics { can_wait: true } | Product::LinkedIr)
    }
}

#[derive(Default)]
pub(super) struct Ran {
    pub is_success: bool,
    /// Whether the front end took the program, so that any error is the back end's.
    pub has_passed_front_end: bool,
    pub output: Vec<u8>,
    pub messages: String,
    /// Whether the places in `messages` follow `#line`, and so may be wrong.
    pub follows_line_markers: bool,
    /// The files that clang says it read; none unless it made assembly of the whole program.
    pub read: Vec<PathBuf>,
    pub overlaid: Vec<PathBuf>,
}

impl Ran {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }
}

/// The device libraries of one build.
pub(super) struct Link {
    pub libraries: Libraries,
    /// In link order.
    pub files: Vec<PathBuf>,
    /// The temporary ones among them last as long as this.
    pub copies: Vec<Arc<dyn Send + Sync>>,
}

impl Link {
    /// Fails if clang's `messages` say that it could not load one of the files.
    pub fn check_readable(&self, messages: &str) -> Result<(), Failure> {
        let complaint = self.files.iter().find_map(|file| {
            let start = format!("fatal error: cannot open file '{}': ", file.display());
            Some((file, messages.lines().find_map(|line| line.strip_prefix(&start))?))
        });
        complaint.map_or(Ok(()), |(file, cause)| {
            let file = file.display();
            Err(Failure::Unavailable(format!("{file} cannot be used: {cause}")))
        })
    }
}

/// What a compiler may say, unless its machine code is printed among that.
pub(super) const MOST_MESSAGE_BYTES: u64 = 32 << 20;

pub(super) fn cannot_write(error: io::Error) -> Failure {
    Failure::io("write a temporary file", &error)
}

/// "ROCm 6.4.1 ", for a compiler within a ROCm folder.
pub(super) fn rocm_release(compiler: &Path) -> String {
    let real = compiler.canonicalize().unwrap_or_default();
    let mut folders = real.ancestors().skip(2).take(3);
    let release =
        folders.find_map(|folder| std::fs::read_to_string(folder.join(".info/version")).ok());
    let number = release.as_ref().and_then(|text| text.split(['-', '\n']).next());
    number.map(|number| format!("ROCm {number} ")).unwrap_or_default()
}
