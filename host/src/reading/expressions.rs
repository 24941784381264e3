//! The values and the types of a host's expressions.

use std::sync::Arc;

use super::flow::Flow;
use super::shape::Shape;
use super::shared::Slot;
use super::value::Value;
use crate::strings::literals::Literal;
use crate::strings::templates::Syntax;
use crate::strings::{Part, Text};
use crate::syntax::Language;
use crate::syntax::node::{Kind, Node, Type};

/// Without the casts and parentheses around it.
pub fn bare(node: &Node) -> &Node {
    match &node.kind {
        Kind::Cast(_, inner) => bare(inner),
        Kind::Branches(all) if all.len() == 1 => bare(&all[0]),
        _ => node,
    }
}

impl<'a> Flow<'a, '_> {
    pub fn run(&mut self, node: &'a Node) -> Value {
        match &node.kind {
            Kind::Integer(number) => Value::integer(*number),
            Kind::Null => Value::Null,
            Kind::Literal => self.literal(node).map_or(Value::Unknown, Value::Text),
            Kind::Joined(all) => Value::Text(Text::joined(
                &all.iter().map(|each| self.run_as_text(each)).collect::<Vec<_>>(),
            )),
            Kind::Formatted(fields) => {
                self.formatted(node, fields).map_or(Value::Unknown, Value::Text)
            }
            Kind::Name(name) => self.named(name, node),
            Kind::Member(object, name, range) => {
                let value = self.run(object);
                self.python_member(&value, object, name, self.placed(range))
                    .unwrap_or_else(|| self.field(object, name))
            }
            Kind::Index(list, index) => match (self.run(list), self.run(index).number()) {
                (Value::List(all), Some(index)) => {
                    all.get(index as usize).cloned().unwrap_or_default()
                }
                // An array of handles is one of them all.
                (handle, _) if handle.is_handle() => handle,
                _ => Value::Unknown,
            },
            Kind::Call(callee, arguments) => self.call(node, callee, arguments),
            Kind::Construct(ty, arguments) => self.construct(node, ty, arguments),
            Kind::Named(name, value) => {
                let value = self.run(value);
                if self.file.language.is_c_family() {
                    self.store(
                        Slot::Name(name),
                        if value.is_handle() { value.clone() } else { Value::Unknown },
                        None,
                    );
                }
                Value::Named((**name).into(), value.into())
            }
            Kind::Spread(inner) => Value::Named("*".into(), self.run(inner).into()),
            Kind::List(all) => Value::List(all.iter().map(|each| self.run(each)).collect()),
            Kind::Chain(operator, operands) => self.chain(operator, operands),
            Kind::AddressOf(inner) => {
                self.assign(inner, Value::Unknown);
                inner.name().into_iter().for_each(|name| self.variables.let_escape(name));
                Value::Unknown
            }
            Kind::Dereference(inner) => Some(self.run(inner))
                .filter(|value| matches!(value, Value::File(_) | Value::Functor(..)))
                .unwrap_or_default(),
            Kind::Cast(_, inner) => self.run(inner),
            Kind::SizeOf(inner) => self.size(self.type_of(inner)),
            // The grammar cannot tell a variable from a type.
            Kind::SizeOfType(ty) => self.size(self.type_of_name(ty.name()).or(Some(ty.clone()))),
            Kind::Assign(target, operator, value) => {
                let mut new = self.run(value);
                if let Some(operator) = operator {
                    let old = self.run(target);
                    new = self.operate(operator, (old, target), (new, value));
                }
                self.assign(target, new.clone());
                new
            }
            Kind::Step { target, by, gives_old } => {
                let old = self.run(target).number();
                let new = Value::Number(old.and_then(|old| old.checked_add(*by)), None);
                self.assign(target, new.clone());
                if *gives_old { Value::Number(old, None) } else { new }
            }
            _ => self.run_statement(node).unwrap_or_default(),
        }
    }

    fn literal(&self, node: &Node) -> Option<Text> {
        let (host, range) = (self.file.text, self.range(node));
        match Literal::at(host, range.clone(), self.file.language) {
            Some(literal) => Some(literal.decode(host, literal.contents.clone())),
            None => self.file.language.is_c_family().then(|| self.file.macros.string(range))?,
        }
    }

    fn formatted(
        &mut self,
        node: &Node,
        fields: &'a [(std::ops::Range<u32>, Option<Node>)],
    ) -> Option<Text> {
        let (host, mut texts) = (self.file.text, Vec::new());
        let literal = Literal::at(host, self.range(node), Language::Python)?;
        let mut at = literal.contents.start;
        for (range, value) in fields {
            let (range, value) = (self.placed(range), value.as_ref().map(|value| self.run(value)));
            texts.push(literal.decode(host, std::mem::replace(&mut at, range.end)..range.start));
            texts.push(
                value
                    .and_then(|value| spelt(&value, range.clone()))
                    .unwrap_or(Part::hole(range).into()),
            );
        }
        texts.push(literal.decode(host, at..literal.contents.end));
        Some(Text::joined(&texts))
    }

    fn named(&mut self, name: &'a str, node: &Node) -> Value {
        let (macros, range) = (self.file.macros, self.range(node));
        match self.variables.get(name) {
            Some((_, Value::Unset)) => Value::Unknown,
            Some((_, value)) => value.clone(),
            None if macros.is_macro(name) => {
                let text = || macros.expand(name, &[], range, 0).map(Value::Text);
                macros.integer(name, 0).map(Value::integer).or_else(text).unwrap_or_default()
            }
            None => {
                // Another file may change a global that is neither constant nor this file's own.
                let is_fixed = self
                    .file
                    .globals
                    .get(name)
                    .is_some_and(|global| global.is_const || global.is_static);
                let is_known = |value: &Value| {
                    is_fixed
                        || self.file.language == Language::Python
                        || value.is_handle()
                        || matches!(value, Value::Text(_))
                };
                Some(self.load(Slot::Name(name), None)).filter(is_known).unwrap_or_default()
            }
        }
    }

    fn owner(&self, object: &Node) -> Option<Box<str>> {
        let ty = self.type_of(object)?;
        let name = if let Type::Pointer(inner) = &ty { inner.name() } else { ty.name() };
        Some(name.trim_start_matches("struct ")).filter(|name| !name.is_empty()).map(Box::from)
    }

    pub fn field(&mut self, object: &Node, name: &'a str) -> Value {
        let is_own = |object: &str| {
            ["self", "cls", "this"].contains(&object) || object.starts_with(char::is_uppercase)
        };
        let (is_own, owner) = (object.name().is_some_and(is_own), self.owner(object));
        match self.load(Slot::Name(name), owner.as_deref()) {
            _ if !is_own && !self.file.language.is_c_family() => Value::Unknown,
            value @ (Value::Text(_) | Value::Template(_) | Value::Type(_)) if is_own => value,
            value @ Value::Number(..) if is_own && !name.contains(char::is_lowercase) => value,
            value => Some(value).filter(Value::is_handle).unwrap_or_default(),
        }
    }

    pub fn assign(&mut self, target: &'a Node, value: Value) {
        match &bare(target).kind {
            Kind::Name(name) => self.set(name, value),
            Kind::Member(object, name, _) => {
                self.note_text(name, &value);
                self.store(Slot::Name(name), value, self.owner(object));
            }
            Kind::Index(list, index) => {
                self.note_text(self.label, &value);
                let index = self.run(index).number().and_then(|index| usize::try_from(index).ok());
                let local = list
                    .name()
                    .and_then(|name| self.variables.get(name))
                    .map(|(_, list)| list.clone());
                let changed = match (local, index) {
                    (Some(Value::List(all)), Some(index)) if index < all.len() => {
                        let mut all = all.to_vec();
                        all[index] = value;
                        Value::List(all.into())
                    }
                    (None, _) if value.is_handle() || value.is_null() => value,
                    _ => Value::Unknown,
                };
                self.assign(list, changed);
            }
            Kind::List(targets) => {
                let values = if let Value::List(all) = &value { &all[..] } else { &[] };
                for (index, target) in targets.iter().enumerate() {
                    self.assign(
                        target,
                        values
                            .get(index)
                            .filter(|_| values.len() == targets.len())
                            .cloned()
                            .unwrap_or_default(),
                    );
                }
            }
            Kind::Spread(inner) => self.assign(inner, Value::Unknown),
            _ => self.note_text(self.label, &value),
        }
    }

    /// A hole, unless it is a text.
    pub fn as_text(&self, value: &Value, node: &Node) -> Text {
        if let Value::Text(text) = value {
            text.clone()
        } else {
            Part::hole(self.range(node)).into()
        }
    }

    fn run_as_text(&mut self, node: &'a Node) -> Text {
        let value = self.run(node);
        self.as_text(&value, node)
    }

    fn chain(&mut self, operator: &str, operands: &'a [Node]) -> Value {
        let values: Vec<Value> = operands.iter().map(|operand| self.run(operand)).collect();
        let mut all = values.iter().zip(operands);
        match (operator, &values[0]) {
            (",", _) => values.last().cloned().unwrap_or_default(),
            ("+", _) if values.iter().any(|value| matches!(value, Value::Text(_))) => {
                Value::Text(Text::joined(
                    &all.map(|(value, node)| self.as_text(value, node)).collect::<Vec<_>>(),
                ))
            }
            ("<<", Value::Text(_)) => {
                let text = |(value, node): (&Value, &Node)| match &node.kind {
                    Kind::Name(name) if &**name == "endl" => {
                        Part::value(self.range(node), "\n").into()
                    }
                    _ => {
                        spelt(value, self.range(node)).unwrap_or_else(|| self.as_text(value, node))
                    }
                };
                let written = Value::Text(Text::joined(&all.map(text).collect::<Vec<_>>()));
                self.assign(&operands[0], written);
                Value::Unknown
            }
            _ => {
                let first = all.next().map(|(value, _)| value.clone()).unwrap_or_default();
                all.fold(first, |left, (right, node)| {
                    self.operate(operator, (left, &operands[0]), (right.clone(), node))
                })
            }
        }
    }

    fn operate(&mut self, operator: &str, left: (Value, &Node), right: (Value, &Node)) -> Value {
        let unit =
            |value: &Value| if let Value::Number(_, unit) = value { unit.clone() } else { None };
        match (operator, &left.0, &right.0) {
            ("+", Value::Text(_), _) | ("+", _, Value::Text(_)) => Value::Text(Text::joined(&[
                self.as_text(&left.0, left.1),
                self.as_text(&right.0, right.1),
            ])),
            ("+", Value::List(first), Value::List(second)) => {
                Value::List(first.iter().chain(&**second).cloned().collect())
            }
            ("%", Value::Text(template), Value::List(values)) => {
                self.fill(Syntax::Percent, template, values)
            }
            ("%", Value::Text(template), value) => {
                self.fill(Syntax::Percent, template, std::slice::from_ref(value))
            }
            _ => {
                [&left.0, &right.0].into_iter().for_each(|value| self.note_text(self.label, value));
                let number =
                    left.0.number().zip(right.0.number()).and_then(
                        |(left, right)| match operator {
                            "+" => left.checked_add(right),
                            "-" => left.checked_sub(right),
                            "*" => left.checked_mul(right),
                            "/" if self.file.language == Language::Python => None,
                            "/" | "//" => left.checked_div(right).filter(|_| left >= 0),
                            "<<" => left.checked_mul(2i64.checked_pow(right.try_into().ok()?)?),
                            "**" => left.checked_pow(right.try_into().ok()?),
                            _ => None,
                        },
                    );
                let unit = unit(&left.0).xor(unit(&right.0)).filter(|_| operator == "*");
                match self.file_named(&right.0).filter(|_| operator == "/") {
                    Some(name) => Value::File(name),
                    None if number.is_none() && unit.is_none() => Value::Unknown,
                    None => Value::Number(number, unit),
                }
            }
        }
    }

    fn size(&self, ty: Option<Type>) -> Value {
        let shape = ty.and_then(|ty| self.file.types.shape(&ty));
        Value::Number(shape.as_ref().map(|shape| shape.size as i64), shape.map(Arc::new))
    }

    fn type_of_name(&self, name: &str) -> Option<Type> {
        let local = self.variables.get(name).map(|(variable, _)| variable.ty);
        local.or_else(|| Some(&self.file.globals.get(name)?.ty)).cloned()
    }

    pub fn type_of(&self, node: &Node) -> Option<Type> {
        match &node.kind {
            Kind::Name(name) => self
                .type_of_name(name)
                .or_else(|| self.file.types.shape(&Type::named(name)).map(|_| Type::named(name))),
            Kind::Branches(all) if all.len() == 1 => self.type_of(&all[0]),
            Kind::Cast(ty, _) | Kind::Construct(ty, _) => Some(ty.clone()),
            Kind::Member(object, name, _) => self.file.types.field(&self.type_of(object)?, name),
            Kind::Index(inner, _) | Kind::Dereference(inner) => {
                self.file.types.element(&self.type_of(inner)?)
            }
            Kind::AddressOf(inner) => Some(Type::Pointer(self.type_of(inner)?.into())),
            Kind::Call(callee, _) => match &callee.kind {
                Kind::Member(object, name, _) if &**name == "data" => {
                    Some(Type::Pointer(self.file.types.element(&self.type_of(object)?)?.into()))
                }
                Kind::Name(name) if name.starts_with("cl_") => Some(Type::named(name)),
                _ => None,
            },
            Kind::Integer(_) | Kind::Sequence(_) => {
                let range = self.range(node);
                let text = &self.file.text[range.start as usize..range.end as usize];
                let name = match crate::pattern!(r"^(?:([0-9]{1,9})|[0-9]*\.[0-9]*(f)?)$")
                    .captures(text)?
                {
                    found if found.get(1).is_some() => "int",
                    found if found.get(2).is_some() => "float",
                    _ => "double",
                };
                Some(Type::named(name))
            }
            _ => None,
        }
    }

    pub fn shape_of(&self, node: &Node) -> Option<Shape> {
        self.file.types.shape(&self.type_of(node)?)
    }
}

/// A text or an integer, as a template would have it at `place`.
pub fn spelt(value: &Value, place: std::ops::Range<u32>) -> Option<Text> {
    match value {
        Value::Text(text) => Some(text.clone()),
        _ => Some(Part::value(place, value.number()?.to_string()).into()),
    }
}
