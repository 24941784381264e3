//! What a file's name says of its contents.

use std::path::Path;

use wavelens_host::syntax::Language;

fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|actual| {
        extensions.split(' ').any(|extension| actual.eq_ignore_ascii_case(extension))
    })
}

pub fn is_opencl(path: &Path) -> bool {
    has_extension(path, "cl ocl clh opencl clcpp")
}

/// OpenCL, or a header that OpenCL may include.
pub fn is_source(path: &Path) -> bool {
    is_opencl(path) || has_extension(path, "h inc")
}

/// Where a host program's build options may be written.
pub fn may_have_options(path: &Path) -> bool {
    Language::of(path).is_some()
        || has_extension(path, "pyx java go cs js ts jl lua cmake mk txt sh")
        || path.ends_with("Makefile")
}
