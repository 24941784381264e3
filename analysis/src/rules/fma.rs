//! Single-precision `fma` where the hardware has none, or a slow one.

use super::part::{Findings, PartView};
use super::remedy::Remedy;
use super::{Rule, guard};
use crate::diagnostic::{Message, Severity};
use crate::semantic::Referent;
use crate::types::Scalar;

pub static MISSING_FMA: Rule = Rule {
    code: "missing-fma",
    severity: Severity::Error,
    page: "`fma` on `float` is called for a GPU without `__HAS_FMAF__`, where LLVM fails with no \
           location. The fixes use `mad`, which may round twice, or add a guard.",
};

pub static SLOW_FMA: Rule = Rule {
    code: "slow-fma",
    severity: Severity::Hint,
    page: "`fma` on `float` is called for a GPU without `FP_FAST_FMAF`, where it is slower than a \
           multiply and an add. The fix uses `mad`.",
};

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    for call in part.until_cancelled(
        part.tree.calls().filter(|call| matches!(call.referent, Referent::Function(_))),
    ) {
        let range = call.callee.range;
        let is_float =
            call.expr.ty.element_and_width().is_some_and(|(scalar, _)| scalar == Scalar::Float);
        if call.name.text() != "fma" || !is_float || part.is_dead(range.start) {
            continue;
        }
        let without = |name| part.gpus_such_that(|gpu| !gpu.defines(name, part.context.standard()));
        let use_mad = || Remedy::Replace {
            token: range.start,
            text: "mad".into(),
            title: "Use `mad`".into(),
        };
        let message = Message::lacking("`fma` needs __HAS_FMAF__".into())
            .advise("use `mad`, or guard the call");
        let missing = findings.add(&MISSING_FMA, range, without("__HAS_FMAF__"), message);
        missing
            .if_reached()
            .remedy(use_mad())
            .guard(guard::for_macro(part.context.profile, "__HAS_FMAF__"));
        let message =
            Message::lacking("`fma` is slow without FP_FAST_FMAF".into()).advise("`mad` is faster");
        findings
            .add(&SLOW_FMA, range, without("FP_FAST_FMAF") - without("__HAS_FMAF__"), message)
            .remedy(use_mad());
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    const KERNEL: &str = "kernel void k(global float4 *p) { p[0] = fma(p[1], p[2], p[3]); }";

    #[test]
    fn fma_may_be_missing_or_slow() {
        check(
            "barts cayman gfx803 gfx1100",
            KERNEL,
            expect![[r#"
            1 «fma» Error missing-fma: `fma` needs __HAS_FMAF__, which barts lacks; use `mad`, or guard the call
            1 «fma» Hint slow-fma: `fma` is slow without FP_FAST_FMAF, which cayman and gfx803 lack; `mad` is faster"#]],
        );
        check_fix(
            "barts",
            KERNEL,
            "mad",
            expect!["kernel void k(global float4 *p) { p[0] = mad(p[1], p[2], p[3]); }"],
        );
        check_silent("gfx900", KERNEL);
    }

    #[test]
    fn a_function_that_no_kernel_reaches_is_not_compiled() {
        check_silent(
            "barts",
            "static float f(float x) { return fma(x, x, x); }\nkernel void k(void) {}",
        );
    }
}
