//! Names that nothing declares: a slip of the hand, or context that only the host program has.

use itertools::Itertools;

use super::remedy::{Remedy, suggest_spelling, written};
use super::report::diagnostic_at;
use super::{Rule, availability, syntax};
use crate::builtins;
use crate::diagnostic::{Change, Diagnostic, Fix, Message, Missing, Note, SettingChange, Severity};
use crate::gpu::macro_availability;
use crate::program::Unit;
use crate::semantic::{DeclKind, Facts, ItemId, NameRole};
use crate::support::{Cancellation, Cancelled, suggest};
use crate::text::{FileId, ItemPosition, ItemRange, Span, Symbol, SymbolText, keywords, sym};

pub static UNDECLARED_NAME: Rule = Rule {
    code: "undeclared-name",
    severity: Severity::Error,
    page: "Nothing in sight declares this name. A variable is reported once in each function, and a \
           type, function or macro once in the program. The fixes change it to a similar name, define \
           it in wavelens.toml, or add the file that declares it as a prelude.",
};

pub static MISSING_CONTEXT: Rule = Rule {
    code: "missing-context",
    severity: Severity::Error,
    page: "The file needs macros or other files that its host program supplies. This stands for all \
           the unknown names that follow from that. [`wavelens capture`](capture.md) records what the \
           host supplies, and `wavelens init` guesses a [wavelens.toml](configuration.md).",
};

pub(super) const HOST_DEFINES: &str = "if the host program defines it, add it to wavelens.toml";

/// More unknown types, functions and macros than this are one fault.
const MOST_APART: usize = 3;

pub(super) struct UnknownName<'a> {
    pub item: ItemId,
    pub token: ItemPosition,
    pub role: NameRole,
    pub facts: &'a Facts,
}

pub(super) fn check(
    unit: &Unit,
    uses: &[UnknownName],
    diagnostics: &mut Vec<Diagnostic>,
    cancellation: Cancellation,
) -> Result<(), Cancelled> {
    let name = |unknown: &UnknownName| unit.token(unknown.item, unknown.token).symbol;
    let is_shared = |unknown: &UnknownName| {
        unknown.role != NameRole::Value || looks_like_macro(&name(unknown).text())
    };
    let mut faults = Vec::new();
    let groups = uses.iter().into_group_map_by(|unknown| {
        (name(unknown), (!is_shared(unknown)).then_some(unknown.item))
    });
    for group in groups.into_values().sorted_by_key(|group| (group[0].item, group[0].token)) {
        cancellation.check()?;
        let text = name(group[0]).text();
        // Another compiler has builtins that the tables lack, and reports those that it lacks itself.
        if text.starts_with("__builtin_") && !unit.profile.facts.is_empty() {
            continue;
        }
        let at = |unknown: &UnknownName, rule, message| {
            diagnostic_at(unit, unknown.item, ItemRange::at(unknown.token), rule, message)
        };
        let elsewhere = macro_availability(&text);
        let lacks = availability::lacks(
            &unit.context(),
            &format!("`{text}`"),
            &elsewhere,
            availability::extension_behind(&text),
        );
        if elsewhere == Default::default() || lacks.is_empty() {
            faults.push(group);
            continue;
        }
        for (unknown, lack) in group.iter().cartesian_product(&lacks) {
            let mut diagnostic = at(unknown, lack.rule, lack.message.clone());
            diagnostic.gpus = diagnostic.gpus & lack.gpus;
            diagnostic
                .fixes
                .extend(lack.standard.and_then(|to| Remedy::Standard(to).fix(unit, unknown.item)));
            diagnostics.push(diagnostic);
        }
    }

    let names = faults.iter().map(|group| name(group[0])).unique().collect_vec();
    let shared = faults.iter().filter(|group| is_shared(group[0])).count();
    let guard = (shared > 0).then(|| guard_of_skipped_include(unit)).flatten();
    if shared > MOST_APART
        || names.len() > MOST_APART && shared > 1
        || guard.is_some() && names.len() > 1
    {
        // With its types and macros unknown, the rest of the text cannot be judged either.
        diagnostics.retain(|diagnostic| {
            diagnostic.code != syntax::SYNTAX.code
                && !names.iter().any(|name| asks_for(diagnostic, &name.text()))
        });
        diagnostics.push(missing_context(unit, faults[0][0], &names, guard));
        return Ok(());
    }
    for group in faults.iter().take(crate::support::limits::PROBLEMS) {
        cancellation.check()?;
        let text = name(group[0]).text();
        match diagnostics.iter_mut().find(|diagnostic| asks_for(diagnostic, &text)) {
            Some(error) => {
                error.fixes.push(define_fix(&text));
                error.missing = Some(Missing::Name(text));
            }
            None => diagnostics.push(undeclared(unit, group)),
        }
    }
    Ok(())
}

