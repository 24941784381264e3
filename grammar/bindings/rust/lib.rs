//! The tree-sitter grammar for OpenCL C, and its queries.

use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_opencl() -> *const ();
}

// SAFETY: the function is the one that the tree-sitter CLI generated into src/parser.c.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_opencl) };

pub const HIGHLIGHTS_QUERY: &str = include_str!("../../queries/highlights.scm");
pub const LOCALS_QUERY: &str = include_str!("../../queries/locals.scm");
pub const FOLDS_QUERY: &str = include_str!("../../queries/folds.scm");

#[cfg(test)]
mod tests {
    use tree_sitter::{Parser, Query, QueryCursor, StreamingIterator};

    use super::*;

    const SOURCE: &str = "kernel void k(global float4 *p) {\n  int n = get_global_id(0);\n}";

    fn captured(query: &str, name: &str) -> Vec<&'static str> {
        let mut parser = Parser::new();
        parser.set_language(&LANGUAGE.into()).unwrap();
        let tree = parser.parse(SOURCE, None).unwrap();
        let query = Query::new(&LANGUAGE.into(), query).unwrap();
        let index = query.capture_index_for_name(name).unwrap();
        let mut found = Vec::new();
        QueryCursor::new().matches(&query, tree.root_node(), SOURCE.as_bytes()).for_each(|hit| {
            found.extend(hit.nodes_for_capture_index(index).map(|node| &SOURCE[node.byte_range()]));
        });
        found
    }

    #[test]
    fn queries_capture_opencl_constructs() {
        assert_eq!(captured(HIGHLIGHTS_QUERY, "keyword.modifier"), ["kernel", "global"]);
        assert_eq!(captured(HIGHLIGHTS_QUERY, "type.builtin"), ["void", "float4", "int"]);
        assert_eq!(captured(LOCALS_QUERY, "local.definition.var"), ["p", "n"]);
        assert_eq!(captured(FOLDS_QUERY, "fold").len(), 2);
    }
}
