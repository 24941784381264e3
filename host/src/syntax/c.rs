//! Lowers the statements and expressions of C and C++.

use tree_sitter::Node as Written;

use super::lowering::{Lowering, children};
use super::node::{Kind, Name, Type};

impl Lowering<'_> {
    pub(super) fn c(&mut self, node: Written) -> Kind {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "number_literal" => self.integer(node),
            "null" | "nullptr" => Kind::Null,
            "string_literal" | "raw_string_literal" => Kind::Literal,
            "concatenated_string" => Kind::Joined(self.all(node)),
            "identifier"
            | "qualified_identifier"
            | "template_function"
            | "type_identifier"
            | "this" => Kind::Name(self.c_name(node)),
            "field_expression" => {
                let name =
                    field("field").map(|name| name.child_by_field_name("name").unwrap_or(name));
                self.member(node, "argument", name)
            }
            "subscript_expression" => {
                let index = match field("indices") {
                    Some(list) => Box::new(self.inner(list)),
                    None => self.boxed(node, "index"),
                };
                Kind::Index(self.boxed(node, "argument"), index)
            }
            "call_expression" => self.c_call(node),
            "pointer_expression" if self.field_text(node, "operator") == "&" => {
                Kind::AddressOf(self.boxed(node, "argument"))
            }
            "pointer_expression" => Kind::Dereference(self.boxed(node, "argument")),
            "cast_expression" => {
                Kind::Cast(self.described_type(field("type")), self.boxed(node, "value"))
            }
            "sizeof_expression" if field("type").is_some() => {
                Kind::SizeOfType(self.described_type(field("type")))
            }
            "sizeof_expression" => Kind::SizeOf(self.boxed(node, "value")),
            "parenthesized_expression" => self.enclosed(node),
            "assignment_expression" => self.assignment(node),
            "update_expression" => Kind::Step {
                target: self.boxed(node, "argument"),
                by: if self.field_text(node, "operator") == "++" { 1 } else { -1 },
                gives_old: self.text(node).ends_with(['+', '-']),
            },
            "binary_expression" => self.chain(node),
            "conditional_expression" => {
                let (condition, ways) =
                    (self.field(node, "condition"), ["consequence", "alternative"]);
                let ways = Kind::Branches(ways.map(|way| self.field(node, way)).into());
                Kind::Chain(",".into(), vec![condition, self.node(node, ways)])
            }
            "initializer_list" => Kind::List(self.all(node)),
            "initializer_pair" => {
                let name = self.field_text(node, "designator").trim_start_matches('.');
                Kind::Named(name.into(), self.boxed(node, "value"))
            }
            "compound_literal_expression" => {
                let values = field("value").map(|list| self.all(list)).unwrap_or_default();
                Kind::Construct(self.described_type(field("type")), values)
            }
            "new_expression" => {
                Kind::Construct(self.described_type(field("type")), self.arguments(node))
            }
            "field_initializer" => match children(node)[..] {
                [name, list] => {
                    let (target, value) = (
                        Kind::Name(self.text(name).into()),
                        Kind::Construct(Type::named(""), self.all(list)),
                    );
                    Kind::Assign(
                        self.node(name, target).into(),
                        None,
                        self.node(list, value).into(),
                    )
                }
                _ => Kind::Sequence(self.all(node)),
            },
            "compound_statement" => Kind::Block(self.all(node)),
            "if_statement" => self.conditional(node),
            "switch_statement" => {
                let cases =
                    Kind::Cases(field("body").map(|body| self.all(body)).unwrap_or_default());
                Kind::Block(vec![self.field(node, "condition"), self.node(node, cases)])
            }
            "for_statement" | "for_range_loop" | "while_statement" | "do_statement" => {
                let (start, rest): (Vec<_>, Vec<_>) = children(node)
                    .into_iter()
                    .partition(|child| Some(*child) == field("initializer"));
                let mut steps: Vec<_> = start.into_iter().map(|child| self.lower(child)).collect();
                steps.extend(field("declarator").and_then(|name| self.declare(node, name)));
                let rounds = Kind::Loop(rest.into_iter().map(|child| self.lower(child)).collect());
                steps.push(self.node(node, rounds));
                Kind::Block(steps)
            }
            "try_statement" => self.attempt(node),
            "break_statement" => Kind::Break,
            "continue_statement" | "goto_statement" | "throw_statement" => Kind::Leave,
            "return_statement" => Kind::Return(self.inner(node).into()),
            "statement_identifier" => Kind::Label,
            "preproc_if" | "preproc_ifdef" | "preproc_elif" | "preproc_elifdef" => {
                let is_head = |child: &Written| {
                    ["name", "condition", "alternative"]
                        .iter()
                        .any(|name| field(name) == Some(*child))
                };
                let taken = children(node).into_iter().filter(|child| !is_head(child));
                let taken = Kind::Sequence(taken.map(|child| self.lower(child)).collect());
                Kind::Branches(vec![self.node(node, taken), self.field(node, "alternative")])
            }
            "preproc_def" => Kind::Name(self.field_text(node, "name").into()),
            "preproc_function_def" | "preproc_include" | "preproc_call" => {
                Kind::Sequence(Vec::new())
            }
            _ => self.c_declaration(node).unwrap_or_else(|| Kind::Sequence(self.all(node))),
        }
    }

    /// Its last part, after `cl::` if it is in that namespace.
    pub(super) fn c_name(&self, node: Written) -> Name {
        let last =
            std::iter::successors(Some(node), |node| node.child_by_field_name("name")).last();
        let is_opencl = self.text(node).trim_start_matches("::").starts_with("cl::");
        format!("{}{}", if is_opencl { "cl::" } else { "" }, self.text(last.unwrap_or(node))).into()
    }

    fn c_call(&mut self, node: Written) -> Kind {
        let mut arguments = self.arguments(node);
        let Some(callee) = node.child_by_field_name("function") else {
            return Kind::Broken(arguments);
        };
        if callee.kind() == "primitive_type" && arguments.len() == 1 {
            return Kind::Cast(self.c_type(callee), arguments.remove(0).into());
        }
        let is_name = matches!(callee.kind(), "qualified_identifier" | "template_function");
        match is_name.then(|| self.c_type(callee)) {
            Some(Type::Named(name, mut types))
                if name.ends_with("_cast") && types.len() == 1 && arguments.len() == 1 =>
            {
                Kind::Cast(types.remove(0), arguments.remove(0).into())
            }
            Some(ty) if ty.name().starts_with("cl::") => Kind::Construct(ty, arguments),
            _ => Kind::Call(self.lower(callee).into(), arguments),
        }
    }
}