/// Whether this is an `#error` that already says that the macro `name` is missing.
fn asks_for(diagnostic: &Diagnostic, name: &str) -> bool {
    let mut words = diagnostic.message.fault.split(|c: char| !c.is_alphanumeric() && c != '_');
    diagnostic.code == super::directives::ERROR_DIRECTIVE.code
        && looks_like_macro(name)
        && words.any(|word| word == name)
}

pub fn looks_like_macro(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase() || first == '_')
        && !name.contains(char::is_lowercase)
}

pub(super) fn define_fix(name: &str) -> Fix {
    Fix {
        title: format!("Define `{name}` in wavelens.toml"),
        change: Change::Setting(SettingChange::Define(name.into())),
    }
}

fn undeclared(unit: &Unit, uses: &[&UnknownName]) -> Diagnostic {
    const MOST_NOTES: usize = 5;
    let first = uses[0];
    let name = unit.token(first.item, first.token).symbol.text();
    let message = match first.role {
        NameRole::Type => format!("unknown type or undeclared macro `{name}`"),
        NameRole::Function => format!("undeclared function `{name}`"),
        NameRole::Value => format!("undeclared name `{name}`"),
    };
    let mut diagnostic =
        diagnostic_at(unit, first.item, ItemRange::at(first.token), &UNDECLARED_NAME, message);
    let candidates = candidates(unit, first);
    let nearest = suggest::nearest(&name, candidates.iter().map(|name| &**name));
    suggest_spelling(&mut diagnostic, &nearest, written(unit, first.item, first.token));
    if looks_like_macro(&name) || first.role == NameRole::Type {
        diagnostic.fixes.push(define_fix(&name));
        if nearest.is_empty() {
            diagnostic.message.advice = HOST_DEFINES.into();
        }
    }
    let note = |unknown: &&UnknownName| Note {
        message: "also used here".into(),
        range: unit.range(unknown.item, ItemRange::at(unknown.token)),
    };
    diagnostic.notes.extend(uses[1..].iter().take(MOST_NOTES).map(note));
    diagnostic.missing = Some(Missing::Name(name));
    diagnostic
}

pub(super) fn has_near_name(unit: &Unit, unknown: &UnknownName) -> bool {
    let (name, candidates) =
        (unit.token(unknown.item, unknown.token).symbol.text(), candidates(unit, unknown));
    !suggest::nearest(&name, candidates.iter().map(|name| &**name)).is_empty()
}

/// The names in sight that could stand where the unknown one does, the nearest scope first.
fn candidates(unit: &Unit, at: &UnknownName) -> Vec<SymbolText> {
    let scope = unit.scope(at.facts);
    let parameters =
        unit.function(at.item).map(|function| &function.decl.members[..]).unwrap_or_default();
    let locals =
        at.facts.decls.iter().rev().filter(|decl| (decl.token..decl.scope_end).contains(&at.token));
    let unknown = unit.token(at.item, at.token).symbol.text();
    let is_close = suggest::may_be_near(&unknown);
    let globals = unit.globals.visible(at.facts.base, false, |name| is_close(&&*name.text()));
    let outer = parameters.iter().copied().chain(globals.sorted());
    let fits = |kind: DeclKind| match at.role {
        NameRole::Type => kind == DeclKind::Typedef,
        NameRole::Function => matches!(kind, DeclKind::Function),
        NameRole::Value => {
            matches!(kind, DeclKind::Variable | DeclKind::Parameter | DeclKind::Enumerator)
        }
    };
    let mut names = locals
        .chain(outer.map(|id| scope.decl(id)))
        .filter(|decl| fits(decl.kind))
        .filter_map(|decl| decl.name)
        .collect_vec();
    let declared = names.len();
    names.extend(unit.expanded.macros.iter().map(|definition| definition.name.symbol));
    match at.role {
        NameRole::Type => {
            names.extend(builtins::named_types().map(|builtin| builtin.name).chain(keywords()))
        }
        NameRole::Function => names.extend(builtins::functions().map(|function| function.name)),
        NameRole::Value => names.extend(builtins::constants().map(|(name, _)| name)),
    }
    let mut names = names.into_iter().map(Symbol::text);
    let mut close = names.by_ref().take(declared).collect_vec();
    close.extend(names.filter(|name| is_close(&&**name)).sorted_unstable());
    if unknown.starts_with("__builtin") {
        close.extend(builtins::target_builtins().iter().map(|builtin| builtin.name.into()));
    }
    close
}

/// The undefined macro that made the main file skip its includes, as hashcat's `KERNEL_STATIC` does.
fn guard_of_skipped_include(unit: &Unit) -> Option<(Symbol, Span)> {
    let expanded = &unit.expanded;
    if expanded.includes.iter().any(|include| include.directive.file == FileId::MAIN) {
        return None;
    }
    let tokens = &expanded.main.lexed().tokens;
    expanded.inactive.iter().filter(|skipped| skipped.file == FileId::MAIN).find_map(|skipped| {
        let (before, after) =
            tokens.split_at(tokens.partition_point(|token| token.offset < skipped.start));
        let mut inside = after.windows(2).take_while(|pair| pair[0].offset < skipped.end);
        let includes =
            inside.any(|pair| (pair[0].symbol, pair[1].symbol) == (sym::HASH, sym::INCLUDE));
        let [.., directive, name] = before else { return None };
        let is_guard = includes
            && matches!(directive.symbol, sym::IFDEF | sym::DEFINED)
            && !name.symbol.text().starts_with('_');
        is_guard.then(|| (name.symbol, expanded.site(name)))
    })
}

