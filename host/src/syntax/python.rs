//! Lowers Python.

use tree_sitter::Node as Written;

use super::lowering::{Lowering, children};
use super::node::{Function, Kind, Node, Type};

impl Lowering<'_> {
    pub(super) fn python(&mut self, node: Written) -> Kind {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "integer" => self.integer(node),
            "none" => Kind::Null,
            "string"
                if self
                    .text(node)
                    .split(['"', '\''])
                    .next()
                    .is_some_and(|prefix| prefix.contains(['f', 'F'])) =>
            {
                let fields =
                    children(node).into_iter().filter(|part| part.kind() == "interpolation");
                let lower = |field: Written| {
                    let is_plain =
                        matches!(self.field_text(field, "format_specifier"), "" | ":d" | ":s");
                    (self.range(field), is_plain.then(|| self.field(field, "expression")))
                };
                Kind::Formatted(fields.map(lower).collect())
            }
            "string" => Kind::Literal,
            "concatenated_string" => Kind::Joined(self.all(node)),
            // A docstring may quote a kernel, and is no program.
            "expression_statement"
                if node.named_child(0).is_some_and(|first| first.kind() == "string") =>
            {
                Kind::Sequence(Vec::new())
            }
            "identifier" => Kind::Name(self.text(node).into()),
            "attribute" => self.member(node, "object", field("attribute")),
            "subscript" => Kind::Index(self.boxed(node, "value"), self.boxed(node, "subscript")),
            "call" if field("arguments").is_some_and(|list| list.kind() != "argument_list") => {
                Kind::Call(self.boxed(node, "function"), vec![self.field(node, "arguments")])
            }
            "call" => Kind::Call(self.boxed(node, "function"), self.arguments(node)),
            "keyword_argument" => {
                Kind::Named(self.field_text(node, "name").into(), self.boxed(node, "value"))
            }
            "pair" => Kind::Named(
                self.field_text(node, "key").trim_matches(['"', '\'']).into(),
                self.boxed(node, "value"),
            ),
            "list_splat" | "dictionary_splat" | "list_splat_pattern" => {
                Kind::Spread(self.inner(node).into())
            }
            "list" | "tuple" | "dictionary" | "expression_list" | "pattern_list"
            | "tuple_pattern" | "list_pattern" => Kind::List(self.all(node)),
            "parenthesized_expression" => self.enclosed(node),
            "binary_operator" => self.chain(node),
            "assignment" | "augmented_assignment" if field("right").is_some() => {
                self.assignment(node)
            }
            "named_expression" => {
                Kind::Assign(self.boxed(node, "name"), None, self.boxed(node, "value"))
            }
            "as_pattern" => match (node.named_child(0), field("alias")) {
                (Some(value), Some(alias)) => {
                    Kind::Assign(self.inner(alias).into(), None, self.lower(value).into())
                }
                _ => Kind::Sequence(self.all(node)),
            },
            "conditional_expression" => match <[Node; 3]>::try_from(self.all(node)) {
                Ok([then, condition, otherwise]) => Kind::Chain(
                    ",".into(),
                    vec![condition, self.node(node, Kind::Branches(vec![then, otherwise]))],
                ),
                Err(parts) => Kind::Broken(parts),
            },
            "if_statement" => {
                let clauses: Vec<_> =
                    node.children_by_field_name("alternative", &mut node.walk()).collect();
                let mut branches = vec![self.field(node, "consequence")];
                branches.extend(clauses.iter().map(|clause| self.lower(*clause)));
                branches.extend(
                    clauses
                        .iter()
                        .all(|clause| clause.kind() != "else_clause")
                        .then(|| self.nothing(node)),
                );
                Kind::Sequence(vec![
                    self.field(node, "condition"),
                    self.node(node, Kind::Branches(branches)),
                ])
            }
            "for_statement" | "for_in_clause" => {
                let each = Kind::Assign(self.boxed(node, "left"), None, self.nothing(node).into());
                let each = self.node(node, each);
                Kind::Loop(vec![
                    self.field(node, "right"),
                    each,
                    self.field(node, "body"),
                    self.field(node, "alternative"),
                ])
            }
            "while_statement"
            | "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => Kind::Loop(self.all(node)),
            "case_clause" => {
                let taken = Kind::Sequence(self.all(node));
                Kind::Branches(vec![self.node(node, taken), self.nothing(node)])
            }
            "try_statement" => self.attempt(node),
            "break_statement" | "continue_statement" | "raise_statement" => Kind::Leave,
            "return_statement" => Kind::Return(self.inner(node).into()),
            "global_statement" | "nonlocal_statement" => {
                let names: Vec<_> =
                    children(node).iter().map(|name| self.text(*name).into()).collect();
                self.outer_names.extend(names);
                Kind::Sequence(Vec::new())
            }
            "function_definition" | "lambda" => {
                let around = std::mem::take(&mut self.outer_names);
                let body = self.field(node, "body");
                let name = |parameter| {
                    std::iter::successors(Some(parameter), |node: &Written| node.named_child(0))
                        .last()
                };
                let parameters =
                    field("parameters").map(children).into_iter().flatten().filter_map(name);
                let parameters =
                    parameters.map(|name| (self.text(name).into(), Type::Unknown)).collect();
                let outer_names = std::mem::replace(&mut self.outer_names, around);
                Kind::Function(
                    Function {
                        name: self.field_text(node, "name").into(),
                        parameters,
                        outer_names,
                        body,
                    }
                    .into(),
                )
            }
            _ => Kind::Sequence(self.all(node)),
        }
    }
}
