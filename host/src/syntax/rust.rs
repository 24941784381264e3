//! Lowers Rust.

use itertools::Itertools;
use tree_sitter::Node as Written;

use super::lowering::{Lowering, children};
use super::node::{Declaration, Function, Kind, Name, Node, Type};

impl Lowering<'_> {
    pub(super) fn rust(&mut self, node: Written) -> Kind {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "integer_literal" => self.integer(node),
            "string_literal" | "raw_string_literal" => Kind::Literal,
            "identifier" | "self" => Kind::Name(self.text(node).into()),
            "scoped_identifier" => {
                let name = self.field_text(node, "name");
                let owner = self
                    .field_text(node, "path")
                    .rsplit("::")
                    .next()
                    .filter(|owner| ["Kernel", "Program"].contains(owner));
                Kind::Name(owner.into_iter().chain([name]).join("::").into())
            }
            "field_expression" => self.member(node, "value", field("field")),
            "call_expression" => Kind::Call(self.boxed(node, "function"), self.arguments(node)),
            "macro_invocation" => {
                let name = Kind::Name(format!("{}!", self.field_text(node, "macro")).into());
                let arguments = children(node).pop().map(|tree| self.macro_arguments(tree));
                Kind::Call(self.node(node, name).into(), arguments.unwrap_or_default())
            }
            "reference_expression" if self.text(node).starts_with("&mut") => {
                Kind::AddressOf(self.boxed(node, "value"))
            }
            "reference_expression"
            | "try_expression"
            | "parenthesized_expression"
            | "unsafe_block" => self.enclosed(node),
            "array_expression" => Kind::List(self.all(node)),
            "binary_expression" => self.chain(node),
            "assignment_expression" | "compound_assignment_expr" => self.assignment(node),
            "let_declaration" | "const_item" | "static_item" | "let_condition" => {
                let (names, mut value) = (
                    self.bound_names(field("pattern").or(field("name"))),
                    Some(self.field(node, "value")),
                );
                let is_const = children(node).iter().all(|part| part.kind() != "mutable_specifier");
                let is_plain =
                    field("pattern").is_none_or(|pattern| pattern.kind() == "identifier");
                let mut steps = Vec::from_iter(value.take_if(|_| !is_plain));
                steps.extend(
                    names.into_iter().map(|name| self.binding(node, name, is_const, value.take())),
                );
                Kind::Sequence(steps)
            }
            "block" => Kind::Block(self.all(node)),
            "if_expression" => self.conditional(node),
            "for_expression" | "while_expression" | "loop_expression" | "match_arm" => {
                let names = self.bound_names(field("pattern")).into_iter();
                let mut steps =
                    names.map(|name| self.binding(node, name, true, None)).collect_vec();
                let rounds = Kind::Loop(self.all(node));
                steps.push(self.node(node, rounds));
                Kind::Block(steps)
            }
            "break_expression" | "continue_expression" => Kind::Leave,
            "return_expression" => Kind::Return(self.inner(node).into()),
            "function_item" | "closure_expression" => {
                let parameters = self
                    .bound_names(field("parameters"))
                    .into_iter()
                    .map(|name| (name, Type::Unknown))
                    .collect();
                let (name, body) = (self.field_text(node, "name").into(), self.field(node, "body"));
                Kind::Function(Function { name, parameters, outer_names: Vec::new(), body }.into())
            }
            "attribute_item" | "inner_attribute_item" => Kind::Sequence(Vec::new()),
            _ => Kind::Sequence(self.all(node)),
        }
    }

    fn binding(&self, at: Written, name: Name, is_const: bool, value: Option<Node>) -> Node {
        let value = value.or_else(|| Some(self.nothing(at)));
        self.node(
            at,
            Kind::Declare(
                Declaration { name, ty: Type::Unknown, is_const, is_static: false, value }.into(),
            ),
        )
    }

    fn bound_names(&self, pattern: Option<Written>) -> Vec<Name> {
        let (mut names, mut pending) = (Vec::new(), Vec::from_iter(pattern));
        while let Some(node) = pending.pop() {
            names.extend(
                matches!(node.kind(), "identifier" | "shorthand_field_identifier")
                    .then(|| self.text(node).into()),
            );
            pending.extend(children(node));
        }
        names
    }

    /// The grammar gives only tokens, so only an argument that is one token has a value.
    fn macro_arguments(&mut self, tree: Written) -> Vec<Node> {
        let tokens =
            tree.children(&mut tree.walk()).filter(|token| !token.is_extra()).collect_vec();
        let inside = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
        let argument = |tokens: &[Written]| match *tokens {
            [only] => self.lower(only),
            [name, sign, ref value @ ..] if sign.kind() == "=" => {
                let value = match *value {
                    [only] => self.lower(only),
                    _ => self.nothing(name),
                };
                self.node(name, Kind::Named(self.text(name).into(), value.into()))
            }
            _ => {
                let parts = Kind::Sequence(tokens.iter().map(|token| self.lower(*token)).collect());
                self.node(tokens[0], parts)
            }
        };
        inside
            .split(|token| token.kind() == ",")
            .filter(|tokens| !tokens.is_empty())
            .map(argument)
            .collect()
    }
}
