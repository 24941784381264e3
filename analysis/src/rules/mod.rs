//! The rules, a stage after parsing, which `Program::diagnostics` runs.
//!
//! Each module holds one kind of fault: its code, its page of the manual and its tests.

mod accidental_double;
mod availability;
mod builtin_availability;
pub mod compiler;
mod directives;
pub mod dry_run;
mod enqueue;
mod extension_pragma;
mod fma;
mod guard;
mod half;
pub mod host;
mod host_supplied;
mod images;
mod language_availability;
mod manual;
mod misspelt_macro;
pub mod overlap;
mod part;
mod recursion;
mod remedy;
mod report;
mod settings;
pub mod suppression;
mod syntax;
mod target_builtin;
mod unknown_name;
mod work_group_size;

pub use availability::extension_behind;
pub use directives::LIMIT;
pub use enqueue::block_position;
pub use host_supplied::HOST_SUPPLIED;
pub use images::{MISSING_IMAGES, needs_images};
pub use manual::manual;
pub use settings::is_lisp;
pub use unknown_name::looks_like_macro;
pub use work_group_size::{WORK_GROUP_SIZE, most_work_items, required_work_group_size};

use crate::diagnostic::{Diagnostic, Message, Severity};
use crate::gpu::GpuSet;
use crate::text::{FileRange, ItemRange};

pub struct Rule {
    /// Stable: users name it in wavelens.toml and in comments.
    pub code: &'static str,
    pub severity: Severity,
    /// Its section of the manual, in Markdown. The first sentence sums it up.
    pub page: &'static str,
}

impl Rule {
    pub fn at(&self, range: FileRange, gpus: GpuSet, message: impl Into<Message>) -> Diagnostic {
        Diagnostic::new(self.code, self.severity, message, range, gpus)
    }
}

pub static RULES: &[&Rule] = &[
    &syntax::SYNTAX,
    &syntax::UNKNOWN_MEMBER,
    &syntax::BAD_SWIZZLE,
    &syntax::ARGUMENT_COUNT,
    &unknown_name::UNDECLARED_NAME,
    &unknown_name::MISSING_CONTEXT,
    &directives::MISSING_INCLUDE,
    &directives::ERROR_DIRECTIVE,
    &directives::LIMIT,
    &availability::MISSING_EXTENSION,
    &availability::NEEDS_STANDARD,
    &images::MISSING_IMAGES,
    &images::RUNTIME_EXTENSION,
    &half::NEEDS_PRAGMA,
    &extension_pragma::EXTENSION_PRAGMA,
    &fma::MISSING_FMA,
    &fma::SLOW_FMA,
    &misspelt_macro::MISSPELT_MACRO,
    &target_builtin::TARGET_FEATURE,
    &target_builtin::CONSTANT_ARGUMENT,
    &work_group_size::WORK_GROUP_SIZE,
    &recursion::RECURSION,
    &enqueue::ENQUEUE_ARGUMENTS,
    &enqueue::ENQUEUE_CAPTURE,
    &dry_run::DATA_RACE,
    &dry_run::WAVE_SIZE,
    &dry_run::OUT_OF_BOUNDS,
    &dry_run::UNINITIALISED_LOCAL,
    &dry_run::DIVERGENT_BARRIER,
    &dry_run::BANK_CONFLICT,
    &dry_run::UNCOALESCED_ACCESS,
    &host::KERNEL_NAME,
    &host::ARGUMENT,
    &host::LAYOUT,
    &host::LAUNCH,
    &accidental_double::ACCIDENTAL_DOUBLE,
    &settings::BUILD_OPTION,
    &settings::RUNTIME_STANDARD,
    &settings::NOT_OPENCL,
    &compiler::CLANG,
    &compiler::BACK_END,
    &compiler::LOCAL_MEMORY,
    &compiler::STACK_SIZE,
    &compiler::UNDEFINED_FUNCTION,
    &compiler::INCOMPLETE_LIBRARIES,
    &compiler::INLINE_ASSEMBLY,
    &compiler::COMPILER_CRASH,
    &compiler::BUDGET,
    &compiler::REGRESSION,
    &compiler::CONFIGURATION,
];

pub fn rule(code: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.code == code)
}

/// What a rule found in one item, in terms that stay true when the item moves.
struct Finding {
    rule: &'static Rule,
    range: ItemRange,
    gpus: GpuSet,
    message: Message,
    remedies: Vec<remedy::Remedy>,
    /// Findings on one line with the same cause are one fault.
    cause: Option<&'static str>,
    /// Whether it matters only in code that a kernel reaches.
    needs_caller: bool,
}
