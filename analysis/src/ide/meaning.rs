//! What the names in written text stand for.

use super::FileView;
use crate::builtins;
use crate::preprocess::{Expansion, Macro};
use crate::program::Unit;
use crate::program::anchor::Place;
use crate::semantic::*;
use crate::text::{ItemPosition, Symbol, Token, TokenFlags, TokenKind, sym};

#[derive(Clone, Copy)]
pub(super) enum Meaning<'a> {
    Decl(&'a Decl, Scope<'a>),
    /// A macro, with the definition in force, if there is one.
    Macro(Option<&'a Macro>),
    MacroParameter(&'a Macro),
    /// Declared only in text that no compiler reads, first at this offset.
    Written(u32),
    Builtin(Referent),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use(Usage),
    Declaration,
    Definition,
}

/// One name, where it is spelt, which may be in a macro's body.
#[derive(Clone, Copy)]
pub(super) struct Occurrence<'a> {
    pub token: Token,
    pub meaning: Meaning<'a>,
    pub role: Role,
    pub place: Option<Place>,
    pub expansion: Option<&'a Expansion>,
}

impl<'a> Occurrence<'a> {
    pub fn new(token: Token, meaning: Meaning<'a>, role: Role) -> Self {
        Self { token, meaning, role, place: None, expansion: None }
    }

    pub fn is_pasted(&self) -> bool {
        self.token.flags.contains(TokenFlags::SYNTHETIC)
    }
}

pub(super) const READ: Role = Role::Use(Usage::Read);

impl Unit {
    /// The declarations and references in one item, after expansion.
    pub(super) fn occurrences_in(&self, index: ItemId) -> impl Iterator<Item = Occurrence<'_>> {
        let item = self.item(index);
        let at = move |token: ItemPosition, meaning, role| Occurrence {
            place: Some(Place { item: index, token }),
            ..Occurrence::new(*self.token(index, token), meaning, role)
        };
        let head = item
            .decls
            .iter()
            .map(move |id| (&self.globals.decls[id], self.scope(&item.head.facts)));
        let locals = self
            .facts(index)
            .flat_map(move |facts| facts.decls.iter().map(move |decl| (decl, self.scope(facts))));
        let declarations =
            head.chain(locals).filter(|(decl, _)| decl.name.is_some()).map(move |(decl, scope)| {
                let only_declares =
                    matches!(decl.kind, DeclKind::Function | DeclKind::Variable | DeclKind::Tag)
                        && !decl.is(DeclFlags::DEFINITION);
                at(
                    decl.token,
                    Meaning::Decl(decl, scope),
                    if only_declares { Role::Declaration } else { Role::Definition },
                )
            });
        let references = self.facts(index).flat_map(move |facts| {
            facts.references.iter().filter(|reference| reference.referent != Referent::Unknown).map(
                move |reference| {
                    let meaning = match reference.referent {
                        Referent::Decl(id) => {
                            Meaning::Decl(self.scope(facts).decl(id), self.scope(facts))
                        }
                        builtin => Meaning::Builtin(builtin),
                    };
                    at(reference.token, meaning, Role::Use(reference.usage))
                },
            )
        });
        declarations.chain(references)
    }

    /// Every definition, test and expansion of the macros whose name tokens satisfy `accepts`.
    pub(super) fn macro_occurrences(
        &self,
        accepts: impl Fn(&Token) -> bool + Copy,
    ) -> impl Iterator<Item = Occurrence<'_>> {
        let expanded = &self.expanded;
        let definitions = expanded
            .macros
            .iter()
            .filter(move |definition| accepts(&definition.name) && !definition.is_builtin());
        let definitions = definitions.map(|definition| {
            Occurrence::new(definition.name, Meaning::Macro(Some(definition)), Role::Definition)
        });
        let tests = expanded.tests.iter().filter(move |test| accepts(&test.name));
        let tests = tests.map(|test| {
            Occurrence::new(
                test.name,
                Meaning::Macro(test.definition.map(|id| expanded.definition(id))),
                READ,
            )
        });
        let uses =
            expanded.expansions.iter().filter(move |expansion| accepts(&expansion.name)).map(
                |expansion| Occurrence {
                    expansion: Some(expansion),
                    ..Occurrence::new(
                        expansion.name,
                        Meaning::Macro(Some(expanded.definition(expansion.definition))),
                        READ,
                    )
                },
            );
        definitions.chain(tests).chain(uses)
    }
}

impl<'a> FileView<'a> {
    /// All that the name under the cursor stands for: in a macro's body, something at each use.
    pub(super) fn meanings_at(&self, offset: u32) -> Vec<Occurrence<'a>> {
        let Some(token) = self.token_at(offset).filter(|token| token.kind == TokenKind::Identifier)
        else {
            return Vec::new();
        };
        let (unit, file) = (self.unit, self.file);
        let is_here = move |other: &Token| {
            other.offset == token.offset
                && other.file == file
                && !other.flags.contains(TokenFlags::SYNTHETIC)
        };
        let owner = self.macro_around(token.offset);
        if let Some(owner) = owner.filter(|owner| {
            owner.name.offset != token.offset && owner.parameter(token.symbol).is_some()
        }) {
            return vec![Occurrence::new(token, Meaning::MacroParameter(owner), READ)];
        }
        let mut found: Vec<Occurrence> = unit.macro_occurrences(is_here).collect();
        if found.is_empty() {
            let mut items: Vec<ItemId> = match owner {
                None => self.items_at(token.offset).collect(),
                Some(_) => unit
                    .expanded
                    .tokens
                    .entries()
                    .filter(|(_, token)| is_here(token))
                    .filter_map(|(at, _)| unit.globals.item_at(at))
                    .collect(),
            };
            items.dedup();
            found.extend(
                items
                    .into_iter()
                    .flat_map(|item| unit.occurrences_in(item))
                    .filter(|occurrence| is_here(&occurrence.token)),
            );
        }
        if found.is_empty() && (owner.is_some() || self.is_inactive(token.offset)) {
            found.extend(self.unread_meaning(token, owner.is_none()));
        }
        found
    }

    pub(super) fn macro_around(&self, offset: u32) -> Option<&'a Macro> {
        let holds = |definition: &&Macro| {
            let last = definition
                .body
                .last()
                .or(definition.parameters.iter().flatten().last())
                .unwrap_or(&definition.name);
            definition.name.file == self.file
                && !definition.is_builtin()
                && (definition.name.offset..=last.offset).contains(&offset)
        };
        self.unit.expanded.macros.iter().map(|definition| &**definition).find(holds)
    }

    pub(super) fn is_inactive(&self, offset: u32) -> bool {
        self.unit.expanded.inactive.iter().any(|span| span.touches(self.file, offset))
    }

    pub(super) fn follows_dot(&self, token: &Token) -> bool {
        let tokens = self.written_tokens();
        let before = &tokens[..tokens.partition_point(|other| other.offset < token.offset)];
        before.last().is_some_and(|last| matches!(last.symbol, sym::DOT | sym::ARROW))
    }
}

pub(super) fn builtin_referent(name: Symbol) -> Option<Referent> {
    let function = builtins::function(name).map(|_| Referent::Function(None));
    let target = || builtins::target_builtin(&name.text()).map(|_| Referent::TargetBuiltin);
    function.or_else(target).or_else(|| builtins::named_type(name).map(|_| Referent::BuiltinType))
}
