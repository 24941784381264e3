//! The languages of hosts, and whether a file is one.

use std::path::Path;

use wavelens_analysis::text::raw_string;

use super::c_text::code_only;
use crate::pattern;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    C,
    Cpp,
    Python,
    Rust,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "c" => Self::C,
            "cc" | "cpp" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx" | "inl" => Self::Cpp,
            "py" => Self::Python,
            "rs" => Self::Rust,
            _ => return None,
        })
    }

    /// The extension that suits a text which has no name.
    pub fn extension_for(text: &str) -> &'static str {
        match () {
            _ if pattern!(
                r#"(?m)^\s*(?:import \w|from \S+ import |def \w+\()|^\w+ = [a-z]*("{3}|'{3})"#
            )
            .is_match(text) =>
            {
                "py"
            }
            _ if pattern!(
                r"(?m)^\s*(?:pub )?(?:fn \w+\s*[(<]|use \w+::|(?:const|static) \w+: &)"
            )
            .is_match(text) =>
            {
                "rs"
            }
            _ if mentions_opencl(text) && is_host(Path::new("host.cpp"), text) => "cpp",
            _ => "cl",
        }
    }

    pub(crate) fn is_c_family(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    pub(super) fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
        }
        .into()
    }
}

/// Whether a kernel may start anywhere in it, within a string or not.
pub fn has_kernel_text(text: &str) -> bool {
    pattern!(r#"__kernel[\s"\\]|(?:(?-u:\b)|\\n)kernel[ \t]+(?:void|__attribute__)|void[ \t]+kernel[ \t]"#).is_match(text)
}

fn calls_opencl(text: &str) -> bool {
    pattern!(
        r"cl(?:CreateKernel|SetKernelArg|CreateProgramWith|EnqueueNDRange)|pyopencl|cl::(?:Kernel|Program)|(?:opencl|OpenCL)(?:\w*_kernel|Kernel)\(|CL/(?:cl2?|opencl)\.hpp|opencl3::"
    )
    .is_match(text)
}

/// Whether a host's file is worth reading. The editors' clients make the same test.
pub fn mentions_opencl(text: &str) -> bool {
    has_kernel_text(text) || calls_opencl(text)
}

/// Whether a file that is named as OpenCL is only a text that a host makes OpenCL of.
pub fn is_hosts_text(text: &str) -> bool {
    is_stringified(text) || is_template(text)
}

/// Whether it has kernels, and holes such as `${type}` outside its comments and strings.
pub fn is_template(text: &str) -> bool {
    text.contains("${") && pattern!(r"(?s)\$\{.*kernel\s|kernel\s.*\$\{").is_match(&code_only(text))
}

/// Whether it is all the argument of a macro such as `STRINGIFY`, for a host to include as a string.
fn is_stringified(text: &str) -> bool {
    pattern!(
        r"\A(?:\s|//[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*[0-9A-Z_]*STRINGI(?:FY|ZE)[0-9A-Z_]*\s*\("
    )
    .is_match(text)
        && text.contains("kernel")
}

/// Whether it is host code, and not OpenCL in a file with a host's extension.
pub fn is_host(path: &Path, text: &str) -> bool {
    match Language::of(path) {
        None => return is_hosts_text(text),
        Some(Language::Python | Language::Rust) => return true,
        Some(Language::C | Language::Cpp) if raw_string::unwrap(text).is_some() => return false,
        Some(Language::C | Language::Cpp) => {}
    }
    let code = code_only(text);
    // A quote that is half typed can leave a host's kernel outside its string.
    if pattern!(r"cl(?:CreateKernel|SetKernelArg|CreateProgramWith\w+)\s*\(").is_match(&code) {
        return true;
    }
    let is_outside_arguments = |at: usize| {
        let count = |sign| memchr::memchr_iter(sign, &code.as_bytes()[..at]).count();
        count(b'(') <= count(b')')
    };
    let opencl = pattern!(
        r"(?-u:\b)(?:(?:__)?kernel\s+(?:void|__attribute__)|void\s+(?:__)?kernel\s|get_(?:global|local|group)_id\s*\()"
    );
    if opencl.find(&code).is_some_and(|hit| is_outside_arguments(hit.start())) {
        return false;
    }
    let has_spaces =
        pattern!(r"(?-u:\b)(?:__global|__local|__constant|global\s+\w+\s*\*)(?:\s|\w+\s*[,)])")
            .is_match(&code);
    let is_plainly_host =
        pattern!(r"#\s*include\s*<|std::|char\s*\*|(?-u:\b)main\s*\(").is_match(&code);
    mentions_opencl(text) || is_plainly_host && !has_spaces
}
