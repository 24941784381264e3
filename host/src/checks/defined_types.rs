//! The layout of a type that a program defines, where no option of its build could change it.

use wavelens_analysis::Unit;
use wavelens_analysis::semantic::{Decl, DeclFlags, DeclKind, Scope};
use wavelens_analysis::text::{FileRange, Token, sym};
use wavelens_analysis::types::{DeclId, Tag, Type, TypeKind};

use crate::reading::{Shape, ShapeKind};

const MOST_DEPTH: usize = 12;

/// That of a kernel's parameter or, for a pointer, of what it points to.
pub fn shape_of_parameter(unit: &Unit, kernel: &FileRange, index: usize) -> Option<Shape> {
    let kernel = unit.kernels().find(|other| unit.name_range(other.decl) == *kernel)?;
    let scope = unit.scope(&unit.item(kernel.item).head.facts);
    let parameter = scope.decl(*kernel.decl.members.get(index)?);
    let mut tokens = parameter.range.iter().map(|at| unit.token(kernel.item, at));
    let is_fixed = tokens.all(|token| {
        token.origin == 0
            || token.symbol.is_keyword() && token.symbol >= sym::CONST
            || is_settled(unit, token)
    });
    shape(unit, scope, parameter.ty.pointee().unwrap_or(parameter.ty), 0)
        .filter(|_| is_fixed && !unit.expanded.packs_records)
}

fn shape(unit: &Unit, scope: Scope, ty: Type, depth: usize) -> Option<Shape> {
    let layout = scope.layout(ty).filter(|_| depth < MOST_DEPTH)?;
    let typedefs = |ty: &Type| {
        Some(scope.decl(unit.globals.lookup(ty.alias?, false, DeclId::MAX)?))
            .filter(|decl| decl.kind == DeclKind::Typedef)
    };
    let chain = std::iter::successors(typedefs(&ty), |decl| {
        typedefs(&decl.ty).filter(|next| !std::ptr::eq(*next, *decl))
    });
    let is_fixed = |decl: &Decl| {
        let written = unit.expanded.resolve(unit.item_span(decl.item));
        !written.text().contains('#')
            && unit.tokens(decl.item).iter().all(|token| is_settled(unit, token))
    };
    if !chain.take(MOST_DEPTH).chain(scope.record(ty)).all(is_fixed) {
        return None;
    }
    let field = |id: &DeclId| {
        let decl = Some(scope.decl(*id)).filter(|decl| !decl.is(DeclFlags::BIT_FIELD))?;
        Some((
            (*decl.name_text()).into(),
            decl.layout?.offset,
            shape(unit, scope, decl.ty, depth + 1)?,
        ))
    };
    let kind = match ty.kind {
        TypeKind::Tagged(Tag::Struct, ..) => {
            ShapeKind::Record(scope.record(ty)?.members.iter().map(field).collect::<Option<_>>()?)
        }
        TypeKind::Array(element, _) => {
            ShapeKind::Array(shape(unit, scope, element.get(), depth + 1)?.into())
        }
        TypeKind::Scalar(scalar) => {
            Shape::of_opencl(scalar.name()).map_or(ShapeKind::Other, |shape| shape.kind)
        }
        _ => ShapeKind::Other,
    };
    Some(Shape {
        name: ty.value().to_string().into(),
        size: layout.size,
        alignment: layout.alignment,
        kind,
    })
}

/// Whether neither it nor a macro that it came through is under a conditional, or from the settings.
fn is_settled(unit: &Unit, token: &Token) -> bool {
    let mut chain =
        std::iter::successors(Some(token), |token| Some(&unit.expanded.expansion_of(token)?.name));
    chain.all(|token| {
        let sites = unit.expanded.include_chain(wavelens_analysis::text::Span {
            file: token.file,
            start: token.offset,
            end: token.offset,
        });
        { sites }.all(|site| {
            let source = unit.expanded.source(site.file);
            let is_prelude =
                unit.expanded.inclusion(site.file).is_some_and(|file| file.included_at.is_none());
            !is_prelude
                && !source.is_virtual()
                && !is_conditional(&source.lexed().tokens, site.start)
        })
    })
}

/// A file's include guard does not count.
fn is_conditional(tokens: &[Token], offset: u32) -> bool {
    let before = &tokens[..tokens.partition_point(|token| token.offset < offset)];
    let has_guard = matches!(tokens, [_, Token { symbol: sym::IFNDEF, .. }, tested, _, Token { symbol: sym::DEFINE, .. }, defined, next, ..] if tested.symbol == defined.symbol && next.starts_line());
    let directives =
        before.windows(2).filter(|pair| pair[0].symbol == sym::HASH && pair[0].starts_line());
    let depth = directives.map(|pair| match pair[1].symbol {
        sym::IF | sym::IFDEF | sym::IFNDEF => 1,
        sym::ENDIF => -1,
        _ => 0,
    });
    depth.sum::<i32>() > i32::from(has_guard)
}
