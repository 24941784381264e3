//! The names that are declared where no compiler reads: in inactive branches, and in macros' bodies.

use itertools::Itertools;

use super::FileView;
use super::meaning::{Meaning, Occurrence, READ, Role, builtin_referent};
use super::written_scopes::{Binding, binding};
use crate::text::{FileRange, Symbol, Token};
use crate::types::DeclId;

impl<'a> FileView<'a> {
    pub(super) fn binding(&self, token: &Token) -> Option<Binding> {
        binding(self.source(), token.offset..self.source().lexed().end_of(token))
    }

    pub(super) fn is_unread(&self, offset: u32) -> bool {
        self.is_inactive(offset) || self.macro_around(offset).is_some()
    }

    /// What a name would mean in text that the compiler does not read. The written scopes decide. What they
    /// do not know comes from a macro or another file.
    pub(super) fn unread_meaning(&self, token: Token, sees_locals: bool) -> Option<Occurrence<'a>> {
        let (unit, name) = (self.unit, token.symbol);
        if self.follows_dot(&token) {
            return None;
        }
        let mut macros = unit.expanded.macros.iter();
        if let Some(definition) = macros.rfind(|definition| definition.name.symbol == name) {
            return Some(Occurrence::new(token, Meaning::Macro(Some(definition)), READ));
        }
        let as_global = || {
            let decl = &unit.globals.decls[unit.globals.lookup(name, false, DeclId::MAX)?];
            Some(Meaning::Decl(decl, unit.scope(&unit.item(decl.item).head.facts)))
        };
        let found = self.binding(&token);
        let is_declared = found.as_ref().is_some_and(|it| it.declarations.contains(&token.offset));
        let as_written = |found: &Binding| {
            let mut read = found.declarations.iter().filter(|offset| !self.is_unread(**offset));
            let twin = read.find_map(|offset| Some(self.meanings_at(*offset).first()?.meaning));
            twin.or_else(|| as_global().filter(|_| found.scope.is_none()))
                .unwrap_or(Meaning::Written(found.declarations[0]))
        };
        let as_local = || {
            let (scope, locals) = self.locals_at(token.offset).filter(|_| sees_locals)?;
            let decl = locals.into_iter().find(|decl| decl.name == Some(name))?;
            Some(Meaning::Decl(decl, scope))
        };
        let is_feature = || crate::gpu::macro_availability(&name.text()) != Default::default();
        let meaning = (found.as_ref().filter(|found| found.scope.is_some()).map(as_written))
            .or_else(as_local)
            .or_else(|| found.as_ref().map(as_written))
            .or_else(as_global)
            .or_else(|| builtin_referent(name).map(Meaning::Builtin))
            .or_else(|| is_feature().then_some(Meaning::Macro(None)))?;
        Some(Occurrence::new(token, meaning, if is_declared { Role::Definition } else { READ }))
    }

    /// A variable within braces of a macro's body is one thing, though each expansion declares another.
    pub(super) fn macro_variable_at(&self, offset: u32) -> Option<Occurrence<'a>> {
        let token = self.token_at(offset).filter(Token::is_name)?;
        self.macro_around(token.offset).filter(|owner| owner.parameter(token.symbol).is_none())?;
        self.unread_meaning(token, false)
            .filter(|found| matches!(found.meaning, Meaning::Written(_)))
    }

    fn written_named(&self, name: Symbol) -> impl Iterator<Item = Token> + use<'a> {
        let (tokens, file) = (self.written_tokens().iter(), self.file);
        tokens.filter(move |token| token.symbol == name).map(move |token| Token { file, ..*token })
    }

    /// Those of the name that is first declared at `declaration`.
    pub(super) fn written_occurrences(
        &self,
        name: Symbol,
        declaration: u32,
    ) -> Vec<Occurrence<'a>> {
        let unread = self.written_named(name).filter(|token| self.is_unread(token.offset));
        let found = unread.filter_map(|token| self.unread_meaning(token, false));
        found
            .filter(|found| matches!(found.meaning, Meaning::Written(at) if at == declaration))
            .collect()
    }

    /// Fails if the written scopes do not show every use, or if the new name is taken.
    pub(super) fn check_written_rename(
        &self,
        found: &[Occurrence],
        new: Symbol,
    ) -> Result<(), String> {
        let (unit, Some(first)) = (self.unit, found.first().map(|found| found.token)) else {
            return Ok(());
        };
        let (name, place) = (first.symbol, |token: &Token| describe(&unit.display_range(token)));
        let Some(scope) = self.binding(&first).and_then(|found| found.scope) else {
            return Err(format!(
                "`{name}` is not compiled for this GPU, and other files may use it; choose a GPU or a variant that has it"
            ));
        };
        let macros = unit.expanded.macros.iter().map(|definition| definition.name);
        let rivals = self.written_named(new).filter(|token| scope.contains(&token.offset));
        if let Some(rival) = rivals.chain(macros.filter(|name| name.symbol == new)).next() {
            return Err(format!("`{new}` would clash with the one at {}", place(&rival)));
        }
        let is_found = |token: &Token| {
            token.file == self.file && found.iter().any(|own| own.token.offset == token.offset)
        };
        // A macro that the scope uses, or an argument that it is given, may name the variable too.
        let tokens = unit.expanded.tokens.entries().filter(|(_, token)| is_found(token));
        let items = tokens.filter_map(|(at, _)| unit.globals.item_at(at)).dedup().collect_vec();
        let read = items.iter().flat_map(|item| unit.occurrences_in(*item)).filter(|other| {
            let Meaning::Decl(decl, _) = other.meaning else { return false };
            other.token.symbol == new
                || is_found(unit.token(decl.item, decl.token)) && !is_found(&other.token)
        });
        let is_used =
            |name: Symbol| self.written_named(name).any(|token| scope.contains(&token.offset));
        let in_macros = unit
            .expanded
            .macros
            .iter()
            .filter(|definition| definition.parameter(name).is_none())
            .filter_map(|definition| {
                definition
                    .body
                    .iter()
                    .find(|token| token.symbol == name && !is_found(token))
                    .filter(|_| is_used(definition.name.symbol))
            });
        match read.map(|other| other.token).chain(in_macros.copied()).next() {
            Some(other) => Err(format!(
                "through a macro, the `{}` at {} may meet this one",
                other.symbol,
                place(&other)
            )),
            None => Ok(()),
        }
    }

    /// Fails if an inactive branch declares a name that compiled text then uses, since that text means one
    /// thing here and another there.
    pub(super) fn check_hiding(&self, name: Symbol) -> Result<(), String> {
        if !self.written_named(name).any(|token| self.is_inactive(token.offset)) {
            return Ok(());
        }
        let mut read = self.written_named(name).filter(|token| !self.is_unread(token.offset));
        let hidden = read.find_map(|token| {
            let found = self.binding(&token).filter(|found| found.scope.is_some())?;
            let is_hidden = found.declarations.iter().all(|offset| self.is_inactive(*offset));
            is_hidden
                .then(|| (self.range_of(&token), self.source().token_at(found.declarations[0])))
        });
        hidden.map_or(Ok(()), |(used, declared)| {
            let (used, declared) = (describe(&used), describe(&declared));
            Err(format!("the `{name}` at {used} is the one at {declared} where that is compiled, and another here"))
        })
    }
}

