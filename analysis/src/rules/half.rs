//! Values of type `half`, which need cl_khr_fp16 to be there and to be enabled.

use super::Rule;
use super::availability::require;
use super::part::{Findings, PartView};
use super::remedy::Remedy;
use crate::diagnostic::{Message, Severity};
use crate::gpu::macro_availability;
use crate::semantic::*;
use crate::text::{ItemPosition, ItemRange, sym};
use crate::types::*;

pub static NEEDS_PRAGMA: Rule = Rule {
    code: "needs-pragma",
    severity: Severity::Error,
    page: "A `half` value is used while cl_khr_fp16 is not enabled. Without the pragma, `half` is only a \
           storage format for `vload_half` and `vstore_half`. The fix adds the pragma.",
};

const FP16: &str = "cl_khr_fp16";

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    let is_half = |ty: Type| ty.innermost().kind == TypeKind::Scalar(Scalar::Half);
    let holds_half = |decl: &&Decl| match decl.kind {
        DeclKind::Variable | DeclKind::Parameter => is_half(decl.ty),
        DeclKind::Function => {
            decl.ty.signature().is_some_and(|signature| is_half(signature.result))
        }
        _ => false,
    };
    let is_in_memory = |id: &ExprId| {
        let expr = &part.tree[part.tree.without_parentheses(*id)];
        let pointer = match expr.kind {
            ExprKind::Index(pointer, _) | ExprKind::Unary(sym::STAR, pointer) => pointer,
            _ => return false,
        };
        expr.ty.scalar() == Some(Scalar::Half)
            && matches!(part.tree[pointer].ty.kind, TypeKind::Pointer(_))
    };

    let mut uses: Vec<ItemPosition> =
        part.decls().filter(holds_half).map(|decl| decl.token).collect();
    for expr in &part.tree.exprs {
        match expr.kind {
            ExprKind::Literal | ExprKind::Cast(_)
                if is_half(expr.ty) && part.text(expr.range.start) != "__builtin_astype" =>
            {
                uses.push(expr.range.start);
            }
            ExprKind::Binary(..)
            | ExprKind::Cast(_)
            | ExprKind::Call(..)
            | ExprKind::Conditional(..)
            | ExprKind::Unary(sym::MINUS | sym::PLUS | sym::INCREMENT | sym::DECREMENT, _) => {
                uses.extend(
                    part.tree
                        .operands(&expr.kind)
                        .filter(is_in_memory)
                        .map(|id| part.tree[id].range.start),
                );
            }
            _ => {}
        }
    }
    let initialisers = part.tree.initialisers.iter().map(|(_, value)| *value);
    uses.extend(
        initialisers
            .chain(part.tree.returned.iter().copied())
            .filter(is_in_memory)
            .map(|id| part.tree[id].range.start),
    );

    for token in part.until_cancelled(uses) {
        let (range, availability) = (ItemRange::at(token), macro_availability(FP16));
        require(
            part,
            findings,
            (range, part.context.gpus),
            || "a `half` value".into(),
            &availability,
            FP16,
        );
        if !part.is_enabled(FP16, token) {
            let having =
                part.context.gpus - part.gpus_outside(availability.under(part.context.standard()));
            let message = Message::from(format!("a `half` value needs {FP16} to be enabled"));
            let message = message.advise(format!("add `#pragma OPENCL EXTENSION {FP16} : enable`"));
            findings
                .add(&NEEDS_PRAGMA, range, having, message)
                .caused_by(FP16)
                .remedy(Remedy::EnablePragma(FP16));
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn values_need_the_pragma_and_the_extension() {
        let text = "void f(global half *p) {\n half h;\n float x = p[0];\n x = 1.0h;\n}";
        check(
            "cedar gfx900",
            text,
            expect![[r#"
            2 «h» Error missing-extension: a `half` value needs cl_khr_fp16, which cedar lacks
            2 «h» Error needs-pragma: a `half` value needs cl_khr_fp16 to be enabled (on gfx900); add `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`
            3 «p» Error missing-extension: a `half` value needs cl_khr_fp16, which cedar lacks
            3 «p» Error needs-pragma: a `half` value needs cl_khr_fp16 to be enabled (on gfx900); add `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`
            4 «1.0h» Error missing-extension: a `half` value needs cl_khr_fp16, which cedar lacks
            4 «1.0h» Error needs-pragma: a `half` value needs cl_khr_fp16 to be enabled (on gfx900); add `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`"#]],
        );
        check_fix(
            "gfx900",
            text,
            "Enable",
            expect![[r#"
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            void f(global half *p) {
             half h;
             float x = p[0];
             x = 1.0h;
            }"#]],
        );
    }

    #[test]
    fn the_storage_format_needs_neither() {
        check_silent(
            "cedar gfx900",
            "struct s { half h; };\nfloat f(global half *p) { return vload_half(0, &p[1]) + sizeof(*p); }",
        );
    }

    #[test]
    fn a_later_pragma_disables_it_again() {
        let text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nvoid f(half a);\n#pragma OPENCL EXTENSION all : disable\nvoid g(half b);";
        check(
            "",
            text,
            expect![
                "4 «b» Error needs-pragma: a `half` value needs cl_khr_fp16 to be enabled; add `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`"
            ],
        );
    }
}
