//! The codes of the faults that the dry run finds, so that one manual lists them all.

use super::Rule;
use crate::diagnostic::Severity;

pub static ALL: [&Rule; 5] =
    [&DATA_RACE, &WAVE_SIZE, &OUT_OF_BOUNDS, &UNINITIALISED_LOCAL, &DIVERGENT_BARRIER];

/// What it says of accesses that are right, but slow.
pub static SLOW: [&Rule; 2] = [&BANK_CONFLICT, &UNCOALESCED_ACCESS];

pub static DATA_RACE: Rule = Rule {
    code: "data-race",
    severity: Severity::Warning,
    page: "Two work-items touch one place in local or global memory, one of them writes, and nothing \
           orders them. The [dry run](dry-run.md#races) finds it, and reports it on the access that \
           comes later in the text.",
};

pub static WAVE_SIZE: Rule = Rule {
    code: "wave-size",
    severity: Severity::Warning,
    page: "Code is right with waves of 64 lanes, and wrong on a GPU that runs it with 32. The \
           [dry run](dry-run.md) finds a reduction's tail that has no barriers, a lane number of 32 \
           or more, and any other fault that only the smaller waves show.",
};

pub static OUT_OF_BOUNDS: Rule = Rule {
    code: "out-of-bounds",
    severity: Severity::Warning,
    page: "An access lies outside a local, private or constant array, or outside a `local` argument \
           whose size is known. The [dry run](dry-run.md) finds it.",
};

pub static UNINITIALISED_LOCAL: Rule = Rule {
    code: "uninitialised-local",
    severity: Severity::Warning,
    page: "A work-item reads local memory that nothing has written. The [dry run](dry-run.md) reports \
           it if the value reaches a buffer, an image or the address of a store.",
};

pub static DIVERGENT_BARRIER: Rule = Rule {
    code: "divergent-barrier",
    severity: Severity::Warning,
    page: "Only some work-items of a group reach a barrier, a work-group function or an asynchronous \
           copy, or they pass it different flags, addresses or events. The [dry run](dry-run.md) \
           reports it on the call that diverges. It is a hint where it takes an argument that is not \
           known, as after `if (get_global_id(0) >= n) return;`.",
};

pub static BANK_CONFLICT: Rule = Rule {
    code: "bank-conflict",
    severity: Severity::Info,
    page: "Four or more lanes of a wave want different words from one bank of local memory, which serves them \
           [in turn](tuning.md#memory). A fix pads the array's rows, where that is safe and helps.",
};

pub static UNCOALESCED_ACCESS: Rule = Rule {
    code: "uncoalesced-access",
    severity: Severity::Info,
    page: "Neighbouring work-items are far apart in a buffer, so that a wave touches at least four times the \
           [cache lines](tuning.md#memory) that it needs.",
};
