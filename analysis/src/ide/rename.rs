//! Renaming, also in macros and in branches that the active GPU leaves out. In doubt it refuses.

use itertools::Itertools;

use super::FileView;
use super::meaning::{Meaning, Occurrence};
use super::navigation::{Entity, Key};
use super::unread::describe as at;
use crate::builtins;
use crate::program::Unit;
use crate::semantic::*;
use crate::text::{
    ExpandedPosition, FileRange, ItemPosition, Symbol, Token, TokenFlags, TokenKind, lex, sym,
};

pub struct RenameTarget {
    pub entity: Entity,
    pub range: FileRange,
    pub is_kernel: bool,
}

/// What a rename comes to in one program.
#[derive(Default)]
pub struct Renamed {
    pub changed: Vec<FileRange>,
    /// Where the same name stands for something else.
    pub namesakes: Vec<FileRange>,
}

impl Unit {
    /// Renames in every file of the program, for an entity that several files may use.
    pub fn rename(&self, entity: &Entity, new_name: &str) -> Result<Renamed, String> {
        let (expanded, name) = (&self.expanded, entity.name.symbol());
        let uses = expanded.tokens.entries().filter(|(_, token)| token.symbol == name);
        let uses = uses.collect_vec();
        let items = uses.iter().filter_map(|(position, _)| self.globals.item_at(*position)).dedup();
        let macros = self.macro_occurrences(|token| token.symbol == name);
        let occurrences = items
            .flat_map(|item| self.occurrences_in(item))
            .filter(|found| found.token.symbol == name)
            .chain(macros)
            .collect_vec();

        // A file may use the name through a macro alone, or only when it is included again.
        let mentioning =
            expanded.file_ids().unique_by(|file| &expanded.source(*file).path).filter(|file| {
                expanded.source(*file).lexed().tokens.iter().any(|token| token.symbol == name)
            });
        let using = occurrences.iter().map(|found| expanded.site(&found.token).file);
        let mut changed = Vec::new();
        for file in mentioning.chain(using).unique() {
            if !expanded.source(file).is_virtual() {
                changed.extend(FileView { unit: self, file }.rename(entity, new_name)?);
            }
        }
        let is_option = |found: &Occurrence| {
            expanded.source(found.token.file).is_virtual()
                && (matches!(entity.key, Key::Macro(_)) || self.entity(found) == *entity)
        };
        if !changed.is_empty() && occurrences.iter().any(is_option) {
            let main = expanded.main.path.display();
            return Err(format!("`{name}` is also in the build options of {main}"));
        }
        let is_namesake = |found: &&Occurrence| match (found.meaning, &entity.key) {
            (Meaning::Macro(None), _) => false,
            (Meaning::Macro(_), Key::Macro(_)) => changed.is_empty(),
            _ => self.entity(found) != *entity,
        };
        let namesakes = occurrences.iter().filter(is_namesake);
        let namesakes = namesakes.map(|found| self.display_range(&found.token)).collect();
        Ok(Renamed { changed, namesakes })
    }
}

impl<'a> FileView<'a> {
    pub fn prepare_rename(&self, offset: u32) -> Result<RenameTarget, String> {
        let occurrence = self.occurrence_at(offset).ok_or("there is nothing to rename here")?;
        let (entity, name) = (self.unit.entity(&occurrence), occurrence.token.symbol);
        match &entity.key {
            Key::Builtin => Err(format!("`{name}` is built in")),
            Key::Macro(homes) if homes.is_empty() => Err(format!(
                "`{name}` comes from the compiler or the build options, not from a file"
            )),
            _ => {
                let is_kernel = matches!(occurrence.meaning, Meaning::Decl(decl, _) if decl.is(DeclFlags::KERNEL));
                Ok(RenameTarget { entity, range: self.range_of(&occurrence.token), is_kernel })
            }
        }
    }

