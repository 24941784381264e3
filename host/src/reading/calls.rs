//! Calls: those that make texts, and what any other may do to its arguments.

use std::sync::Arc;

use itertools::Itertools;

use super::expressions::{bare, spelt};
use super::flow::Flow;
use super::shared::Slot;
use super::value::Value;
use crate::pattern;
use crate::strings::templates::{Key, Syntax};
use crate::strings::{Part, Text};
use crate::syntax::Language;
use crate::syntax::node::{Kind, Node, Type};

/// Methods and functions that give their text, or what they are given, as far as OpenCL can tell.
const PASSING: &str = "c_str data str string strip lstrip rstrip encode decode dedent cleandoc to_string to_owned \
    as_str into clone unwrap expect get move make_pair strdup from new tuple list int";
/// Those that change no argument.
const READING: &str =
    "strlen size length printf fprintf puts fputs strcmp strstr find len empty min max free";

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// One call, with its arguments evaluated.
pub struct Call<'a> {
    pub node: &'a Node,
    pub name: &'a str,
    pub object: Option<(&'a Node, Value)>,
    pub nodes: &'a [Node],
    /// For `&x`, the value of `x`.
    pub values: Vec<Value>,
}

impl<'a> Call<'a> {
    /// The argument at `position`, or else the one of this keyword.
    pub fn argument(&self, position: usize, keyword: &str) -> Option<(&'a Node, &Value)> {
        self.nodes.iter().zip(&self.values).enumerate().find_map(|(index, (node, value))| {
            match value {
                Value::Named(name, inner) => (**name == *keyword).then_some((node, &**inner)),
                _ => (index == position).then_some((node, value)),
            }
        })
    }

    pub fn value(&self, position: usize) -> &Value {
        self.values.get(position).unwrap_or(&Value::Unknown)
    }
}

