//! The arguments that every clang gets, whether it is a program or lies within comgr.

use std::path::{Path, PathBuf};

use wavelens_analysis::options::MacroOption;

use super::engine::{Product, Run};
use crate::compiler::BuildRequest;
use crate::libraries::code_object_version;

const PLAIN_MESSAGES: &str = "-fno-crash-diagnostics -fno-color-diagnostics -fno-caret-diagnostics \
    -fmessage-length=0 -fdiagnostics-print-source-range-info -fdiagnostics-parseable-fixits";

const FRONT_END: &str = "-Xclang -disable-pragma-debug-crash -ferror-limit=100 \
    -fdebug-compilation-dir=. -Xclang -fno-diagnostics-use-presumed-location -Wno-unknown-warning-option";

/// What follows from turning definitions into prototypes.
const WITHOUT_BODIES: &str = "-Wno-undefined-internal -Wno-undefined-inline -Wno-unused-function \
    -Wno-unused-const-variable -Wno-unneeded-internal-declaration -Wno-unused-macros";

pub(super) const UNOPTIMISED_TEXT: &str = "-S -emit-llvm -Xclang -disable-llvm-passes";

/// The ends of lifetimes would send each `break` and `return` through shared blocks.
const FOR_DRY_RUN: &str = "-w -gline-tables-only -fno-discard-value-names -fno-strict-aliasing \
    -Xclang -disable-lifetime-markers";

#[derive(Default)]
pub(super) struct Words(pub Vec<String>);

impl Words {
    /// For any step, apart from the name of the GPU.
    pub fn for_modes(request: &BuildRequest) -> Self {
        let (gpu, mut words) = (request.target(), Self::default());
        words.split(PLAIN_MESSAGES);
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

    /// For the steps that optimise.
    pub fn add_flags(&mut self, run: &Run) {
        self.split("-O3");
        if run.request.detail.lines
            && matches!(run.product, Product::Assembly | Product::UnlinkedIr)
        {
            self.split("-gline-tables-only -Rpass=loop-unroll");
        }
        let flags = run.request.unit.profile.options.flags.iter();
        self.0.extend(flags.filter(|flag| !flag.starts_with("-m")).cloned());
        if run.product == Product::DryRunIr {
            self.split(FOR_DRY_RUN);
        }
    }

    /// For the step that makes machine code.
    pub fn add_back_end(&mut self, run: &Run, llvm_major: impl FnOnce() -> u32) {
        self.split("-mllvm -amdgpu-internalize-symbols");
        let detail = run.request.detail;
        // Only from LLVM 21 does the assembly say through which calls an instruction was inlined.
        if run.product == Product::Assembly
            && (detail.pressure || detail.lines && llvm_major() < 21)
        {
            self.split("-mllvm -print-after=branch-relaxation");
        }
    }

    /// For the step that reads the source. `file_list` is where it is to say which files it read.
    pub fn add_source(&mut self, run: &Run, file_list: Option<&Path>) {
        let unit = run.request.unit;
        let options = &unit.profile.options;
        self.split(FRONT_END);
        for (name, value) in run.request.target().runtime_macros(options) {
            self.0.extend(value.map(|value| format!("-D{name}={value}")));
        }
        if run.kept.is_some() {
            self.split(WITHOUT_BODIES);
        }
        self.0.extend(options.macros.iter().map(|option| match option {
            MacroOption::Define(text) => format!("-D{text}"),
            MacroOption::Undefine(name) => format!("-U{name}"),
        }));
        self.0
            .extend(options.include_folders.iter().map(|folder| format!("-I{}", folder.display())));
        let preludes = unit.expanded.files.iter().filter(|file| file.included_at.is_none());
        for prelude in preludes.filter(|file| !file.source.is_virtual()) {
            self.include(&prelude.path);
        }
        for library in run.libraries {
            self.front_end_path("-mlink-builtin-bitcode", library);
        }
        if let Some(list) = file_list {
            self.split("-Xclang -sys-header-deps -Xclang -MT -Xclang read");
            self.front_end_path("-dependency-file", list);
        }
    }

    /// Given to the driver, `-include` would load a precompiled header that lies beside the file.
    pub fn include(&mut self, path: &Path) {
        self.front_end_path("-include", path);
    }

    pub fn split(&mut self, text: &str) {
        self.0.extend(text.split(' ').map(String::from));
    }

    pub fn path(&mut self, path: &Path) {
        self.0.push(path.to_string_lossy().into());
    }

    pub fn front_end_path(&mut self, flag: &str, path: &Path) {
        self.split(&format!("-Xclang {flag} -Xclang"));
        self.path(path);
    }
}

/// The files in a rule for make, as `target: first second\ file`.
pub(super) fn prerequisites(rule: &str) -> Vec<PathBuf> {
    // No path has a NUL, so it can stand for a space that is part of one.
    let list =
        rule.split_once(": ").unwrap_or_default().1.replace("\\\n", " ").replace("\\ ", "\0");
    let unescape = |word: &str| word.replace('\0', " ").replace("\\#", "#").replace("$$", "$");
    let words = list.split([' ', '\n']).filter(|word| !word.is_empty());
    words.map(|word| PathBuf::from(unescape(word))).filter(|path| path.is_absolute()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_is_read_with_its_escapes() {
        let paths = super::prerequisites("x: /a\\ b/k.cl /c\\#$$.h \\\n  <stdin> /d.h\n");
        assert_eq!(paths, ["/a b/k.cl", "/c#$.h", "/d.h"].map(std::path::PathBuf::from));
    }
}
