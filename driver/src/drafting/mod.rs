//! Finds what each of a project's programs needs, by trying settings and keeping those that help.

mod candidates;
mod draft;
mod setting;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use wavelens_analysis::diagnostic::Severity;

use self::candidates::{Candidates, relative};
use self::draft::Draft;
use self::setting::{Setting, as_settings};
use crate::disk::{Files, is_opencl};
use crate::project::{Analysis, AnalysisRequest, Damage, Project, redefinitions};
use crate::settings::Layer;

const MOST_STEPS: usize = 60;
/// In a project with more programs, they are taken to be built alike, where that does no harm.
const MOST_APART: usize = 100;
/// A search that fails is the slowest. After so many, a large project's programs only get what is known.
const MOST_FAILURES: usize = 50;

pub struct Drafted {
    pub draft: Draft,
    pub tried: usize,
    /// The programs in which the analysis finds no error, without the draft and with it.
    pub clean_before: usize,
    pub clean: usize,
}

struct Drafter<'a> {
    project: &'a Project,
    root: &'a Path,
    candidates: Candidates<'a>,
}

/// A program under some settings.
struct Trial {
    settings: Vec<Setting>,
    analysis: Analysis,
    damage: Damage,
    errors: usize,
}

/// `on_progress` gets how many programs are done, and how many there are.
pub fn draft_settings(root: &Path, on_progress: impl Fn(usize, usize)) -> Drafted {
    let project = &Project::new(Files::settled(), 256 << 20);
    project.folders.write().push(root.into());
    let (tree, drafter) =
        (project.tree(root), Drafter { project, root, candidates: Candidates::new(project, root) });
    // A host's header may name a program too.
    let is_program = |path: &&PathBuf| is_opencl(path) && tree.programs_including(path).is_empty();
    let programs = tree.sources().filter(is_program).sorted().collect_vec();
    let is_large = programs.len() > MOST_APART;
    let (mut found, mut clean_before) = (Vec::<(&PathBuf, Vec<Setting>, Damage)>::new(), 0);
    // What has mended programs so far, which each next one in a large project starts from.
    let (mut carried, mut failures) = (Vec::new(), 0);
    for (done, program) in programs.iter().enumerate() {
        on_progress(done, programs.len());
        let Some(plain) = drafter.trial(program, Vec::new()) else { continue };
        clean_before += usize::from(plain.damage == Damage::NONE);
        let best = match plain.damage == Damage::NONE || plain.analysis.settings.captured.is_some()
        {
            true => plain,
            false => {
                let steps = if is_large && failures >= MOST_FAILURES { 0 } else { MOST_STEPS };
                let best = drafter.mend(plain, &carried, steps);
                failures += usize::from(best.damage != Damage::NONE);
                best
            }
        };
        let is_general =
            best.settings.iter().all(|setting| !matches!(setting, Setting::Prelude(_)));
        if is_large
            && is_general
            && best.damage == Damage::NONE
            && best.settings.starts_with(&carried)
        {
            carried.clone_from(&best.settings);
        }
        found.push((program, best.settings, best.damage));
    }

    let shared = drafter.shared(&found, carried);
    let own = |(program, settings, _): &(&PathBuf, Vec<Setting>, _)| {
        let own = settings.iter().filter(|setting| !shared.contains(setting)).cloned();
        (own.collect_vec(), relative(root, program))
    };
    let sections = found.iter().map(own).filter(|(own, _)| !own.is_empty()).into_group_map();
    let sections = sections.into_iter().sorted_by_key(|(_, programs)| programs.clone()).collect();
    let clean = found.iter().filter(|(.., damage)| *damage == Damage::NONE).count();
    Drafted { draft: Draft { shared, sections }, tried: found.len(), clean_before, clean }
}

