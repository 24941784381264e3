//! Definitions, declarations, references and include links.

use std::path::PathBuf;

use itertools::Itertools;

use super::meaning::{Meaning, Occurrence, READ, Role};
use super::{FileView, builtin_info};
use crate::preprocess::IncludeOutcome;
use crate::program::Unit;
use crate::semantic::*;
use crate::text::{FileRange, OwnedSymbol, Symbol, Token};
use crate::types::*;

/// Something with a name, in terms that hold in every program that has it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub name: OwnedSymbol,
    pub(super) key: Key,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Key {
    /// Where its first declaration is written and spelt, and whether other files can see it.
    Decl {
        kind: DeclKind,
        site: (PathBuf, u32),
        spelling: u32,
        is_shared: bool,
    },
    /// The files that define it; none if it comes from the compiler or the options.
    Macro(Vec<PathBuf>),
    /// The offset of the macro's name.
    MacroParameter(u32),
    /// The offset of its first declaration, which no compiler reads.
    Written(u32),
    Builtin,
}

impl Entity {
    /// Whether other files may use it.
    pub fn is_shared(&self) -> bool {
        !matches!(
            self.key,
            Key::Decl { is_shared: false, .. } | Key::MacroParameter(_) | Key::Written(_)
        )
    }

    /// The files that a program must include to have this entity; empty if any program may.
    pub fn homes(&self) -> Vec<&std::path::Path> {
        match &self.key {
            Key::Decl { site, .. } => vec![&site.0],
            Key::Macro(files) => files.iter().map(PathBuf::as_path).collect(),
            _ => Vec::new(),
        }
    }
}

pub struct Found {
    pub range: FileRange,
    pub role: Role,
}

impl Unit {
    pub(super) fn entity(&self, occurrence: &Occurrence) -> Entity {
        let name = occurrence.token.symbol;
        let key = match occurrence.meaning {
            Meaning::Decl(decl, scope) => {
                let first = scope.decl(decl.first);
                let (range, token) = (self.name_range(first), self.token(first.item, first.token));
                let is_shared = decl.first < scope.facts.base && decl.kind != DeclKind::Parameter;
                Key::Decl {
                    kind: decl.kind,
                    site: (range.file.path.clone(), range.start),
                    spelling: token.offset,
                    is_shared,
                }
            }
            Meaning::Macro(_) => Key::Macro(self.macro_homes(name)),
            Meaning::MacroParameter(owner) => Key::MacroParameter(owner.name.offset),
            Meaning::Written(offset) => Key::Written(offset),
            Meaning::Builtin(_) => Key::Builtin,
        };
        Entity { name: name.into(), key }
    }

    fn macro_homes(&self, name: Symbol) -> Vec<PathBuf> {
        let definitions = self
            .expanded
            .macros
            .iter()
            .filter(|definition| definition.name.symbol == name && !definition.is_builtin());
        let files = definitions
            .map(|definition| self.expanded.source(definition.name.file))
            .filter(|source| !source.is_virtual());
        files.map(|source| source.path.clone()).unique().collect()
    }

    /// Where a name is to be seen: its own spelling, or the macro's use if it was pasted together.
    pub(super) fn display_range(&self, token: &Token) -> FileRange {
        self.expanded
            .resolve(self.expanded.spelling(token).unwrap_or_else(|| self.expanded.site(token)))
    }
}

impl<'a> FileView<'a> {
    pub fn entity_at(&self, offset: u32) -> Option<Entity> {
        self.occurrence_at(offset).map(|occurrence| self.unit.entity(&occurrence))
    }

