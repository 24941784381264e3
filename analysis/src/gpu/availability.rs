//! Reads the generated tables, which say on which processors and standards each entry holds.

use std::ops::{BitAnd, BitOr, Sub};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Processor, processors, runtime_macro_availability};
use crate::options::Standard;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProcessorSet(u128);

impl ProcessorSet {
    /// Names and runs in table order: `cedar gfx600..gfx705`.
    pub(crate) fn parse(text: &str) -> Self {
        let index = |name: &str| {
            let found = processors().iter().position(|processor| processor.name == name);
            found.expect("the tables name only known processors")
        };
        let runs = text.split_whitespace().map(|run| run.split_once("..").unwrap_or((run, run)));
        Self(runs.map(|(first, last)| (2 << index(last)) - (1 << index(first))).sum())
    }

    pub fn all() -> Self {
        Self((1 << processors().len()) - 1)
    }

    pub fn such_that(holds: impl Fn(&Processor) -> bool) -> Self {
        Self(processors().iter().filter(|p| holds(p)).map(|p| 1 << p.index).sum())
    }

    pub fn contains(self, processor: &Processor) -> bool {
        self.0 >> processor.index & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = &'static Processor> + Clone {
        processors().iter().filter(move |processor| self.contains(processor))
    }
}

impl BitOr for ProcessorSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for ProcessorSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for ProcessorSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The processors that have something, under each standard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Availability([ProcessorSet; 5]);

impl Availability {
    /// `CL1.2: cedar..turks; CL2.0 CL3.0: gfx900`.
    fn parse(text: &str) -> Self {
        let mut availability = Self::default();
        for (standards, members) in text.split(';').filter_map(|group| group.split_once(':')) {
            let members = ProcessorSet::parse(members);
            for standard in standards.split_whitespace().filter_map(Standard::parse) {
                availability.0[standard as usize] = members;
            }
        }
        availability
    }

    pub fn from_fn(members: impl Fn(Standard) -> ProcessorSet) -> Self {
        Self(Standard::ALL.map(members))
    }

    pub fn under(&self, standard: Standard) -> ProcessorSet {
        self.0[standard as usize]
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::from_fn(|standard| self.under(standard) | other.under(standard))
    }

    /// The oldest standard under which `processor` has it.
    pub fn first_standard(&self, processor: &Processor) -> Option<Standard> {
        Standard::ALL.into_iter().find(|standard| self.under(*standard).contains(processor))
    }
}

pub(crate) struct Section {
    pub availability: Availability,
    /// The extensions that the section's heading lists.
    pub needs: &'static str,
    pub entries: &'static str,
}

pub(crate) fn sections(table: &'static str) -> impl Iterator<Item = Section> {
    table.split("\n[").skip(1).filter_map(|section| {
        let (heading, entries) = section.split_once('\n')?;
        let (availability, needs) = heading.split_once(']')?;
        Some(Section {
            availability: Availability::parse(availability),
            needs: needs.trim(),
            entries,
        })
    })
}

/// Each predefined macro's name and whole definition, grouped by where they hold.
pub(crate) fn macro_definitions() -> &'static [(Availability, Vec<(&'static str, &'static str)>)] {
    type Definitions = Vec<(Availability, Vec<(&'static str, &'static str)>)>;
    static DEFINITIONS: LazyLock<Definitions> = LazyLock::new(|| {
        let named = |line: &'static str| (line.split([' ', '(']).next().unwrap_or(line), line);
        sections(include_str!("../../data/generated/macros.txt"))
            .map(|section| (section.availability, section.entries.lines().map(named).collect()))
            .collect()
    });
    &DEFINITIONS
}

/// Where clang or the runtime predefines `name`.
pub fn macro_availability(name: &str) -> Availability {
    static BY_NAME: LazyLock<FxHashMap<&str, Availability>> = LazyLock::new(|| {
        let mut by_name = FxHashMap::from_iter(runtime_macro_availability());
        for (availability, definitions) in macro_definitions() {
            for (name, _) in definitions {
                let known = by_name.entry(*name).or_default();
                *known = known.or(availability);
            }
        }
        by_name
    });
    BY_NAME.get(name).copied().unwrap_or_default()
}

type Queries = FxHashMap<(&'static str, &'static str), Availability>;

static QUERIES: LazyLock<Queries> = LazyLock::new(|| {
    let entries = |section: Section| {
        let pairs = section.entries.lines().filter_map(|line| line.split_once(' '));
        pairs.map(move |pair| (pair, section.availability))
    };
    sections(include_str!("../../data/generated/queries.txt")).flat_map(entries).collect()
});

/// Where `__has_builtin(name)`, or another such `question`, is true. The questions `pragma` and
/// `extension` ask whether clang knows an extension that takes, or does not take, a pragma.
pub fn query(question: &str, name: &str) -> Option<Availability> {
    let queries: &FxHashMap<(&str, &str), Availability> = &QUERIES;
    queries.get(&(question, name)).copied()
}

pub(crate) fn queried_names(question: &str) -> impl Iterator<Item = &'static str> {
    QUERIES.keys().filter(move |(asked, _)| *asked == question).map(|(_, name)| *name)
}

/// The extensions and optional features that clang knows.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    queried_names("pragma").chain(queried_names("extension")).filter(|name| !name.contains("clang"))
}
