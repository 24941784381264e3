//! Turns a dry run's fault into a diagnostic that a person can check.

use itertools::Itertools;
use wavelens_analysis::anchor::{Anchor, Anchoring, Place, Places};
use wavelens_analysis::diagnostic::{Diagnostic, Message, Note, Severity};
use wavelens_analysis::gpu::GpuSet;
use wavelens_analysis::rules::compiler::CONFIGURATION;
use wavelens_analysis::rules::dry_run::*;
use wavelens_analysis::text::FileRange;
use wavelens_analysis::{Function, Unit};
use wavelens_codegen::dry_run::{Action, Actor, Coverage, Fault, Gap, Memory, Problem};
use wavelens_codegen::isa::Location;

use crate::pipeline::examined::{Found, Race};
use crate::project::Analysis;

pub struct Witnesses<'a> {
    analysis: &'a Analysis,
    anchoring: Anchoring<'a>,
    places: Places<'a>,
    gpus: GpuSet,
}

/// An access or a call, in the source.
struct Placed {
    name: String,
    action: Action,
    /// The access, and then each call that led to it.
    calls: Vec<Place>,
    /// The first of those that lies in the focus, or else the access.
    range: FileRange,
}

fn verb(action: Action) -> &'static str {
    match action {
        Action::Read => "reads",
        Action::Write => "writes",
        Action::AtomicRead => "atomically reads",
        Action::AtomicUpdate | Action::CompareExchange => "atomically updates",
        Action::Call => "calls",
    }
}

/// Such as "line 5", with the file if that is not the one of `from`.
pub fn line_name(range: &FileRange, from: &FileRange) -> String {
    let file = if range.file.path == from.file.path {
        String::new()
    } else {
        format!(" of {}", range.file.name())
    };
    format!("line {}{file}", range.line().number())
}

impl<'a> Witnesses<'a> {
    pub fn new(analysis: &'a Analysis, unit: &'a Unit, gpus: GpuSet) -> Self {
        Self { analysis, anchoring: Anchoring::new(unit), places: Places::new(unit), gpus }
    }

    fn anchor(&mut self, at: &Location) -> Option<Anchor> {
        self.anchoring.at(at.file.as_ref(), at.line, at.column, &|_| true)
    }

    fn is_in_focus(&self, place: Place) -> bool {
        self.places.range(place).file.path == self.analysis.focus.path
    }

    pub fn anchored(&mut self, coverage: Coverage) -> Coverage<Option<Anchor>> {
        coverage.map(|calls| {
            let anchors = calls.iter().filter_map(|at| self.anchor(at)).collect_vec();
            let is_in_focus = |anchor: &&Anchor| {
                self.places.find(**anchor).is_some_and(|place| self.is_in_focus(place))
            };
            anchors.iter().find(is_in_focus).or(anchors.first()).copied()
        })
    }

    pub fn place(&mut self, calls: &[Location]) -> (Vec<Place>, FileRange) {
        let anchors = calls.iter().filter_map(|at| self.anchor(at)).collect_vec();
        let calls = anchors.into_iter().filter_map(|anchor| self.places.find(anchor)).collect_vec();
        let shown = calls.iter().find(|place| self.is_in_focus(**place)).or(calls.first());
        let range = shown.map_or_else(
            || self.analysis.program.start(),
            |place| self.places.unit.access_at(*place),
        );
        (calls, range)
    }

    fn placed(&mut self, actor: Actor) -> Placed {
        let (calls, range) = self.place(&actor.place);
        Placed { name: actor.name, action: actor.action, calls, range }
    }

    /// The rest of its chain of calls.
    fn notes(&self, actor: &Placed) -> Vec<Note> {
        let ranges = actor.calls.iter().map(|place| self.places.unit.access_at(*place)).enumerate();
        let note = |(depth, range)| match depth {
            0 => Note { message: format!("{} {} it here", actor.name, verb(actor.action)), range },
            _ => Note { message: format!("{} gets there through this call", actor.name), range },
        };
        ranges.filter(|(_, range)| *range != actor.range).map(note).take(8).collect()
    }