impl Drafter<'_> {
    fn trial(&self, program: &Path, settings: Vec<Setting>) -> Option<Trial> {
        let layer = Layer { settings: Arc::new(as_settings(&settings)), folder: self.root.into() };
        let request =
            AnalysisRequest::new(program, self.project.files.read_once(program).ok()?, vec![layer]);
        let includer = Some(request.focus.path.clone());
        let analysis = self.project.analyse(&AnalysisRequest { includer, ..request });
        let found = analysis.rule_diagnostics(self.project);
        let errors = found.iter().filter(|found| found.severity == Severity::Error).count();
        Some(Trial { settings, damage: Damage::of(&analysis.program, found), errors, analysis })
    }

    /// The best that was seen, less the additions to `start` that it can do without. A step may uncover more than it mends, so
    /// the search goes on past a worse one.
    fn mend(&self, plain: Trial, start: &[Setting], steps: usize) -> Trial {
        let program = plain.analysis.program.main.path.clone();
        let (mut best, mut latest) =
            ((plain.damage, Vec::new()), self.trial(&program, start.into()));
        for step in 0..=steps {
            let Some(next) = latest else { break };
            // A guess must mend more errors than it uncovers. Anything else must uncover no more.
            let is_guessing = next.settings.iter().any(|setting| setting.guessed().is_some());
            if next.damage < best.0 && next.errors + usize::from(is_guessing) <= plain.errors {
                best = (next.damage, next.settings.clone());
            }
            latest = (step < steps).then(|| self.step(&next)).flatten();
        }
        let mut kept = self.trial(&program, best.1.clone()).unwrap_or(plain);
        for setting in best.1.iter().rev().filter(|setting| !start.contains(setting)) {
            let others = kept.settings.iter().filter(|other| *other != setting).cloned().collect();
            // A condition that is silently false would hide the kernels, and their errors with them.
            let is_no_worse = |trial: &Trial| {
                trial.damage <= kept.damage
                    && trial.errors <= kept.errors
                    && kernels(trial) >= kernels(&kept)
            };
            kept = self.trial(&program, others).filter(is_no_worse).unwrap_or(kept);
        }
        kept
    }

    /// With the best answer to the first error that has one.
    fn step(&self, from: &Trial) -> Option<Trial> {
        let Trial { settings, analysis, .. } = from;
        let best_of = |steps: Vec<Vec<Setting>>| {
            let is_new = |new: &Setting| {
                settings.iter().all(|old| {
                    old != new && (old.defined().is_none() || old.defined() != new.defined())
                })
            };
            let steps = steps.into_iter().filter(|step| step.iter().all(is_new));
            // What a prelude needs in turn goes before it, and what follows from it goes after.
            let orders = steps.flat_map(|step| {
                let is_prelude = matches!(step[0], Setting::Prelude(_));
                let first = is_prelude.then(|| [&step[..], settings].concat());
                [[settings, &step[..]].concat()].into_iter().chain(first)
            });
            let trials =
                orders.unique().filter_map(|all| self.trial(&analysis.program.main.path, all));
            let harmless = trials.filter(|trial| {
                redefinitions(trial.analysis.program.active())
                    <= redefinitions(analysis.program.active())
                    && (kernels(trial) > 0 || kernels(from) == 0)
            });
            harmless.min_by_key(|trial| trial.damage)
        };
        let errors = analysis.rule_diagnostics(self.project).iter();
        let errors = errors.filter(|found| found.severity == Severity::Error).collect_vec();
        let direct =
            errors.iter().find_map(|error| best_of(self.candidates.for_error(analysis, error)));
        let by_condition =
            || best_of(self.candidates.tested(analysis)).filter(|trial| trial.damage < from.damage);
        direct.or_else(|| errors.first().and_then(|_| by_condition()))
    }

    /// What was `carried` through a large project, if that harms no program, or else what all of them need.
    fn shared(
        &self,
        found: &[(&PathBuf, Vec<Setting>, Damage)],
        carried: Vec<Setting>,
    ) -> Vec<Setting> {
        let is_unharmed = |(program, own, damage): &(&PathBuf, Vec<Setting>, Damage)| {
            let all = carried.iter().chain(own).unique().cloned().collect();
            // A program that was not mended may now show faults that were hidden.
            self.trial(program, all)
                .is_some_and(|trial| *damage != Damage::NONE || trial.damage == Damage::NONE)
        };
        if !carried.is_empty() && found.iter().all(is_unharmed) {
            return carried;
        }
        let is_needed_by_all = |setting: &&Setting| {
            // A prelude's place among a program's others matters, and it would apply to itself.
            !matches!(setting, Setting::Prelude(_))
                && found.iter().all(|(_, own, _)| own.contains(setting))
        };
        found.iter().take(1).flat_map(|(_, own, _)| own).filter(is_needed_by_all).cloned().collect()
    }
}

fn kernels(trial: &Trial) -> usize {
    trial.analysis.program.active().kernels().count()
}
