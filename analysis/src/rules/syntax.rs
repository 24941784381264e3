//! Faults that the parser proves by itself.

use super::remedy::{replacement, suggest_spelling, written};
use super::report::diagnostic_at;
use super::{Rule, directives};
use crate::diagnostic::{Diagnostic, Message, Severity};
use crate::program::Unit;
use crate::semantic::{Fault, FaultKind, ItemId};
use crate::support::suggest;

pub static SYNTAX: Rule = Rule {
    code: "syntax",
    severity: Severity::Error,
    page: "The text is not OpenCL C, or a directive or a macro's use is malformed. Only the first such \
           fault in a function is reported, since later ones may follow from it.",
};

pub static UNKNOWN_MEMBER: Rule = Rule {
    code: "unknown-member",
    severity: Severity::Error,
    page: "A struct or union has no field of this name. The fix is the nearest field.",
};

pub static BAD_SWIZZLE: Rule = Rule {
    code: "bad-swizzle",
    severity: Severity::Error,
    page: "A swizzle names a component that the vector does not have, mixes `xyzw` with `rgba`, or \
           selects a number of components that no vector has.",
};

pub static ARGUMENT_COUNT: Rule = Rule {
    code: "argument-count",
    severity: Severity::Error,
    page: "No overload of the function takes this many arguments.",
};

pub(super) fn describe(unit: &Unit, item: ItemId, fault: &Fault) -> Option<Diagnostic> {
    let at = |rule, message: Message| diagnostic_at(unit, item, fault.range, rule, message);
    let token = unit.token(item, fault.range.start);
    Some(match &fault.kind {
        FaultKind::Undeclared(_) => return None,
        FaultKind::Syntax(message) => at(&SYNTAX, message.as_str().into()),
        FaultKind::Limit(message) => at(&directives::LIMIT, message.as_str().into()),
        FaultKind::BadSwizzle(message) => at(&BAD_SWIZZLE, message.as_str().into()),
        FaultKind::Missing(symbol) => {
            let message = match *symbol == token.symbol {
                true => format!("expected another `{symbol}`"),
                false => format!("expected `{symbol}` after `{}`", token.symbol),
            };
            let mut diagnostic = at(&SYNTAX, message.into());
            let end = diagnostic.range.file.range(diagnostic.range.end..diagnostic.range.end);
            diagnostic.fixes.push(replacement(format!("Insert `{symbol}`"), end, &symbol.text()));
            diagnostic
        }
        FaultKind::ArgumentCount { callee, expected, given } => {
            let plural = if expected == "1" || expected.ends_with(" 1") { "" } else { "s" };
            at(
                &ARGUMENT_COUNT,
                format!("`{callee}` takes {expected} argument{plural}, not {given}").into(),
            )
        }
        FaultKind::UnknownMember(owner, names) => {
            let message = format!("`{owner}` has no member `{}`", token.symbol);
            let mut diagnostic = at(&UNKNOWN_MEMBER, message.into());
            let names: Vec<_> = names.iter().map(|name| name.text()).collect();
            let nearest = suggest::nearest(&token.symbol.text(), names.iter().map(|name| &**name));
            suggest_spelling(&mut diagnostic, &nearest, written(unit, item, fault.range.start));
            diagnostic
        }
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn nested_mistakes_are_not_read_again_and_again() {
        let fixture =
            crate::fixture::Fixture::new("", &format!("int a = {}", "b * c[({(type ".repeat(40)));
        assert!(
            fixture.program.active().item(crate::semantic::ItemId::FIRST).head_tree.exprs.len()
                < 1000
        );
    }

    #[test]
    fn each_fault_is_named_once() {
        check(
            "",
            "typedef struct { int count; } box;
            int twice(int x) { return 2 * x }
            kernel void k(global box *b, float2 v) {
              b->cuont = twice(1, 2) + clamp(v.x, 0.0f);
              v.xz; v.xg; v.xxxxx; v.q;
              if (v.x > ) { b->size; }
            }",
            expect![[r#"
                2 «x» Error syntax: expected `;` after `x`
                4 «cuont» Error unknown-member: `box` has no member `cuont`; did you mean `count`?
                4 «twice» Error argument-count: `twice` takes 1 argument, not 2
                4 «clamp» Error argument-count: `clamp` takes 3 arguments, not 2
                5 «xz» Error bad-swizzle: `.xz` is not a swizzle of `float2`: `z` is past its 2 components
                5 «xg» Error bad-swizzle: `.xg` is not a swizzle of `float2`: `xyzw` and `rgba` cannot be mixed
                5 «xxxxx» Error bad-swizzle: `.xxxxx` is not a swizzle of `float2`: it selects 5 components, not 1, 2, 3, 4, 8 or 16
                5 «q» Error bad-swizzle: `.q` is not a swizzle of `float2`: `q` is not a component
                6 «)» Error syntax: expected an expression, found `)`
                6 «size» Error unknown-member: `box` has no member `size`"#]],
        );
    }

    #[test]
    fn a_missing_brace_spares_the_next_function() {
        check(
            "",
            "void f(int a) {\n  if (a) {\n}\nvoid g(float2 v) {\n  v.z;\n}\n",
            expect![[r#"
            3 «}» Error syntax: expected another `}`
            5 «z» Error bad-swizzle: `.z` is not a swizzle of `float2`: `z` is past its 2 components"#]],
        );
    }

    #[test]
    fn fixes_repair_the_code() {
        check_fix(
            "",
            "void f(int a) {\n  a++\n  a++;\n}",
            "Insert",
            expect![[r#"
            void f(int a) {
              a++;
              a++;
            }"#]],
        );
        check_fix(
            "",
            "struct s { int count; };\nint f(struct s a) { return a.cuont; }",
            "count",
            expect![[r#"
                struct s { int count; };
                int f(struct s a) { return a.count; }"#]],
        );
    }

    #[test]
    fn ambiguous_and_rare_forms_parse() {
        check_silent(
            "-cl-std=CL2.0",
            r#"typedef int T; typedef struct { union { int a; float b; }; T c[2]; } S;
            enum e { A = 1 << 2, B, }; _Static_assert(B == 5, "");
            int (^constant twice)(int) = ^(int x) { return 2 * x; };
            kernel __attribute__((vec_type_hint(float4))) void k(global T *p, read_only pipe int in) {
              T x = (T)*p + (T)-1; T * y; { int T = 2; T * x; }
              S s = { .a = 1, .c[1] = 2 }; s.b = (float4)(1, 2, 3, 4).xy.y + ((S){0}).a;
              __attribute__((opencl_unroll_hint(2))) for (int i = 0; i < vec_step(float3); i++) continue;
              switch (x) { case 1 ... 3: default: goto end; }
              __asm__ volatile("v_mov_b32 %0, %1" : "=v"(x) : [in] "v"(*p) : "memory");
              x = ({ __typeof__(x) z = x ?: 1; z; }) + _Generic(x, int: 1, default: 2) + read_pipe(in, &x);
              end: x = __builtin_offsetof(S, c[1]) + __builtin_clz(x) + sizeof x;
            }"#,
        );
    }
}