    /// The ranges to change for this file, some of which may be in macros that other files define.
    pub fn rename(&self, entity: &Entity, new_name: &str) -> Result<Vec<FileRange>, String> {
        let (unit, name) = (self.unit, entity.name.symbol());
        let lexed = lex(new_name);
        let new = match lexed.tokens[..] {
            [token] if token.is_name() && token.symbol.text() == new_name => token.symbol,
            _ => return Err(format!("`{new_name}` is not a valid name")),
        };
        let found = self.occurrences_of(entity);
        if let Some(pasted) = found.iter().find(|occurrence| occurrence.is_pasted()) {
            return Err(format!(
                "`{name}` is pasted together by a macro at {}",
                at(&unit.display_range(&pasted.token))
            ));
        }
        match entity.key {
            _ if new == name => {}
            Key::Written(_) => self.check_written_rename(&found, new)?,
            _ => self.check_clashes(&found, new)?,
        }
        if !found.is_empty() && matches!(entity.key, Key::Decl { .. } | Key::Written(_)) {
            self.check_hiding(name)?;
        }
        let mut tokens = found.iter().map(|occurrence| occurrence.token).collect_vec();
        if matches!(entity.key, Key::Decl { .. }) && !tokens.is_empty() {
            self.check_other_meanings(entity, &tokens)?;
        }
        tokens.extend(self.unread_occurrences(entity, &found).collect::<Result<Vec<_>, _>>()?);
        Ok(tokens
            .iter()
            .map(|token| unit.display_range(token))
            .filter(|range| !range.file.is_virtual())
            .collect())
    }

    /// A name in a macro's body or argument may mean something else at another expansion.
    fn check_other_meanings(&self, entity: &Entity, tokens: &[Token]) -> Result<(), String> {
        let unit = self.unit;
        let spelt: rustc_hash::FxHashSet<_> =
            tokens.iter().map(|token| (token.file, token.offset)).collect();
        let is_spelt_there = |token: &Token| spelt.contains(&(token.file, token.offset));
        let copies = unit
            .expanded
            .tokens
            .iter()
            .zip(ExpandedPosition::FIRST.onwards())
            .filter(|(token, _)| is_spelt_there(token));
        for item in copies.filter_map(|(_, index)| unit.globals.item_at(index)).dedup() {
            if let Some(other) = unit.occurrences_in(item).find(|occurrence| {
                is_spelt_there(&occurrence.token) && unit.entity(occurrence) != *entity
            }) {
                let (name, place) = (entity.name.symbol(), at(&unit.display_range(&other.token)));
                let reason = if other.is_pasted() {
                    "is also pasted into another name"
                } else {
                    "also stands for something else"
                };
                return Err(format!("through a macro, the `{name}` at {place} {reason}"));
            }
        }
        Ok(())
    }

