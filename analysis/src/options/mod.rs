//! Build options, as `clBuildProgram` takes them. Only those on an allow-list reach a compiler.

mod inert;
pub mod words;

use std::fmt;
use std::path::{Path, PathBuf};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
pub enum Standard {
    Cl10,
    Cl11,
    #[default]
    Cl12,
    Cl20,
    Cl30,
}

impl Standard {
    pub const ALL: [Self; 5] = [Self::Cl10, Self::Cl11, Self::Cl12, Self::Cl20, Self::Cl30];

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|standard| standard.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"][self as usize]
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MacroOption {
    /// `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BuildOptions {
    pub standard: Standard,
    /// The `-cl-std` value, where it names C++ for OpenCL.
    pub cpp_standard: Option<String>,
    pub macros: Vec<MacroOption>,
    pub include_folders: Vec<PathBuf>,
    /// Each as it was spelt, and the folder that it is first looked for in.
    pub preludes: Vec<(String, PathBuf)>,
    /// Names of includes that the host strips; `*` is all of them.
    pub ignored_includes: Vec<String>,
    /// Whether `-mno-image-support` keeps the runtime from defining `__IMAGE_SUPPORT__`.
    pub hides_image_support: bool,
    /// Options that go to clang as they are.
    pub flags: Vec<String>,
    /// Options that were left out, each with the reason.
    pub refused: Vec<(String, &'static str)>,
}

const FLAGS: &str = "-cl-single-precision-constant -cl-denorms-are-zero \
    -cl-fp32-correctly-rounded-divide-sqrt -cl-strict-aliasing -cl-mad-enable \
    -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math \
    -cl-uniform-work-group-size -cl-kernel-arg-info -w -pedantic -O0 -O1 -O2 -O3 -Os -Oz -Og -g \
    -mwavefrontsize64 -mno-wavefrontsize64 -mcumode -mno-cumode -munsafe-fp-atomics";

const NOT_ALLOWED: &str = "it is not one of the build options that Wavelens passes to a compiler";

/// How the options start that ROCm's runtime follows, and that Wavelens cannot.
const UNFOLLOWED: [&str; 7] =
    ["-fuse-native", "-Wf,", "-Wb,", "-code-object-version=", "-fsanitize=", "-wgs=", "-legacy"];

const NOT_FOLLOWED: &str = "ROCm takes it, so the driver's code may differ from what is shown";

impl BuildOptions {
    /// Adds `words`, whose relative paths start at `folder`. Later options win.
    pub fn extend(&mut self, words: &[impl AsRef<str>], folder: &Path) {
        let mut words = words.iter().map(AsRef::as_ref).peekable();
        while let Some(word) = words.next() {
            if word == "-x" && words.next_if_eq(&"clc").is_some() {
                continue;
            }
            let with_value = ["-D", "-U", "-I", "-include", "-isystem", "-iquote"]
                .into_iter()
                .find_map(|flag| Some((flag, word.strip_prefix(flag)?)))
                .filter(|(flag, joined)| flag.len() == 2 || !joined.starts_with('-'));
            let outcome = match with_value {
                Some((flag, "")) => match words.next() {
                    Some(value) => self.add_value(flag, value, folder),
                    None => Err("its value is missing"),
                },
                Some((flag, value)) => self.add_value(flag, value.trim_start(), folder),
                None => self.add_flag(word),
            };
            if let Err(reason) = outcome {
                // Left behind, the value of a refused option would be read as an option itself.
                let takes_value = ["-Xclang", "-mllvm", "-o", "-MF", "-B", "--config", "-x"];
                let value = takes_value.contains(&word).then(|| words.next()).flatten();
                let option = value.map_or(word.into(), |value| format!("{word} {value}"));
                self.refused.push((option, reason));
            }
        }
    }

    fn add_value(&mut self, flag: &str, value: &str, folder: &Path) -> Result<(), &'static str> {
        if value.starts_with('@') {
            return Err("a value that starts with `@` would be read as a file of options");
        }
        if value.contains(['\n', '\r', '\0']) {
            return Err("its value has a line break");
        }
        let is_name = value.starts_with(|first: char| first.is_alphabetic() || first == '_');
        match flag {
            "-D" | "-U" if !is_name => return Err("it does not start with a macro's name"),
            "-D" => self.macros.push(MacroOption::Define(value.into())),
            "-U" => self.macros.push(MacroOption::Undefine(value.into())),
            // clang has read these already.
            "-include"
                if ["opencl-c.h", "opencl-c-base.h"]
                    .iter()
                    .any(|name| Path::new(value).ends_with(name)) => {}
            "-include" => self.preludes.push((value.into(), folder.into())),
            _ => self.include_folders.push(folder.join(value).components().collect()),
        }
        Ok(())
    }

    fn add_flag(&mut self, word: &str) -> Result<(), &'static str> {
        let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "-=+#".contains(c));
        if let Some(name) = word.strip_prefix("-cl-std=").or_else(|| word.strip_prefix("-std=")) {
            let upper = name.to_ascii_uppercase();
            (self.standard, self.cpp_standard) = match (Standard::parse(name), upper.as_str()) {
                (Some(standard), _) => (standard, None),
                (_, "CL") => (Standard::Cl10, None),
                (_, "CLC++" | "CLC++1.0") => (Standard::Cl20, Some(upper)),
                (_, "CLC++2021") => (Standard::Cl30, Some(upper)),
                _ => return Err("the standards are CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 and CLC++"),
            };
        } else if word == "-cl-opt-disable" {
            self.flags.push("-O0".into());
        } else if matches!(word, "-O" | "-O4" | "-O5") {
            // The runtime reads a bare `-O` as 3, and clang has no level above that.
            self.flags.push("-O3".into());
        } else if matches!(word, "-mimage-support" | "-mno-image-support") {
            self.hides_image_support = word == "-mno-image-support";
        } else if FLAGS.split(' ').any(|flag| flag == word)
            || word.strip_prefix("-W").is_some_and(is_plain)
        {
            self.flags.push(word.into());
        } else if !inert::is_inert(word) {
            let is_rocms = UNFOLLOWED.iter().any(|start| word.starts_with(start));
            return Err(if is_rocms { NOT_FOLLOWED } else { NOT_ALLOWED });
        }
        Ok(())
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    /// Which of two opposite flags came last.
    fn switch(&self, on: &str, off: &str) -> Option<bool> {
        self.flags.iter().rfind(|flag| *flag == on || *flag == off).map(|flag| flag == on)
    }

