//! Chooses among overloads, by clang's ranking of conversions.

use smallvec::SmallVec;

use super::{Scalar, Signature, Space, Type, TypeKind};

#[derive(Clone, Copy)]
pub struct Argument {
    pub ty: Type,
    /// Whether it is a constant zero, which also stands for a null pointer or event.
    pub is_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Exact,
    Qualified,
    Promoted,
    Converted,
    Splat,
    /// Accepted with a warning: a pointer that loses a qualifier or changes its sign.
    Dubious,
}

pub enum Choice {
    One(usize),
    Several(Vec<usize>),
    None,
}

/// `unstated` is the space that a pointer without one points to.
pub fn choose<'a>(
    candidates: impl Iterator<Item = (usize, &'a Signature)>,
    arguments: &[Argument],
    unstated: Space,
) -> Choice {
    let mut best: Vec<(usize, SmallVec<[Rank; 8]>)> = Vec::new();
    let has_unknown = arguments.iter().any(|argument| argument.ty.is_unknown());
    for (index, signature) in candidates.filter(|(_, signature)| signature.takes(arguments.len())) {
        let pairs = arguments.iter().zip(&signature.parameters);
        let ranks = pairs.map(|(argument, parameter)| rank(*argument, *parameter, unstated));
        let Some(ranks) = ranks.collect::<Option<SmallVec<[Rank; 8]>>>() else { continue };
        let beats =
            |a: &[Rank], b: &[Rank]| !has_unknown && a != b && a.iter().zip(b).all(|(a, b)| a <= b);
        if !best.iter().any(|(_, other)| beats(other, &ranks)) {
            best.retain(|(_, other)| !beats(&ranks, other));
            best.push((index, ranks));
        }
    }
    match best[..] {
        [] => Choice::None,
        [(only, _)] => Choice::One(only),
        _ => Choice::Several(best.into_iter().map(|(index, _)| index).collect()),
    }
}

impl Signature {
    pub fn takes(&self, count: usize) -> bool {
        count == self.parameters.len() || self.variadic && count > self.parameters.len()
    }
}

pub fn rank(argument: Argument, parameter: Type, unstated: Space) -> Option<Rank> {
    use TypeKind::*;
    let from = argument.ty;
    match (from.kind, parameter.kind) {
        (Vector(..), Vector(..)) => (from.kind == parameter.kind).then_some(Rank::Exact),
        (Unknown, _) | (_, Unknown) => Some(Rank::Exact),
        (Pointer(_), Pointer(_)) if argument.is_zero => Some(Rank::Converted),
        (Pointer(from), Pointer(to)) => pointer_rank(from.get(), to.get(), unstated),
        (a, b) if a == b => Some(Rank::Exact),
        (_, Pointer(_)) => argument.is_zero.then_some(Rank::Converted),
        (Pointer(_), Scalar(self::Scalar::Bool)) => Some(Rank::Converted),
        (Block(_), Block(_)) | (Pipe(..), Pipe(..)) => Some(Rank::Exact),
        (_, Opaque(name)) => {
            let is_integer = from.scalar().is_some_and(|scalar| !scalar.is_float());
            let fits = argument.is_zero || is_integer && name.text() == "sampler_t";
            fits.then_some(Rank::Converted)
        }
        (_, Vector(..)) => from.scalar().map(|_| Rank::Splat),
        _ => Some(scalar_rank(from.scalar()?, parameter.scalar()?)),
    }
}

fn scalar_rank(from: Scalar, to: Scalar) -> Rank {
    match (from, to) {
        (Scalar::Float, Scalar::Double) => Rank::Promoted,
        _ if from.promoted() == to => Rank::Promoted,
        _ => Rank::Converted,
    }
}

fn pointer_rank(from: Type, to: Type, unstated: Space) -> Option<Rank> {
    let space = |ty: Type| {
        Some(ty.innermost().space).filter(|space| *space != Space::Unstated).unwrap_or(unstated)
    };
    let widens = space(to) == Space::Generic && space(from) != Space::Constant;
    if space(from) != space(to) && !widens {
        return None;
    }
    let integer_size =
        |ty: Type| ty.scalar().filter(|scalar| !scalar.is_float()).map(Scalar::bytes);
    let rank = if from.is_same(to) || from.is_unknown() || to.is_unknown() {
        let is_identical = from.qualifiers == to.qualifiers && space(from) == space(to);
        if is_identical { Rank::Exact } else { Rank::Qualified }
    } else if from.kind == TypeKind::Void || to.kind == TypeKind::Void {
        Rank::Converted
    } else if integer_size(from)? == integer_size(to)? {
        Rank::Dubious
    } else {
        return None;
    };
    Some(if to.qualifiers.contains(from.qualifiers) { rank } else { Rank::Dubious })
}
