//! Single-precision arithmetic that a literal without a suffix turns into double precision.

use super::Rule;
use super::part::{Findings, PartView};
use super::remedy::Remedy;
use crate::diagnostic::{Message, Severity};
use crate::semantic::*;
use crate::text::sym;
use crate::types::*;

pub static ACCIDENTAL_DOUBLE: Rule = Rule {
    code: "accidental-double",
    severity: Severity::Info,
    page: "A literal without an `f` makes arithmetic on a `float` run in double precision, which is \
           many times slower on most GPUs. A single operation with a literal that a `float` holds \
           exactly is silent, since the compiler narrows it again. The fix adds the suffix.",
};

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    let tree = part.tree;
    let is = |id: ExprId, scalar| tree[id].ty.scalar() == Some(scalar);
    let arithmetic = |expr: &Expr| match expr.kind {
        ExprKind::Binary(
            sym::PLUS
            | sym::MINUS
            | sym::STAR
            | sym::SLASH
            | sym::PLUS_ASSIGN
            | sym::MINUS_ASSIGN
            | sym::STAR_ASSIGN
            | sym::SLASH_ASSIGN,
            a,
            b,
        ) => Some([a, b]),
        _ => None,
    };
    if !tree.exprs.iter().any(|expr| {
        matches!(expr.kind, ExprKind::Literal) && expr.ty.scalar() == Some(Scalar::Double)
    }) {
        return;
    }
    let mut feeds_arithmetic = vec![false; tree.exprs.len()];
    for id in tree.exprs.iter().filter_map(arithmetic).flatten() {
        feeds_arithmetic[tree.without_parentheses(id).0 as usize] = true;
    }
    let deliberate: Vec<ExprId> = tree
        .initialisers
        .iter()
        .filter(|(decl, _)| part.scope.decl(*decl).ty.scalar() == Some(Scalar::Double))
        .map(|(_, value)| *value)
        .collect();
    let assigned = tree.exprs.iter().filter_map(|expr| match expr.kind {
        ExprKind::Binary(operator, target, value)
            if crate::text::operator::is_assignment(operator) && is(target, Scalar::Double) =>
        {
            Some(value)
        }
        _ => None,
    });
    let deliberate: Vec<_> =
        deliberate.into_iter().chain(assigned).map(|id| tree[id].range).collect();

    for (index, expr) in
        part.until_cancelled(tree.exprs.iter().enumerate().filter(|(_, expr)| expr.value.is_none()))
    {
        let Some([a, b]) = arithmetic(expr) else { continue };
        let Some((_, constant)) = [(a, b), (b, a)]
            .into_iter()
            .find(|(x, c)| is(*x, Scalar::Float) && is(*c, Scalar::Double))
        else {
            continue;
        };
        let mut literal = tree.without_parentheses(constant);
        if let ExprKind::Unary(sym::MINUS, inner) = tree[literal].kind {
            literal = inner;
        }
        let Expr { kind: ExprKind::Literal, value: Some(Constant::Float(value)), range, .. } =
            tree[literal]
        else {
            continue;
        };
        let is_narrowed = f64::from(value as f32) == value && !feeds_arithmetic[index];
        if is_narrowed || deliberate.iter().any(|meant| meant.contains(range.start)) {
            continue;
        }
        let single = format!("{}f", part.text(range.start));
        let message = Message::from(
            "this literal is a `double`, so the `float` arithmetic is done in double precision",
        );
        let remedy = Remedy::Replace {
            token: range.start,
            title: "Add the `f` suffix".into(),
            text: single,
        };
        findings
            .add(
                &ACCIDENTAL_DOUBLE,
                range,
                part.context.gpus,
                message.advise("give it an `f` suffix"),
            )
            .caused_by("double literal")
            .remedy(remedy);
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn a_bare_literal_widens_the_arithmetic() {
        check(
            "cedar gfx900",
            "float f(float x) {\n x *= -0.1;\n x = x * M_PI;\n return x * 0.5 + x;\n}",
            expect![[r#"
                2 «0.1» Info accidental-double: this literal is a `double`, so the `float` arithmetic is done in double precision (on gfx900); give it an `f` suffix
                3 «M_PI» Info accidental-double: this literal is a `double`, so the `float` arithmetic is done in double precision (on gfx900); give it an `f` suffix
                4 «0.5» Info accidental-double: this literal is a `double`, so the `float` arithmetic is done in double precision (on gfx900); give it an `f` suffix"#]],
        );
        check_fix(
            "",
            "float f(float x) { return x * 0.1; }",
            "suffix",
            expect!["float f(float x) { return x * 0.1f; }"],
        );
    }

    #[test]
    fn intended_and_harmless_doubles_are_silent() {
        check_silent(
            "",
            "float f(float x, double d) { double e = x * 0.1; d = d * 0.1 + x * 0.3; x = 0.1; return x > 0.1 ? x * 0.5 : x * 0.1f; }",
        );
        check_silent("-cl-single-precision-constant", "float f(float x) { return x * 0.1; }");
    }
}
