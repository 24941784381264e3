//! Device-side enqueue: the block, its local sizes, and what it captures.

use itertools::Itertools;

use super::Rule;
use super::part::{Findings, PartView};
use crate::diagnostic::{Message, Severity};
use crate::semantic::*;
use crate::text::{ItemPosition, ItemRange, sym};
use crate::types::*;

pub static ENQUEUE_ARGUMENTS: Rule = Rule {
    code: "enqueue-arguments",
    severity: Severity::Error,
    page: "`enqueue_kernel` or a kernel query function does not get a block that can be a kernel. Such \
           a block returns `void` and takes only `local void *` parameters, and `enqueue_kernel` needs \
           one positive integer size for each. clang accepts a size of 0 and a block that returns a value.",
};

pub static ENQUEUE_CAPTURE: Rule = Rule {
    code: "enqueue-capture",
    severity: Severity::Warning,
    page: "An enqueued block captures a pointer to private or local memory. The block runs as another \
           kernel, where that memory is gone. clang accepts it.",
};

/// Where the block is among the arguments of a function that takes one.
pub fn block_position(tree: &Tree, call: &Call) -> Option<usize> {
    let name = matches!(call.referent, Referent::Function(_)).then(|| call.name.text())?;
    let position = match &*name {
        // The forms with events have their count where the others have the block.
        "enqueue_kernel"
            if call.arguments.len() > 6 && tree[call.arguments[3]].ty.scalar().is_some() =>
        {
            6
        }
        "enqueue_kernel" => 3,
        _ => usize::from(name.strip_prefix("get_kernel_")?.ends_with("ndrange")),
    };
    (position < call.arguments.len()).then_some(position)
}

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    for call in part.until_cancelled(part.tree.calls()) {
        let Some(position) = block_position(part.tree, &call) else { continue };
        let gpus = part.gpus_such_that(|gpu| {
            gpu.defines("__opencl_c_device_enqueue", part.context.standard())
        });
        let mut fault = |range, message: String| {
            findings.add(&ENQUEUE_ARGUMENTS, range, gpus, message);
        };
        let block = &part.tree[call.arguments[position]];
        let head = ItemRange::at(block.range.start);
        let signature = match block.ty.kind {
            TypeKind::Block(signature) => signature.get(),
            TypeKind::Unknown => continue,
            _ => {
                fault(
                    block.range,
                    format!(
                        "argument {} of `{}` must be a block, not `{}`",
                        position + 1,
                        call.name,
                        block.ty
                    ),
                );
                continue;
            }
        };
        let is_local_void = |ty: &&Type| {
            ty.is_unknown()
                || ty
                    .pointee()
                    .is_some_and(|to| to.kind == TypeKind::Void && to.space == Space::Local)
        };
        if let Some(wrong) = signature.parameters.iter().find(|ty| !is_local_void(ty)) {
            fault(
                head,
                format!(
                    "the parameters of an enqueued block must be `local void *`, not `{wrong}`"
                ),
            );
        }
        if !matches!(signature.result.kind, TypeKind::Void | TypeKind::Unknown) {
            fault(
                head,
                format!("an enqueued block must return `void`, not `{}`", signature.result),
            );
        }
        if call.name.text() != "enqueue_kernel" {
            continue;
        }
        let (sizes, expected) = (&call.arguments[position + 1..], signature.parameters.len());
        if sizes.len() != expected {
            let plural = if expected == 1 { "" } else { "s" };
            fault(
                call.callee.range,
                format!(
                    "the block's parameters need {expected} local size{plural}, not {}",
                    sizes.len()
                ),
            );
        }
        for size in sizes.iter().map(|id| &part.tree[*id]).filter(|size| !size.ty.is_unknown()) {
            match (
                size.ty.scalar().filter(|scalar| !scalar.is_float()),
                size.value.and_then(Constant::integer),
            ) {
                (None, _) => fault(
                    size.range,
                    format!("a local size must be an integer, not `{}`", size.ty.value()),
                ),
                (_, Some(value @ ..=0)) => {
                    fault(size.range, format!("a local size must be positive, not {value}"))
                }
                _ => {}
            }
        }
        for (token, space) in captured_pointers(part, call.arguments[position]) {
            let message = Message::from(format!(
                "the block captures `{}`, which points to {} memory",
                part.text(token),
                space.name()
            ));
            let message = message.advise(
                "the enqueued kernel cannot reach it, so pass the data through global memory",
            );
            findings.add(&ENQUEUE_CAPTURE, ItemRange::at(token), gpus, message);
        }
    }
}

