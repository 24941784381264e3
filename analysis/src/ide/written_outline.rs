//! The symbols that a file declares in its inactive branches.

use itertools::Itertools;
use tree_sitter::Node;

use super::written_scopes::{declared_names, parameters};
use super::{FileView, Outline, SymbolKind};
use crate::text::nodes::is_conditional;

impl FileView<'_> {
    /// This parses the written text, which a pass over a whole workspace cannot afford.
    pub fn outline_with_inactive(&self) -> Vec<Outline> {
        let has_inactive = self.unit.expanded.inactive.iter().any(|span| span.file == self.file);
        let mut lists = Vec::from_iter(has_inactive.then(|| self.source().tree().root_node()));
        let mut symbols = self.outline();
        while let Some(list) = lists.pop() {
            for node in list.named_children(&mut list.walk()).collect_vec() {
                if is_conditional(node.kind()) {
                    lists.push(node);
                } else if list.parent().is_some() && self.is_inactive(node.start_byte() as u32 + 1)
                {
                    let names = named_kinds(node).into_iter();
                    symbols.extend(
                        names.filter_map(|(name, kind)| self.inactive_symbol(node, name, kind)),
                    );
                }
            }
        }
        symbols.sort_by_key(|symbol| symbol.range.start);
        symbols
    }

    fn inactive_symbol(&self, whole: Node, name: Node, kind: SymbolKind) -> Option<Outline> {
        let range =
            |node: Node| self.source().range(node.start_byte() as u32..node.end_byte() as u32);
        let token = self.token_at(name.start_byte() as u32).filter(|token| token.is_name())?;
        Some(Outline {
            name: token.symbol.text(),
            kind,
            detail: "inactive".into(),
            is_definition: kind != SymbolKind::Function || whole.kind() == "function_definition",
            range: range(whole),
            name_range: range(name),
            children: Vec::new(),
        })
    }
}

fn named_kinds(node: Node) -> Vec<(Node, SymbolKind)> {
    let is_kernel =
        || node.children(&mut node.walk()).any(|child| child.kind() == "kernel_qualifier");
    let (names, kind) = match node.kind() {
        "type_definition" => (declared_names(node), SymbolKind::Typedef),
        "declaration" | "function_definition" => match parameters(node) {
            Some(_) if is_kernel() => (declared_names(node), SymbolKind::Kernel),
            Some(_) => (declared_names(node), SymbolKind::Function),
            None => (declared_names(node), SymbolKind::Constant),
        },
        kind => (
            Vec::from_iter(node.child_by_field_name("name")),
            match kind {
                "preproc_def" | "preproc_function_def" => SymbolKind::Macro,
                "struct_specifier" | "union_specifier" => SymbolKind::Record,
                "enum_specifier" => SymbolKind::Enum,
                _ => return Vec::new(),
            },
        ),
    };
    names.into_iter().map(|name| (name, kind)).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::fixture::Fixture;

    #[test]
    fn inactive_branches_are_in_the_outline() {
        let text = "#if 0\n#define N 1\ntypedef int T;\nkernel void k(void) { int a; }\n#else\nint f(void);\n#endif\n";
        let outline = Fixture::new("", text).view().outline_with_inactive();
        let listed = outline.iter().map(|it| format!("{:?} {}", it.kind, it.name)).join(", ");
        assert_eq!(listed, "Macro N, Typedef T, Kernel k, Function f");
    }
}