    pub fn wave64(&self) -> bool {
        self.switch("-mwavefrontsize64", "-mno-wavefrontsize64") == Some(true)
    }

    pub fn cu_mode(&self) -> bool {
        self.switch("-mcumode", "-mno-cumode") == Some(true)
    }

    /// `0` to `3`, `s` or `z`.
    pub fn optimisation(&self) -> &str {
        match self.flags.iter().rev().find_map(|flag| flag.strip_prefix("-O")) {
            Some("g") => "1",
            level => level.unwrap_or("3"),
        }
    }

    pub fn finite_math(&self) -> bool {
        self.has("-cl-finite-math-only") || self.has("-cl-fast-relaxed-math")
    }

    pub fn unsafe_math(&self) -> bool {
        self.has("-cl-unsafe-math-optimizations") || self.has("-cl-fast-relaxed-math")
    }

    pub fn ignores_include(&self, name: &str) -> bool {
        self.ignored_includes.iter().any(|ignored| match ignored.strip_prefix('*') {
            Some(ending) => name.ends_with(ending),
            None => Path::new(name).ends_with(ignored),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(words: &str) -> BuildOptions {
        let mut options = BuildOptions::default();
        options.extend(&words.split(' ').collect::<Vec<_>>(), Path::new("/project"));
        options
    }

    #[test]
    fn values_may_be_joined_or_apart() {
        let options = parse("-DA=1 -D B -Iinc -I /abs -include p.h -cl-std=cl2.0 -Wall");
        assert_eq!(options.macros, ["A=1", "B"].map(|text| MacroOption::Define(text.into())));
        assert_eq!(options.include_folders, [Path::new("/project/inc"), Path::new("/abs")]);
        assert_eq!(options.preludes, [("p.h".to_owned(), PathBuf::from("/project"))]);
        assert_eq!((options.standard, options.refused.len()), (Standard::Cl20, 0));
    }

    #[test]
    fn inert_options_leave_no_trace() {
        let inert = "-fno-bin-llvmir -fbin-exe -save-temps -save-temps=a/b --sr-threshold=9 -srt=9 \
            -mno-fast-fma -Wh,-x -x clc -code-object-version=5";
        assert_eq!(parse(inert), BuildOptions::default());
    }

    #[test]
    fn options_that_load_code_or_write_files_are_refused() {
        for option in [
            "-fplugin=x.so",
            "-Xclang -load",
            "-mllvm -O3",
            "-Wp,-MF,x",
            "-Wl,x",
            "-o x",
            "-save-temps-dir",
            "@file",
            "-I@file",
            "--config=x",
            "-B.",
            "-include-pch",
        ] {
            let BuildOptions { refused, flags, include_folders, preludes, .. } = parse(option);
            assert_eq!(refused.iter().map(|(text, _)| text).collect::<Vec<_>>(), [option]);
            assert!(flags.is_empty() && include_folders.is_empty() && preludes.is_empty());
        }
    }
}
