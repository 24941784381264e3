//! Finds the nodes of the written text's syntax that lie around a range.

use std::ops::Range;

use tree_sitter::Node;

use super::FileRange;

/// From the outermost to the innermost.
pub fn nodes_around(root: Node, range: Range<usize>) -> Vec<Node> {
    let innermost = root.descendant_for_byte_range(range.start, range.end);
    std::iter::successors(Some(root), |node| node.child_with_descendant(innermost?)).collect()
}

/// Whether a node of this kind is a branch of a conditional directive.
pub fn is_conditional(kind: &str) -> bool {
    kind.starts_with("preproc_if") || kind.starts_with("preproc_el")
}

/// The whole statements or declarations that `range` lies in, outside any macro's arguments. `None` where
/// the text cannot be parsed.
pub fn whole_statements(range: &FileRange) -> Option<FileRange> {
    let (start, end) = (range.start as usize, range.end as usize);
    let nodes = nodes_around(range.file.tree().root_node(), start..end);
    let is_list = |node: &&Node| {
        matches!(node.kind(), "translation_unit" | "compound_statement" | "case_statement")
            || is_conditional(node.kind())
    };
    let outside_arguments =
        nodes.iter().take_while(|node| !matches!(node.kind(), "argument_list" | "macro_arguments"));
    let is_whole = |node: &&Node| node.byte_range() == (start..end) && node.parent().is_some();
    let list = outside_arguments.filter(is_list).filter(|node| !is_whole(node)).last()?;
    let mut cursor = list.walk();
    let touched = list
        .named_children(&mut cursor)
        .filter(|node| node.end_byte() > start && node.start_byte() < end);
    let touched: Vec<Node> = touched.collect();
    let alternative = list.child_by_field_name("alternative");
    if touched.iter().any(|node| node.has_error() || Some(*node) == alternative) {
        return None;
    }
    let end = range.file.text[..touched.last()?.end_byte()].trim_end().len();
    Some(range.file.range(touched.first()?.start_byte() as u32..end as u32))
}
