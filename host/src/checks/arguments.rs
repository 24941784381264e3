//! Compares what a host passes with what a parameter takes.

use std::ops::Range;

use wavelens_analysis::rules::Rule;
use wavelens_analysis::rules::host::{ARGUMENT, LAYOUT};

use super::heads::{Head, Takes};
use crate::reading::{Argument, Given, Passed, Shape, ShapeKind};

pub struct Fault {
    pub rule: &'static Rule,
    pub range: Range<u32>,
    pub message: String,
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `defined` gives the shape of the parameter's type, where the program defines that.
pub fn check(
    argument: &Argument,
    head: &Head,
    defined: &dyn Fn() -> Option<Shape>,
) -> Option<Fault> {
    let (kernel, index, given) = (head.name.text(), argument.index, &argument.given);
    let Some(parameter) = head.parameters.get(index as usize) else {
        let message = format!(
            "`{kernel}` has {}, so there is no argument {index}",
            counted(head.parameters.len(), "parameter")
        );
        return head.is_complete.then(|| Fault {
            rule: &ARGUMENT,
            range: argument.index_range.clone(),
            message,
        });
    };
    let subject = format!("argument {index} of `{kernel}` is `{}`", parameter.text);
    let wrong = |range: &Range<u32>, text: String| {
        Some(Fault { rule: &ARGUMENT, range: range.clone(), message: format!("{subject}, {text}") })
    };
    let differs = |text: String| Fault {
        rule: &LAYOUT,
        range: argument.value_range.clone(),
        message: format!("{text} (argument {index} of `{kernel}`)"),
    };
    let wrong_kind = |wanted: &str| {
        wrong(
            &argument.value_range,
            format!("which takes {wanted}, but it is given {}", describe(given)),
        )
    };
    let wrong_size = |wanted: u64| {
        let bytes = given.bytes.filter(|bytes| *bytes != wanted)?;
        let ty =
            given.shape.as_ref().map(|shape| format!(" (`{}`)", shape.name)).unwrap_or_default();
        wrong(
            &argument.size_range,
            format!(
                "which takes {}, but it is given {bytes}{ty}",
                counted(wanted as usize, "byte")
            ),
        )
    };
    let kind = given.shape.as_ref().map(|shape| &shape.kind);
    let is_plain =
        matches!(kind, Some(ShapeKind::Integer | ShapeKind::Float | ShapeKind::Record(_)));
    let handle_bytes = size_of::<usize>() as u64;
    let shape = match &parameter.takes {
        Takes::Memory if is_plain || kind == Some(&ShapeKind::Sampler) => {
            return wrong_kind("a buffer or an image");
        }
        Takes::Memory
            if given.passed == Passed::Nothing
                && given.bytes.is_some_and(|bytes| bytes != handle_bytes) =>
        {
            return wrong_kind("a buffer or an image");
        }
        Takes::Memory => {
            let element = given
                .element
                .as_ref()
                .filter(|element| matches!(element.kind, ShapeKind::Record(_)));
            let difference = || {
                let (host, kernel) = (element?, defined()?);
                let found = if given.has_one_element {
                    moved_field(host, &kernel)
                } else {
                    difference(host, &kernel)
                };
                found.filter(|_| is_same_struct(host, &kernel))
            };
            return wrong_size(handle_bytes).or_else(|| difference().map(differs));
        }
        Takes::Local if given.passed == Passed::Value => return wrong_kind("a size and no value"),
        Takes::Pointer if is_plain && given.passed == Passed::Value => return wrong_kind("memory"),
        Takes::Sampler if is_plain || kind == Some(&ShapeKind::Memory) => {
            return wrong_kind("a sampler");
        }
        Takes::Sampler => return wrong_size(handle_bytes),
        Takes::Local | Takes::Pointer | Takes::Unknown => return None,
        Takes::Value(shape) => shape.clone(),
        Takes::Named => defined()?,
    };
    match (kind, &shape.kind) {
        _ if given.passed == Passed::Nothing => wrong_kind("a value"),
        (Some(ShapeKind::Memory | ShapeKind::Sampler), _) => wrong_kind("a value"),
        (Some(ShapeKind::Record(_)), ShapeKind::Record(_)) => {
            let host = given.shape.as_ref()?;
            difference(host, &shape)
                .filter(|_| is_same_struct(host, &shape))
                .map(differs)
                .or_else(|| wrong_size(shape.size))
        }
        (Some(ShapeKind::Integer), ShapeKind::Float) if given.bytes == Some(shape.size) => {
            wrong_kind("a floating-point number")
        }
        (Some(ShapeKind::Float), ShapeKind::Integer) if given.bytes == Some(shape.size) => {
            wrong_kind("an integer")
        }
        _ => wrong_size(shape.size),
    }
}

fn describe(given: &Given) -> String {
    match &given.shape {
        _ if given.passed == Passed::Nothing => "a size and no value, as for local memory".into(),
        Some(shape) => format!("a `{}`", shape.name),
        None => "a value".into(),
    }
}

/// By its name or its fields' names, since a host may view a buffer through another struct on purpose.
fn is_same_struct(host: &Shape, kernel: &Shape) -> bool {
    let (ShapeKind::Record(ours), ShapeKind::Record(theirs)) = (&host.kind, &kernel.kind) else {
        return false;
    };
    let name = |shape: &Shape| shape.name.rsplit(' ').next().map(str::to_lowercase);
    name(host) == name(kernel)
        || theirs.iter().all(|(name, ..)| ours.iter().any(|(own, ..)| own == name))
}

fn moved_field(host: &Shape, kernel: &Shape) -> Option<String> {
    let (ShapeKind::Record(ours), ShapeKind::Record(theirs)) = (&host.kind, &kernel.kind) else {
        return None;
    };
    let name = &kernel.name;
    theirs.iter().find_map(|(field, offset, shape)| {
        let (_, own_offset, own) = ours.iter().find(|(own, ..)| own == field)?;
        let why = if shape.alignment > own.alignment { format!(", where a `{}` starts at a multiple of {}", shape.name, shape.alignment) } else { String::new() };
        let is_number = |shape: &Shape| matches!(shape.kind, ShapeKind::Integer | ShapeKind::Float);
        match () {
            _ if own_offset != offset => Some(format!("`{field}` of `{name}` is at byte {own_offset} in the host, but at byte {offset} in the kernel{why}")),
            _ if is_number(own) && is_number(shape) && own.size != shape.size => Some(format!("`{field}` of `{name}` has {} bytes in the host, but {} in the kernel", own.size, shape.size)),
            _ => difference(own, shape),
        }
    })
}

fn difference(host: &Shape, kernel: &Shape) -> Option<String> {
    let is_record =
        matches!((&host.kind, &kernel.kind), (ShapeKind::Record(_), ShapeKind::Record(_)));
    let sizes = || {
        format!(
            "`{}` has {} bytes in the host, but {} in the kernel",
            kernel.name, host.size, kernel.size
        )
    };
    moved_field(host, kernel).or_else(|| (is_record && host.size != kernel.size).then(sizes))
}
