//! What a name refers to by the scopes of the written text, which has the branches and the macros' bodies
//! that no compiler reads.

use std::ops::Range;

use itertools::Itertools;
use tree_sitter::Node;

use crate::text::nodes::{is_conditional, nodes_around};
use crate::text::{SourceFile, incremental_tree};

/// A name's declarations in the nearest scope that has any. Several are one thing in several branches.
pub(super) struct Binding {
    /// The offsets of their names, in order.
    pub declarations: Vec<u32>,
    /// `None` at file scope.
    pub scope: Option<Range<u32>>,
}

/// `None` where the file does not declare it, or the text around it cannot be parsed.
pub(super) fn binding(source: &SourceFile, name: Range<u32>) -> Option<Binding> {
    let (start, end) = (name.start as usize, name.end as usize);
    let nodes = nodes_around(source.tree().root_node(), start..end);
    match nodes.last()?.kind() {
        "preproc_arg" => in_macro(source.code(), nodes.last()?.byte_range(), start..end),
        _ => bind(source.code(), &nodes),
    }
}

/// The grammar leaves a macro's body as text, so that is parsed as a function's. What it declares outside
/// any braces of its own belongs to the macro's user.
fn in_macro(code: &str, body: Range<usize>, name: Range<usize>) -> Option<Binding> {
    const OPENING: &str = "void macro(void) {";
    let text = format!("{OPENING}{}\n;}}", code[body.clone()].replace('\\', " "));
    let tree = incremental_tree::parse(&tree_sitter_opencl::LANGUAGE.into(), &text, None);
    let inwards = |offset: usize| offset - body.start + OPENING.len();
    let outwards = |offset: u32| offset + body.start as u32 - OPENING.len() as u32;
    let nodes = nodes_around(tree.root_node(), inwards(name.start)..inwards(name.end));
    let found = bind(&text, &nodes)?;
    let scope = found.scope.filter(|scope| {
        scope.start as usize >= OPENING.len() && scope.end as usize <= OPENING.len() + body.len()
    })?;
    let declarations = found.declarations.into_iter().map(outwards).collect();
    Some(Binding { declarations, scope: Some(outwards(scope.start)..outwards(scope.end)) })
}

fn bind(text: &str, nodes: &[Node]) -> Option<Binding> {
    let (name, outer) = nodes.split_last()?;
    let is_tag = outer.last()?.kind().ends_with("_specifier");
    if is_tag || !matches!(name.kind(), "identifier" | "type_identifier") {
        return None;
    }
    for scope in outer.iter().rev().take_while(|node| !node.is_error()) {
        let mut declared = Vec::new();
        match scope.kind() {
            "translation_unit" | "compound_statement" | "for_statement" => {
                gather(*scope, nodes, true, &mut declared)
            }
            "function_definition" | "block_literal" => parameters(*scope)
                .into_iter()
                .for_each(|list| gather(list, nodes, true, &mut declared)),
            // A prototype's parameters.
            "parameter_list" => gather(*scope, nodes, true, &mut declared),
            _ => continue,
        }
        declared.retain(|(other, _)| text[other.byte_range()] == text[name.byte_range()]);
        if declared
            .iter()
            .any(|(other, is_seen)| *is_seen && other.start_byte() <= name.start_byte())
        {
            let is_function = |node: &&Node| {
                matches!(node.kind(), "function_definition" | "block_literal")
                    && parameters(**node) == Some(*scope)
            };
            let scope = outer.iter().find(is_function).unwrap_or(scope);
            return Some(Binding {
                declarations: declared.iter().map(|(name, _)| name.start_byte() as u32).collect(),
                scope: (scope.kind() != "translation_unit")
                    .then(|| scope.start_byte() as u32..scope.end_byte() as u32),
            });
        }
    }
    None
}

fn declarators(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), |node| match node.kind() {
        "parenthesized_declarator" | "attributed_declarator" => node.named_child(0),
        _ => node.child_by_field_name("declarator"),
    })
}

pub(super) fn parameters(function: Node) -> Option<Node> {
    declarators(function).find_map(|node| node.child_by_field_name("parameters"))
}

/// The names that a declaration, a typedef or a function's definition declares.
pub(super) fn declared_names(declaration: Node) -> Vec<Node> {
    let mut cursor = declaration.walk();
    let all = declaration.children_by_field_name("declarator", &mut cursor);
    all.filter_map(|node| declarators(node).last()).filter(|name| name.child_count() == 0).collect()
}

/// The names that `scope` declares, each with whether it is in sight from the innermost of `around`. One
/// in another branch of the same conditional is not.
fn gather<'a>(scope: Node<'a>, around: &[Node], is_seen: bool, found: &mut Vec<(Node<'a>, bool)>) {
    let alternative = scope.child_by_field_name("alternative");
    let is_in_alternative = alternative.is_some_and(|node| around.contains(&node));
    for child in scope.named_children(&mut scope.walk()).collect_vec() {
        let is_seen = is_seen && (!is_in_alternative || Some(child) == alternative);
        match child.kind() {
            "declaration" | "type_definition" | "function_definition" | "parameter_declaration" => {
                let members = child.child_by_field_name("type").and_then(enumerators);
                members.into_iter().for_each(|list| gather(list, around, is_seen, found));
                found.extend(declared_names(child).into_iter().map(|name| (name, is_seen)));
            }
            "enum_specifier" => {
                enumerators(child).into_iter().for_each(|list| gather(list, around, is_seen, found))
            }
            "enumerator" => {
                found.extend(child.child_by_field_name("name").map(|name| (name, is_seen)))
            }
            kind if is_conditional(kind) || kind == "case_statement" => {
                stacker::maybe_grow(32 << 10, 1 << 20, || gather(child, around, is_seen, found))
            }
            _ => {}
        }
    }
}

fn enumerators(ty: Node) -> Option<Node> {
    ty.child_by_field_name("body").filter(|body| body.kind() == "enumerator_list")
}
