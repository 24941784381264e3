//! Measures how far a program is from building, so that two sets of settings can be compared.

use wavelens_analysis::Program;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::text::FileId;

/// Less is better. Diagnostics alone would not do, since one may stand for any number of unknown names.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Damage {
    /// A missing include hides the errors after it.
    lacks_include: bool,
    faults: usize,
}

impl Damage {
    pub const NONE: Self = Self { lacks_include: false, faults: 0 };

    pub fn of(program: &Program, diagnostics: &[Diagnostic]) -> Self {
        let errors = diagnostics.iter().filter(|found| found.severity == Severity::Error).count();
        if errors == 0 {
            return Self::NONE;
        }
        let unit = program.active();
        let in_heads = unit.globals.items.iter().map(|item| item.head.facts.faults.len());
        let bodies = unit.items_in(FileId::MAIN).flat_map(|item| unit.facts(item).skip(1));
        let in_bodies = bodies.map(|facts| facts.faults.len());
        Self {
            lacks_include: diagnostics.iter().any(|found| found.code == "missing-include"),
            faults: errors + in_heads.chain(in_bodies).sum::<usize>(),
        }
    }
}
