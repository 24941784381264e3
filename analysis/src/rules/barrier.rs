//! Barriers that only some work-items of a group reach.

use super::part::{Findings, PartView};
use super::{Rule, work_group_size};
use crate::diagnostic::{Message, Severity};
use crate::semantic::*;
use crate::text::operator::{compare, is_test};
use crate::text::{ItemPosition, ItemRange, Symbol, sym};

pub static DIVERGENT_BARRIER: Rule = Rule {
    code: "divergent-barrier",
    severity: Severity::Warning,
    page: "A barrier is under a condition that differs between the work-items of a group, or follows a \
           `return` under a test of the local id. All work-items must reach a barrier, or none. Only \
           conditions that come from a work-item's id through variables that are set once, sums, \
           products and masks count; anything else may be uniform, and is silent.",
};

/// The group size that a kernel is compiled for unless it requires another.
const DEFAULT_GROUP_SIZE: i64 = 256;

#[derive(Clone, Copy, PartialEq)]
enum Spread {
    /// Not shown to differ.
    Unknown,
    /// The local id itself, which is below this bound.
    LocalId(i64),
    /// A number that differs between neighbours.
    Number,
    /// A truth value; `certain` if it differs whatever the kernel's arguments are.
    Truth { certain: bool },
}

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    let is_barrier = |call: &Call| {
        matches!(call.referent, Referent::Function(_))
            && matches!(&*call.name.text(), "barrier" | "work_group_barrier")
    };
    let barriers: Vec<ItemRange> =
        part.tree.calls().filter(is_barrier).map(|call| call.callee.range).collect();
    if barriers.is_empty() {
        return;
    }
    let spreads = spreads(part);
    let divergent: Vec<&Branch> = part
        .tree
        .branches
        .iter()
        .filter(|branch| spreads[branch.condition.0 as usize] != Spread::Unknown)
        .collect();
    let only_returns = |branch: &Branch| {
        let words = branch.body.iter().map(|token| part.text(token));
        spreads[branch.condition.0 as usize] == Spread::Truth { certain: true }
            && words.filter(|word| !"{};".contains(&**word)).eq(["return"])
    };
    for range in
        part.until_cancelled(barriers.into_iter().filter(|range| !part.is_dead(range.start)))
    {
        let same_kernel = |token: ItemPosition| {
            part.scope
                .facts
                .blocks
                .iter()
                .all(|block| block.contains(token) == block.contains(range.start))
        };
        let decides = |branch: &&&Branch| {
            let encloses = branch.body.contains(range.start)
                || branch.otherwise.is_some_and(|otherwise| otherwise.contains(range.start));
            same_kernel(branch.body.start)
                && (encloses || branch.body.end <= range.start && only_returns(branch))
        };
        if let Some(branch) = divergent.iter().find(decides) {
            let ItemRange { start, end } = part.tree[branch.condition].range;
            let condition = crate::text::spell(&part.tokens[start.index()..end.index()]);
            let message = Message::from(format!(
                "this barrier depends on `{condition}`, which differs between work-items"
            ));
            findings.add(
                &DIVERGENT_BARRIER,
                range,
                part.context.gpus,
                message.advise("all of a work-group must reach it"),
            );
        }
    }
}

/// How each expression differs across a work-group.
fn spreads(part: &PartView) -> Vec<Spread> {
    let (tree, values) = (part.tree, part.single_assignments());
    let required = work_group_size::required_work_group_size(&part.item.head_tree);
    let is_rounded = |id: ExprId| {
        let written = tree.named(id).and_then(|decl| values.get(&decl)).unwrap_or(&id);
        is_rounded_down(tree, *written)
    };
    let mut spreads = Vec::with_capacity(tree.exprs.len());
    for expr in &tree.exprs {
        let of = |id: ExprId| spreads.get(id.0 as usize).copied().unwrap_or(Spread::Unknown);
        spreads.push(match expr.kind {
            ExprKind::Name(_, Referent::Decl(id)) => {
                values.get(&id).map_or(Spread::Unknown, |value| of(*value))
            }
            ExprKind::Parenthesised(inner)
            | ExprKind::Cast(inner)
            | ExprKind::Unary(sym::BANG, inner) => match of(inner) {
                Spread::LocalId(_) | Spread::Number if matches!(expr.kind, ExprKind::Unary(..)) => {
                    Spread::Truth { certain: false }
                }
                spread => spread,
            },
            ExprKind::Call(..) => tree
                .call(expr)
                .and_then(|call| id_spread(tree, &call, required.as_deref()))
                .unwrap_or(Spread::Unknown),
            ExprKind::Binary(operator, left, right) => {
                let constant = |id: ExprId| tree[id].value.and_then(Constant::integer);
                match (of(left), of(right)) {
                    (Spread::Unknown, Spread::Unknown) => Spread::Unknown,
                    // A bound that is a whole number of tiles may well lie between work-groups.
                    _ if is_test(operator) && (is_rounded(left) || is_rounded(right)) => {
                        Spread::Unknown
                    }
                    (spread, Spread::Unknown) => combine(operator, spread, constant(right), false),
                    (Spread::Unknown, spread) => combine(operator, spread, constant(left), true),
                    _ if matches!(operator, sym::AND) => Spread::Truth { certain: false },
                    _ if operator == sym::PLUS => Spread::Number,
                    _ => Spread::Unknown,
                }
            }
            _ => Spread::Unknown,
        });
    }
    spreads
}

