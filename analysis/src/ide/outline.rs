//! The symbols that a file declares, those that macros make included.

use super::{FileView, wording};
use crate::semantic::*;
use crate::text::{FileRange, SymbolText};
use crate::types::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SymbolKind {
    Kernel,
    Function,
    Block,
    Variable,
    Constant,
    Record,
    Enum,
    Enumerator,
    Field,
    Typedef,
    Macro,
}

pub struct Outline {
    pub name: SymbolText,
    pub kind: SymbolKind,
    pub detail: String,
    pub is_definition: bool,
    pub range: FileRange,
    pub name_range: FileRange,
    pub children: Vec<Outline>,
}

impl FileView<'_> {
    pub fn outline(&self) -> Vec<Outline> {
        let (unit, expanded) = (self.unit, &self.unit.expanded);
        let mut symbols = Vec::new();
        for index in unit.items_in(self.file) {
            let (item, scope) = (unit.item(index), unit.scope(&unit.item(index).head.facts));
            let decls = || {
                item.decls
                    .iter()
                    .map(|id| scope.decl(id))
                    .filter(|decl| decl.is(DeclFlags::FILE_SCOPE))
            };
            for decl in decls().filter(|decl| decl.kind != DeclKind::Enumerator) {
                // An unnamed record is shown under its typedef; an unnamed enumeration by its members.
                let has_typedef = || {
                    decls().any(|other| {
                        other.kind == DeclKind::Typedef && other.ty.kind == decl.ty.kind
                    })
                };
                match decl.name {
                    Some(_) if decl.kind == DeclKind::Tag && !decl.is(DeclFlags::DEFINITION) => {}
                    Some(_) => symbols.push(self.symbol(decl, scope)),
                    None if has_typedef() => {}
                    None => symbols.extend(
                        decl.members
                            .iter()
                            .map(|id| scope.decl(*id))
                            .filter(|member| member.kind == DeclKind::Enumerator)
                            .map(|member| self.symbol(member, scope)),
                    ),
                }
            }
        }
        for definition in expanded
            .macros
            .iter()
            .filter(|definition| definition.name.file == self.file && !definition.is_builtin())
        {
            let name_range = unit.display_range(&definition.name);
            let end =
                definition.body.last().map_or(name_range.end, |last| unit.display_range(last).end);
            let (name, range) =
                (definition.name.symbol.text(), self.source().range(name_range.start..end));
            symbols.push(Outline {
                name,
                kind: SymbolKind::Macro,
                detail: definition.heading(),
                is_definition: true,
                range,
                name_range,
                children: Vec::new(),
            });
        }
        symbols.retain(|symbol| symbol.name_range.file.path == self.source().path);
        symbols.sort_by_key(|symbol| symbol.range.start);
        symbols
    }

    fn symbol(&self, decl: &Decl, scope: Scope) -> Outline {
        let unit = self.unit;
        let owns_members = decl.kind == DeclKind::Tag
            || decl.kind == DeclKind::Typedef
                && decl.ty.alias.is_none()
                && matches!(decl.ty.kind, TypeKind::Tagged(_, _, None));
        let kind = match (decl.kind, decl.ty.kind) {
            (_, TypeKind::Tagged(Tag::Enum, ..)) if owns_members => SymbolKind::Enum,
            _ if owns_members => SymbolKind::Record,
            (DeclKind::Function, _) if decl.is(DeclFlags::KERNEL) => SymbolKind::Kernel,
            (DeclKind::Function, _) => SymbolKind::Function,
            (DeclKind::Typedef, _) => SymbolKind::Typedef,
            (DeclKind::Field, _) => SymbolKind::Field,
            (DeclKind::Enumerator, _) => SymbolKind::Enumerator,
            _ if decl.ty.innermost().space == Space::Constant => SymbolKind::Constant,
            _ => SymbolKind::Variable,
        };
        let has_body = decl.kind == DeclKind::Function && decl.is(DeclFlags::DEFINITION);
        let whole = if has_body {
            unit.expanded.resolve(unit.item_span(decl.item))
        } else {
            unit.range(decl.item, decl.range)
        };
        let name_range = unit.name_range(decl);
        let range = if whole.contains(&name_range) { whole } else { name_range.clone() };
        let members = scope
            .record(decl.ty)
            .filter(|_| owns_members)
            .into_iter()
            .flat_map(|record| &record.members)
            .map(|id| scope.decl(*id));
        let children = members
            .filter(|member| member.name.is_some())
            .map(|member| self.symbol(member, scope))
            .filter(|child| range.contains(&child.range));
        let detail = match kind {
            SymbolKind::Kernel => "kernel".into(),
            SymbolKind::Record | SymbolKind::Enum => {
                wording::declaration(decl, scope).replace(" {...}", "")
            }
            _ => decl.ty.to_string(),
        };
        let is_definition = decl.kind != DeclKind::Function || has_body;
        Outline {
            name: decl.name_text(),
            kind,
            detail,
            is_definition,
            children: children.collect(),
            range,
            name_range,
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use itertools::Itertools;

    use crate::fixture::Fixture;

    #[test]
    fn records_nest_and_macros_make_kernels() {
        let text = "#define MAKE(n) kernel void fill_##n(void) {}\ntypedef struct { int a; } S;\nenum { A, B };\nconstant int c = 1;\nint f(int);\nMAKE(x)";
        let line = |entry: &super::Outline| {
            format!(
                "{:?} {} [{}]",
                entry.kind,
                entry.name,
                entry.children.iter().map(|child| &child.name).join(" ")
            )
        };
        expect![[r#"
            Macro MAKE []
            Record S [a]
            Enumerator A []
            Enumerator B []
            Constant c []
            Function f []
            Kernel fill_x []"#]]
        .assert_eq(&Fixture::new("", text).view().outline().iter().map(line).join("\n"));
    }
}
