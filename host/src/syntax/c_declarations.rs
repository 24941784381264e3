//! Lowers the declarations and types of C and C++.

use itertools::Itertools;
use tree_sitter::Node as Written;

use super::lowering::{Lowering, children};
use super::node::{Declaration, Function, Kind, Name, Node, Type};

fn declarators(node: Written) -> Vec<Written> {
    node.children_by_field_name("declarator", &mut node.walk()).collect()
}

/// From the outermost to the name.
fn layers(declarator: Written) -> impl Iterator<Item = Written> {
    std::iter::successors(Some(declarator), |node| match node.kind() {
        "reference_declarator" | "parenthesized_declarator" | "attributed_declarator" => {
            node.named_child(0)
        }
        _ => node.child_by_field_name("declarator"),
    })
}

impl Lowering<'_> {
    /// `None` for a node that declares nothing.
    pub(super) fn c_declaration(&mut self, node: Written) -> Option<Kind> {
        let field = |name| node.child_by_field_name(name);
        let steps = match node.kind() {
            "declaration" | "field_declaration" | "parameter_declaration" => {
                let mut steps = self.definitions_in(field("type"));
                steps.extend(
                    declarators(node).into_iter().filter_map(|name| self.declare(node, name)),
                );
                steps
            }
            "type_definition" => {
                let (steps, base) =
                    (self.definitions_in(field("type")), self.described_type(field("type")));
                let is_plain = !self.text(node).contains("__attribute");
                for declarator in declarators(node) {
                    let (name, ty) = self.declarator(declarator, base.clone());
                    self.types.push((name, if is_plain { ty } else { Type::Unknown }));
                }
                steps
            }
            "alias_declaration" => {
                let ty = self.described_type(field("type"));
                self.types.push((self.field_text(node, "name").into(), ty));
                Vec::new()
            }
            "type_parameter_declaration" | "optional_type_parameter_declaration" => {
                self.types.push((self.text(node.named_child(0)?).into(), Type::Unknown));
                Vec::new()
            }
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                self.definitions_in(Some(node))
            }
            "function_definition" | "lambda_expression" => return Some(self.c_function(node)),
            _ => return None,
        };
        Some(Kind::Sequence(steps))
    }

    /// Notes the tag that a type defines, and lowers its enumerators or its methods.
    fn definitions_in(&mut self, ty: Option<Written>) -> Vec<Node> {
        let Some((ty, body)) = ty.and_then(|ty| Some((ty, ty.child_by_field_name("body")?))) else {
            return Vec::new();
        };
        if ty.child_by_field_name("name").is_some() {
            let defined = self.c_type(ty);
            self.types.push((format!("struct {}", self.field_text(ty, "name")).into(), defined));
        }
        if ty.kind() != "enum_specifier" {
            let is_code = |member: &Written| {
                member.kind() != "field_declaration"
                    || member.child_by_field_name("default_value").is_some()
            };
            return children(body)
                .into_iter()
                .filter(is_code)
                .map(|member| self.lower(member))
                .collect();
        }
        let mut next = Some(0i64);
        let enumerator = |member: Written| {
            let value = match member.child_by_field_name("value").map(|value| self.integer(value)) {
                Some(Kind::Integer(value)) => Some(value),
                None if member.kind() == "enumerator" => next,
                _ => None,
            };
            next = value.map(|value| value.wrapping_add(1));
            let value = Some(
                value.map_or(self.nothing(member), |value| self.node(member, Kind::Integer(value))),
            );
            let name = self.field_text(member, "name").into();
            self.node(
                member,
                Kind::Declare(
                    Declaration { name, ty: Type::Unknown, is_const: true, is_static: true, value }
                        .into(),
                ),
            )
        };
        children(body).into_iter().map(enumerator).collect()
    }

    /// `None` for a function's prototype.
    pub(super) fn declare(&mut self, declaration: Written, declarator: Written) -> Option<Node> {
        let base = self.described_type(declaration.child_by_field_name("type"));
        let (name, mut ty) = self.declarator(declarator, base.clone());
        let value = declarator
            .child_by_field_name("value")
            .or(declaration.child_by_field_name("default_value"));
        let value = match (value, declarator.child_by_field_name("parameters")) {
            (Some(list), _) if matches!(list.kind(), "argument_list" | "initializer_list") => {
                let made = Kind::Construct(ty.clone(), self.all(list));
                Some(self.node(list, made))
            }
            (Some(value), _) => Some(self.lower(value)),
            // To the grammar, `cl::Program program(context, source)` declares a function.
            (None, Some(list)) if declaration.parent()?.kind() == "compound_statement" => {
                let names =
                    children(list).into_iter().map(|parameter| self.inner(parameter)).collect();
                ty = base;
                Some(self.node(list, Kind::Construct(ty.clone(), names)))
            }
            (None, _) if layers(declarator).any(|layer| layer.kind() == "function_declarator") => {
                return None;
            }
            (None, _) if matches!(declaration.kind(), "declaration" | "field_declaration") => None,
            (None, _) => Some(self.nothing(declarator)),
        };
        let has = |words: &[&str]| {
            children(declaration).iter().any(|child| words.contains(&self.text(*child)))
        };
        // A reference changes with what it refers to.
        let is_reference = layers(declarator).any(|layer| layer.kind() == "reference_declarator");
        let is_const =
            has(&["const", "constexpr"]) && !is_reference && !matches!(ty, Type::Pointer(_));
        let value = match value {
            Some(value) if is_reference && !has(&["const"]) => Some(self.node(
                declarator,
                Kind::Dereference(self.node(declarator, Kind::AddressOf(value.into())).into()),
            )),
            value => value,
        };
        let declared = Declaration { name, ty, is_const, is_static: has(&["static"]), value };
        Some(self.node(declarator, Kind::Declare(declared.into())))
    }

    fn c_function(&mut self, node: Written) -> Kind {
        let declarator = node.child_by_field_name("declarator");
        let list = declarator
            .into_iter()
            .flat_map(layers)
            .find_map(|layer| layer.child_by_field_name("parameters"));
        let parameter = |parameter: Written| {
            let base = self.described_type(parameter.child_by_field_name("type"));
            Some(match self.declarator(parameter.child_by_field_name("declarator")?, base) {
                (name, Type::Array(element, _)) => (name, Type::Pointer(element)),
                other => other,
            })
        };
        let parameters = list.map(children).into_iter().flatten().filter_map(parameter).collect();
        let name = declarator
            .filter(|_| node.kind() != "lambda_expression")
            .map(|it| self.declarator(it, Type::Unknown).0);
        let is_code = |part: &Written| {
            matches!(
                part.kind(),
                "field_initializer_list" | "compound_statement" | "try_statement" | "ERROR"
            )
        };
        let body = Kind::Sequence(
            children(node).into_iter().filter(is_code).map(|part| self.lower(part)).collect(),
        );
        let (name, body) = (name.unwrap_or_default(), self.node(node, body));
        Kind::Function(Function { name, parameters, outer_names: Vec::new(), body }.into())
    }

    fn declarator(&self, declarator: Written, base: Type) -> (Name, Type) {
        let layers = layers(declarator).take(super::lowering::MOST_NESTING).collect_vec();
        let wrap = |ty: Type, layer: &Written| match layer.kind().trim_start_matches("abstract_") {
            "pointer_declarator" => Type::Pointer(ty.into()),
            "array_declarator" => Type::Array(
                ty.into(),
                layer.child_by_field_name("size").map(|size| self.text(size).into()),
            ),
            "function_declarator" => Type::Unknown,
            _ => ty,
        };
        (self.c_name(layers[layers.len() - 1]), layers.iter().fold(base, wrap))
    }

    /// A type, with the abstract declarator that it may have.
    pub(super) fn described_type(&mut self, node: Option<Written>) -> Type {
        let Some(node) = node else { return Type::Unknown };
        if node.kind() != "type_descriptor" {
            return self.c_type(node);
        }
        let base = self.described_type(node.child_by_field_name("type"));
        match node.child_by_field_name("declarator") {
            Some(declarator) => self.declarator(declarator, base).1,
            None => base,
        }
    }

    pub(super) fn c_type(&mut self, node: Written) -> Type {
        let body = node.child_by_field_name("body");
        let lowered = self.nested(node, |lowering| match (node.kind(), body) {
            ("primitive_type" | "sized_type_specifier", _) => {
                Type::named(&lowering.text(node).split_whitespace().join(" "))
            }
            (
                "type_identifier" | "qualified_identifier" | "template_type" | "template_function",
                _,
            ) => {
                let mut parts =
                    std::iter::successors(Some(node), |node| node.child_by_field_name("name"));
                let list = parts.find_map(|part| part.child_by_field_name("arguments"));
                let types = list
                    .map(children)
                    .into_iter()
                    .flatten()
                    .map(|ty| lowering.described_type(Some(ty)))
                    .collect();
                Type::Named(lowering.c_name(node), types)
            }
            ("enum_specifier", Some(_)) if node.child_by_field_name("base").is_none() => {
                Type::named("int")
            }
            ("struct_specifier" | "class_specifier", Some(body)) => lowering.record(node, body),
            ("struct_specifier" | "class_specifier" | "enum_specifier", None) => {
                Type::named(&format!("struct {}", lowering.field_text(node, "name")))
            }
            _ => Type::Unknown,
        });
        lowered.unwrap_or(Type::Unknown)
    }

    fn record(&mut self, node: Written, body: Written) -> Type {
        let has_extras = |node: Written, kinds: &[&str]| {
            children(node).iter().any(|part| !kinds.contains(&part.kind()))
        };
        let has_word = ["__attribute", "alignas", "_Alignas", "__declspec", "virtual", "static"]
            .iter()
            .any(|word| self.text(node).contains(word));
        let mut is_plain = !node.has_error()
            && !has_word
            && !has_extras(node, &["type_identifier", "field_declaration_list"])
            && !has_extras(
                body,
                &["field_declaration", "function_definition", "access_specifier", "declaration"],
            );
        let mut fields = Vec::new();
        for member in
            children(body).into_iter().filter(|member| member.kind() == "field_declaration")
        {
            let base = self.described_type(member.child_by_field_name("type"));
            is_plain &= !declarators(member).is_empty()
                && children(member)
                    .iter()
                    .all(|part| !matches!(part.kind(), "bitfield_clause" | "reference_declarator"));
            let data =
                declarators(member).into_iter().filter(|name| name.kind() != "function_declarator");
            fields.extend(data.map(|name| self.declarator(name, base.clone())));
        }
        Type::Record { fields, is_plain }
    }
}