/// `(n / TILE) * TILE`, `n - n % TILE` or `n & ~(TILE - 1)`.
fn is_rounded_down(tree: &Tree, id: ExprId) -> bool {
    let binary = |id| match tree[tree.without_parentheses(id)].kind {
        ExprKind::Binary(operator, left, right) => Some((operator, left, right)),
        _ => None,
    };
    let is = |wanted: Symbol, id| binary(id).is_some_and(|(operator, ..)| operator == wanted);
    let is_high_mask =
        |id: ExprId| tree[id].value.and_then(Constant::integer).is_some_and(|mask| mask & 1 == 0);
    match binary(id).filter(|_| tree[id].value.is_none()) {
        Some((sym::STAR, left, right)) => is(sym::SLASH, left) || is(sym::SLASH, right),
        Some((sym::MINUS, _, right)) => is(sym::PERCENT, right),
        Some((sym::AMPERSAND, _, right)) => is_high_mask(right),
        _ => false,
    }
}

fn id_spread(tree: &Tree, call: &Call, required: Option<&[i64]>) -> Option<Spread> {
    let name = matches!(call.referent, Referent::Function(_)).then(|| call.name.text())?;
    let size = match call.arguments {
        [dimension] => {
            let dimension = usize::try_from(tree[*dimension].value?.integer()?)
                .ok()
                .filter(|dimension| *dimension < 3)?;
            // Hosts often launch groups that are one work-item high.
            required
                .and_then(|sizes| sizes.get(dimension).copied())
                .or((dimension > 0).then_some(1))
        }
        _ => required.map(|sizes| sizes.iter().copied().fold(1, i64::saturating_mul)),
    };
    match (&*name, size.unwrap_or(DEFAULT_GROUP_SIZE)) {
        (_, ..=1) => None,
        ("get_local_id" | "get_local_linear_id", size) => Some(Spread::LocalId(size)),
        ("get_global_id" | "get_global_linear_id" | "get_sub_group_local_id", _) => {
            Some(Spread::Number)
        }
        _ => None,
    }
}

/// An operator between something that differs and something that is not shown to.
fn combine(operator: Symbol, spread: Spread, other: Option<i64>, is_reversed: bool) -> Spread {
    match (operator, spread, other) {
        (sym::AND | sym::OR, _, None) => Spread::Truth { certain: false },
        (sym::AND | sym::OR, ..) | (_, Spread::Truth { .. }, _) => Spread::Unknown,
        (_, Spread::LocalId(size), Some(bound)) if is_test(operator) => {
            let holds = |id: i64| {
                if is_reversed {
                    compare(operator, bound, id, 0)
                } else {
                    compare(operator, id, bound, 0)
                }
            };
            let differs =
                [size - 1, bound.clamp(0, size - 1)].into_iter().any(|id| holds(id) != holds(0));
            if differs { Spread::Truth { certain: true } } else { Spread::Unknown }
        }
        _ if is_test(operator) => Spread::Truth { certain: false },
        (sym::PLUS | sym::MINUS | sym::CARET, ..) | (sym::STAR, _, None | Some(1..)) => {
            Spread::Number
        }
        (sym::AMPERSAND, _, Some(mask)) if mask & 1 == 1 => Spread::Number,
        (sym::PERCENT, _, Some(2..)) if !is_reversed => Spread::Number,
        _ => Spread::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_silent};

    fn kernel(body: &str) -> String {
        format!(
            "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\nkernel void k(global int *a, int n) {{ int lane = get_local_id(0);\n{body}\n}}"
        )
    }

    #[test]
    fn a_bound_of_whole_tiles_is_silent() {
        for bound in ["(n / 8) * 8", "n - n % 8", "(n & ~7)", "whole"] {
            let body =
                format!("int whole = n / 8 * 8; if (lane + get_group_id(0) * 8 < {bound}) SYNC;");
            check_silent("", &kernel(&body));
        }
    }

    #[test]
    fn conditions_on_the_id_are_shown() {
        check(
            "",
            &kernel(
                "if (lane < 16) SYNC;\nif (n) {} else if (lane & 1) {} else SYNC;\nfor (int i = 0; i < lane; i++) SYNC;",
            ),
            expect![[r#"
                3 «SYNC» Warning divergent-barrier: this barrier depends on `lane < 16`, which differs between work-items; all of a work-group must reach it
                4 «SYNC» Warning divergent-barrier: this barrier depends on `lane & 1`, which differs between work-items; all of a work-group must reach it
                5 «SYNC» Warning divergent-barrier: this barrier depends on `i < lane`, which differs between work-items; all of a work-group must reach it"#]],
        );
        check(
            "",
            &kernel("if (lane >= 32) return;\nSYNC;"),
            expect![
                "4 «SYNC» Warning divergent-barrier: this barrier depends on `lane >= 32`, which differs between work-items; all of a work-group must reach it"
            ],
        );
    }

    #[test]
    fn conditions_that_may_be_uniform_are_silent() {
        check_silent(
            "",
            &kernel(
                "if (n > 4 || get_group_id(0) == 0 || a[lane] || lane / 256) SYNC;
                if (lane < 1024 || get_global_id(1) < n) SYNC;
                if (get_global_id(0) - lane < n) SYNC;
                int reused = lane; reused = n; if (reused) SYNC;
                if (lane == 0) a[0] = 1; SYNC;
                if (get_global_id(0) >= n) return; SYNC;",
            ),
        );
    }
}
