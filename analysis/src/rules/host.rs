//! The codes of the faults in a host's calls, so that one manual lists them all.

use super::Rule;
use crate::diagnostic::Severity;

pub static KERNEL_NAME: Rule = Rule {
    code: "host-kernel-name",
    severity: Severity::Warning,
    page: "A [host](host-files.md#the-hosts-calls) asks for a kernel that its program does not have.",
};

pub static ARGUMENT: Rule = Rule {
    code: "host-argument",
    severity: Severity::Warning,
    page: "A [host](host-files.md#the-hosts-calls) sets an argument that the kernel does not have, or one \
           of the wrong size or kind. It is also a call with too few or too many, and an index that is \
           set twice in a row while another is left out.",
};

pub static LAYOUT: Rule = Rule {
    code: "host-layout",
    severity: Severity::Warning,
    page: "A struct has another size, or a field has another offset, in the \
           [host](host-files.md#the-hosts-calls) than in the kernel. A `float3` takes 16 bytes, and starts \
           at a multiple of 16.",
};

pub static LAUNCH: Rule = Rule {
    code: "host-launch",
    severity: Severity::Warning,
    page: "A [host](host-files.md#the-hosts-calls) launches a kernel with a group size that AMD's runtime \
           refuses: over 256 work-items where the kernel requires no size, or other than the size that it requires.",
};
