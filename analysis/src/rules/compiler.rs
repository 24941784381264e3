//! The codes of faults that are found outside the analysis, so that one manual lists them all.

use super::Rule;
use crate::diagnostic::Severity;

pub static CLANG: Rule = Rule {
    code: "clang",
    severity: Severity::Error,
    page: "An error from clang's front end. Its warnings have their flag as their code, such as \
           `-Wunused-value`. Where one of the rules above reports the same fault, clang's is left out.",
};

pub static BACK_END: Rule = Rule {
    code: "back-end",
    severity: Severity::Error,
    page: "LLVM refuses to generate code for something that clang accepted.",
};

pub static LOCAL_MEMORY: Rule = Rule {
    code: "local-memory",
    severity: Severity::Error,
    page: "After optimisation a kernel uses more local memory than a work-group can have: 32 KB up to \
           gfx6, 160 KB on gfx950, 320 KB on gfx125x, and otherwise 64 KB. LLVM does not check this \
           for the R600 family; Wavelens does. `local_argument_bytes` counts too.",
};

pub static STACK_SIZE: Rule = Rule {
    code: "stack-size",
    severity: Severity::Error,
    page: "A kernel's private arrays and spills need more scratch memory than a work-item can address.",
};

pub static UNDEFINED_FUNCTION: Rule = Rule {
    code: "undefined-function",
    severity: Severity::Error,
    page: "A kernel calls a function that is declared but never defined. The kernel gets no figures, \
           since those of a call to unknown code mean nothing.",
};

pub static INCOMPLETE_LIBRARIES: Rule = Rule {
    code: "incomplete-libraries",
    severity: Severity::Info,
    page: "The device libraries in use do not define a builtin that a kernel calls, so the kernel gets \
           no figures. libclc, the only library for the R600 family, has no images, subgroups or enqueue.",
};

pub static INLINE_ASSEMBLY: Rule = Rule {
    code: "inline-assembly",
    severity: Severity::Error,
    page: "Inline assembly has an instruction or operand that this GPU does not have, or a directive \
           that reads a file.",
};

pub static COMPILER_CRASH: Rule = Rule {
    code: "compiler-crash",
    severity: Severity::Warning,
    page: "clang or LLVM crashed, hung or ran out of memory. The code may well be valid; what is lost \
           is that compile's diagnostics and figures.",
};

pub static BUDGET: Rule = Rule {
    code: "budget",
    severity: Severity::Error,
    page: "A kernel is over a [budget](tuning.md#budgets) in wavelens.toml. This fails `wavelens check`, \
           and is a warning in the editor.",
};

pub static REGRESSION: Rule = Rule {
    code: "regression",
    severity: Severity::Error,
    page: "A kernel has fewer waves, or more spills, than in the [baseline](tuning.md#in-ci) that \
           `wavelens check --baseline` was given.",
};

pub static CONFIGURATION: Rule = Rule {
    code: "configuration",
    severity: Severity::Error,
    page: "A mistake in wavelens.toml. The server keeps the last good settings until it is mended. \
           `wavelens check` also reports a `[kernels.NAME]` that names no kernel, as an error if it has a budget.",
};