    fn check_clashes(&self, found: &[Occurrence<'a>], new: Symbol) -> Result<(), String> {
        let unit = self.unit;
        let clash = |token: &Token| {
            Err(format!("`{new}` would clash with the one at {}", at(&unit.display_range(token))))
        };
        let Some(first) = found.first() else { return Ok(()) };
        if let Meaning::MacroParameter(owner) = first.meaning {
            return owner
                .parameters
                .iter()
                .flatten()
                .chain(&owner.body)
                .find(|token| token.symbol == new)
                .map_or(Ok(()), clash);
        }
        if let Some(definition) =
            unit.expanded.macros.iter().find(|definition| definition.name.symbol == new)
        {
            return Err(format!(
                "`{new}` would clash with a macro of that name, from {}",
                unit.expanded.source(definition.name.file).name()
            ));
        }
        let Meaning::Decl(decl, scope) = first.meaning else {
            return unit
                .expanded
                .tokens
                .iter()
                .find(|token| token.symbol == new)
                .map_or(Ok(()), clash);
        };
        let is_rival =
            |other: &Decl| other.name == Some(new) && namespace(other.kind) == namespace(decl.kind);
        let clash_with = |other: &Decl| clash(unit.token(other.item, other.token));
        if decl.kind == DeclKind::Field {
            let mut records = unit
                .globals
                .decls
                .iter()
                .chain(&scope.facts.decls)
                .filter(|tag| tag.kind == DeclKind::Tag)
                .map(|tag| scope.fields(tag.ty));
            let siblings = records.find(|fields| fields.contains(&decl.first)).unwrap_or_default();
            return siblings
                .into_iter()
                .map(|id| scope.decl(id))
                .find(|other| is_rival(other))
                .map_or(Ok(()), clash_with);
        }
        if decl.is(DeclFlags::FILE_SCOPE) {
            if builtins::is_known(new) {
                return Err(format!("`{new}` would clash with the builtin of that name"));
            }
            unit.globals
                .decls
                .iter()
                .find(|other| other.is(DeclFlags::FILE_SCOPE) && is_rival(other))
                .map_or(Ok(()), clash_with)?;
        }
        // Within a function: nothing of the new name may be used or declared while this is in scope.
        for item in
            found.iter().filter_map(|occurrence| occurrence.place).map(|place| place.item).dedup()
        {
            let uses = found
                .iter()
                .filter_map(|occurrence| occurrence.place)
                .filter(|place| place.item == item)
                .map(|place| place.token)
                .collect_vec();
            let is_local = !decl.is(DeclFlags::FILE_SCOPE);
            for other in
                unit.occurrences_in(item).filter(|occurrence| occurrence.token.symbol == new)
            {
                let token = other.place.map_or(ItemPosition::FIRST, |place| place.token);
                let end = |declared: &Decl| {
                    if declared.kind == DeclKind::Parameter
                        && declared.scope_end
                            <= unit
                                .item(item)
                                .function
                                .map_or(ItemPosition::FIRST, |(_, body)| body)
                    {
                        ItemPosition::MAX
                    } else {
                        declared.scope_end
                    }
                };
                let collides = match other.meaning {
                    Meaning::Decl(rival, _) if !is_rival(rival) => false,
                    Meaning::Builtin(Referent::Swizzle | Referent::Attribute) => false,
                    Meaning::Decl(rival, _)
                        if !rival.is(DeclFlags::FILE_SCOPE)
                            && uses
                                .iter()
                                .any(|position| (rival.token..end(rival)).contains(position)) =>
                    {
                        true
                    }
                    _ => {
                        is_local
                            && (decl.kind == DeclKind::Label
                                || (decl.token..end(decl)).contains(&token))
                    }
                };
                if collides {
                    return clash(&other.token);
                }
            }
        }
        Ok(())
    }

    /// The entity's name in inactive branches, and in the bodies of macros that nothing expands.
    pub(super) fn unread_occurrences(
        &self,
        entity: &Entity,
        found: &[Occurrence<'a>],
    ) -> impl Iterator<Item = Result<Token, String>> {
        let (unit, name) = (self.unit, entity.name.symbol());
        let has_entity = entity.homes().iter().any(|home| unit.expanded.file_id(home).is_some());
        let here = found.iter().filter(|occurrence| occurrence.token.file == self.file);
        let here: rustc_hash::FxHashSet<u32> =
            here.map(|occurrence| occurrence.token.offset).collect();
        let read = std::cell::LazyCell::new(move || {
            let is_here = |read: &&Token| {
                read.symbol == name
                    && read.file == self.file
                    && !read.flags.contains(TokenFlags::SYNTHETIC)
            };
            unit.expanded
                .tokens
                .iter()
                .filter(is_here)
                .map(|read| read.offset)
                .collect::<rustc_hash::FxHashSet<_>>()
        });
        let tokens = self.written_tokens().iter().enumerate();
        let named = tokens.filter(move |(_, token)| {
            token.symbol == name && has_entity && !here.contains(&token.offset)
        });
        named.filter_map(move |(index, token)| {
            let token = Token { file: self.file, ..*token };
            let line = self.directive_around(index);
            let is_defined_here = matches!(line, [_, Token { symbol: sym::DEFINE, .. }, ..]);
            let is_parameter = is_defined_here
                && line
                    .get(3)
                    .is_some_and(|open| open.symbol == sym::L_PAREN && !open.follows_space())
                && {
                    line[3..]
                        .iter()
                        .take_while(|parameter| parameter.symbol != sym::R_PAREN)
                        .any(|parameter| parameter.symbol == name)
                };
            let is_read = || read.contains(&token.offset);
            let is_prose = matches!(
                line,
                [_, Token { symbol: sym::ERROR | sym::WARNING | sym::INCLUDE, .. }, ..]
            );
            if is_parameter || is_prose || !self.is_inactive(token.offset) && is_read() {
                return None;
            }
            let belongs = match entity.key {
                Key::Macro(_) => true,
                _ if !line.is_empty() && (!is_defined_here || line[2].offset == token.offset) => {
                    false
                }
                Key::Decl { kind: DeclKind::Field, .. } => {
                    return self
                        .unread_field(entity, index)
                        .map(|is_it| is_it.then_some(token))
                        .transpose();
                }
                Key::Decl { kind: DeclKind::Tag, .. } => self.follows_tag_keyword(index),
                _ => {
                    !self.follows_tag_keyword(index)
                        && self
                            .unread_meaning(token, true)
                            .is_some_and(|occurrence| unit.entity(&occurrence) == *entity)
                }
            };
            belongs.then_some(Ok(token))
        })
    }

    fn follows_tag_keyword(&self, index: usize) -> bool {
        self.written_tokens()[..index]
            .last()
            .is_some_and(|last| matches!(last.symbol, sym::STRUCT | sym::UNION | sym::ENUM))
    }

    /// The tokens of the directive that the written token at `index` is in.
    fn directive_around(&self, index: usize) -> &'a [Token] {
        let tokens = self.written_tokens();
        let start = tokens[..=index].iter().rposition(Token::starts_line).unwrap_or(0);
        let length =
            1 + tokens[start + 1..].iter().take_while(|token| !token.starts_line()).count();
        if tokens[start].symbol == sym::HASH { &tokens[start..start + length] } else { &[] }
    }

    /// Whether a name that the compiler does not read is this field.
    fn unread_field(&self, entity: &Entity, index: usize) -> Result<bool, String> {
        let (unit, tokens) = (self.unit, self.written_tokens());
        let token = Token { file: self.file, ..tokens[index] };
        let as_entity = |decl: &'a Decl, scope| {
            unit.entity(&Occurrence {
                token,
                meaning: Meaning::Decl(decl, scope),
                role: super::Role::Definition,
                place: None,
                expansion: None,
            })
        };
        let scope_of = |decl: &Decl| unit.scope(&unit.item(decl.item).head.facts);
        let mut namesakes =
            unit.globals.decls.iter().filter(|decl| {
                decl.kind == DeclKind::Field && decl.name == Some(entity.name.symbol())
            });
        if !self.follows_dot(&token) {
            // Another branch's declaration of it, within the same record.
            let is_in_record =
                |decl: &Decl| unit.item_span(decl.item).touches(self.file, token.offset);
            return Ok(namesakes
                .any(|decl| is_in_record(decl) && as_entity(decl, scope_of(decl)) == *entity));
        }
        let operand = index
            .checked_sub(2)
            .map(|at| Token { file: self.file, ..tokens[at] })
            .filter(|before| before.kind == TokenKind::Identifier);
        if let Some(Meaning::Decl(owner, scope)) = operand
            .filter(|_| self.directive_around(index).is_empty())
            .and_then(|name| self.unread_meaning(name, true))
            .map(|occurrence| occurrence.meaning)
        {
            let field = scope.field(owner.ty.pointee().unwrap_or(owner.ty), entity.name.symbol());
            return Ok(field.is_some_and(|id| as_entity(scope.decl(id), scope) == *entity));
        }
        let could_be_swizzle = swizzle::components(entity.name.text(), 16).is_ok();
        match namesakes.any(|decl| as_entity(decl, scope_of(decl)) != *entity) || could_be_swizzle {
            true => Err(format!(
                "the `{}` at {} is not compiled for this GPU, and may be a member of something else",
                entity.name.symbol(),
                at(&self.range_of(&token))
            )),
            false => Ok(true),
        }
    }
}

