//! Leaves out a compiler's diagnostics that only repeat ours, or follow from the same fault.

use super::{
    compiler, directives, extension_pragma, fma, settings, syntax, target_builtin, unknown_name,
};
use crate::diagnostic::{Diagnostic, Missing, Severity};
use crate::gpu::GpuSet;

/// The GPUs for which a compiler would only add noise, or might not finish.
pub fn unfit_for_compiler(ours: &[Diagnostic]) -> GpuSet {
    let blocking = [
        &directives::LIMIT,
        &directives::MISSING_INCLUDE,
        &unknown_name::MISSING_CONTEXT,
        &settings::NOT_OPENCL,
        &super::HOST_SUPPLIED,
    ];
    let blocks =
        |diagnostic: &&Diagnostic| blocking.iter().any(|rule| rule.code == diagnostic.code);
    ours.iter().filter(blocks).fold(GpuSet::NONE, |set, diagnostic| set | diagnostic.gpus)
}

pub fn without_repeats(
    ours: &[Diagnostic],
    theirs: impl IntoIterator<Item = Diagnostic>,
) -> Vec<Diagnostic> {
    let reduce = |mut other: Diagnostic| {
        other.gpus = ours
            .iter()
            .filter(|cause| explains(cause, &other))
            .fold(other.gpus, |left, cause| left - cause.gpus);
        (!other.gpus.is_empty()).then_some(other)
    };
    theirs.into_iter().filter_map(reduce).collect()
}

fn explains(ours: &Diagnostic, theirs: &Diagnostic) -> bool {
    let text = &theirs.message.fault;
    let starts_with = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    if ours.severity != Severity::Error {
        return ours.code == extension_pragma::EXTENSION_PRAGMA.code
            && theirs.code == "-Wignored-pragmas"
            && share_a_statement(ours, theirs);
    }
    // A declaration that clang rejects leaves its name undeclared; the analysis reports real cases.
    let is_cascade = starts_with(&["use of undeclared identifier", "unknown type name"]);
    let is_misparse = starts_with(&[
        "expected ",
        "extraneous ",
        "function definition is not allowed",
        "type specifier missing",
        "unterminated ",
        "missing terminating",
    ]);
    let quotes_our_name =
        matches!(&ours.missing, Some(Missing::Name(name)) if text.contains(&format!("'{name}'")));
    share_a_statement(ours, theirs)
        || is_cascade
        || quotes_our_name
        || is_misparse && (ours.code == syntax::SYNTAX.code || ours.missing.is_some())
        || theirs.code == compiler::COMPILER_CRASH.code
        || theirs.code == compiler::BACK_END.code
            && [&fma::MISSING_FMA, &target_builtin::TARGET_FEATURE]
                .iter()
                .any(|rule| rule.code == ours.code)
}

fn share_a_statement(a: &Diagnostic, b: &Diagnostic) -> bool {
    let (first, second) =
        if a.range.start <= b.range.start { (&a.range, &b.range) } else { (&b.range, &a.range) };
    let between = || first.file.slice(first.end.min(second.start)..second.start);
    first.file.path == second.file.path
        && !between().contains([';', '{', '}', '#'])
        && (first.line() == second.line() || !first.file.line_text(first.line()).contains('#'))
}
