//! Calls of `__builtin_amdgcn_*`: the features that they need, and their constant arguments.

use super::part::{Findings, PartView};
use super::{Rule, guard};
use crate::builtins::{self, TargetBuiltin};
use crate::diagnostic::{Message, Severity};
use crate::semantic::*;
use crate::types::*;

pub static TARGET_FEATURE: Rule = Rule {
    code: "target-feature",
    severity: Severity::Error,
    page: "A target builtin needs an instruction set or a wave size that some chosen GPUs lack. This \
           includes builtins that clang lets through and LLVM then fails on, such as `ds_bpermute` on \
           gfx7; `__has_builtin` does not know of those, so their fix tests the GPU's own macro or, where the \
           compiler defines none, another builtin.",
};

pub static CONSTANT_ARGUMENT: Rule = Rule {
    code: "constant-argument",
    severity: Severity::Error,
    page: "An argument of a target builtin becomes part of the instruction, so it must be a constant, \
           and within the range that the instruction has room for.",
};

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    for call in part
        .until_cancelled(part.tree.calls().filter(|call| call.referent == Referent::TargetBuiltin))
    {
        let Some(builtin) = builtins::target_builtin(&call.name.text()) else { continue };
        check_constants(part, &call, builtin, findings);
        let is_retargeted =
            part.item.function.is_some_and(|(id, _)| part.scope.decl(id).is(DeclFlags::RETARGETED));
        if !is_retargeted && !part.is_dead(call.callee.range.start) {
            check_features(part, &call, builtin, findings);
        }
    }
}

fn check_features(part: &PartView, call: &Call, builtin: &TargetBuiltin, findings: &mut Findings) {
    let (name, range, options) = (builtin.name, call.callee.range, &part.context.profile.options);
    let profile = part.context.profile;
    for feature in builtin.features.split_terminator(',') {
        // Releases differ in which feature a builtin needs.
        let lacking = part.gpus_such_that(|gpu| {
            builtin.missing_feature(gpu, options) == Some(feature)
                && !profile.facts_of(gpu).is_some_and(|facts| facts.has_builtin(name))
        });
        let message = match feature.strip_prefix("wavefrontsize") {
            Some("64") => {
                Message::from(format!("`{name}` needs wave64 ({feature}), but waves have 32 lanes"))
                    .advise("build with -mwavefrontsize64")
            }
            Some(_) => {
                Message::from(format!("`{name}` needs wave32 ({feature}), but waves have 64 lanes"))
            }
            None => Message::lacking(format!("`{name}` needs the target feature {feature}")),
        };
        findings
            .add(&TARGET_FEATURE, range, lacking, message)
            .if_reached()
            .guard(Some(format!("#if __has_builtin({name})")));
    }
    let failing = part.gpus_such_that(|gpu| {
        builtin.missing_feature(gpu, options).is_none() && builtin.fails_on(gpu)
    });
    let message = Message::lacking(format!("`{name}` needs hardware support"))
        .advise("clang accepts the call, and LLVM then fails");
    findings
        .add(&TARGET_FEATURE, range, failing, message)
        .if_reached()
        .guard(guard::against_failure(profile, builtin, failing));
}

fn check_constants(part: &PartView, call: &Call, builtin: &TargetBuiltin, findings: &mut Findings) {
    for (index, allowed) in builtin.constant_arguments() {
        let Some(&id) = call.arguments.get(index) else { continue };
        let construct = format!("argument {} of `{}`", index + 1, builtin.name);
        let message = match (part.tree[id].value.and_then(Constant::integer), allowed) {
            (Some(value), Some(allowed)) if !allowed.contains(&value) => {
                format!(
                    "{construct} must be a constant in the range {} to {}, not {value}",
                    allowed.start(),
                    allowed.end()
                )
            }
            (None, _) if varies(part, id) => format!("{construct} must be a constant"),
            _ => continue,
        };
        findings.add(&CONSTANT_ARGUMENT, part.tree[id].range, part.context.gpus, message);
    }
}