/// Such as `blur.cl:12`.
pub(super) fn describe(range: &FileRange) -> String {
    format!("{}:{}", range.file.name(), range.written().line().number())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::diagnostic::Edit;
    use crate::fixture::{Fixture, apply};

    fn renamed(text: &str) -> Result<String, String> {
        let fixture = Fixture::new("", text);
        let entity = fixture.view().prepare_rename(fixture.cursor)?.entity;
        let ranges = fixture.view().rename(&entity, "N")?;
        let edits = ranges.iter().unique_by(|range| range.start);
        let edits =
            edits.map(|range| Edit { range: range.clone(), text: "N".into() }).collect_vec();
        assert_eq!(fixture.view().references(&entity).len(), edits.len());
        Ok(apply(&fixture.program.main.text, &edits))
    }

    #[test]
    fn an_inactive_branch_has_its_own_scopes() {
        let text = "constant int a = 1;\n#if 0\nint f(int a) { { int a = 2; a++; } return a; }\nint g(void) { return a; }\n#endif\n";
        let at = |nth: usize| {
            let mut places =
                text.match_indices('a').filter(|(at, _)| text.as_bytes()[at - 1] == b' ');
            let at = places.nth(nth).unwrap().0;
            renamed(&format!("{}$0{}", &text[..at], &text[at..])).unwrap().replace('\n', " ")
        };
        assert_eq!(
            at(0),
            "constant int N = 1; #if 0 int f(int a) { { int a = 2; a++; } return a; } int g(void) { return N; } #endif "
        );
        assert_eq!(
            at(1),
            "constant int a = 1; #if 0 int f(int N) { { int a = 2; a++; } return N; } int g(void) { return a; } #endif "
        );
        assert_eq!(
            at(3),
            "constant int a = 1; #if 0 int f(int a) { { int N = 2; N++; } return a; } int g(void) { return a; } #endif "
        );
    }

    #[test]
    fn the_declarations_in_two_branches_are_one() {
        let text = "int f(void) {\n#if 0\nlong x = 1;\n#else\nint x = 2;\n#endif\nreturn $0x; }";
        assert_eq!(renamed(text).unwrap(), text.replace("$0", "").replace('x', "N"));
    }

    #[test]
    fn a_macro_has_variables_of_its_own() {
        let swap = "#define SWAP(a, b) do { int $0t = a; a = b; b = t; } while (0)\n";
        let text = format!("{swap}void f(int x, int y, int t) {{ SWAP(x, y); SWAP(y, x); t++; }}");
        let expected = text.replace("$0t", "N").replace("= t", "= N");
        assert_eq!(renamed(&text).unwrap(), expected);
        let meeting = format!("{swap}void f(int x, int t) {{ SWAP(x, t); }}");
        assert!(renamed(&meeting).unwrap_err().contains("may meet this one"));
    }

    #[test]
    fn a_name_that_a_branch_hides_is_left_alone() {
        let text = "int f(int $0x) { {\n#if 0\nint x = 1;\n#endif\nreturn x; } }";
        assert!(renamed(text).unwrap_err().contains("where that is compiled"));
    }
}
