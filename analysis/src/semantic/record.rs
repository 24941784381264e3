//! Structs, unions and enumerations.

use super::layout::arrange;
use super::parser::Parser;
use super::specifiers::Attributes;
use super::*;
use crate::support::limits;
use crate::text::sym;

impl Parser<'_> {
    /// Reads from `struct`, `union` or `enum` to the end of the specifier.
    pub(super) fn tagged(&mut self, tag: Tag) -> Type {
        let start = self.position();
        self.at += 1;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes);
        let (token, name) =
            self.eat_name().map_or((start, None), |(token, name)| (token, Some(name)));
        let fixed_type = (tag == Tag::Enum && self.starts_type(1) && self.eat(sym::COLON))
            .then(|| self.type_name());
        let has_body = self.peek() == sym::L_BRACE;
        if name.is_none() && !has_body {
            self.fail("a name or `{`");
            return Type::UNKNOWN;
        }

        let declares = has_body || self.peek() == sym::SEMICOLON;
        let earlier = name.and_then(|name| self.lookup(name, true));
        let earlier = earlier.filter(|id| !declares || self.is_in_current_scope(*id));
        if let Some(id) = earlier.filter(|_| !declares) {
            self.refer(token, Referent::Decl(id));
            return self.decl(id).ty;
        }
        let id = self.declare(name, token, DeclKind::Tag, Type::UNKNOWN);
        let first = earlier.map_or(id, |earlier| self.decl(earlier).first);
        let ty = Type::from(TypeKind::Tagged(tag, first, name));
        let decl = self.decl_mut(id);
        (decl.first, decl.ty) = (first, ty);
        if self.eat(sym::L_BRACE) {
            let faults = self.facts.faults.len() + self.facts.doubtful.len();
            self.open_braces += 1;
            let members = if tag == Tag::Enum { self.enumerators() } else { self.fields() };
            self.expect(sym::R_BRACE);
            self.open_braces -= u32::from(!self.lost);
            let partial = self.lost
                || self.incomplete
                || self.facts.faults.len() + self.facts.doubtful.len() > faults;
            self.attributes(&mut attributes);
            let layout = match tag {
                _ if partial => None,
                Tag::Enum => {
                    let is_plain = fixed_type.is_none() && !attributes.packed;
                    let fits =
                        members.iter().all(|(id, _)| self.decl(*id).ty == Scalar::Int.into());
                    self.scope().layout(Scalar::Int.into()).filter(|_| is_plain && fits)
                }
                _ => self.place_fields(tag, &members, attributes),
            };
            let decl = self.decl_mut(id);
            decl.members = members.into_iter().map(|(id, _)| id).collect();
            decl.flags |= DeclFlags::DEFINITION;
            decl.flags.set(DeclFlags::PARTIAL, partial);
            decl.layout = layout;
            self.facts.definitions.entry(first).or_insert(id);
        }
        self.decl_mut(id).range = self.range_from(start);
        ty
    }

    fn enumerators(&mut self) -> Vec<(DeclId, Attributes)> {
        let (mut members, mut next) = (Vec::new(), Some(0));
        while let Some((token, name)) = self.eat_name() {
            self.attributes(&mut Attributes::default());
            if self.eat(sym::ASSIGN) {
                let value = self.assignment();
                next = self.tree[value].value.and_then(Constant::integer);
            }
            let fits = next.is_none_or(|value| i32::try_from(value).is_ok());
            let ty = if fits { Scalar::Int.into() } else { Type::UNKNOWN };
            let id = self.declare(Some(name), token, DeclKind::Enumerator, ty);
            let range = self.range_from(token);
            let decl = self.decl_mut(id);
            (decl.value, decl.range) = (next.map(Constant::Integer), range);
            members.push((id, Attributes::default()));
            next = next.and_then(|value| value.checked_add(1));
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        // One value past `int` gives every enumerator the enumeration's own, wider type.
        if members.iter().any(|(id, _)| self.decl(*id).ty.is_unknown()) {
            let values = || members.iter().map(|(id, _)| self.decl(*id).value?.integer());
            let is_unsigned =
                values().all(|value| value.is_some_and(|value| u32::try_from(value).is_ok()));
            let ty = if is_unsigned { Scalar::UInt.into() } else { Type::UNKNOWN };
            members.iter().for_each(|(id, _)| self.decl_mut(*id).ty = ty);
        }
        members
    }

    fn fields(&mut self) -> Vec<(DeclId, Attributes)> {
        let mut members = Vec::new();
        while !self.at_end() && self.peek() != sym::R_BRACE {
            if self.eat(sym::SEMICOLON) || self.static_assertion() {
                continue;
            }
            let specifiers = self.specifiers();
            if self.position() == specifiers.start && !self.skip_unknown_macro() {
                self.fail("a field");
            }
            while !self.lost && self.position() > specifiers.start {
                let declarator = self.declarator(&specifiers);
                let mut attributes = declarator.attributes;
                let is_bit_field = self.eat(sym::COLON);
                if is_bit_field {
                    self.assignment();
                    self.attributes(&mut attributes);
                }
                let is_unnamed_record = matches!(
                    declarator.ty.kind,
                    TypeKind::Tagged(Tag::Struct | Tag::Union, _, None)
                );
                if declarator.name.is_some() || is_bit_field || is_unnamed_record {
                    let id = self.record_decl(
                        declarator.name,
                        declarator.token,
                        DeclKind::Field,
                        declarator.ty,
                    );
                    let range = self.range_from(specifiers.start);
                    let decl = self.decl_mut(id);
                    decl.range = range;
                    decl.flags.set(DeclFlags::BIT_FIELD, is_bit_field);
                    members.push((id, attributes));
                    if members.len() > limits::MEMBERS {
                        self.exceed(format!("there are more than {} fields", limits::MEMBERS));
                    }
                }
                if !self.eat(sym::COMMA) {
                    break;
                }
            }
            // clang only warns about a missing last semicolon.
            if self.peek() != sym::R_BRACE {
                self.expect(sym::SEMICOLON);
            }
        }
        members
    }

    fn place_fields(
        &mut self,
        tag: Tag,
        members: &[(DeclId, Attributes)],
        record: Attributes,
    ) -> Option<Layout> {
        if self.context.expanded.packs_records {
            return None;
        }
        let unstated = self.context.unstated_space(self.context.gpu());
        let field = |(id, attributes): &(DeclId, Attributes)| {
            let decl = Some(self.decl(*id)).filter(|decl| !decl.is(DeclFlags::BIT_FIELD))?;
            let layout = self.scope().layout(decl.ty.pointing_into(unstated))?;
            let natural = if record.packed || attributes.packed { 1 } else { layout.alignment };
            Some(Layout {
                alignment: natural.max(attributes.alignment.unwrap_or(Some(1))?),
                ..layout
            })
        };
        let mut fields: Vec<Layout> = members.iter().map(field).collect::<Option<_>>()?;
        let layout = arrange(tag, &mut fields, record.alignment.unwrap_or(Some(1))?)?;
        for ((id, _), field) in members.iter().zip(fields) {
            self.decl_mut(*id).layout = Some(field);
        }
        Some(layout)
    }
}
