//! Declarators: the name, and the pointers, arrays and parameter lists around it.

use smallvec::SmallVec;

use super::parser::Parser;
use super::specifiers::{Attributes, Specifiers};
use super::*;
use crate::support::limits;
use crate::text::{ItemPosition, Symbol, sym};

pub(super) struct Declarator {
    pub name: Option<Symbol>,
    pub token: ItemPosition,
    pub ty: Type,
    pub attributes: Attributes,
    /// The parameters of the function that is declared.
    pub parameters: Vec<DeclId>,
}

enum Derivation {
    Pointer(Qualifiers, Space),
    Block,
    Array(Length),
    Function(Parameters),
}

#[derive(Default)]
pub(super) struct Parameters {
    pub decls: Vec<DeclId>,
    pub variadic: bool,
    /// Whether an unknown macro stood for some of them.
    pub partial: bool,
}

/// From the name outwards.
type Derivations = SmallVec<[Derivation; 2]>;

impl Parser<'_> {
    pub(super) fn type_name(&mut self) -> Type {
        let specifiers = self.specifiers();
        let declarator = self.declarator(&specifiers);
        if declarator.name.is_some() && !declarator.ty.is_unknown() {
            // Recovery must not go back, or nested mistakes would be read exponentially often.
            let reached = std::mem::replace(&mut self.at, declarator.token.index());
            self.fail("`)`");
            self.at = reached;
        }
        declarator.ty
    }

    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Declarator {
        let mut declarator = Declarator {
            name: None,
            token: self.position(),
            ty: specifiers.ty,
            attributes: specifiers.attributes,
            parameters: Vec::new(),
        };
        let derivations = self.derivations(&mut declarator);
        if self.eat(sym::ASM) || self.eat(sym::ASM_) {
            self.skip_parentheses();
            declarator.attributes.flags |= DeclFlags::RENAMED;
        }
        self.attributes(&mut declarator.attributes);

        let mut ty = specifiers.ty;
        if let Some(width) = declarator.attributes.vector_width {
            let vector =
                ty.scalar().filter(|_| width > 1).map(|scalar| Type::vector(scalar, width));
            ty = vector.unwrap_or(Type::UNKNOWN).qualified(ty.qualifiers, ty.space);
        }
        for derivation in derivations.into_iter().rev() {
            ty = match (derivation, ty.kind) {
                (Derivation::Pointer(qualifiers, space), _) => {
                    ty.pointer_to().qualified(qualifiers, space)
                }
                (Derivation::Block, TypeKind::Function(signature)) => {
                    TypeKind::Block(signature).into()
                }
                (Derivation::Block, _) => Type::UNKNOWN,
                (Derivation::Array(length), _) => TypeKind::Array(ty.into(), length).into(),
                (Derivation::Function(parameters), _) => {
                    let signature = self.signature(ty, &parameters);
                    declarator.attributes.flags.set(DeclFlags::PARTIAL, parameters.partial);
                    declarator.parameters = parameters.decls;
                    TypeKind::Function(signature.into()).into()
                }
            };
        }
        // Types are walked by recursion, and typedefs can stack them without bound.
        let inner = |ty: &Type| ty.pointee().or_else(|| Some(ty.signature()?.result));
        if std::iter::successors(Some(ty), inner).nth(limits::NESTING as usize).is_some() {
            self.exceed(format!("the type is nested more than {} deep", limits::NESTING));
            ty = Type::UNKNOWN;
        }
        Declarator { ty, ..declarator }
    }

    pub(super) fn signature(&self, result: Type, parameters: &Parameters) -> Signature {
        let types = parameters.decls.iter().map(|id| self.decl(*id).ty.value()).collect();
        Signature { result, parameters: types, variadic: parameters.variadic || parameters.partial }
    }

    fn derivations(&mut self, declarator: &mut Declarator) -> Derivations {
        let mut prefixes = Derivations::new();
        while let operator @ (sym::STAR | sym::CARET) = self.peek() {
            self.at += 1;
            let (qualifiers, space) = self.qualifiers(&mut declarator.attributes);
            prefixes.push(match operator {
                sym::STAR => Derivation::Pointer(qualifiers, space),
                _ => Derivation::Block,
            });
            if self.is_unknown_name(self.ahead(0))
                && self.ahead(1).is_name()
                && !self.ahead(1).starts_line()
            {
                self.undeclared(self.position(), NameRole::Type);
                self.at += 1;
            }
        }
        let mut derivations = Derivations::new();
        let next = self.ahead(1);
        let groups = matches!(next.symbol, sym::STAR | sym::CARET | sym::L_PAREN)
            || next.is_name() && !self.starts_type(1);
        if self.peek() == sym::L_PAREN && groups {
            derivations =
                self.nested(|this| this.parenthesised(|this| this.derivations(declarator)));
        } else if let Some((token, name)) = self.eat_name() {
            (declarator.token, declarator.name) = (token, Some(name));
        }
        loop {
            if self.peek() == sym::L_PAREN {
                derivations.push(Derivation::Function(self.scoped(Self::parameters)));
            } else if self.ahead(1).symbol != sym::L_BRACKET && self.eat(sym::L_BRACKET) {
                derivations.push(Derivation::Array(self.array_length()));
            } else {
                break;
            }
        }
        derivations.extend(prefixes.into_iter().rev());
        derivations
    }

    fn array_length(&mut self) -> Length {
        self.eat(sym::STATIC);
        self.qualifiers(&mut Attributes::default());
        self.eat(sym::STATIC);
        let is_open = self.peek() == sym::R_BRACKET
            || self.ahead(1).symbol == sym::R_BRACKET && self.eat(sym::STAR);
        let length = (!is_open).then(|| self.assignment());
        self.expect(sym::R_BRACKET);
        length.and_then(|id| self.tree[id].value?.integer()).map_or(Length::UNKNOWN, Length::new)
    }

    /// Reads `( ... )` and declares the parameters in the current scope.
    pub(super) fn parameters(&mut self) -> Parameters {
        let mut found = Parameters::default();
        let doubtful = self.facts.doubtful.len();
        self.nested(|this| {
            this.parenthesised(|this| {
                while this.peek() != sym::R_PAREN || !found.decls.is_empty() {
                    this.parameter(&mut found);
                    if !this.eat(sym::COMMA) {
                        break;
                    }
                }
            });
        });
        found.partial |= self.lost || self.facts.doubtful.len() > doubtful;
        found
    }

    fn parameter(&mut self, into: &mut Parameters) {
        if self.eat(sym::ELLIPSIS) {
            into.variadic = true;
            return;
        }
        if self.is_unknown_name(self.ahead(0))
            && matches!(self.ahead(1).symbol, sym::L_PAREN | sym::R_PAREN | sym::COMMA)
        {
            self.undeclared(self.position(), NameRole::Type);
            self.at += 1;
            if self.peek() == sym::L_PAREN {
                self.skip_parentheses();
            }
            into.partial = true;
            return;
        }
        let specifiers = self.specifiers();
        if self.position() == specifiers.start {
            return self.fail("a parameter");
        }
        let Declarator { name, token, ty, .. } = self.declarator(&specifiers);
        let ty = match ty.kind {
            TypeKind::Void if name.is_none() => return,
            TypeKind::Array(..) => ty.value(),
            _ => ty,
        };
        let id = self.declare(name, token, DeclKind::Parameter, ty);
        self.decl_mut(id).range = self.range_from(specifiers.start);
        into.decls.push(id);
    }
}
