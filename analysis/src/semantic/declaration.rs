//! Declarations of variables, functions and typedefs.

use super::declarator::Declarator;
use super::parser::Parser;
use super::specifiers::Specifiers;
use super::*;
use crate::support::limits;
use crate::text::sym;

impl Parser<'_> {
    /// Reads a declaration. Stops before the body of a function definition, and returns that function.
    pub(super) fn declaration(&mut self) -> Option<DeclId> {
        if self.static_assertion() {
            return None;
        }
        let specifiers = self.specifiers();
        if self.eat(sym::SEMICOLON) {
            return None;
        }
        loop {
            let declarator = self.declarator(&specifiers);
            if declarator.name.is_none() {
                self.fail(if self.position() == specifiers.start {
                    "a declaration"
                } else {
                    "a name"
                });
                return None;
            }
            let id = self.declare_entity(&specifiers, declarator);
            let is_function = self.decl(id).kind == DeclKind::Function;
            let has_body = is_function && self.peek() == sym::L_BRACE;
            let has_value = self.eat(sym::ASSIGN);
            if has_value {
                self.initialise(id, specifiers.is_inferred);
            }
            let range = self.range_from(specifiers.start);
            let decl = self.decl_mut(id);
            decl.range = range;
            if has_body || has_value || !is_function && !decl.is(DeclFlags::EXTERN) {
                decl.flags |= DeclFlags::DEFINITION;
            }
            if has_body {
                return Some(id);
            }
            if !self.eat(sym::COMMA) {
                self.expect(sym::SEMICOLON);
                return None;
            }
        }
    }

    fn declare_entity(&mut self, specifiers: &Specifiers, declarator: Declarator) -> DeclId {
        let Declarator { name, token, mut ty, attributes, parameters } = declarator;
        let kind = match ty.kind {
            _ if specifiers.is_typedef => DeclKind::Typedef,
            TypeKind::Function(_) => DeclKind::Function,
            _ => DeclKind::Variable,
        };
        match attributes.alignment.filter(|_| specifiers.is_typedef) {
            Some(Some(bytes)) => ty.alignment = Some(bytes.ilog2() as u8),
            Some(None) => ty = Type::UNKNOWN,
            None => {}
        }
        let has_linkage = self.at_file_scope()
            || kind == DeclKind::Function
            || attributes.flags.contains(DeclFlags::EXTERN);
        let latest = name.filter(|_| has_linkage).and_then(|name| self.lookup(name, false));
        if std::iter::successors(latest, |id| self.decl(*id).previous)
            .nth(limits::DECLARATIONS - 1)
            .is_some()
        {
            self.exceed(format!("this name is declared more than {} times", limits::DECLARATIONS));
        }
        let is_same_entity = |id: &DeclId| {
            let other = self.decl(*id);
            let overloads = other.is(DeclFlags::OVERLOADABLE)
                || attributes.flags.contains(DeclFlags::OVERLOADABLE);
            other.kind == kind
                && other.is(DeclFlags::FILE_SCOPE)
                && (!overloads || have_same_parameters(other.ty, ty))
        };
        let earlier =
            std::iter::successors(latest, |id| self.decl(*id).previous).find(is_same_entity);
        let kept = DeclFlags::STATIC
            | DeclFlags::KERNEL
            | DeclFlags::OVERLOADABLE
            | DeclFlags::RETARGETED
            | DeclFlags::RENAMED;
        let inherited = earlier.map(|id| (self.decl(id).first, self.decl(id).flags & kept));

        let id = self.declare(name, token, kind, ty);
        let decl = self.decl_mut(id);
        let (first, flags) = inherited.unwrap_or((id, DeclFlags::empty()));
        (decl.first, decl.members) = (first, parameters);
        decl.flags |= flags | attributes.flags;
        id
    }

    pub(super) fn static_assertion(&mut self) -> bool {
        let found = self.eat(sym::STATIC_ASSERT);
        if found {
            self.parenthesised(Self::arguments);
            self.expect(sym::SEMICOLON);
        }
        found
    }

    /// Passes over `NAME(...)` where a declaration should be, which only a missing macro explains.
    pub(super) fn skip_unknown_macro(&mut self) -> bool {
        let next = self.ahead(1);
        let stands_alone = next.starts_line() && !next.is_name() || next.symbol == sym::SEMICOLON;
        let found =
            (next.symbol == sym::L_PAREN || stands_alone) && self.is_unknown_name(self.ahead(0));
        if found {
            self.undeclared(self.position(), NameRole::Type);
            self.at += 1;
            self.incomplete = true;
            if next.symbol == sym::L_PAREN {
                self.skip_parentheses();
            }
        }
        found
    }
}

fn have_same_parameters(a: Type, b: Type) -> bool {
    fn parameters(signature: Option<&Signature>) -> impl Iterator<Item = Type> {
        signature.into_iter().flat_map(|signature| &signature.parameters).map(|ty| ty.canonical())
    }
    parameters(a.signature().as_deref()).eq(parameters(b.signature().as_deref()))
}
