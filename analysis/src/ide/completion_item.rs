//! Spells out a completion: its kind, its detail and its parameters.

use itertools::Itertools;

use super::completion::{Completion, CompletionKind, Source};
use super::{FileView, builtin_info, wording};
use crate::builtins;
use crate::semantic::*;
use crate::symbol::Symbol;

impl FileView<'_> {
    pub(super) fn completion(&self, label: String, source: Source, is_lacking: bool) -> Completion {
        let owned = |names: Vec<&str>| names.into_iter().map(String::from).collect_vec();
        let mut item = Completion {
            label,
            kind: CompletionKind::Keyword,
            detail: String::new(),
            documentation: None,
            parameters: None,
            lack: None,
        };
        match source {
            Source::Word(kind) => item.kind = kind,
            Source::Swizzle(ty) => {
                (item.kind, item.detail) = (CompletionKind::Field, ty.to_string())
            }
            Source::Attribute(own) => {
                (item.detail, item.documentation) = (own.usage(), Some(own.description));
                item.parameters =
                    (!own.arguments.is_empty()).then(|| owned(own.arguments.split(", ").collect()));
            }
            Source::Macro(own) => {
                (item.kind, item.detail) =
                    (CompletionKind::Macro, format!("#define {}", own.heading()));
                item.parameters = own
                    .parameters
                    .as_ref()
                    .map(|all| owned(all.iter().map(|own| own.symbol.as_str()).collect()));
            }
            Source::Decl(decl, scope) => {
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
                    owned(decl.members.iter().map(|id| scope.decl(*id).name_text()).collect())
                });
            }
            Source::Builtin(kind) => {
                let (name, entry) =
                    (Symbol::new(&item.label), builtins::documentation(&item.label));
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
                    .map(|all| format!("{name}({})", all.join(", ")))
                    .collect();
                item.lack = is_lacking.then(|| builtin_info::requirements(self.unit, name));
            }
        }
        item
    }
}
