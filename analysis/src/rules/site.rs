//! Runs the rules that look at one item at a time.

use super::remedy::Remedy;
use super::*;
use crate::gpu::{Gpu, ProcessorSet};
use crate::limits;
use crate::semantic::*;
use crate::token::Token;

/// An item's head or body, as a rule sees it.
pub(super) struct Site<'a> {
    pub context: Context<'a>,
    pub scope: Scope<'a>,
    pub tree: &'a Tree,
    pub item: &'a Item,
    pub tokens: &'a [Token],
    /// The tokens of this part of the item.
    pub part: TokenRange,
    /// The ids of the declarations that this part makes.
    decls: std::ops::Range<u32>,
}

pub(super) struct Findings(Vec<Finding>);

const CHECKS: [fn(&Site, &mut Findings); 10] = [
    language_availability::check,
    builtin_availability::check,
    images::check,
    half::check,
    fma::check,
    target_builtin::check,
    work_group_size::check,
    enqueue::check,
    barrier::check,
    accidental_double::check,
];

pub(crate) fn check_head(context: Context, globals: &Globals, item: &Item) -> Vec<Finding> {
    let length = item.function.map_or(item.tokens.end - item.tokens.start, |(_, body)| body);
    let part = TokenRange { start: 0, end: length };
    run(context, globals, item, &item.head.facts, &item.head_tree, part, item.decls.clone())
}

pub(crate) fn check_body(
    context: Context,
    globals: &Globals,
    item: &Item,
    facts: &Facts,
    tree: &Tree,
) -> Vec<Finding> {
    let end = item.tokens.end - item.tokens.start;
    let part = TokenRange { start: item.function.map_or(end, |(_, body)| body), end };
    run(
        context,
        globals,
        item,
        facts,
        tree,
        part,
        facts.base..facts.base + facts.decls.len() as u32,
    )
}

fn run(
    context: Context,
    globals: &Globals,
    item: &Item,
    facts: &Facts,
    tree: &Tree,
    part: TokenRange,
    decls: std::ops::Range<u32>,
) -> Vec<Finding> {
    let tokens = context.expanded.tokens.slice(item.tokens.start..item.tokens.end);
    let scope = Scope { globals, facts, wide: context.is_wide() };
    let site = Site { context, scope, tree, item, tokens, part, decls };
    let mut findings = Findings(Vec::new());
    CHECKS.iter().for_each(|check| check(&site, &mut findings));
    findings.0.retain(|finding| !finding.gpus.is_empty());
    findings.0.sort_by_key(|finding| finding.range.start);
    findings.0.truncate(limits::PROBLEMS);
    for finding in &mut findings.0 {
        finding.remedies.iter_mut().for_each(|remedy| remedy.settle(&site));
    }
    findings.0
}

impl<'a> Site<'a> {
    pub fn decls(&self) -> impl Iterator<Item = &'a Decl> {
        self.decls.clone().map(|id| self.scope.decl(DeclId(id)))
    }

    pub fn references(&self) -> &'a [Reference] {
        &self.scope.facts.references
    }

    pub fn text(&self, token: u32) -> &'static str {
        self.tokens.get(token as usize).map_or("", |token| token.symbol.as_str())
    }

    pub fn gpus_such_that(&self, holds: impl Fn(&Gpu) -> bool) -> GpuSet {
        let holding =
            self.context.gpus.indices().filter(|index| holds(&self.context.profile.gpus[*index]));
        holding.fold(GpuSet::NONE, |set, index| set | GpuSet::only(index))
    }

    pub fn gpus_outside(&self, set: ProcessorSet) -> GpuSet {
        self.gpus_such_that(|gpu| !set.contains(gpu))
    }

    pub fn is_enabled(&self, extension: &str, token: u32) -> bool {
        self.context
            .expanded
            .is_enabled(crate::symbol::Symbol::new(extension), self.item.tokens.start + token)
    }

    /// Whether the name at `token` is in code that is never compiled.
    pub fn is_dead(&self, token: u32) -> bool {
        let found = self.references().binary_search_by_key(&token, |reference| reference.token);
        found.is_ok_and(|index| self.references()[index].is_dead)
    }

    /// For each variable that is set only where it is declared, its initialiser.
    pub fn single_assignments(&self) -> rustc_hash::FxHashMap<DeclId, ExprId> {
        let mut values: rustc_hash::FxHashMap<_, _> =
            self.tree.initialisers.iter().copied().collect();
        for reference in self.references() {
            let is_addressed = reference.token > 0 && self.text(reference.token - 1) == "&";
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
        range: TokenRange,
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
    pub(super) fn guard(&mut self, condition: String) -> &mut Self {
        self.remedy(Remedy::Guard { condition, around: self.range })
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