fn missing_context(
    unit: &Unit,
    first: &UnknownName,
    names: &[Symbol],
    guard: Option<(Symbol, Span)>,
) -> Diagnostic {
    const MOST_NAMED: usize = 5;
    let mut listed = names.iter().take(MOST_NAMED).map(|name| format!("`{name}`")).collect_vec();
    listed.extend((names.len() > MOST_NAMED).then(|| format!("{} more", names.len() - MOST_NAMED)));
    let listed = suggest::list(&listed, "and");
    let advice =
        "`wavelens capture` records what the host program supplies, and `wavelens init` guesses it";
    let (cause, mut diagnostic) = match guard {
        Some((name, span)) => {
            let message = Message::from(format!(
                "`{name}` is not defined, so the includes are skipped, and {listed} are undeclared"
            ));
            (
                name,
                MISSING_CONTEXT.at(
                    unit.expanded.resolve(span),
                    unit.expanded.class,
                    message.advise(advice),
                ),
            )
        }
        None => {
            let message = Message::from(format!("{listed} are undeclared")).advise(advice);
            (
                names[0],
                diagnostic_at(
                    unit,
                    first.item,
                    ItemRange::at(first.token),
                    &MISSING_CONTEXT,
                    message,
                ),
            )
        }
    };
    let macros = names
        .iter()
        .filter(|name| guard.is_none() && looks_like_macro(&name.text()))
        .take(MOST_NAMED);
    diagnostic.fixes.extend(
        guard.iter().map(|(name, _)| name).chain(macros).map(|name| define_fix(&name.text())),
    );
    diagnostic.missing = Some(Missing::Name(cause.text()));
    diagnostic
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_fix, check_silent};

    #[test]
    fn slips_get_a_suggestion() {
        check(
            "",
            "kernel void k(int width) {\n flaot x = widht;\n x = get_globl_id(0) + widht;\n}",
            expect![[r#"
                2 «flaot» Error undeclared-name: unknown type or undeclared macro `flaot`; did you mean `float`?
                2 «widht» Error undeclared-name: undeclared name `widht`; did you mean `width`?
                3 «get_globl_id» Error undeclared-name: undeclared function `get_globl_id`; did you mean `get_global_id`?"#]],
        );
        check_fix(
            "",
            "int f(int width) { return widht; }",
            "width",
            expect!["int f(int width) { return width; }"],
        );
    }

    #[test]
    fn a_macro_from_the_host_is_reported_once() {
        let text =
            "void f(global int *a) { a[0] = WIDTH; }\nvoid g(global int *a) { a[WIDTH] = 1; }";
        check(
            "",
            text,
            expect![
                "1 «WIDTH» Error undeclared-name: undeclared name `WIDTH`; if the host program defines it, add it to wavelens.toml"
            ],
        );
        check_silent("-DWIDTH=4", text);
    }

    #[test]
    fn skipped_includes_are_one_fault() {
        let text = "#ifdef STATIC\n#include \"types.h\"\n#endif\nKERNEL void k(ATTRIBUTES()) { u32 x = gid; }
            //- types.h\n#define KERNEL kernel\n#define ATTRIBUTES() int gid\ntypedef uint u32;";
        check(
            "",
            text,
            expect![
                "1 «STATIC» Error missing-context: `STATIC` is not defined, so the includes are skipped, and `KERNEL` and `ATTRIBUTES` are undeclared; `wavelens capture` records what the host program supplies, and `wavelens init` guesses it"
            ],
        );
        check_silent("-DSTATIC", text);
    }

    #[test]
    fn scopes_end_and_later_declarations_do_not_count() {
        check(
            "",
            "void f(void) { { int inner; } inner = later; }\nconstant int later = 1;",
            expect![[r#"
                1 «inner» Error undeclared-name: undeclared name `inner`
                1 «later» Error undeclared-name: undeclared name `later`"#]],
        );
    }

    #[test]
    fn a_predefined_macro_says_where_it_exists() {
        check(
            "cedar gfx900",
            "void f(long x) { as_double(x); CLK_NULL_QUEUE; }",
            expect![[r#"
            1 «as_double» Error missing-extension: `as_double` needs cl_khr_fp64, which cedar lacks
            1 «CLK_NULL_QUEUE» Error needs-standard: `CLK_NULL_QUEUE` needs CL2.0, but the standard is CL1.2; build with -cl-std=CL2.0"#]],
        );
    }
}
