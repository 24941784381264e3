//! What the lowering of all languages shares.

use std::ops::Range;

use tree_sitter::Node as Written;
use wavelens_analysis::text::literal::{Number, number};

use super::Language;
use super::node::{Item, Kind, Name, Node, Type};

pub const MOST_NESTING: usize = 200;

pub(super) struct Lowering<'a> {
    language: Language,
    text: &'a str,
    start: usize,
    depth: usize,
    too_deep: Option<u32>,
    pub types: Vec<(Name, Type)>,
    /// Those of Python's `global` statements in the present function.
    pub outer_names: Vec<Name>,
}

pub(super) fn children(node: Written) -> Vec<Written> {
    node.named_children(&mut node.walk())
        .filter(|child| !child.is_extra() || child.is_error())
        .collect()
}

/// The nodes at file scope, through namespaces, conditionals and Python's classes, each with its class.
pub(super) fn top_level<'a>(root: Written<'a>, text: &'a str) -> Vec<(Written<'a>, &'a str)> {
    let (mut found, mut pending) = (Vec::new(), vec![(root, "")]);
    while let Some((node, owner)) = pending.pop() {
        let field = |name| node.child_by_field_name(name);
        let (inner, owner) = match node.kind() {
            "translation_unit" | "module" | "source_file" | "declaration_list" | "preproc_if"
            | "preproc_ifdef" | "preproc_else" | "preproc_elif" | "preproc_elifdef" => {
                (children(node), owner)
            }
            "ERROR" if node == root => (children(node), owner),
            "namespace_definition" | "linkage_specification" | "mod_item" | "impl_item" => {
                (Vec::from_iter(field("body")), owner)
            }
            "decorated_definition" => (Vec::from_iter(field("definition")), owner),
            "class_definition" => (
                field("body").map(children).unwrap_or_default(),
                field("name").map_or(owner, |name| &text[name.byte_range()]),
            ),
            _ => {
                found.push((node, owner));
                continue;
            }
        };
        pending.extend(inner.into_iter().rev().map(|child| (child, owner)));
    }
    found
}

impl<'a> Lowering<'a> {
    pub fn item(language: Language, text: &'a str, node: Written, owner: &str) -> Item {
        let (depth, too_deep, types, outer_names) = Default::default();
        let mut lowering =
            Self { language, text, start: node.start_byte(), depth, too_deep, types, outer_names };
        let node = lowering.lower(node);
        Item { node, owner: owner.into(), types: lowering.types, too_deep: lowering.too_deep }
    }

    pub fn lower(&mut self, node: Written) -> Node {
        let kind = self.nested(node, |lowering| match lowering.language {
            _ if node.is_error() => Kind::Broken(lowering.all(node)),
            Language::C | Language::Cpp => lowering.c(node),
            Language::Python => lowering.python(node),
            Language::Rust => lowering.rust(node),
        });
        self.node(node, kind.unwrap_or(Kind::Broken(Vec::new())))
    }

    /// `None` at the limit on nesting.
    pub fn nested<T>(&mut self, node: Written, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == MOST_NESTING {
            self.too_deep = Some(self.range(node).start);
            return None;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        Some(lowered)
    }

    pub fn text(&self, node: Written) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn range(&self, node: Written) -> Range<u32> {
        (node.start_byte() - self.start) as u32..(node.end_byte() - self.start) as u32
    }

    pub fn node(&self, at: Written, kind: Kind) -> Node {
        Node { range: self.range(at), kind }
    }

    pub fn nothing(&self, at: Written) -> Node {
        self.node(at, Kind::Sequence(Vec::new()))
    }

    pub fn all(&mut self, node: Written) -> Vec<Node> {
        children(node).into_iter().map(|child| self.lower(child)).collect()
    }

    pub fn field(&mut self, node: Written, name: &str) -> Node {
        match node.child_by_field_name(name) {
            Some(child) => self.lower(child),
            None => self.nothing(node),
        }
    }

    pub fn boxed(&mut self, node: Written, name: &str) -> Box<Node> {
        Box::new(self.field(node, name))
    }

    pub fn field_text(&self, node: Written, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    /// Those of a call, which has them in the field `arguments`.
    pub fn arguments(&mut self, call: Written) -> Vec<Node> {
        call.child_by_field_name("arguments").map(|list| self.all(list)).unwrap_or_default()
    }

    /// What a node with one child comes to.
    pub fn inner(&mut self, node: Written) -> Node {
        match children(node)[..] {
            [only] => self.lower(only),
            _ => {
                let all = self.all(node);
                self.node(node, Kind::Sequence(all))
            }
        }
    }

    /// For parentheses, which keep the range of a literal within them.
    pub fn enclosed(&mut self, node: Written) -> Kind {
        Kind::Branches(vec![self.inner(node)])
    }

    pub fn integer(&self, node: Written) -> Kind {
        match number(&self.text(node).replace(['_', '\''], "")) {
            Some(Number::Integer { value, .. }) => Kind::Integer(value as i64),
            _ => Kind::Sequence(Vec::new()),
        }
    }

    pub fn member(&mut self, node: Written, object: &str, name: Option<Written>) -> Kind {
        let name = name.unwrap_or(node);
        Kind::Member(self.boxed(node, object), self.text(name).into(), self.range(name))
    }

    pub fn assignment(&mut self, node: Written) -> Kind {
        let operator =
            self.field_text(node, "operator").strip_suffix('=').filter(|sign| !sign.is_empty());
        Kind::Assign(self.boxed(node, "left"), operator.map(Name::from), self.boxed(node, "right"))
    }

    /// Without recursion, since a program may be a thousand strings that `+` joins.
    pub fn chain(&mut self, node: Written) -> Kind {
        let (operator, mut operands, mut left) =
            (self.field_text(node, "operator"), Vec::new(), Some(node));
        while let Some(link) = left.filter(|link| {
            link.kind() == node.kind() && self.field_text(*link, "operator") == operator
        }) {
            operands.push(self.field(link, "right"));
            left = link.child_by_field_name("left");
        }
        operands.extend(left.map(|first| self.lower(first)));
        operands.reverse();
        Kind::Chain(operator.into(), operands)
    }

    /// An `if` with each `else if` after it, in C and Rust.
    pub fn conditional(&mut self, node: Written) -> Kind {
        let (mut steps, mut branches, mut next) = (Vec::new(), Vec::new(), Some(node));
        while let Some(link) = next.filter(|link| link.kind() == node.kind()) {
            steps.push(self.field(link, "condition"));
            branches.push(self.field(link, "consequence"));
            next =
                link.child_by_field_name("alternative").and_then(|clause| children(clause).pop());
        }
        branches.push(match next {
            Some(last) => self.lower(last),
            None => self.nothing(node),
        });
        steps.push(self.node(node, Kind::Branches(branches)));
        Kind::Block(steps)
    }

    /// The handlers of a `try`, any or none of which runs after its body.
    pub fn attempt(&mut self, node: Written) -> Kind {
        let mut steps = self.all(node);
        for handler in steps.iter_mut().skip(1) {
            let run = std::mem::replace(handler, self.nothing(node));
            handler.kind = Kind::Branches(vec![run, self.nothing(node)]);
        }
        Kind::Sequence(steps)
    }
}
