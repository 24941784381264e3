//! clang's command lines, which follow ROCm's defaults.

use std::path::{Path, PathBuf};

use wavelens_analysis::options::MacroOption;
use wavelens_analysis::semantic::ItemSet;

use crate::compiler::BuildRequest;
use crate::libraries::code_object_version;

pub(super) struct Run<'a> {
    pub request: &'a BuildRequest<'a>,
    pub product: Product,
    /// The items whose bodies clang gets; `None` for the text as it is.
    pub kept: Option<&'a ItemSet>,
    pub libraries: &'a [PathBuf],
}

#[derive(Clone, Copy)]
pub(super) enum Product {
    Diagnostics {
        can_wait: bool,
    },
    Assembly,
    /// Optimised, as text.
    Ir,
    /// Before the optimiser.
    Bitcode,
}

const EVERY_RUN: &str = "--no-default-config -nogpulib -fno-crash-diagnostics -fno-color-diagnostics \
    -fno-caret-diagnostics -fmessage-length=0";

const OPENCL: &str = "-x cl -O3 -Xclang -disable-pragma-debug-crash -ferror-limit=100 \
    -fdiagnostics-print-source-range-info -fdiagnostics-parseable-fixits -fdebug-compilation-dir=. \
    -Xclang -fno-diagnostics-use-presumed-location -Wno-unknown-warning-option";

const WHOLE_PROGRAM: &str = "-mllvm -amdgpu-internalize-symbols -S -o -";

/// What follows from turning definitions into prototypes.
const WITHOUT_BODIES: &str = "-Wno-undefined-internal -Wno-undefined-inline -Wno-unused-function \
    -Wno-unused-const-variable -Wno-unneeded-internal-declaration -Wno-unused-macros";

#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn for_target(request: &BuildRequest) -> Self {
        let (gpu, mut words) = (request.target(), Self::default());
        words.split(&format!("{EVERY_RUN} -target {} -mcpu={}", gpu.triple(), gpu.target_id()));
        if gpu.is_amdgcn() {
            words.split(&format!("-mcode-object-version={}", code_object_version(gpu)));
        }
        // One list of options serves all the chosen GPUs, also those that have no such mode.
        let applies = |flag: &&String| {
            flag.starts_with("-m")
                && gpu.is_amdgcn()
                && (*flag != "-mwavefrontsize64" || gpu.has_mode("wave64"))
        };
        words.0.extend(request.unit.profile.options.flags.iter().filter(applies).cloned());
        words
    }

    fn split(&mut self, text: &str) {
        self.0.extend(text.split(' ').map(String::from));
    }

    fn path(&mut self, path: &Path) {
        self.0.push(path.to_string_lossy().into());
    }

    fn front_end_path(&mut self, flag: &str, path: &Path) {
        self.split(&format!("-Xclang {flag} -Xclang"));
        self.path(path);
    }
}

/// `file_list` is where clang is to say which files it read.
pub(super) fn for_program(run: &Run, overlay: &Path, file_list: Option<&Path>) -> Vec<String> {
    let (request, unit) = (run.request, run.request.unit);
    let (gpu, expanded, options) = (request.target(), &unit.expanded, &unit.profile.options);
    let mut words = Words::for_target(request);
    words.split(OPENCL);
    for (name, value) in gpu.runtime_macros(options) {
        words.0.extend(value.map(|value| format!("-D{name}={value}")));
    }
    for extension in gpu.runtime_extensions() {
        words.split(&format!("-Xclang -cl-ext=+{extension}"));
    }
    let standard = options.cpp_standard.as_deref().unwrap_or(options.standard.name());
    words.split(&format!("-cl-std={standard}"));
    match run.product {
        Product::Diagnostics { .. } => words.split("-fsyntax-only"),
        Product::Assembly => words.split(WHOLE_PROGRAM),
        Product::Ir => words.split(&format!("{WHOLE_PROGRAM} -emit-llvm")),
        Product::Bitcode => words.split("-c -emit-llvm -Xclang -disable-llvm-passes -o -"),
    }
    if request.detail.lines && matches!(run.product, Product::Assembly | Product::Bitcode) {
        words.split("-gline-tables-only -Rpass=loop-unroll");
    }
    if request.detail.pressure && matches!(run.product, Product::Assembly) {
        words.split("-mllvm -print-after=branch-relaxation");
    }
    words.0.extend(options.flags.iter().filter(|flag| !flag.starts_with("-m")).cloned());
    if run.kept.is_some() {
        words.split(WITHOUT_BODIES);
    }

    words.0.extend(options.macros.iter().map(|option| match option {
        MacroOption::Define(text) => format!("-D{text}"),
        MacroOption::Undefine(name) => format!("-U{name}"),
    }));
    words.0.extend(options.include_folders.iter().map(|folder| format!("-I{}", folder.display())));
    // Given to the driver, `-include` would load a precompiled header that lies beside the file.
    let preludes = expanded.files.iter().filter(|file| file.included_at.is_none());
    for prelude in preludes.filter(|file| !file.source.is_virtual()) {
        words.front_end_path("-include", &prelude.path);
    }
    // The driver does not look in the overlay, so a buffer with no file is included into an empty one.
    let is_on_disk = expanded.main.path.is_file();
    if !is_on_disk {
        words.front_end_path("-include", &expanded.main.path);
    }
    for library in run.libraries {
        words.front_end_path("-mlink-builtin-bitcode", library);
    }
    if let Some(list) = file_list {
        words.split("-Xclang -sys-header-deps -Xclang -MT -Xclang read");
        words.front_end_path("-dependency-file", list);
    }
    words.split("-vfsoverlay");
    words.path(overlay);
    words.path(if is_on_disk { &expanded.main.path } else { Path::new("-") });
    words.0
}

pub(super) fn for_assembler(request: &BuildRequest, input: &Path, output: &Path) -> Vec<String> {
    let mut words = Words::for_target(request);
    words.split("-x assembler -w -c -o");
    words.path(output);
    words.path(input);
    words.0
}
