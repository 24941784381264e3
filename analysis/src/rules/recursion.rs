//! Functions that call themselves, directly or through others.

use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::Rule;
use super::report::diagnostic_at;
use crate::diagnostic::{Diagnostic, Message, Severity};
use crate::program::Unit;
use crate::semantic::{ItemId, ItemSet};
use crate::text::{ItemPosition, ItemRange};

pub static RECURSION: Rule = Rule {
    code: "recursion",
    severity: Severity::Error,
    page: "A function calls itself, directly or through others. OpenCL C forbids it; clang accepts it, \
           but the kernel then needs a stack whose size nobody knows. A call in a block does not count, \
           since an enqueued block runs as a kernel of its own.",
};

pub(super) fn check(unit: &Unit, checked: &ItemSet) -> Vec<Diagnostic> {
    // Every cycle has a call to a function that is not defined before its caller, and few are.
    let callers = || unit.functions().filter(|function| checked[function.item]);
    if !callers().any(|caller| unit.uses(caller.item).any(|(_, callee)| callee >= caller.item)) {
        return Vec::new();
    }
    let mut calls = DiGraphMap::<ItemId, ItemPosition>::new();
    for caller in callers() {
        for (call, callee) in unit.uses(caller.item) {
            if call.is_direct_call && !call.is_dead && !calls.contains_edge(caller.item, callee) {
                calls.add_edge(caller.item, callee, call.token);
            }
        }
    }
    let cycles = petgraph::algo::kosaraju_scc(&calls).into_iter().enumerate();
    let cycle_of: FxHashMap<ItemId, usize> = cycles
        .flat_map(|(cycle, items)| items.into_iter().map(move |item| (item, cycle)))
        .collect();
    let name =
        |item| unit.function(item).map(|function| function.decl.name_text()).unwrap_or_default();
    let recursive =
        calls.all_edges().filter(|(caller, callee, _)| cycle_of[caller] == cycle_of[callee]);
    let describe = |(caller, callee, token): (ItemId, ItemId, &ItemPosition)| {
        let through =
            if caller == callee { String::new() } else { format!(" through `{}`", name(callee)) };
        let message = Message::from(format!(
            "`{}` calls itself{through}, and OpenCL C has no recursion",
            name(caller)
        ));
        diagnostic_at(unit, caller, ItemRange::at(*token), &RECURSION, message.advise("use a loop"))
    };
    recursive.map(describe).collect()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_silent};

    #[test]
    fn cycles_are_reported_at_their_calls() {
        check(
            "",
            "int b(int);\nint a(int n) { return b(n); }\nint b(int n) { return a(n); }\nint c(int n) { return c(a(n)); }",
            expect![[r#"
                2 «b» Error recursion: `a` calls itself through `b`, and OpenCL C has no recursion; use a loop
                3 «a» Error recursion: `b` calls itself through `a`, and OpenCL C has no recursion; use a loop
                4 «c» Error recursion: `c` calls itself, and OpenCL C has no recursion; use a loop"#]],
        );
    }

    #[test]
    fn overloads_and_enqueued_blocks_are_no_cycle() {
        check_silent(
            "-cl-std=CL2.0",
            "__attribute__((overloadable)) float f(float x) { return x; }
            __attribute__((overloadable)) float f(float2 v) { return f(v.x); }
            kernel void k(int n) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ k(n - 1); }); }",
        );
    }
}
