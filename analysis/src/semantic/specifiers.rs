//! The words that open a declaration: storage, qualifiers, attributes and the base type.

use super::parser::Parser;
use super::*;
use crate::builtins;
use crate::text::{ItemPosition, Symbol, SymbolText, Token, TokenKind, sym};

#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub flags: DeclFlags,
    pub packed: bool,
    /// `Some(None)` where an alignment is asked for but not known.
    pub alignment: Option<Option<u64>>,
    /// From `ext_vector_type`, or 0 for an attribute that makes some other type.
    pub vector_width: Option<u8>,
}

#[derive(Clone, Copy)]
pub(super) struct Specifiers {
    pub ty: Type,
    pub attributes: Attributes,
    pub is_typedef: bool,
    /// `__auto_type`: the initialiser gives the type.
    pub is_inferred: bool,
    pub start: ItemPosition,
}

#[derive(Default)]
struct Words {
    base: Option<(ItemPosition, Type)>,
    shorts: u8,
    longs: u8,
    signedness: Option<Symbol>,
    access: Option<Access>,
    is_pipe: bool,
    is_unmodelled: bool,
}

fn qualifier(word: Symbol) -> Option<(Qualifiers, Space)> {
    let in_space = |space| Some((Qualifiers::empty(), space));
    match word {
        sym::CONST | sym::CONST_ | sym::CONST__ => Some((Qualifiers::CONST, Space::Unstated)),
        sym::VOLATILE | sym::VOLATILE_ | sym::VOLATILE__ => {
            Some((Qualifiers::VOLATILE, Space::Unstated))
        }
        sym::RESTRICT | sym::RESTRICT_ | sym::RESTRICT__ => {
            Some((Qualifiers::RESTRICT, Space::Unstated))
        }
        sym::NONNULL | sym::NULLABLE => in_space(Space::Unstated),
        sym::GLOBAL | sym::GLOBAL_ => in_space(Space::Global),
        sym::LOCAL | sym::LOCAL_ => in_space(Space::Local),
        sym::CONSTANT | sym::CONSTANT_ => in_space(Space::Constant),
        sym::PRIVATE | sym::PRIVATE_ => in_space(Space::Private),
        sym::GENERIC | sym::GENERIC_ => in_space(Space::Generic),
        _ => None,
    }
}

fn is_specifier_keyword(word: Symbol) -> bool {
    (sym::VOID..=sym::AUTO_TYPE).contains(&word)
}