impl<'a> Flow<'a, '_> {
    fn run_arguments(&mut self, nodes: &'a [Node]) -> Vec<Value> {
        let run = |node: &'a Node| match &bare(node).kind {
            Kind::AddressOf(inner) => self.run(inner),
            _ => self.run(node),
        };
        nodes.iter().map(run).collect()
    }

    pub fn call(&mut self, node: &'a Node, callee: &'a Node, nodes: &'a [Node]) -> Value {
        let (name, object) = match &bare(callee).kind {
            Kind::Member(object, name, _) => (&**name, Some((&**object, self.run(object)))),
            Kind::Name(name) => (&**name, None),
            _ => ("", None),
        };
        let called = match (&object, &bare(callee).kind) {
            (Some((owner, value)), Kind::Member(_, _, range)) => {
                let member = self.python_member(value, owner, name, self.placed(range));
                member.unwrap_or_else(|| self.field(owner, name))
            }
            _ => self.run(callee),
        };
        let calls_before = self.found.calls.arguments.len();
        let call = Call { node, name, object, nodes, values: self.run_arguments(nodes) };
        let known = match self.file.language {
            Language::Python => self.pyopencl_call(&call, &called),
            Language::Rust => self.rust_call(&call),
            Language::C | Language::Cpp => {
                self.c_call(&call).or_else(|| self.cpp_call(&call, &called))
            }
        };
        known.or_else(|| self.text_call(&call)).unwrap_or_else(|| {
            // A macro that checks a call's result only wraps it.
            let is_wrapper = self.found.calls.arguments.len() > calls_before;
            if !is_wrapper {
                self.disturb_by(&call);
            }
            self.result_of(&call)
        })
    }

    pub fn construct(&mut self, node: &'a Node, ty: &'a Type, nodes: &'a [Node]) -> Value {
        let call =
            Call { node, name: ty.name(), object: None, nodes, values: self.run_arguments(nodes) };
        if let Some(made) = self.cpp_object(&call, ty) {
            return made;
        }
        match (self.construct_empty(ty), &call.values[..]) {
            // It points to buffers that may be filled later.
            (_, all) if matches!(ty, Type::Array(element, _) if matches!(**element, Type::Pointer(_))) =>
            {
                let is_buffer = |node: &Node| {
                    node.name().and_then(|name| self.variables.get(name)).is_some_and(
                        |(variable, _)| {
                            !variable.is_const && matches!(variable.ty, Type::Array(..))
                        },
                    )
                };
                Value::List(
                    all.iter()
                        .zip(nodes)
                        .map(
                            |(value, node)| {
                                if is_buffer(node) { Value::Unknown } else { value.clone() }
                            },
                        )
                        .collect(),
                )
            }
            (Value::List(_), [Value::Number(..), ..]) if !matches!(ty, Type::Array(..)) => {
                Value::Unknown
            }
            (Value::List(_), all) => Value::List(all.into()),
            (_, all) if matches!(ty, Type::Array(..)) => Value::List(all.into()),
            (empty @ Value::Text(_), []) => empty,
            (Value::Text(_), [text @ Value::Text(_), ..]) => text.clone(),
            (_, [only]) if only.is_handle() || self.file.types.shape(ty).is_some() => only.clone(),
            _ => self.result_of(&call),
        }
    }

    /// The value of a variable that is declared without one.
    pub fn construct_empty(&self, ty: &Type) -> Value {
        const MOST_ELEMENTS: i64 = 16;
        match ty {
            Type::Array(element, _) if element.name() == "char" => Value::Text(Text::default()),
            Type::Array(_, Some(length)) => match self.file.macros.integer(length, 0) {
                Some(length @ 1..=MOST_ELEMENTS) => {
                    Value::List(vec![Value::Unknown; length as usize].into())
                }
                _ => Value::Unset,
            },
            _ if is_among(ty.name(), "string stringstream ostringstream") => {
                Value::Text(Text::default())
            }
            _ if is_among(ty.name(), "vector cl::Sources Sources") => Value::List([].into()),
            _ => Value::Unset,
        }
    }

    pub fn fill(&self, syntax: Syntax, template: &Text, values: &[Value]) -> Value {
        let entries = values.iter().flat_map(|value| match value {
            Value::Named(name, inner) if &**name == "*" => {
                if let Value::List(all) = &**inner {
                    &all[..]
                } else {
                    std::slice::from_ref(value)
                }
            }
            Value::List(all) => &all[..],
            _ => std::slice::from_ref(value),
        });
        let entries = entries.collect_vec();
        let lookup = |key: Key, place: &Part| {
            let value = match key {
                Key::Position(position) => entries.get(position).copied(),
                Key::Name(wanted) => entries
                    .iter()
                    .find_map(|entry| match entry {
                        Value::Named(name, value) if **name == *wanted => Some(&**value),
                        _ => None,
                    })
                    .or_else(|| {
                        Some(
                            self.variables
                                .get(wanted)
                                .filter(|_| self.file.language == Language::Rust)?
                                .1,
                        )
                    }),
            };
            spelt(value?, place.written.clone())
        };
        Value::Text(syntax.fill(template, self.file.text, &lookup))
    }

    /// The texts of a list, one after another, with a hole for each that is not known.
    pub fn concatenated(&self, values: &[Value], separator: &Text, at: u32) -> Text {
        let text = |value: &Value| match value {
            Value::Text(text) => Some(text.clone()),
            Value::Null => None,
            // opencl.hpp once took each text with its length.
            Value::List(pair) if matches!(pair[..], [Value::Text(_), _]) => {
                Some(self.concatenated(&pair[..1], separator, at))
            }
            _ => Some(Part::hole(at..at).into()),
        };
        let texts = values.iter().filter_map(text).collect_vec();
        Text::joined(Itertools::intersperse(texts.iter(), separator))
    }

    /// An array of C strings is one program, unless each that has a kernel is whole by itself.
    pub fn as_lines(&self, values: &[Value]) -> Option<Text> {
        let texts = values
            .iter()
            .filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None })
            .collect_vec();
        let is_open = |text: &&Text| {
            let text = text.render(self.file.text);
            text.matches('{').count() != text.matches('}').count()
                || text.trim_start().starts_with('#') && !text.contains('{')
        };
        let is_array = self.file.language.is_c_family()
            && texts.len() > 1
            && values
                .iter()
                .all(|value| matches!(value, Value::Text(_) | Value::Unknown | Value::Null));
        (is_array && texts.iter().any(is_open)).then(|| {
            self.concatenated(
                values,
                &Text::default(),
                texts[0].parts().first().map_or(0, |first| first.written.start),
            )
        })
    }

    fn text_call(&mut self, call: &Call<'a>) -> Option<Value> {
        let (at, rest) = (self.range(call.node), call.values.get(1..).unwrap_or_default());
        let object = call.object.as_ref().map(|(node, value)| (*node, value));
        let made = match (call.name, object, &call.values[..]) {
            ("format", Some((_, Value::Text(template))), values) => {
                self.fill(Syntax::Braces, template, values)
            }
            ("format" | "format!", None, [Value::Text(template), ..]) => {
                self.fill(Syntax::Braces, template, rest)
            }
            ("Template" | "from_string", _, [Value::Text(text), ..]) => {
                Value::Template(text.clone())
            }
            (
                "render" | "render_unicode" | "substitute" | "safe_substitute",
                Some((_, Value::Template(text))),
                values,
            ) => self.fill(Syntax::Engine, text, values),
            ("join", Some((_, Value::Text(separator))), [Value::List(all)]) => {
                Value::Text(self.concatenated(all, separator, at.start))
            }
            ("join", Some((_, Value::List(all))), [Value::Text(separator)]) => {
                Value::Text(self.concatenated(all, separator, at.start))
            }
            ("concat!", None, all) => {
                Value::Text(self.concatenated(all, &Text::default(), at.start))
            }
            ("replace", Some((_, Value::Text(text))), [Value::Text(old), new]) => {
                let (old, whole) = (
                    old.known(self.file.text).filter(|old| !old.is_empty())?,
                    text.render(self.file.text),
                );
                let found =
                    whole.match_indices(&old).map(|(start, _)| (start..start + old.len(), ()));
                Value::Text(text.spliced(found, "", |place, ()| {
                    match spelt(new, at.clone()).and_then(|new| new.known(self.file.text)) {
                        Some(new) => Part::value(place.written, new).into(),
                        None => Part::hole(place.written).into(),
                    }
                }))
            }
            ("str" | "to_string", _, [number @ Value::Number(..)]) => {
                Value::Text(spelt(number, at)?)
            }
            ("to_string", Some((_, number @ Value::Number(..))), []) => {
                Value::Text(spelt(number, at)?)
            }
            ("at", Some((_, handle)), [_]) if handle.is_handle() => handle.clone(),
            ("dict", None, all) => Value::List(all.into()),
            (
                "append" | "push_str" | "push_back" | "emplace_back" | "push" | "extend",
                Some((target, old)),
                [new, ..],
            ) => {
                let grown = match (old, new) {
                    (Value::Text(old), _) => {
                        Value::Text(Text::joined([old, &self.as_text(new, &call.nodes[0])]))
                    }
                    (Value::List(old), Value::List(new)) if call.name == "extend" => {
                        Value::List(old.iter().chain(&**new).cloned().collect())
                    }
                    (Value::List(old), _) => {
                        Value::List(old.iter().chain([new]).cloned().collect())
                    }
                    _ => return None,
                };
                self.assign(target, grown);
                Value::Unknown
            }
            (
                "sprintf" | "snprintf" | "sprintf_s" | "strcpy" | "strncpy" | "strcat" | "strncat",
                None,
                [old, ..],
            ) => {
                let first = usize::from(matches!(call.name, "snprintf" | "sprintf_s"));
                let (source, values) = rest.get(first..)?.split_first()?;
                let new = match (source, old) {
                    (Value::Text(template), _) if call.name.contains("printf") => {
                        self.fill(Syntax::Percent, template, values)
                    }
                    (_, Value::Text(old)) if call.name.ends_with("cat") => {
                        Value::Text(Text::joined([old, &self.as_text(source, &call.nodes[1])]))
                    }
                    (Value::Text(_), _) if call.name.ends_with("cpy") => source.clone(),
                    _ => return None,
                };
                self.note_text(self.label, &new);
                match bare(&call.nodes[0]).kind {
                    Kind::Name(_) | Kind::Member(..) => self.assign(&call.nodes[0], new),
                    _ => return None,
                }
                Value::Unknown
            }
            (
                name,
                Some((
                    _,
                    value @ (Value::Text(_)
                    | Value::List(_)
                    | Value::File(_)
                    | Value::Programs(_)
                    | Value::Kernels(_)),
                )),
                _,
            ) if is_among(name, PASSING) => value.clone(),
            (name, _, [value @ (Value::Text(_) | Value::List(_) | Value::Number(..)), ..])
                if is_among(name, PASSING) && name != "get" =>
            {
                value.clone()
            }
            _ => return None,
        };
        Some(made)
    }

    /// The name of the OpenCL file that a value is the path of, or comes from.
    pub fn file_named(&self, value: &Value) -> Option<Arc<str>> {
        match value {
            Value::File(name) => Some(name.clone()),
            Value::Text(text) => {
                let last = text.parts().last()?.text(self.file.text);
                let name = last.rsplit(['/', '\\']).next().filter(|name| {
                    name.ends_with(".cl") && name.len() > 3 && !name.contains([' ', '%'])
                })?;
                Some(name.into())
            }
            _ => None,
        }
    }

    fn result_of(&mut self, call: &Call<'a>) -> Value {
        call.values.iter().for_each(|value| self.note_text(self.label, value));
        self.note_wrapped_name(call);
        let given = call.values.iter().chain(call.object.as_ref().map(|(_, value)| value));
        let is_own = call.object.as_ref().is_none_or(|(object, _)| {
            object.name().is_some_and(|name| name == "self" || name == "this")
        });
        match given.filter_map(|value| self.file_named(value)).dedup().exactly_one().ok() {
            Some(name) if call.name == "fread" => {
                self.assign(&call.nodes[0], Value::File(name));
                Value::Unknown
            }
            Some(name) => Value::File(name),
            None if is_own && !call.name.is_empty() => {
                Some(self.load(Slot::Result(call.name), None))
                    .filter(|result| result.is_handle() || matches!(result, Value::Text(_)))
                    .unwrap_or_default()
            }
            None => Value::Unknown,
        }
    }

    /// Forgets what a function that is not followed may change.
    fn disturb_by(&mut self, call: &Call<'a>) {
        let language = self.file.language;
        if is_among(call.name, READING) || is_among(call.name, PASSING) {
            return;
        }
        if !pattern!("(?i)check|err|assert").is_match(call.name) {
            self.series = None;
        }
        let is_macro = language.is_c_family()
            && (self.file.macros.is_macro(call.name) || !call.name.contains(char::is_lowercase));
        if is_macro {
            let body = self.file.macros.find(call.name).map(|(definition, _)| &*definition.body);
            let is_named = |name: &str| {
                body.is_some_and(|body| {
                    body.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
                        && body.contains(['=', '+'])
                })
            };
            // One that is out of sight may count the arguments.
            let may_count = body.is_none() && call.name.contains("ARG");
            self.variables.disturb(|name, value| {
                matches!(value, Value::Number(..)) && (may_count || is_named(name))
            });
        }
        let object = call.object.iter().map(|(node, value)| (*node, value, true));
        for (node, value, is_object) in call
            .nodes
            .iter()
            .zip(&call.values)
            .map(|(node, value)| (node, value, false))
            .chain(object)
        {
            let variable = bare(node)
                .name()
                .and_then(|name| self.variables.get(name))
                .map(|(variable, _)| variable);
            let may_change = variable.is_some_and(|variable| {
                !variable.is_const
                    && match (value, variable.ty) {
                        (Value::List(_), _) => is_object || language.is_c_family(),
                        (Value::Text(_), Type::Pointer(_)) => false,
                        (Value::Text(_), _) => {
                            language.is_c_family() || is_object && language == Language::Rust
                        }
                        (Value::Number(..), _) => is_macro || language == Language::Cpp,
                        (Value::Kernels(_) | Value::Programs(_), _) => {
                            is_macro
                                && call.values.iter().any(|other| matches!(other, Value::Text(_)))
                        }
                        _ => false,
                    }
            });
            match &bare(node).kind {
                // This is how a source is given to a helper.
                Kind::AddressOf(inner)
                    if matches!(
                        (value, self.type_of(inner)),
                        (Value::Text(_), Some(Type::Pointer(_)))
                    ) => {}
                Kind::AddressOf(inner) => self.assign(inner, value.disturbed()),
                Kind::Name(name) if may_change => self.variables.disturb_one(name),
                Kind::Chain(_, operands)
                    if language.is_c_family() && call.name.contains("printf") =>
                {
                    operands[0].name().into_iter().for_each(|name| self.variables.disturb_one(name))
                }
                _ => {}
            }
        }
    }
}
