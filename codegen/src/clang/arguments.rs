//! clang's command line, which follows ROCm's defaults.

use std::path::Path;

use itertools::Itertools;
use wavelens_analysis::options::MacroOption;

use super::{Output, Run};
use crate::libraries::code_object_version;

const FIXED: &str = "-x cl -O3 -nogpulib --no-default-config -fno-crash-diagnostics \
    -Xclang -disable-pragma-debug-crash -ferror-limit=100 -fno-color-diagnostics -fno-caret-diagnostics \
    -fdiagnostics-print-source-range-info -fdiagnostics-parseable-fixits -fmessage-length=0 \
    -Xclang -fno-diagnostics-use-presumed-location -Wno-unknown-warning-option";

/// The order of each value's uses must survive, since the optimiser's choices follow it.
const BITCODE: &str = "-c -emit-llvm -Xclang -disable-llvm-passes -Xclang -emit-llvm-uselists -o -";

/// What follows from turning definitions into prototypes.
const WITHOUT_BODIES: &str = "-Wno-undefined-internal -Wno-undefined-inline -Wno-unused-function \
    -Wno-unused-const-variable -Wno-unneeded-internal-declaration -Wno-unused-macros";

pub(super) fn response_file(run: &Run, overlay: &Path) -> String {
    let (expanded, options) = (&run.unit.expanded, &run.unit.profile.options);
    let gpu = &run.unit.profile.gpus[run.gpus.first()];
    let mut words: Vec<String> = Vec::new();
    let mut fixed = |text: &str| words.extend(text.split(' ').map(String::from));
    fixed(FIXED);
    fixed(&format!("-target {} -mcpu={}", gpu.triple(), gpu.target_id()));
    for (name, value) in gpu.runtime_macros(options) {
        if let Some(value) = value {
            fixed(&format!("-D{name}={value}"));
        }
    }
    for extension in gpu.runtime_extensions() {
        fixed(&format!("-Xclang -cl-ext=+{extension}"));
    }
    fixed(&format!(
        "-cl-std={}",
        options.cpp_standard.as_deref().unwrap_or(options.standard.name())
    ));
    if gpu.is_amdgcn() {
        fixed(&format!("-mcode-object-version={}", code_object_version(gpu)));
    }
    match run.output {
        Output::Diagnostics { .. } => fixed("-fsyntax-only"),
        Output::Bitcode { with_lines: false, .. } => fixed(BITCODE),
        Output::Bitcode { .. } => fixed(&format!("{BITCODE} -gline-tables-only")),
    }
    fixed("-fdebug-compilation-dir=.");
    // One list of options serves all the chosen GPUs, also those that have no such mode.
    let applies = |flag: &&String| {
        !flag.starts_with("-m")
            || gpu.is_amdgcn() && (*flag != "-mwavefrontsize64" || gpu.has_mode("wave64"))
    };
    options.flags.iter().filter(applies).for_each(|flag| fixed(flag));
    if run.kept.is_some() {
        fixed(WITHOUT_BODIES);
    }

    words.extend(options.macros.iter().map(|option| match option {
        MacroOption::Define(text) => format!("-D{text}"),
        MacroOption::Undefine(name) => format!("-U{name}"),
    }));
    words.extend(options.include_folders.iter().map(|folder| format!("-I{}", folder.display())));
    // Given to the driver, `-include` would load a precompiled header that lies beside the file.
    let mut to_front_end = |flag: &str, path: &Path| {
        words.extend(["-Xclang", flag, "-Xclang", &path.to_string_lossy()].map(String::from))
    };
    for prelude in
        expanded.files.iter().filter(|file| file.included_at.is_none() && !file.source.is_virtual())
    {
        to_front_end("-include", &prelude.path);
    }
    // The driver does not look in the overlay, so a buffer with no file is included into an empty one.
    let is_on_disk = expanded.main.path.is_file();
    if !is_on_disk {
        to_front_end("-include", &expanded.main.path);
    }
    if let Output::Bitcode { libraries, .. } = run.output {
        libraries.iter().for_each(|library| to_front_end("-mlink-builtin-bitcode", library));
    }
    let input = if is_on_disk { expanded.main.path.to_string_lossy() } else { "-".into() };
    words.extend(["-vfsoverlay", &overlay.to_string_lossy(), &input].map(String::from));
    words
        .iter()
        .map(|word| format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"")))
        .join("\n")
}