/// The first use, in the block, of each outer variable that points to private or local memory.
fn captured_pointers(part: &PartView, block: ExprId) -> Vec<(ItemPosition, Space)> {
    let (tree, values) = (part.tree, part.single_assignments());
    let sources = |start: ExprId| {
        let source = |id: &ExprId| match tree[tree.without_parentheses(*id)].kind {
            ExprKind::Binary(sym::PLUS | sym::MINUS, pointer, _) | ExprKind::Cast(pointer) => {
                Some(pointer)
            }
            _ => values.get(&tree.named(*id)?).copied().filter(|value| value < id),
        };
        std::iter::successors(Some(start), source).map(|id| &tree[tree.without_parentheses(id)])
    };
    let Some(literal) = sources(block).find(|expr| matches!(expr.kind, ExprKind::Block)) else {
        return Vec::new();
    };
    let stated = |ty: Type| {
        Some(ty.value().pointee()?.innermost().space)
            .filter(|space| !matches!(space, Space::Unstated | Space::Generic))
    };
    let uses = part
        .references()
        .iter()
        .filter(|reference| literal.range.contains(reference.token) && !reference.is_dead);
    let captures = uses.filter_map(|reference| {
        let Referent::Decl(id) = reference.referent else { return None };
        let decl = part.scope.decl(id);
        let is_outer = !decl.is(DeclFlags::FILE_SCOPE) && decl.token < literal.range.start;
        let is_pointer = matches!(decl.kind, DeclKind::Variable | DeclKind::Parameter)
            && decl.ty.pointee().is_some();
        let inferred = || sources(*values.get(&id)?).find_map(|expr| stated(expr.ty));
        let space =
            (is_outer && is_pointer).then(|| stated(decl.ty).or_else(inferred)).flatten()?;
        matches!(space, Space::Private | Space::Local).then_some((id, reference.token, space))
    });
    captures.unique_by(|(id, ..)| *id).map(|(_, token, space)| (token, space)).collect()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_silent};

    fn parent(body: &str) -> String {
        format!(
            "kernel void k(global int *g, local int *l) {{ queue_t q = get_default_queue(); ndrange_t n = ndrange_1D(1);\n{body}\n}}"
        )
    }

    #[test]
    fn sizes_must_match_the_block_in_every_form() {
        let body = "enqueue_kernel(q, 0, n, ^(local void *a, local void *b) {}, 4u);
            enqueue_kernel(q, 0, n, 0, NULL, NULL, ^(local void *a) {});
            enqueue_kernel(q, 0, n, 0, NULL, NULL, ^(local void *a, local void *b) {}, 0, 1.0f);
            enqueue_kernel(q, 0, n, g);
            enqueue_kernel(q, 0, n, ^{ return 1; });
            get_kernel_work_group_size(^(global int *a) {});";
        check(
            "-cl-std=CL2.0",
            &parent(body),
            expect![[r#"
            2 «enqueue_kernel» Error enqueue-arguments: the block's parameters need 2 local sizes, not 1
            3 «enqueue_kernel» Error enqueue-arguments: the block's parameters need 1 local size, not 0
            4 «0» Error enqueue-arguments: a local size must be positive, not 0
            4 «1.0f» Error enqueue-arguments: a local size must be an integer, not `float`
            5 «g» Error enqueue-arguments: argument 4 of `enqueue_kernel` must be a block, not `global int *`
            6 «^» Error enqueue-arguments: an enqueued block must return `void`, not `int`
            7 «^» Error enqueue-arguments: the parameters of an enqueued block must be `local void *`, not `global int *`"#]],
        );
    }

    #[test]
    fn captures_are_followed_through_variables() {
        let body = "int x; int *p = &x; void (^b)(void) = ^{ *p = l[0] + l[1]; };\nenqueue_kernel(q, 0, n, b);";
        check(
            "-cl-std=CL2.0",
            &parent(body),
            expect![[r#"
            2 «p» Warning enqueue-capture: the block captures `p`, which points to private memory; the enqueued kernel cannot reach it, so pass the data through global memory
            2 «l» Warning enqueue-capture: the block captures `l`, which points to local memory; the enqueued kernel cannot reach it, so pass the data through global memory"#]],
        );
    }

    #[test]
    fn sound_enqueues_are_silent() {
        let body = "int x = 1; int *p = g; clk_event_t e; ^{ l[0] = 1; }();
            enqueue_kernel(q, 0, n, ^{ int y; int *inner = &y; *p = x + *inner; });
            enqueue_kernel(q, 0, n, 0, NULL, &e, ^(local void *a) { g[0] = *(local int *)a; }, sizeof x);
            get_kernel_sub_group_count_for_ndrange(n, ^(local void *a) {});";
        check_silent("-cl-std=CL2.0", &parent(body));
    }
}