impl Parser<'_> {
    /// The type that a name stands for here.
    pub(super) fn named_type(&self, name: Symbol) -> Option<(Type, Referent)> {
        match self.lookup(name, false) {
            Some(id) => {
                let decl = self.decl(id);
                (decl.kind == DeclKind::Typedef).then(|| (decl.ty.named(name), Referent::Decl(id)))
            }
            None => builtins::named_type(name)
                .map(|builtin| (builtin.ty(self.context.is_wide()), Referent::BuiltinType)),
        }
    }

    pub(super) fn is_unknown_name(&self, token: &Token) -> bool {
        let name = token.symbol;
        token.is_name() && self.lookup(name, false).is_none() && !builtins::is_known(name)
    }

    /// Whether the token at `distance` opens a type.
    pub(super) fn starts_type(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        token.kind == TokenKind::Identifier
            && match token.symbol {
                sym::PIPE if self.lookup(sym::PIPE, false).is_none() => {
                    self.starts_type(distance + 1)
                }
                word if word.is_keyword() => is_specifier_keyword(word),
                name => self.named_type(name).is_some(),
            }
    }

    /// Whether an undeclared name at `distance` can only be meant as a type, or as a macro before one.
    pub(super) fn starts_unknown_type(&self, distance: usize) -> bool {
        let next = self.ahead(distance + 1);
        let stars = (distance + 1..).take_while(|at| self.ahead(*at).symbol == sym::STAR).count();
        let after = self.ahead(distance + 1 + stars);
        let is_pointer = stars > 0
            && (is_specifier_keyword(after.symbol)
                || matches!(after.symbol, sym::R_PAREN | sym::COMMA));
        (is_pointer || next.is_name() && !next.starts_line() || is_specifier_keyword(next.symbol))
            && self.is_unknown_name(self.ahead(distance))
    }

    /// Qualifiers and attributes, as they follow a `*`.
    pub(super) fn qualifiers(&mut self, attributes: &mut Attributes) -> (Qualifiers, Space) {
        let (mut qualifiers, mut space) = (Qualifiers::empty(), Space::Unstated);
        loop {
            self.attributes(attributes);
            let Some((more, stated)) = qualifier(self.peek()) else { return (qualifiers, space) };
            qualifiers |= more;
            space = if stated == Space::Unstated { space } else { stated };
            self.at += 1;
        }
    }

    pub(super) fn specifiers(&mut self) -> Specifiers {
        let start = self.position();
        let mut found = Specifiers {
            ty: Type::UNKNOWN,
            attributes: Attributes::default(),
            is_typedef: false,
            is_inferred: false,
            start,
        };
        let mut words = Words::default();
        let mut outer = Type::UNKNOWN;
        loop {
            let (qualifiers, space) = self.qualifiers(&mut found.attributes);
            outer = outer.qualified(qualifiers, space);
            let token = self.position();
            let flags = &mut found.attributes.flags;
            let mut base = |ty: Type| words.base = Some((token, ty));
            match self.peek() {
                sym::TYPEDEF => found.is_typedef = true,
                sym::STATIC => *flags |= DeclFlags::STATIC,
                sym::EXTERN => *flags |= DeclFlags::EXTERN,
                sym::INLINE | sym::INLINE_ | sym::INLINE__ => *flags |= DeclFlags::INLINE,
                sym::KERNEL | sym::KERNEL_ => *flags |= DeclFlags::KERNEL,
                sym::AUTO | sym::REGISTER | sym::NORETURN | sym::EXTENSION => {}
                sym::READ_ONLY | sym::READ_ONLY_ => words.access = Some(Access::ReadOnly),
                sym::WRITE_ONLY | sym::WRITE_ONLY_ => words.access = Some(Access::WriteOnly),
                sym::READ_WRITE | sym::READ_WRITE_ => words.access = Some(Access::ReadWrite),
                sym::VOID => base(TypeKind::Void.into()),
                sym::BOOL | sym::C_BOOL => base(Scalar::Bool.into()),
                sym::CHAR => base(Scalar::Char.into()),
                sym::INT => base(Scalar::Int.into()),
                sym::HALF => base(Scalar::Half.into()),
                sym::FLOAT => base(Scalar::Float.into()),
                sym::DOUBLE => base(Scalar::Double.into()),
                word @ (sym::FLOAT16 | sym::FP16 | sym::BF16 | sym::INT128) => {
                    base(Type::UNKNOWN.named(word))
                }
                sym::SHORT => words.shorts = 1,
                sym::LONG => words.longs = words.longs.saturating_add(1),
                word @ (sym::SIGNED | sym::SIGNED_ | sym::SIGNED__ | sym::UNSIGNED) => {
                    words.signedness = Some(word)
                }
                sym::COMPLEX => words.is_unmodelled = true,
                sym::AUTO_TYPE => {
                    found.is_inferred = true;
                    base(Type::UNKNOWN);
                }
                sym::PIPE if words.base.is_none() && self.starts_type(0) => words.is_pipe = true,
                _ if self.compound_specifier(&mut words, &mut found.attributes) => continue,
                _ => break,
            }
            self.at += 1;
        }
        found.ty = words.combine().qualified(outer.qualifiers, outer.space);
        let token = words.base.map_or(start, |(token, _)| token);
        self.tree.type_uses.push(TypeUse { token, ty: found.ty });
        found
    }

    /// Reads a specifier of several tokens, or a name. Returns false if none is next.
    fn compound_specifier(&mut self, words: &mut Words, attributes: &mut Attributes) -> bool {
        let token = self.position();
        let ty = match self.peek() {
            sym::STRUCT => self.nested(|this| this.tagged(Tag::Struct)),
            sym::UNION => self.nested(|this| this.tagged(Tag::Union)),
            sym::ENUM => self.nested(|this| this.tagged(Tag::Enum)),
            sym::TYPEOF | sym::TYPEOF_ => {
                self.at += 1;
                self.nested(|this| {
                    this.parenthesised(|this| this.dead_if(true, Self::type_or_expression))
                })
            }
            word @ (sym::ALIGNAS | sym::BIT_INT) => {
                self.at += 1;
                self.skip_parentheses();
                if word == sym::ALIGNAS {
                    attributes.alignment = Some(None);
                    return true;
                }
                Type::UNKNOWN
            }
            name if self.ahead(0).is_name() => {
                let has_words = words.shorts + words.longs.min(1) > 0 || words.signedness.is_some();
                let has_base = has_words || words.base.is_some_and(|(_, ty)| !ty.is_unknown());
                let next = self.ahead(1);
                let precedes_declarator = next.symbol == sym::STAR || next.is_name();
                match self.named_type(name) {
                    Some(_) if has_base || words.base.is_some() && !precedes_declarator => {
                        return false;
                    }
                    Some((ty, referent)) => {
                        self.refer(token, referent);
                        self.at += 1;
                        ty
                    }
                    // `KERNEL_FQ void`, `GLOBAL_AS u32 *p` and `real x`, with the macros missing.
                    None if precedes_declarator && !has_base
                        || is_specifier_keyword(next.symbol)
                            && !has_base
                            && !matches!(next.symbol, sym::ATTRIBUTE | sym::ATTRIBUTE_)
                        || words.base.is_none()
                            && !has_base
                            && matches!(next.symbol, sym::R_PAREN | sym::COMMA) =>
                    {
                        self.undeclared(token, NameRole::Type);
                        self.at += 1;
                        Type::UNKNOWN.named(name)
                    }
                    None => return false,
                }
            }
            _ => return false,
        };
        words.base = Some((token, ty));
        true
    }

    pub(super) fn type_or_expression(&mut self) -> Type {
        if self.starts_type(0) {
            return self.type_name();
        }
        let id = self.expression();
        self.tree[id].ty
    }

    pub(super) fn attributes(&mut self, into: &mut Attributes) {
        loop {
            if self.peek() == sym::L_BRACKET && self.ahead(1).symbol == sym::L_BRACKET {
                let close = self.closing(self.at);
                self.at = close.map_or(self.tokens.len(), |close| close + 1);
            } else if self.eat(sym::ATTRIBUTE) || self.eat(sym::ATTRIBUTE_) {
                self.parenthesised(|this| {
                    this.parenthesised(
                        |this| {
                            while this.eat(sym::COMMA) || this.attribute(into) {}
                        },
                    );
                });
            } else {
                return;
            }
        }
    }

    fn attribute(&mut self, into: &mut Attributes) -> bool {
        if self.ahead(0).kind != TokenKind::Identifier {
            return false;
        }
        let (start, written) = (self.position(), self.peek().text());
        let name = written.trim_matches('_');
        self.refer(start, Referent::Attribute);
        self.at += 1;
        let mut arguments = Vec::new();
        if self.peek() == sym::L_PAREN {
            match builtins::attribute(name).map(|attribute| attribute.arguments) {
                Some("type") => drop(self.parenthesised(Self::type_name)),
                Some(names) if !names.is_empty() && !names.starts_with(['"', '(']) => {
                    arguments = self.nested(|this| this.parenthesised(Self::arguments));
                }
                _ => self.skip_parentheses(),
            }
        }
        let number = arguments.first().and_then(|id| self.tree[*id].value?.integer());
        match name {
            "packed" => into.packed = true,
            "aligned" => {
                into.alignment =
                    Some(number.map(|bytes| bytes as u64).filter(|n| n.is_power_of_two()))
            }
            "ext_vector_type" => {
                into.vector_width = Some(number.and_then(|n| n.try_into().ok()).unwrap_or(0))
            }
            "vector_size" | "mode" | "matrix_type" | "address_space" => into.vector_width = Some(0),
            "overloadable" => into.flags |= DeclFlags::OVERLOADABLE,
            "target" => into.flags |= DeclFlags::RETARGETED,
            "alias" | "weak" => into.flags |= DeclFlags::RENAMED,
            _ => {}
        }
        let name = match written {
            SymbolText::Static(written) => written.trim_matches('_').into(),
            SymbolText::Counted(_) => name.to_owned().into(),
        };
        self.tree.attributes.push(Attribute { name, range: self.range_from(start), arguments });
        true
    }
}