fn namespace(kind: DeclKind) -> Option<DeclKind> {
    matches!(kind, DeclKind::Tag | DeclKind::Field | DeclKind::Label).then_some(kind)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};
    use itertools::Itertools;

    use crate::diagnostic::Edit;
    use crate::fixture::{Fixture, apply};

    fn check(text: &str, new: &str, expected: Expect) {
        let fixture = Fixture::new("", text);
        let view = fixture.view();
        let ranges =
            view.prepare_rename(fixture.cursor).and_then(|target| view.rename(&target.entity, new));
        let edits = |ranges: Vec<_>| {
            ranges
                .into_iter()
                .map(|range| Edit { range, text: new.into() })
                .unique_by(|edit| edit.range.start)
                .collect_vec()
        };
        expected.assert_eq(&ranges.map_or_else(
            |reason| reason,
            |ranges| apply(&fixture.program.main.text, &edits(ranges)),
        ));
    }

    #[test]
    fn macros_and_inactive_branches_follow() {
        check(
            "#define TWICE(x) x + x\nint f(int $0a) {\n#if 0\n return a + s.a;\n#endif\n return TWICE(a);\n}\nint g(int a) {\n#if 0\n a;\n#endif\n}",
            "b",
            expect![[r#"
                #define TWICE(x) x + x
                int f(int b) {
                #if 0
                 return b + s.a;
                #endif
                 return TWICE(b);
                }
                int g(int a) {
                #if 0
                 a;
                #endif
                }"#]],
        );
        check(
            "int $0f(int);\n#define USED f(1)\n#define UNUSED f(2)\n#define OTHER(f) f\nint g(void) { return USED; }",
            "h",
            expect![[r#"
                int h(int);
                #define USED h(1)
                #define UNUSED h(2)
                #define OTHER(f) f
                int g(void) { return USED; }"#]],
        );
        check(
            "#ifdef A\n#define N 1\n#else\n#define $0N 2\n#endif\n#if N\nint a[N];\n#else\nint b[N];\n#endif",
            "M",
            expect![[r#"
                #ifdef A
                #define M 1
                #else
                #define M 2
                #endif
                #if M
                int a[M];
                #else
                int b[M];
                #endif"#]],
        );
        check(
            "struct a { int $0n; }; struct b { int n; };\nvoid f(struct a *a, struct b b) {\n#if 0\na->n = b.n;\n#endif\n}",
            "m",
            expect![[r#"
                struct a { int m; }; struct b { int n; };
                void f(struct a *a, struct b b) {
                #if 0
                a->m = b.n;
                #endif
                }"#]],
        );
    }

    #[test]
    fn what_cannot_be_right_is_refused() {
        check(
            "#define MAKE(n) int get_##n(void);\nMAKE(a)\nint f(void) { return $0get_a(); }",
            "b",
            expect!["`get_a` is pasted together by a macro at main.cl:2"],
        );
        check(
            "#define USE i\nint f(int $0i) { return USE; }\nint g(int i) { return USE; }",
            "j",
            expect!["through a macro, the `i` at main.cl:1 also stands for something else"],
        );
        check(
            "int f(int $0a) { int b = 1; return a + b; }",
            "b",
            expect!["`b` would clash with the one at main.cl:1"],
        );
        check(
            "constant int $0a = 1;\nint f(int b) { return a; }",
            "b",
            expect!["`b` would clash with the one at main.cl:2"],
        );
        check(
            "float f(float $0a) { return sin(a); }",
            "sin",
            expect!["`sin` would clash with the one at main.cl:1"],
        );
        check(
            "struct s { int $0a, b; };",
            "b",
            expect!["`b` would clash with the one at main.cl:1"],
        );
        check("void f(int $0a) {}", "kernel", expect!["`kernel` is not a valid name"]);
        check("float f(float a) { return $0sin(a); }", "b", expect!["`sin` is built in"]);
    }
}
