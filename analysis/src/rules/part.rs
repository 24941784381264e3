//! Runs the rules that look at one part of an item at a time: its head, or its body.

use super::remedy::Remedy;
use super::*;
use crate::gpu::{Gpu, ProcessorSet};
use crate::program::Unit;
use crate::semantic::*;
use crate::support::{Cancellation, Cancelled, IdRange, limits};
use crate::text::{ItemPosition, ItemRange, SymbolText, Token};
use crate::types::*;

/// An item's head or body, as a rule sees it.
pub(super) struct PartView<'a> {
    pub context: Context<'a>,
    pub scope: Scope<'a>,
    pub tree: &'a Tree,
    pub item: &'a Item,
    pub tokens: &'a [Token],
    /// The tokens of this part of the item.
    pub range: ItemRange,
    /// The ids of the declarations that this part makes.
    decls: IdRange<DeclId>,
    cancellation: Cancellation<'a>,
}

pub(super) struct Findings(Vec<Finding>);

const CHECKS: [fn(&PartView, &mut Findings); 9] = [
    language_availability::check,
    builtin_availability::check,
    images::check,
    half::check,
    fma::check,
    target_builtin::check,
    work_group_size::check,
    enqueue::check,
    accidental_double::check,
];

/// The findings in an item's head, which are kept with it.
pub(super) fn head_findings<'a>(
    unit: &'a Unit,
    item: &'a Item,
    cancellation: Cancellation,
) -> Result<&'a [Finding], Cancelled> {
    item.head.memo.get_or_derive(|| {
        let end = item.function.map_or(item.extent().end, |(_, body)| body);
        let range = ItemRange { end, ..item.extent() };
        run(unit, item, &item.head.facts, &item.head_tree, range, item.decls, cancellation)
    })
}

/// The findings in a function's body, which are cached with it. Any other item has none.
pub(super) fn body_findings<'a>(
    unit: &'a Unit,
    id: ItemId,
    cancellation: Cancellation,
) -> Result<&'a [Finding], Cancelled> {
    let item = unit.item(id);
    let Some((_, start)) = item.function else { return Ok(&[]) };
    let check = |facts: &Facts, tree: &Tree| {
        let range = ItemRange { start, ..item.extent() };

        run(unit, item, facts, tree, range, facts.decl_ids(), cancellation)
    };
    unit.derive_from_body(id, check, cancellation)
}

fn run(
    unit: &Unit,
    item: &Item,
    facts: &Facts,
    tree: &Tree,
    range: ItemRange,
    decls: IdRange<DeclId>,
    cancellation: Cancellation,
) -> Result<Vec<Finding>, Cancelled> {
    let (context, scope) = (unit.context(), unit.scope(facts));
    let tokens = context.expanded.tokens.slice(item.tokens);
    let part = PartView { context, scope, tree, item, tokens, range, decls, cancellation };
    let mut findings = Findings(Vec::new());
    for check in CHECKS {
        check(&part, &mut findings);
        cancellation.check()?;
    }
    findings.0.retain(|finding| !finding.gpus.is_empty());
    findings.0.sort_by_key(|finding| finding.range.start);
    findings.0.truncate(limits::PROBLEMS);
    for finding in &mut findings.0 {
        cancellation.check()?;
        finding.remedies.iter_mut().for_each(|remedy| remedy.settle(&part));
    }
    Ok(findings.0)
}

impl<'a> PartView<'a> {
    pub fn decls(&self) -> impl Iterator<Item = &'a Decl> {
        self.decls.iter().map(|id| self.scope.decl(id))
    }

    /// Ends a rule's loop early on cancellation, after which its findings are thrown away.
    pub fn until_cancelled<I: IntoIterator>(&self, steps: I) -> impl Iterator<Item = I::Item> {
        steps.into_iter().take_while(|_| !self.cancellation.is_cancelled())
    }

    pub fn references(&self) -> &'a [Reference] {
        &self.scope.facts.references
    }

    pub fn text(&self, token: ItemPosition) -> SymbolText {
        self.tokens.get(token.index()).map(|token| token.symbol.text()).unwrap_or_default()
    }

    pub fn gpus_such_that(&self, holds: impl Fn(&Gpu) -> bool) -> GpuSet {
        self.context.gpus.iter().filter(|gpu| holds(&self.context.profile.gpus[*gpu])).collect()
    }

    pub fn gpus_outside(&self, set: ProcessorSet) -> GpuSet {
        self.gpus_such_that(|gpu| !set.contains(gpu))
    }

    pub fn is_enabled(&self, extension: &'static str, token: ItemPosition) -> bool {
        self.context.expanded.is_enabled(
            crate::text::Symbol::new(extension),
            token.in_program(self.item.tokens.start),
        )
    }

    /// Whether the name at `token` is in code that is never compiled.
    pub fn is_dead(&self, token: ItemPosition) -> bool {
        let found = self.references().binary_search_by_key(&token, |reference| reference.token);
        found.is_ok_and(|index| self.references()[index].is_dead)
    }

    /// For each variable that is set only where it is declared, its initialiser.
    pub fn single_assignments(&self) -> rustc_hash::FxHashMap<DeclId, ExprId> {
        let mut values: rustc_hash::FxHashMap<_, _> =
            self.tree.initialisers.iter().copied().collect();
        for reference in self.references() {
            let is_addressed =
                reference.token.previous().is_some_and(|before| self.text(before) == "&");
            if let Referent::Decl(id) = reference.referent
                && (reference.usage == Usage::Write || is_addressed)
            {
                values.remove(&id);
            }
        }
        values
    }
}

impl Findings {
    pub fn add(
        &mut self,
        rule: &'static Rule,
        range: ItemRange,
        gpus: GpuSet,
        message: impl Into<Message>,
    ) -> &mut Finding {
        let (message, remedies) = (message.into(), Vec::new());
        let index = self.0.len();
        self.0.push(Finding {
            rule,
            range,
            gpus,
            message,
            remedies,
            cause: None,
            needs_caller: false,
        });
        &mut self.0[index]
    }
}

impl Finding {
    pub(super) fn remedy(&mut self, remedy: Remedy) -> &mut Self {
        self.remedies.push(remedy);
        self
    }

    /// Offers to compile the code only where `condition`, a whole directive, holds.
    pub(super) fn guard(&mut self, condition: Option<String>) -> &mut Self {
        let around = self.range;
        self.remedies.extend(condition.map(|condition| Remedy::Guard { condition, around }));
        self
    }

    pub(super) fn caused_by(&mut self, cause: &'static str) -> &mut Self {
        self.cause = Some(cause);
        self
    }

    pub(super) fn if_reached(&mut self) -> &mut Self {
        self.needs_caller = true;
        self
    }
}
