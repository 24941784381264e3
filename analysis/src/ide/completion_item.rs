//! Spells out a completion: its kind, its detail and its parameters.

use itertools::Itertools;

use super::completion::{Completion, CompletionKind, Offer};
use super::{FileView, builtin_info, wording};
use crate::builtins;
use crate::semantic::*;
use crate::text::OwnedSymbol;

impl FileView<'_> {
    pub(super) fn completion(&self, label: String, offer: Offer, is_lacking: bool) -> Completion {
        let owned = |names: Vec<&str>| names.into_iter().map(String::from).collect_vec();
        let mut item = Completion {
            label,
            kind: CompletionKind::Keyword,
            detail: String::new(),
            documentation: None,
            parameters: None,
            lack: None,
        };
        match offer {
            Offer::Word(kind) => item.kind = kind,
            Offer::Swizzle(ty) => {
                (item.kind, item.detail) = (CompletionKind::Field, ty.to_string())
            }
            Offer::Attribute(attribute) => {
                (item.detail, item.documentation) =
                    (attribute.usage(), Some(attribute.description));
                item.parameters = (!attribute.arguments.is_empty())
                    .then(|| owned(attribute.arguments.split(", ").collect()));
            }
            Offer::Macro(definition) => {
                (item.kind, item.detail) =
                    (CompletionKind::Macro, format!("#define {}", definition.heading()));
                item.parameters = definition
                    .parameters
                    .as_ref()
                    .map(|all| all.iter().map(|parameter| parameter.symbol.to_string()).collect());
            }
            Offer::Decl(decl, scope) => {
                item.kind = match decl.kind {
                    DeclKind::Function => CompletionKind::Function,
                    DeclKind::Typedef | DeclKind::Tag => CompletionKind::Type,
                    DeclKind::Field => CompletionKind::Field,
                    DeclKind::Enumerator => CompletionKind::Constant,
                    _ => CompletionKind::Variable,
                };
                let is_plain =
                    matches!(item.kind, CompletionKind::Variable | CompletionKind::Field);
                item.detail = if is_plain {
                    decl.ty.to_string()
                } else {
                    wording::declaration(decl, scope).replace(",\n    ", ", ").replace("\n    ", "")
                };
                item.parameters = (decl.kind == DeclKind::Function).then(|| {
                    decl.members.iter().map(|id| scope.decl(*id).name_text().into()).collect()
                });
            }
            Offer::Builtin(kind) => {
                let (name, entry) =
                    (OwnedSymbol::new(&item.label), builtins::documentation(&item.label));
                (item.kind, item.documentation) = (kind, entry.map(|entry| entry.description));
                item.parameters = match builtins::target_builtin(&item.label) {
                    Some(builtin) => Some(builtin_info::target_form(builtin).parameters),
                    None if kind == CompletionKind::Function || item.label.starts_with("as_") => {
                        // An image is mostly read through a sampler, which is its second form.
                        entry
                            .and_then(|entry| {
                                entry.forms().nth(usize::from(item.label.starts_with("read_image")))
                            })
                            .map(owned)
                    }
                    None => None,
                };
                item.detail = item
                    .parameters
                    .iter()
                    .map(|all| format!("{}({})", name.text(), all.join(", ")))
                    .collect();
                item.lack =
                    is_lacking.then(|| builtin_info::requirements(self.unit, name.symbol()));
            }
        }
        item
    }
}
