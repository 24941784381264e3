//! Gathers one unit's findings, and places them in written text.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::unknown_name::UnknownName;
use super::*;
use crate::diagnostic::Note;
use crate::semantic::FaultKind;
use crate::source::Sources;
use crate::token::{FileId, Token};
use crate::unit::Unit;

pub(crate) fn diagnose(unit: &Unit, focus: &Path, sources: &dyn Sources) -> Vec<Diagnostic> {
    if settings::is_lisp(&unit.expanded.main) {
        return Vec::new();
    }
    let mut diagnostics = directives::check(unit);
    if unit.expanded.abandoned || unit.profile.options.cpp_standard.is_some() {
        diagnostics.retain(|diagnostic| diagnostic.code == directives::LIMIT.code);
        return diagnostics;
    }
    let own = unit.items_in(unit.expanded.file_id(focus).unwrap_or(FileId::MAIN)).collect_vec();
    let kernels = unit.kernels().map(|kernel| kernel.item).collect_vec();
    let checked = unit.reach(own.iter().chain(&kernels).copied(), |_| true);
    // A library's functions are all there to be called.
    let callable = own.iter().copied().filter(|_| kernels.is_empty());
    let live = unit.reach(kernels.iter().copied().chain(callable), |reference| !reference.is_dead);

    let mut unknown = Vec::new();
    let mut reported = FxHashMap::<_, GpuSet>::default();
    for (index, item) in (0..).zip(unit.globals.items.iter()) {
        let body = (item.function.is_some() && checked[index as usize]).then(|| unit.body(index));
        for part in [Some(&item.head), body].into_iter().flatten() {
            for fault in &part.facts.faults {
                match fault.kind {
                    FaultKind::Undeclared(role) => {
                        unknown.push(UnknownName {
                            item: index,
                            token: fault.range.start,
                            role,
                            facts: &part.facts,
                        });
                    }
                    _ => diagnostics.extend(syntax::describe(unit, index, fault)),
                }
            }
            for finding in
                part.findings.iter().filter(|own| !own.needs_caller || live[index as usize])
            {
                let mut diagnostic =
                    place(unit, index, finding.range, finding.rule, finding.message.clone());
                diagnostic.gpus = diagnostic.gpus & finding.gpus;
                if let Some(cause) = finding.cause {
                    let file = unit.span(index, finding.range).file;
                    let earlier =
                        reported.entry((cause, file, diagnostic.range.line())).or_default();
                    (diagnostic.gpus, *earlier) =
                        (diagnostic.gpus - *earlier, diagnostic.gpus | *earlier);
                }
                diagnostic
                    .fixes
                    .extend(finding.remedies.iter().filter_map(|remedy| remedy.fix(unit, index)));
                diagnostics.push(diagnostic);
            }
        }
    }
    unknown_name::check(unit, &unknown, &mut diagnostics);
    diagnostics.extend(recursion::check(unit, &checked));
    diagnostics.extend(extension_pragma::check(unit));
    diagnostics.extend(misspelt_macro::check(unit, sources));
    diagnostics.retain(|diagnostic| !diagnostic.gpus.is_empty());
    diagnostics
}

/// A diagnostic on tokens of an item. If a macro made them, it stands on the macro's use.
pub(super) fn place(
    unit: &Unit,
    item: u32,
    range: TokenRange,
    rule: &Rule,
    message: impl Into<Message>,
) -> Diagnostic {
    let mut diagnostic = rule.at(unit.range(item, range), unit.expanded.class, message);
    diagnostic.notes = macro_notes(unit, unit.token(item, range.start));
    diagnostic
}

/// Where `token` is in each macro that it came through, from the inside out.
fn macro_notes(unit: &Unit, token: &Token) -> Vec<Note> {
    const MOST_NOTES: usize = 6;
    let expanded = &unit.expanded;
    let chain =
        std::iter::successors(Some(token), |token| Some(&expanded.expansion_of(token)?.name));
    let note = |token: &Token| {
        let name = &expanded.definition(expanded.expansion_of(token)?.definition).name;
        let range = expanded.resolve(expanded.spelling(token).or(expanded.spelling(name))?);
        (!range.file.is_virtual())
            .then(|| Note { message: format!("in the macro `{}`", name.symbol), range })
    };
    chain.filter_map(note).take(MOST_NOTES).collect()
}
