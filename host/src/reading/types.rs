//! The types that a host in C or C++ declares, in its own file and in its headers.

use std::cell::RefCell;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::shape::{Shape, ShapeKind};
use crate::strings::macro_uses::MacrosInSight;
use crate::syntax::Header;
use crate::syntax::node::{Item, Type};

/// A struct that holds itself must end somewhere.
const MOST_DEPTH: usize = 12;

pub struct Types<'a> {
    own: FxHashMap<&'a str, Vec<&'a Type>>,
    headers: &'a [Arc<Header>],
    macros: &'a MacrosInSight<'a>,
    definitions: RefCell<FxHashMap<Box<str>, Option<&'a Type>>>,
    shapes: RefCell<FxHashMap<Box<str>, Option<Shape>>>,
}

impl<'a> Types<'a> {
    pub fn new(
        items: &'a [(u32, Arc<Item>)],
        headers: &'a [Arc<Header>],
        macros: &'a MacrosInSight<'a>,
    ) -> Self {
        let named = items.iter().flat_map(|(_, item)| &item.types).map(|(name, ty)| (&**name, ty));
        let (definitions, shapes) = Default::default();
        Self {
            own: named.into_group_map().into_iter().collect(),
            headers,
            macros,
            definitions,
            shapes,
        }
    }

    /// `None` unless there is just one.
    fn definition(&self, name: &str) -> Option<&'a Type> {
        if let Some(known) = self.definitions.borrow().get(name) {
            return *known;
        }
        let word = name.trim_start_matches("struct ");
        let all = |name: &str| -> Vec<&'a Type> {
            let headers = self.headers.iter().filter(|header| header.source.text.contains(word));
            let items = headers.flat_map(|header| header.items()).flat_map(|(_, item)| &item.types);
            let own = self.own.get(name).cloned();
            own.unwrap_or_else(|| {
                items.filter(|(other, _)| **other == *name).map(|(_, ty)| ty).collect()
            })
        };
        let found = Some(all(name))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| all(&format!("struct {name}")));
        let only = found
            .into_iter()
            .all_equal_value()
            .ok()
            .filter(|_| !word.is_empty() && !self.macros.is_macro(word));
        self.definitions.borrow_mut().insert(name.into(), only);
        only
    }

    /// Through its typedefs.
    fn resolved(&self, ty: &Type) -> Type {
        let next =
            |ty: &&Type| self.definition(ty.name()).filter(|_| Shape::of_c(ty.name()).is_none());
        std::iter::successors(Some(ty), next)
            .take(MOST_DEPTH)
            .last()
            .cloned()
            .unwrap_or(Type::Unknown)
    }

    /// What a pointer points to, or what an array or a vector holds.
    pub fn element(&self, ty: &Type) -> Option<Type> {
        match self.resolved(ty) {
            Type::Pointer(inner) | Type::Array(inner, _) => Some(*inner),
            Type::Named(name, types) if ["vector", "array"].contains(&&*name) => {
                types.into_iter().next()
            }
            _ => None,
        }
    }

    /// Of a struct, or of one that `ty` points to.
    pub fn field(&self, ty: &Type, name: &str) -> Option<Type> {
        let owner = if let Type::Pointer(inner) = ty { inner } else { ty };
        let mut steps =
            std::iter::successors(Some(owner), |ty| self.definition(ty.name())).take(MOST_DEPTH);
        steps.find_map(|ty| match ty {
            Type::Record { fields, .. } => {
                Some(fields.iter().filter(|(own, _)| **own == *name).exactly_one().ok()?.1.clone())
            }
            _ => None,
        })
    }

    pub fn shape(&self, ty: &Type) -> Option<Shape> {
        self.shape_within(ty, 0)
    }

    fn shape_within(&self, ty: &Type, depth: usize) -> Option<Shape> {
        match ty {
            _ if depth > MOST_DEPTH => None,
            Type::Unknown => None,
            Type::Pointer(_) => Some(Shape::handle("a pointer", ShapeKind::Other)),
            Type::Array(element, length) => {
                let length = self.macros.integer(length.as_ref()?, 0)?;
                self.shape_within(element, depth + 1)?.array(length.try_into().ok()?)
            }
            Type::Record { fields, is_plain } => {
                let is_packed = self.macros.files.iter().any(|(macros, _)| macros.packs);
                let field = |(name, ty): &(Box<str>, Type)| {
                    Some(((**name).into(), self.shape_within(ty, depth + 1)?))
                };
                let fields = (*is_plain && !is_packed)
                    .then(|| fields.iter().map(field).collect::<Option<_>>())?;
                Shape::record("struct", fields?, true)
            }
            Type::Named(name, types)
                if name.is_empty() || !types.is_empty() || self.macros.is_macro(name) =>
            {
                None
            }
            Type::Named(name, _) => {
                let known = self.shapes.borrow().get(name).cloned();
                known.unwrap_or_else(|| {
                    let defined = || self.shape_within(self.definition(name)?, depth + 1);
                    let shape = Shape::of_c(name)
                        .or_else(defined)
                        .map(|shape| Shape { name: (**name).into(), ..shape });
                    self.shapes.borrow_mut().insert(name.clone(), shape.clone());
                    shape
                })
            }
        }
    }
}
