//! The parser's scopes: declares names, looks them up and records their uses.

use super::parser::Parser;
use super::*;
use crate::text::{ItemPosition, ItemRange, Symbol};

impl Parser<'_> {
    pub fn scope(&self) -> Scope<'_> {
        Scope { globals: self.globals, facts: &self.facts, wide: self.context.is_wide() }
    }

    pub fn decl(&self, id: DeclId) -> &Decl {
        self.scope().decl(id)
    }

    /// One of this item's own declarations.
    pub fn decl_mut(&mut self, id: DeclId) -> &mut Decl {
        &mut self.facts.decls[(id - self.facts.base) as usize]
    }

    pub fn at_file_scope(&self) -> bool {
        self.scopes.is_empty()
    }

    pub fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push((self.hidden.len(), self.next_id()));
        let result = rule(self);
        let (start, end) = (self.scopes.pop().map_or(0, |(start, _)| start), self.position());
        for (key, outer) in self.hidden.split_off(start).into_iter().rev() {
            let inner = match outer {
                Some(outer) => self.names.insert(key, outer),
                None => self.names.remove(&key),
            };
            if let Some(inner) = inner.filter(|inner| *inner >= self.facts.base) {
                self.decl_mut(inner).scope_end = end;
            }
        }
        result
    }

    pub fn lookup(&self, name: Symbol, is_tag: bool) -> Option<DeclId> {
        let local = self.names.get(&(name, is_tag)).copied();
        local.or_else(|| self.globals.lookup(name, is_tag, self.facts.base))
    }

    /// Whether `id` was declared in the innermost scope.
    pub fn is_in_current_scope(&self, id: DeclId) -> bool {
        self.scopes.last().is_none_or(|(_, first)| id >= *first)
    }

    fn next_id(&self) -> DeclId {
        self.facts.decl_ids().end
    }

    /// Records a declaration without bringing its name into scope.
    pub fn record_decl(
        &mut self,
        name: Option<Symbol>,
        token: ItemPosition,
        kind: DeclKind,
        ty: Type,
    ) -> DeclId {
        let id = self.next_id();
        self.facts.decls.push(Decl {
            name,
            kind,
            flags: DeclFlags::empty(),
            ty,
            item: self.item,
            token,
            range: ItemRange::at(token),
            scope_end: ItemPosition::MAX,
            first: id,
            previous: None,
            members: Vec::new(),
            value: None,
            layout: None,
        });
        self.stop_if_cancelled();
        id
    }

    pub fn declare(
        &mut self,
        name: Option<Symbol>,
        token: ItemPosition,
        kind: DeclKind,
        ty: Type,
    ) -> DeclId {
        let id = self.record_decl(name, token, kind, ty);
        if self.at_file_scope() {
            let previous = name.and_then(|name| self.lookup(name, kind == DeclKind::Tag));
            let decl = self.decl_mut(id);
            (decl.flags, decl.previous) = (DeclFlags::FILE_SCOPE, previous);
        }
        self.bring_into_scope(id);
        id
    }

    pub fn bring_into_scope(&mut self, id: DeclId) {
        let Decl { name: Some(name), kind, .. } = *self.decl(id) else { return };
        let key = (name, kind == DeclKind::Tag);
        self.hidden.push((key, self.names.insert(key, id)));
    }

    pub fn refer(&mut self, token: ItemPosition, referent: Referent) {
        self.facts.references.push(Reference {
            token,
            referent,
            usage: Usage::Read,
            is_dead: self.dead > 0,
        });
    }

    pub fn reference_at(&mut self, token: ItemPosition) -> Option<&mut Reference> {
        let references = &mut self.facts.references;
        let index = references.binary_search_by_key(&token, |reference| reference.token).ok()?;
        references.get_mut(index)
    }

    /// Runs `rule` on code that is not compiled if `is_dead`.
    pub fn dead_if<T>(&mut self, is_dead: bool, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.dead += u32::from(is_dead);
        let result = rule(self);
        self.dead -= u32::from(is_dead);
        result
    }
}