    pub fn found(&mut self, kernel: &str, fault: Fault) -> Found {
        let (mut actor, mut notes, mut race) = (self.placed(fault.actor), Vec::new(), None);
        let (name, mut is_hint) = (actor.name.clone(), false);
        let (rule, mut text) = match fault.problem {
            Problem::Race { element, memory, earlier, gap } => {
                let mut other = self.placed(earlier);
                let flag = if memory == Memory::Local {
                    "CLK_LOCAL_MEM_FENCE"
                } else {
                    "CLK_GLOBAL_MEM_FENCE"
                };
                let barrier =
                    if let Gap::NoFence(calls) = &gap { Some(self.place(calls).1) } else { None };
                if !matches!(gap, Gap::OtherGroup | Gap::NoWait) {
                    race = Some(Race {
                        flag,
                        barrier: barrier.clone(),
                        statements: self.between(&other, &actor),
                        statements_back: self.between(&actor, &other),
                    });
                }
                let order = |placed: &Placed| {
                    (placed.range.file.path == self.analysis.focus.path, placed.range.start)
                };
                if order(&other) > order(&actor) {
                    std::mem::swap(&mut actor, &mut other);
                }
                let gap = match (gap, &barrier) {
                    (_, Some(barrier)) => format!(
                        "and the barrier on {} lacks {flag}",
                        line_name(barrier, &actor.range)
                    ),
                    (Gap::OtherGroup, _) => "and nothing orders two work-groups".into(),
                    (Gap::NoWait, _) => "with no `wait_group_events` between".into(),
                    _ => "with no barrier between".into(),
                };
                let [own, theirs] = [actor.action, other.action].map(verb);
                let line = line_name(&other.range, &actor.range);
                notes.push(Note {
                    message: format!("{} {theirs} `{element}` here", other.name),
                    range: other.range.clone(),
                });
                notes.extend(self.notes(&other));
                notes.extend(
                    barrier
                        .map(|range| Note { message: format!("this barrier lacks {flag}"), range }),
                );
                (
                    &DATA_RACE,
                    format!(
                        "{} {own} `{element}`, which {} {theirs} on {line}, {gap}",
                        actor.name, other.name
                    ),
                )
            }
            Problem::OutOfBounds { element, extent } => (
                &OUT_OF_BOUNDS,
                format!("{name} {} `{element}`, which is outside {extent}", verb(actor.action)),
            ),
            Problem::Uninitialised { element } => (
                &UNINITIALISED_LOCAL,
                format!("{name} reads `{element}`, which nothing has written"),
            ),
            Problem::Divergence { function, absent, is_certain } => {
                is_hint = !is_certain;
                let unless = if is_hint {
                    ", unless the host's arguments keep whole work-groups together"
                } else {
                    ""
                };
                (
                    &DIVERGENT_BARRIER,
                    format!("{name} reaches `{function}` here, and {absent} does not{unless}"),
                )
            }
            Problem::Disagreement { function, other } => (
                &DIVERGENT_BARRIER,
                format!("{name} and {other} pass `{function}` different arguments"),
            ),
            Problem::MissingLane { lane } => {
                (&WAVE_SIZE, format!("{name} reads lane {lane} of its wave"))
            }
        };
        if fault.needs_wave64 {
            text += ", which takes waves of 64, not 32";
        }
        notes.splice(0..0, self.notes(&actor));
        let message =
            Message::from(text).advise(format!("seen in `{kernel}` with {}", fault.launch));
        let mut diagnostic =
            if fault.needs_wave64 { &WAVE_SIZE } else { rule }.at(actor.range, self.gpus, message);
        diagnostic.notes = notes;
        diagnostic.severity = if is_hint { Severity::Hint } else { diagnostic.severity };
        Found { diagnostic, kernel: kernel.into(), race }
    }

    /// The statements in the focus that start after one access and before the other.
    fn between(&self, first: &Placed, second: &Placed) -> Vec<FileRange> {
        let calls = second.calls.iter().rev().filter(|place| self.is_in_focus(**place));
        let statements = calls.flat_map(|place| self.places.unit.statements_around(*place));
        let first = first.calls.iter().map(|place| self.places.range(*place)).collect_vec();
        let holds_first =
            |statement: &FileRange| first.iter().any(|first| statement.contains(first));
        // One that holds both can only part two rounds of a loop, so the innermost is the likeliest.
        let (both, apart): (Vec<_>, Vec<_>) = statements.partition(holds_first);
        apart.into_iter().chain(both.into_iter().rev()).collect()
    }
}

/// A warning for each name in a kernel's own `arguments` that is none of its parameters.
pub fn unknown_arguments(
    analysis: &Analysis,
    unit: &Unit,
    kernel: Function,
    gpus: GpuSet,
) -> Vec<Found> {
    let name = kernel.decl.name_text();
    let is_parameter = |given: &str| {
        kernel.decl.members.iter().any(|id| unit.globals.decls[*id].name_text() == given)
    };
    let warning = |given: &String| {
        let text = format!(
            "`arguments` gives `{name}` a value for `{given}`, which is none of its parameters"
        );
        let diagnostic = Diagnostic {
            severity: Severity::Warning,
            ..CONFIGURATION.at(unit.name_range(kernel.decl), gpus, text)
        };
        Found { diagnostic, kernel: String::new(), race: None }
    };
    analysis
        .settings
        .arguments_of(&name)
        .filter(|given| !is_parameter(given))
        .map(warning)
        .collect()
}
