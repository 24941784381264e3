//! Primary expressions: names, literals, blocks and the compiler's own forms.

use super::declarator::Parameters;
use super::parser::Parser;
use super::*;
use crate::builtins;
use crate::options::Standard;
use crate::text::literal::{self, Number};
use crate::text::{Symbol, TokenKind, sym};

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> ExprId {
        let (start, token) = (self.position(), self.ahead(0));
        let integer = |ty: Scalar, value: i64| (ty.into(), Some(Constant::Integer(value)));
        let (ty, value) = match (token.kind, token.symbol) {
            (TokenKind::Identifier, name) if !name.is_keyword() => return self.name(name),
            (TokenKind::Number, text) => self.number(&text.text()),
            (TokenKind::Character, text) => integer(Scalar::Int, literal::character(&text.text())),
            (TokenKind::String, _) => return self.string(),
            (_, word @ (sym::TRUE | sym::FALSE)) => {
                integer(Scalar::Bool, (word == sym::TRUE).into())
            }
            (_, sym::FUNC | sym::FUNCTION | sym::PRETTY_FUNCTION) => {
                (text_type(Length::UNKNOWN), None)
            }
            (_, sym::L_PAREN) => return self.nested(Self::group),
            (_, sym::CARET) => return self.nested(|this| this.scoped(Self::block_literal)),
            (_, word)
                if word == sym::GENERIC_SELECTION
                    || (sym::AS_TYPE..=sym::TYPES_COMPATIBLE).contains(&word) =>
            {
                self.at += 1;
                let (kind, ty) =
                    self.nested(|this| this.parenthesised(|this| this.special_form(word)));
                return self.add(kind, start, ty, None);
            }
            _ => {
                self.fail("an expression");
                return self.add(ExprKind::Other, start, Type::UNKNOWN, None);
            }
        };
        self.at += 1;
        self.add(ExprKind::Literal, start, ty, value)
    }

    fn name(&mut self, name: Symbol) -> ExprId {
        let token = self.position();
        self.at += 1;
        let (referent, ty, value) = match self.lookup(name, false) {
            Some(id) if self.decl(id).kind == DeclKind::Typedef => {
                (Referent::Decl(id), Type::UNKNOWN, None)
            }
            Some(id) => (Referent::Decl(id), self.decl(id).ty, self.decl(id).value),
            None if builtins::function(name).is_some() => {
                (Referent::Function(None), Type::UNKNOWN, None)
            }
            None if builtins::target_builtin(&name.text()).is_some() => {
                (Referent::TargetBuiltin, Type::UNKNOWN, None)
            }
            None if builtins::constant(name).is_some() => {
                (Referent::BuiltinConstant, Scalar::Int.into(), None)
            }
            None if builtins::named_type(name).is_some() => {
                (Referent::BuiltinType, Type::UNKNOWN, None)
            }
            None => (Referent::Unknown, Type::UNKNOWN, None),
        };
        match referent {
            Referent::Unknown if !builtins::is_known(name) => {
                let role =
                    if self.peek() == sym::L_PAREN { NameRole::Function } else { NameRole::Value };
                self.undeclared(token, role);
            }
            _ => self.refer(token, referent),
        }
        self.add(ExprKind::Name(name, referent), token, ty, value)
    }

    fn number(&self, text: &str) -> (Type, Option<Constant>) {
        use Scalar::*;
        let (scalar, value) = match literal::number(text) {
            Some(Number::Integer { value, unsigned, longs: longs @ 0..=1, decimal }) => {
                let fits = |scalar: &Scalar| {
                    let bits = 8 * scalar.bytes() - u32::from(!scalar.is_unsigned());
                    let is_allowed =
                        if scalar.is_unsigned() { unsigned || !decimal } else { !unsigned };
                    is_allowed && u128::from(value) >> bits == 0
                };
                let scalar =
                    [Int, UInt, Long, ULong].into_iter().skip(2 * usize::from(longs)).find(fits);
                (scalar, Some(Constant::Integer(value as i64)))
            }
            Some(Number::Float { value, suffix }) => {
                let scalar = match suffix {
                    Some('h') => Some(Half),
                    Some('l') => None,
                    None if self.has_double_literals() => Some(Double),
                    _ => Some(Float),
                };
                (scalar, scalar.and_then(|scalar| Constant::Float(value).convert(Double, scalar)))
            }
            _ => (None, None),
        };
        scalar.map_or((Type::UNKNOWN, None), |scalar| (scalar.into(), value))
    }

    fn has_double_literals(&self) -> bool {
        let is_enabled = || {
            self.context
                .expanded
                .is_enabled(Symbol::new("cl_khr_fp64"), self.position().in_program(self.start))
        };
        self.context.is_wide()
            && !self.context.profile.options.has("-cl-single-precision-constant")
            && (self.context.standard() >= Standard::Cl12 || is_enabled())
    }

    fn string(&mut self) -> ExprId {
        let (start, mut length) = (self.position(), 1);
        while self.ahead(0).kind == TokenKind::String {
            length += literal::contents(&self.peek().text()).len();
            self.at += 1;
        }
        self.add(ExprKind::Literal, start, text_type(Length::new(length as i64)), None)
    }

    /// `( expression )` or `({ statements })`.
    fn group(&mut self) -> ExprId {
        let start = self.position();
        if self.ahead(1).symbol == sym::L_BRACE {
            let last = self.parenthesised(|this| this.scoped(Self::block));
            let ty = last.map_or(TypeKind::Void.into(), |id| self.tree[id].ty.value());
            return self.add(ExprKind::Other, start, ty, None);
        }
        let inner = self.parenthesised(Self::expression);
        self.add(ExprKind::Parenthesised(inner), start, self.tree[inner].ty, self.tree[inner].value)
    }

    fn block_literal(&mut self) -> ExprId {
        let start = self.position();
        self.at += 1;
        let mut stated = self.starts_type(0).then(|| self.specifiers().ty);
        while self.eat(sym::STAR) {
            stated = stated.map(Type::pointer_to);
        }
        let parameters =
            if self.peek() == sym::L_PAREN { self.parameters() } else { Parameters::default() };
        let outer = std::mem::replace(&mut self.block_result, stated);
        self.block();
        let result =
            std::mem::replace(&mut self.block_result, outer).unwrap_or(TypeKind::Void.into());
        let ty = TypeKind::Block(self.signature(result, &parameters).into());
        self.facts.blocks.push(self.range_from(start));
        self.add(ExprKind::Block, start, ty.into(), None)
    }

    /// The inside of a form that takes types as well as values.
    fn special_form(&mut self, form: Symbol) -> (ExprKind, Type) {
        match form {
            sym::AS_TYPE | sym::CONVERT_VECTOR | sym::VA_ARG => {
                let operand = self.assignment();
                self.expect(sym::COMMA);
                (ExprKind::Cast(operand), self.type_name())
            }
            sym::OFFSETOF => {
                let record = self.type_name();
                self.expect(sym::COMMA);
                let field = self.field_name(record).map_or(Type::UNKNOWN, |id| self.decl(id).ty);
                self.designators(field, &mut None);
                (ExprKind::Measure, self.builtin_type("size_t"))
            }
            _ => {
                // Which operand is chosen is left unknown, so none counts as compiled.
                while !self.at_end() && self.peek() != sym::R_PAREN {
                    if self.starts_type(0) {
                        self.type_name();
                    } else if !self.eat(sym::DEFAULT) {
                        self.dead_if(true, Self::assignment);
                    }
                    if !self.eat(sym::COMMA) && !self.eat(sym::COLON) {
                        break;
                    }
                }
                (ExprKind::Other, Type::UNKNOWN)
            }
        }
    }

    pub(super) fn builtin_type(&self, name: &'static str) -> Type {
        builtins::named_type(Symbol::new(name))
            .map_or(Type::UNKNOWN, |builtin| builtin.ty(self.context.is_wide()))
    }
}

fn text_type(length: Length) -> Type {
    let element = Type::from(Scalar::Char).qualified(Qualifiers::empty(), Space::Constant);
    TypeKind::Array(element.into(), length).into()
}
