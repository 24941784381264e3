//! Calls: which function is meant, and whether it takes that many arguments.

use itertools::Itertools;

use super::overload::{Argument, Choice, choose};
use super::parser::Parser;
use super::*;
use crate::builtins;
use crate::support::{Shared, suggest};
use crate::text::Symbol;

impl Tree {
    pub fn argument(&self, id: ExprId) -> Argument {
        Argument { ty: self[id].ty.value(), is_zero: self[id].value == Some(Constant::Integer(0)) }
    }
}

impl Parser<'_> {
    pub(super) fn call(&mut self, callee: ExprId) -> ExprId {
        let (faults, doubtful) = (self.facts.faults.len(), self.facts.doubtful.len());
        let ids = self.parenthesised(Self::arguments);
        let is_broken =
            |fault: &Fault| matches!(fault.kind, FaultKind::Syntax(_) | FaultKind::Missing(_));
        let is_whole = !self.lost
            && self.facts.doubtful.len() == doubtful
            && !self.facts.faults[faults..].iter().any(is_broken);
        let arguments = ids.iter().map(|id| self.tree.argument(*id)).collect_vec();

        let named = self.tree.without_parentheses(callee);
        let mut ty = self.tree[callee].ty.signature().map(|signature| signature.result);
        if let ExprKind::Name(name, referent) = self.tree[named].kind {
            let token = self.tree[named].range.start;
            let candidates = self.candidates(name, referent);
            let (referent, result) = self.resolve(name, referent, &candidates, &arguments);
            if is_whole
                && !candidates.is_empty()
                && !candidates.iter().any(|(_, signature)| signature.takes(ids.len()))
            {
                let kind = FaultKind::ArgumentCount {
                    callee: name,
                    expected: counts(&candidates),
                    given: ids.len(),
                };
                self.report(self.tree[named].range, kind);
            }
            self.tree.exprs[named.0 as usize].kind = ExprKind::Name(name, referent);
            if let Some(reference) = self.reference_at(token) {
                (reference.referent, reference.usage) = (referent, Usage::Call);
            }
            ty = result;
        }
        let list = self.add_list(&ids);
        let ty = ty.map_or(Type::UNKNOWN, Type::value);
        self.add(ExprKind::Call(callee, list), self.tree[callee].range.start, ty, None)
    }

    /// Each function that the name may mean, with its index among the builtin's overloads or its id.
    fn candidates(&self, name: Symbol, referent: Referent) -> Vec<(usize, Shared<Signature>)> {
        match referent {
            Referent::Decl(id) => {
                let overloads = |id: &DeclId| {
                    self.decl(*id).previous.filter(|_| self.decl(*id).is(DeclFlags::OVERLOADABLE))
                };
                let decls =
                    std::iter::successors(Some(id), overloads).unique_by(|id| self.decl(*id).first);
                // An overloadable function may join the builtins of its name, not hide them.
                let is_open =
                    self.decl(id).is(DeclFlags::OVERLOADABLE) && builtins::function(name).is_some();
                let is_open = is_open || self.decl(id).is(DeclFlags::PARTIAL);
                decls
                    .filter_map(|id| {
                        Some((id.index(), self.decl(id).ty.signature().filter(|_| !is_open)?))
                    })
                    .collect()
            }
            Referent::Function(_) => {
                let overloads = builtins::function(name)
                    .map(|function| function.overloads(self.context.is_wide()));
                overloads
                    .unwrap_or_default()
                    .iter()
                    .map(|overload| Shared::Static(&overload.signature))
                    .enumerate()
                    .collect()
            }
            Referent::TargetBuiltin => builtins::target_builtin(&name.text())
                .map(|builtin| (0, builtin.signature().into()))
                .into_iter()
                .collect(),
            _ => Vec::new(),
        }
    }

    fn resolve(
        &self,
        name: Symbol,
        referent: Referent,
        candidates: &[(usize, Shared<Signature>)],
        arguments: &[Argument],
    ) -> (Referent, Option<Type>) {
        let unstated = self.context.unstated_space(self.context.gpu());
        let result = |index: &usize| {
            candidates
                .iter()
                .find(|(candidate, _)| candidate == index)
                .map(|(_, signature)| signature.result)
        };
        let choice = match (referent, candidates) {
            (Referent::Function(_), _) => {
                let Some(function) = builtins::function(name) else { return (referent, None) };
                if function.returns_its_argument() {
                    return (
                        Referent::Function(Some(0)),
                        converted_pointer(candidates[0].1.result, arguments),
                    );
                }
                function.choose(arguments, self.context.gpu(), self.context.standard())
            }
            (Referent::TargetBuiltin, [(_, only)]) => {
                return (referent, (!only.variadic).then_some(only.result));
            }
            (Referent::Decl(id), []) if !self.decl(id).is(DeclFlags::OVERLOADABLE) => {
                return (referent, self.decl(id).ty.signature().map(|signature| signature.result));
            }
            (_, [(only, _)]) => Choice::One(*only),
            _ => choose(
                candidates.iter().map(|(index, signature)| (*index, &**signature)),
                arguments,
                unstated,
            ),
        };
        match (choice, referent) {
            (Choice::One(index), Referent::Decl(_)) => {
                (Referent::Decl(DeclId::new(index as u32)), result(&index))
            }
            (Choice::One(index), _) => (Referent::Function(Some(index as u16)), result(&index)),
            (Choice::Several(indices), _) => {
                (referent, indices.iter().map(result).all_equal_value().ok().flatten())
            }
            (Choice::None, _) => (referent, None),
        }
    }
}

/// What `to_global` and its kin give: the argument's pointer, in the space of `result`.
fn converted_pointer(result: Type, arguments: &[Argument]) -> Option<Type> {
    Some(Type { space: result.pointee()?.space, ..arguments.first()?.ty.pointee()? }.pointer_to())
}

/// "2", "2 or 3", "at least 1".
fn counts(candidates: &[(usize, Shared<Signature>)]) -> String {
    let counts = candidates
        .iter()
        .map(|(_, signature)| (signature.parameters.len(), signature.variadic))
        .sorted()
        .dedup();
    let counts = counts.take_while_inclusive(|(_, variadic)| !variadic);
    let words = counts.map(
        |(count, variadic)| if variadic { format!("at least {count}") } else { count.to_string() },
    );
    suggest::list(&words.collect_vec(), "or")
}
