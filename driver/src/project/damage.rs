//! Measures how far a program is from building, so that two sets of settings can be compared.

use itertools::Itertools;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::semantic::{Decl, DeclFlags, DeclKind};
use wavelens_analysis::text::FileId;
use wavelens_analysis::{Program, Unit};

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

/// How many names at file scope are defined again, or with another type. Only a compiler reports those.
pub fn redefinitions(unit: &Unit) -> usize {
    let is_plain = |decl: &&Decl| {
        decl.name.is_some()
            && decl.is(DeclFlags::FILE_SCOPE)
            && !decl.is(DeclFlags::OVERLOADABLE | DeclFlags::EXTERN)
    };
    let by_name = unit
        .globals
        .decls
        .iter()
        .filter(is_plain)
        .into_group_map_by(|decl| (decl.name, decl.kind == DeclKind::Tag));
    let clashes = |decls: &&Vec<&Decl>| {
        let defines = |decl: &&&Decl| match decl.kind {
            DeclKind::Function | DeclKind::Tag => decl.is(DeclFlags::DEFINITION),
            kind => kind != DeclKind::Typedef,
        };
        let typedefs = decls.iter().filter(|decl| decl.kind == DeclKind::Typedef);
        decls.iter().filter(defines).count() > 1
            || !decls.iter().map(|decl| decl.kind).all_equal()
            || typedefs.tuple_windows().any(|(first, second)| !first.ty.is_same(second.ty))
    };
    by_name.values().filter(clashes).count()
}
