//! Reads the tables' signatures: `float4(const global float4*,uint)`.

use super::named_type;
use crate::text::Symbol;
use crate::types::{Access, Qualifiers, Scalar, Signature, Space, Type, TypeKind};

pub(super) fn parameters(text: &str) -> impl Iterator<Item = &str> {
    let list = text.split_once('(').map_or("", |(_, list)| list.trim_end_matches(')'));
    list.split_terminator(',').filter(|parameter| *parameter != "...")
}

pub(super) fn parse(text: &'static str, wide: bool) -> Signature {
    let result = parse_type(text.split('(').next().unwrap_or_default(), wide);
    let parameters = parameters(text).map(|parameter| parse_type(parameter, wide)).collect();
    Signature { result, parameters, variadic: text.ends_with("...)") }
}

fn parse_type(text: &'static str, wide: bool) -> Type {
    let text = text.split('#').next().unwrap_or_default();
    let (front, name) = text.rsplit_once(' ').unwrap_or(("", text));
    let mut ty = base(name.trim_end_matches('*'), wide);
    for word in front.split_whitespace() {
        let space = Space::STATED.into_iter().find(|space| space.name() == word);
        let access = Access::ALL.into_iter().find(|access| access.name() == word);
        ty = match (word, ty.kind, access) {
            ("const", ..) => ty.qualified(Qualifiers::CONST, Space::Unstated),
            ("volatile", ..) => ty.qualified(Qualifiers::VOLATILE, Space::Unstated),
            (_, TypeKind::Image(name, _), Some(access)) => TypeKind::Image(name, access).into(),
            _ => ty.qualified(Qualifiers::empty(), space.unwrap_or_default()),
        };
    }
    if name.ends_with('*') { ty.pointer_to() } else { ty }
}

/// A scalar's or a vector's name, in any width.
pub(super) fn arithmetic(name: &str) -> Option<Type> {
    let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.name() == element)?;
    Some(Type::vector(scalar, name[element.len()..].parse().unwrap_or(1)))
}

fn base(name: &'static str, wide: bool) -> Type {
    let named = || {
        named_type(Symbol::new(name))
            .map_or(Type::UNKNOWN.named(Symbol::new(name)), |builtin| builtin.ty(wide))
    };
    if name == "void" { TypeKind::Void.into() } else { arithmetic(name).unwrap_or_else(named) }
}
