//! Writes types as people do.

use std::fmt;

use itertools::Itertools;

use super::{Qualifiers, Signature, Space, Type, TypeKind};

impl Type {
    /// A declaration of `name`, which may be empty.
    pub fn declare(self, name: &str) -> String {
        let (mut ty, mut declarator) = (self, name.to_owned());
        loop {
            if declarator.starts_with(['*', '^']) && ty.alias.is_none() && ty.has_suffix() {
                declarator = format!("({declarator})");
            }
            (ty, declarator) = match ty.kind {
                _ if ty.alias.is_some() => break,
                TypeKind::Pointer(inner) => {
                    (inner.get(), format!("*{}", words([&ty.prefix(), &declarator])))
                }
                TypeKind::Array(inner, length) => {
                    (inner.get(), format!("{declarator}[{}]", length.get().iter().join("")))
                }
                TypeKind::Function(signature) => {
                    (signature.get().result, format!("{declarator}({})", signature.get().list()))
                }
                TypeKind::Block(signature) => {
                    (signature.get().result, format!("(^{declarator})({})", signature.get().list()))
                }
                _ => break,
            };
        }
        let base = words([&ty.innermost().prefix(), &ty.base_name()]);
        if declarator.starts_with('[') { base + &declarator } else { words([&base, &declarator]) }
    }

    /// The same type with every typedef seen through, apart from OpenCL's own.
    pub fn canonical(self) -> Self {
        let kind = match self.kind {
            TypeKind::Pointer(inner) => TypeKind::Pointer(inner.get().canonical().into()),
            TypeKind::Array(inner, length) => {
                TypeKind::Array(inner.get().canonical().into(), length)
            }
            TypeKind::Unknown | TypeKind::Tagged(_, _, None) => return self,
            other => other,
        };
        Self { kind, alias: None, ..self }
    }

    fn has_suffix(self) -> bool {
        matches!(self.kind, TypeKind::Array(..) | TypeKind::Function(_))
    }

    fn prefix(self) -> String {
        let names = self.qualifiers.iter().map(|qualifier| match qualifier {
            Qualifiers::CONST => "const",
            Qualifiers::VOLATILE => "volatile",
            _ => "restrict",
        });
        let space = (self.space != Space::Unstated).then(|| self.space.name());
        space.into_iter().chain(names).join(" ")
    }

    fn base_name(self) -> String {
        match (self.alias, self.kind) {
            (Some(name), _) | (_, TypeKind::Opaque(name)) => name.to_string(),
            (_, TypeKind::Void) => "void".into(),
            (_, TypeKind::Scalar(scalar)) => scalar.name().into(),
            (_, TypeKind::Vector(scalar, width)) => format!("{}{width}", scalar.name()),
            (_, TypeKind::Tagged(tag, _, Some(name))) => format!("{} {name}", tag.name()),
            (_, TypeKind::Tagged(tag, ..)) => format!("{} {{...}}", tag.name()),
            (_, TypeKind::Image(name, access)) => format!("{} {name}", access.name()),
            (_, TypeKind::Pipe(packet, access)) => {
                format!("{} pipe {}", access.name(), packet.get())
            }
            _ => "?".into(),
        }
    }
}

impl Signature {
    fn list(&self) -> String {
        let parameters = self.parameters.iter().map(Type::to_string);
        let list = parameters.chain(self.variadic.then(|| "...".into())).join(", ");
        if list.is_empty() { "void".into() } else { list }
    }
}

fn words(parts: [&str; 2]) -> String {
    parts.iter().filter(|part| !part.is_empty()).join(" ")
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.declare(""))
    }
}