/// Whether the expression certainly reads something that is known only at run time.
fn varies(part: &PartView, id: ExprId) -> bool {
    let mut pending = vec![id];
    while let Some(expr) = pending.pop().map(|id| &part.tree[id]) {
        match expr.kind {
            _ if expr.value.is_some() => {}
            ExprKind::Name(_, Referent::Decl(id)) => {
                let decl = part.scope.decl(id);
                let ty = decl.ty.innermost();
                let may_fold = ty.qualifiers.contains(Qualifiers::CONST)
                    || ty.space == Space::Constant
                    || ty.is_unknown();
                if decl.kind == DeclKind::Parameter || decl.kind == DeclKind::Variable && !may_fold
                {
                    return true;
                }
            }
            ExprKind::Call(..) => {
                if part.tree.call(expr).is_some_and(|call| {
                    matches!(call.referent, Referent::Decl(_) | Referent::Function(_))
                }) {
                    return true;
                }
            }
            ExprKind::Conditional(condition, ..) => pending.push(condition),
            ExprKind::Unary(crate::text::sym::AMPERSAND, _) => {}
            _ => pending.extend(part.tree.operands(&expr.kind)),
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn features_and_wave_sizes_are_named() {
        let text = "kernel void k(global int *v) {\n  v[0] = __builtin_amdgcn_sdot4(v[1], v[2], v[3], false);\n}";
        check(
            "gfx900 gfx906",
            text,
            expect![
                "2 «__builtin_amdgcn_sdot4» Error target-feature: `__builtin_amdgcn_sdot4` needs the target feature dot1-insts, which gfx900 lacks"
            ],
        );
        check_fix(
            "gfx900 gfx906",
            text,
            "Guard",
            expect![[r#"
            kernel void k(global int *v) {
            #if __has_builtin(__builtin_amdgcn_sdot4)
              v[0] = __builtin_amdgcn_sdot4(v[1], v[2], v[3], false);
            #endif
            }"#]],
        );
        let ballot = "kernel void k(global uint *v) { v[0] = __builtin_amdgcn_ballot_w32(true); }";
        check(
            "gfx1100 -mwavefrontsize64",
            ballot,
            expect![
                "1 «__builtin_amdgcn_ballot_w32» Error target-feature: `__builtin_amdgcn_ballot_w32` needs wave32 (wavefrontsize32), but waves have 64 lanes"
            ],
        );
        check_silent("gfx1100", ballot);
    }

    #[test]
    fn builtins_that_llvm_fails_on_are_known() {
        let text =
            "kernel void k(global int *v) {\n  v[0] = __builtin_amdgcn_ds_bpermute(v[1], v[2]);\n}";
        check(
            "gfx701 gfx900",
            text,
            expect![
                "2 «__builtin_amdgcn_ds_bpermute» Error target-feature: `__builtin_amdgcn_ds_bpermute` needs hardware support, which gfx701 lacks; clang accepts the call, and LLVM then fails"
            ],
        );
        check_fix(
            "gfx701 gfx900",
            text,
            "Guard",
            expect![[r#"
            kernel void k(global int *v) {
            #if !defined(__gfx701__)
              v[0] = __builtin_amdgcn_ds_bpermute(v[1], v[2]);
            #endif
            }"#]],
        );
    }

    #[test]
    fn code_that_is_never_compiled_is_silent() {
        check_silent(
            "gfx900",
            "#define DOT __builtin_amdgcn_sdot4(1, 2, 3, false)
            static int unused(void) { return DOT; }
            __attribute__((target(\"dot1-insts\"))) int retargeted(void) { return DOT; }
            kernel void k(global int *v) { if (0) v[0] = DOT; v[1] = 1 ? sizeof(DOT) : DOT; }",
        );
    }

    #[test]
    fn constants_are_checked() {
        check(
            "gfx1030",
            "void f(int p) { __builtin_amdgcn_ds_swizzle(p, p + 1); }",
            expect![
                "1 «p + 1» Error constant-argument: argument 2 of `__builtin_amdgcn_ds_swizzle` must be a constant"
            ],
        );
        check(
            "gfx1250",
            "void f(uint2 v) { __builtin_amdgcn_cvt_scale_pk8_f32_fp8(v, 1, 99); }",
            expect![
                "1 «99» Error constant-argument: argument 3 of `__builtin_amdgcn_cvt_scale_pk8_f32_fp8` must be a constant in the range 0 to 15, not 99"
            ],
        );
        check_silent(
            "gfx1030",
            "enum { A = 3 };\nvoid f(int p) { const int b = 2; __builtin_amdgcn_ds_swizzle(p, A | b | sizeof p); }",
        );
    }
}
