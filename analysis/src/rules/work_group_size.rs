//! Required work-group sizes that no AMD GPU can launch.

use super::Rule;
use super::part::{Findings, PartView};
use crate::diagnostic::Severity;
use crate::semantic::Tree;

pub static WORK_GROUP_SIZE: Rule = Rule {
    code: "work-group-size",
    severity: Severity::Error,
    page: "A kernel asks for work-groups of more than 1024 work-items, which no AMD GPU can launch. \
           clang accepts it. It is also a `work_group_size` setting, or a captured launch, that a kernel cannot be \
           launched with: over 256 where the kernel requires no size, or other than the size that it requires.",
};

const MOST_WORK_ITEMS: i64 = 1024;

fn values(tree: &Tree, name: &str) -> Option<(usize, Vec<i64>)> {
    let index = tree.attributes.iter().position(|attribute| attribute.name == name)?;
    let arguments = tree.attributes[index].arguments.iter();
    Some((index, arguments.map(|id| tree[*id].value?.integer()).collect::<Option<_>>()?))
}

/// The sizes in a function head's `reqd_work_group_size`.
pub fn required_work_group_size(head: &Tree) -> Option<Vec<i64>> {
    values(head, "reqd_work_group_size").map(|(_, sizes)| sizes)
}

/// The largest work-group that a function head's attributes ask for.
pub fn most_work_items(head: &Tree) -> Option<i64> {
    let required =
        required_work_group_size(head).map(|sizes| sizes.into_iter().fold(1, i64::saturating_mul));
    required.or_else(|| values(head, "amdgpu_flat_work_group_size")?.1.pop())
}

pub(super) fn check(part: &PartView, findings: &mut Findings) {
    let product =
        |(index, sizes): (usize, Vec<i64>)| (index, sizes.into_iter().fold(1, i64::saturating_mul));
    let most = |(index, bounds): (usize, Vec<i64>)| Some((index, *bounds.last()?));
    let asked = [
        values(part.tree, "reqd_work_group_size").map(product),
        values(part.tree, "amdgpu_flat_work_group_size").and_then(most),
    ];
    for (index, size) in asked.into_iter().flatten().filter(|(_, size)| *size > MOST_WORK_ITEMS) {
        let message =
            format!("a work-group of {size} work-items is over the limit of {MOST_WORK_ITEMS}");
        findings.add(
            &WORK_GROUP_SIZE,
            part.tree.attributes[index].range,
            part.context.gpus,
            message,
        );
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_silent};

    #[test]
    fn the_product_is_bounded() {
        let text = "__attribute__((reqd_work_group_size(N, 32, 1))) kernel void k(void) {}";
        check(
            "-DN=33",
            text,
            expect![
                "1 «reqd_work_group_size(N, 32, 1)» Error work-group-size: a work-group of 1056 work-items is over the limit of 1024"
            ],
        );
        check_silent("-DN=32", text);
    }
}