    pub(super) fn occurrence_at(&self, offset: u32) -> Option<Occurrence<'a>> {
        self.macro_variable_at(offset).or_else(|| self.meanings_at(offset).first().copied())
    }

    /// The entity in this file's items, and in the macros that they expand.
    pub(super) fn occurrences_of(&self, entity: &Entity) -> Vec<Occurrence<'a>> {
        let (unit, name) = (self.unit, entity.name.symbol());
        match &entity.key {
            Key::MacroParameter(at) => {
                let Some(owner) = self.macro_around(*at) else { return Vec::new() };
                let declared =
                    owner.parameters.iter().flatten().map(|token| (token, Role::Definition));
                let all = declared
                    .chain(owner.body.iter().map(|token| (token, Role::Use(Usage::Read))))
                    .filter(|(token, _)| token.symbol == name);
                all.map(|(token, role)| Occurrence {
                    token: *token,
                    meaning: Meaning::MacroParameter(owner),
                    role,
                    place: None,
                    expansion: None,
                })
                .collect()
            }
            Key::Written(declaration) => self.written_occurrences(name, *declaration),
            Key::Macro(homes) => {
                let homes_here = unit.macro_homes(name);
                let is_same = homes_here.is_empty() && homes.is_empty()
                    || homes_here.iter().any(|home| homes.contains(home));
                let is_here = |token: &Token| {
                    token.symbol == name
                        && is_same
                        && (token.file == self.file || unit.expanded.site(token).file == self.file)
                };
                unit.macro_occurrences(is_here).collect()
            }
            key => {
                let items: Vec<ItemId> = match key {
                    Key::Decl { is_shared: false, site, .. } => self.items_at(site.1).collect(),
                    _ => unit.items_in(self.file).chain(unit.item_around(self.file)).collect(),
                };
                let mentions =
                    |item: &ItemId| unit.tokens(*item).iter().any(|token| token.symbol == name);
                let named = items
                    .into_iter()
                    .filter(mentions)
                    .flat_map(|item| unit.occurrences_in(item))
                    .filter(|occurrence| occurrence.token.symbol == name);
                // Working out an entity is slow, and all the uses of one declaration share it.
                let mut last: Option<(*const Decl, bool)> = None;
                let is_same = |occurrence: &Occurrence| match occurrence.meaning {
                    Meaning::Decl(decl, _) => {
                        last.insert(
                            last.filter(|(known, _)| std::ptr::eq(*known, decl))
                                .unwrap_or_else(|| (decl, unit.entity(occurrence) == *entity)),
                        )
                        .1
                    }
                    _ => *key == Key::Builtin,
                };
                named.filter(is_same).collect()
            }
        }
    }

    pub fn references(&self, entity: &Entity) -> Vec<Found> {
        let read = self.occurrences_of(entity);
        // A member that cannot be told from another is left out here, and refuses a rename.
        let unread = self.unread_occurrences(entity, &read).filter_map(Result::ok).collect_vec();
        let role =
            |token: &Token| self.unread_meaning(*token, false).map_or(READ, |found| found.role);
        let found = (read.iter().map(|occurrence| (occurrence.token, occurrence.role)))
            .chain(unread.iter().map(|token| (*token, role(token))))
            .map(|(token, role)| Found { range: self.unit.display_range(&token), role });
        found
            .filter(|place| !place.range.file.is_virtual())
            .sorted_by(|a, b| a.range.key().cmp(&b.range.key()))
            .dedup_by(|a, b| a.range == b.range)
            .collect()
    }

    pub fn definition(&self, offset: u32) -> Vec<FileRange> {
        let include = self
            .include_links()
            .into_iter()
            .find(|(range, _)| (range.start..=range.end).contains(&offset));
        let targets = self.targets(offset, |decl, scope| {
            let local = scope.facts.definitions.get(&decl.first).copied();
            let global = || {
                (decl.first < scope.facts.base)
                    .then(|| self.unit.globals.definition(decl.first))
                    .flatten()
            };
            Some(local.or_else(global).map_or(decl, |id| scope.decl(id)))
        });
        if targets.is_empty() {
            include.map(|(_, target)| target).into_iter().collect()
        } else {
            targets
        }
    }

    pub fn declaration(&self, offset: u32) -> Vec<FileRange> {
        self.targets(offset, |decl, scope| Some(scope.decl(decl.first)))
    }

    pub fn type_definition(&self, offset: u32) -> Vec<FileRange> {
        let target = |occurrence: &Occurrence<'a>| {
            let Meaning::Decl(decl, scope) = occurrence.meaning else { return None };
            let inner = |ty: &Type| {
                ty.pointee().or_else(|| Some(ty.signature()?.result)).filter(|_| ty.alias.is_none())
            };
            let ty = std::iter::successors(Some(decl.ty), inner).last()?;
            let typedef = |name: Symbol| {
                let local = scope.facts.decls.iter().rfind(|candidate| {
                    candidate.kind == DeclKind::Typedef
                        && candidate.name == Some(name)
                        && candidate.token < decl.token
                });
                local.or_else(|| {
                    Some(scope.decl(self.unit.globals.lookup(name, false, scope.facts.base)?))
                })
            };
            match (
                ty.alias
                    .and_then(typedef)
                    .filter(|alias| !std::ptr::eq(*alias, decl))
                    .or_else(|| scope.record(ty)),
                ty.element_and_width(),
            ) {
                (Some(found), _) => Some(self.unit.name_range(found)),
                (None, Some((_, 1))) if ty.alias.is_none() => None,
                _ => builtin_info::declaration(
                    self.unit,
                    OwnedSymbol::new(ty.value().to_string().rsplit(' ').next()?).symbol(),
                ),
            }
        };
        self.meanings_at(offset).iter().filter_map(target).take(1).collect()
    }

    fn targets(
        &self,
        offset: u32,
        choose: impl Fn(&'a Decl, Scope<'a>) -> Option<&'a Decl>,
    ) -> Vec<FileRange> {
        const MOST_TARGETS: usize = 20;
        let unit = self.unit;
        let target = |occurrence: &Occurrence<'a>| match occurrence.meaning {
            Meaning::Decl(decl, scope) => choose(decl, scope).map(|decl| unit.name_range(decl)),
            Meaning::Macro(definition) => {
                Some(unit.expanded.resolve(unit.expanded.spelling(&definition?.name)?))
            }
            Meaning::MacroParameter(owner) => {
                Some(unit.display_range(owner.parameter(occurrence.token.symbol)?))
            }
            Meaning::Written(offset) => Some(self.source().token_at(offset)),
            Meaning::Builtin(Referent::Swizzle | Referent::Attribute) => None,
            Meaning::Builtin(_) => builtin_info::declaration(unit, occurrence.token.symbol),
        };
        let targets = self.meanings_at(offset).iter().filter_map(target).collect_vec();
        targets.iter().unique_by(|range| range.key()).take(MOST_TARGETS).cloned().collect()
    }

    /// Each include's name, and the start of the file that it finds.
    pub fn include_links(&self) -> Vec<(FileRange, FileRange)> {
        let includes = self
            .unit
            .expanded
            .includes
            .iter()
            .filter(|include| include.name_span.file == self.file);
        includes
            .filter_map(|include| match &include.outcome {
                IncludeOutcome::Found(source) => {
                    Some((self.unit.expanded.resolve(include.name_span), source.range(0..0)))
                }
                _ => None,
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::fixture::Fixture;
    use crate::text::FileRange;

    fn places(ranges: impl IntoIterator<Item = FileRange>) -> String {
        ranges
            .into_iter()
            .map(|range| {
                format!(
                    "{}:{}:{}",
                    range.file.name(),
                    range.line().number(),
                    range.file.line_before(range.start).len()
                )
            })
            .join(" ")
    }

    fn definition(text: &str) -> String {
        let fixture = Fixture::new("", text);
        places(fixture.view().definition(fixture.cursor))
    }

    #[test]
    fn definitions_are_found_through_macros_and_includes() {
        assert_eq!(
            definition("int f(int);\nint g(void) { return $0f(1); }\nint f(int x) { return x; }"),
            "main.cl:3:4"
        );
        assert_eq!(
            definition("#define ID(x) x\nint f(int a) { { int a; } return ID($0a); }"),
            "main.cl:2:10"
        );
        assert_eq!(
            definition(
                "#include \"a.h\"\nint f(S *s) { return s->$0b; }\n//- a.h\ntypedef struct { int b; } S;"
            ),
            "a.h:1:21"
        );
        assert_eq!(definition("#include \"a$0.h\"\n//- a.h\n"), "a.h:1:0");
        assert_eq!(definition("int g(int);\n#define CALL(x) $0g(x)"), "main.cl:1:4");
        assert_eq!(
            definition("#define ARGS int gid\nint f(ARGS) { return $0gid; }"),
            "main.cl:2:6"
        );
        assert_eq!(definition("void f(void) { goto $0end; end: ; }"), "main.cl:1:25");
        assert!(definition("float f(float x) { return $0sin(x); }").starts_with("<sin>"));
    }

    #[test]
    fn type_definitions_see_through_pointers() {
        let fixture =
            Fixture::new("", "struct s { int a; };\ntypedef struct s t;\nvoid f(global t *$0p);");
        assert_eq!(places(fixture.view().type_definition(fixture.cursor)), "main.cl:2:17");
    }

    #[test]
    fn references_tell_equal_names_apart() {
        let fixture = Fixture::new(
            "",
            "struct a { int $0n; }; struct b { int n; };\n#define N(x) x.n\nint f(struct a a, struct b b) { return a.n + b.n + N(a); }",
        );
        let entity = fixture.view().entity_at(fixture.cursor).unwrap();
        assert_eq!(
            places(fixture.view().references(&entity).into_iter().map(|place| place.range)),
            "main.cl:1:15 main.cl:2:15 main.cl:3:41"
        );
    }
}