impl Words {
    fn combine(&self) -> Type {
        let base = self.base.map_or(Scalar::Int.into(), |(_, ty)| ty);
        let is_unsigned = self.signedness == Some(sym::UNSIGNED);
        let signed = |signed, unsigned| Type::from(if is_unsigned { unsigned } else { signed });
        let ty = match base.kind {
            // `long long` has 128 bits here.
            _ if self.is_unmodelled || self.longs > 1 => Type::UNKNOWN,
            TypeKind::Image(name, access) => {
                Type { kind: TypeKind::Image(name, self.access.unwrap_or(access)), ..base }
            }
            _ if self.shorts > 0 => signed(Scalar::Short, Scalar::UShort),
            TypeKind::Scalar(Scalar::Double) if self.longs > 0 => Type::UNKNOWN,
            _ if self.longs > 0 => signed(Scalar::Long, Scalar::ULong),
            _ if self.signedness.is_none() => base,
            TypeKind::Scalar(Scalar::Char) => signed(Scalar::Char, Scalar::UChar),
            TypeKind::Scalar(Scalar::Int) => signed(Scalar::Int, Scalar::UInt),
            _ => Type::UNKNOWN,
        };
        match self.is_pipe {
            true => TypeKind::Pipe(ty.into(), self.access.unwrap_or(Access::ReadOnly)).into(),
            false => ty,
        }
    }
}
