//! Runs the rules over a parsed program, gathers their findings, and places them in written text.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::unknown_name::UnknownName;
use super::*;
use crate::diagnostic::{Note, merge};
use crate::program::{Program, Unit};
use crate::semantic::{FaultKind, ItemId};
use crate::support::{Cancellation, Cancelled};
use crate::text::{FileId, ItemRange, Sources, Token};

impl Program {
    /// All that the analysis can prove about the file at `focus`, and about what that reaches.
    pub fn diagnostics(
        &self,
        focus: &Path,
        sources: &dyn Sources,
        cancellation: Cancellation,
    ) -> Result<Vec<Diagnostic>, Cancelled> {
        let mut diagnostics = Vec::new();
        for unit in &self.units {
            diagnostics.extend(diagnose(unit, focus, sources, cancellation)?);
        }
        diagnostics.extend(settings::check(self));
        Ok(merge(diagnostics))
    }
}

fn diagnose(
    unit: &Unit,
    focus: &Path,
    sources: &dyn Sources,
    cancellation: Cancellation,
) -> Result<Vec<Diagnostic>, Cancelled> {
    if settings::is_lisp(&unit.expanded.main) {
        return Ok(Vec::new());
    }
    let mut diagnostics = directives::check(unit);
    if unit.expanded.abandoned || unit.profile.options.cpp_standard.is_some() {
        diagnostics.retain(|diagnostic| diagnostic.code == directives::LIMIT.code);
        return Ok(diagnostics);
    }
    let in_focus =
        unit.items_in(unit.expanded.file_id(focus).unwrap_or(FileId::MAIN)).collect_vec();
    let kernels = unit.kernels().map(|kernel| kernel.item).collect_vec();
    // Checking a body as it is reached uses the tree of its one parse, which is then dropped.
    let check = |item| {
        cancellation.check().and_then(|()| part::body_findings(unit, item, cancellation).map(drop))
    };
    let checked = unit.visit_reached(in_focus.iter().chain(&kernels).copied(), |_| true, check)?;
    // A library's functions are all there to be called.
    let callable = in_focus.iter().copied().filter(|_| kernels.is_empty());
    let roots = kernels.iter().copied().chain(callable);
    let live =
        unit.visit_reached(roots, |reference| !reference.is_dead, |_| cancellation.check())?;

    let mut unknown = Vec::new();
    let mut reported = FxHashMap::<_, GpuSet>::default();
    for (id, item) in unit.globals.items.entries() {
        // Most items are in headers, unreached and sound.
        if !checked[id] && item.head.memo.is_known_empty() && item.head.facts.faults.is_empty() {
            continue;
        }
        let head = (&item.head, part::head_findings(unit, item, cancellation)?);
        let body = match item.function.is_some() && checked[id] {
            true => Some((unit.body(id), part::body_findings(unit, id, cancellation)?)),
            false => None,
        };
        for (part, findings) in [Some(head), body].into_iter().flatten() {
            for fault in &part.facts.faults {
                cancellation.check()?;
                match fault.kind {
                    FaultKind::Undeclared(role) => {
                        unknown.push(UnknownName {
                            item: id,
                            token: fault.range.start,
                            role,
                            facts: &part.facts,
                        });
                    }
                    _ => diagnostics.extend(syntax::describe(unit, id, fault)),
                }
            }
            for finding in findings.iter().filter(|finding| !finding.needs_caller || live[id]) {
                cancellation.check()?;
                let mut diagnostic =
                    diagnostic_at(unit, id, finding.range, finding.rule, finding.message.clone());
                diagnostic.gpus = diagnostic.gpus & finding.gpus;
                if let Some(cause) = finding.cause {
                    let file = unit.span(id, finding.range).file;
                    let earlier =
                        reported.entry((cause, file, diagnostic.range.line())).or_default();
                    (diagnostic.gpus, *earlier) =
                        (diagnostic.gpus - *earlier, diagnostic.gpus | *earlier);
                }
                diagnostic
                    .fixes
                    .extend(finding.remedies.iter().filter_map(|remedy| remedy.fix(unit, id)));
                diagnostics.push(diagnostic);
            }
        }
    }
    let gaps = host_supplied::Gaps::find(unit, &mut unknown, sources);
    unknown_name::check(unit, &unknown, &mut diagnostics, cancellation)?;
    diagnostics.extend(recursion::check(unit, &checked));
    diagnostics.extend(extension_pragma::check(unit, cancellation)?);
    diagnostics.extend(misspelt_macro::check(unit, sources, cancellation)?);
    gaps.inspect(|gaps| gaps.excuse(&mut diagnostics));
    diagnostics.retain(|diagnostic| !diagnostic.gpus.is_empty());
    Ok(diagnostics)
}

/// A diagnostic on tokens of an item. If a macro made them, it stands on the macro's use.
pub(super) fn diagnostic_at(
    unit: &Unit,
    item: ItemId,
    range: ItemRange,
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
