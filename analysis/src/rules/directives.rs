//! What the preprocessor could not do.

use super::{Rule, syntax, unknown_name};
use crate::diagnostic::{Change, Diagnostic, Fix, Message, Missing, SettingChange, Severity};
use crate::preprocess::{Problem, ProblemKind};
use crate::program::Unit;
use crate::text::FileId;

pub static MISSING_INCLUDE: Rule = Rule {
    code: "missing-include",
    severity: Severity::Error,
    page: "An included file is not beside its includer or in an include folder. Since it may declare \
           anything, no unknown name is reported after it. The fixes add the folder that has the file, \
           or ignore the include if the host strips it.",
};

pub static ERROR_DIRECTIVE: Rule = Rule {
    code: "error-directive",
    severity: Severity::Error,
    page: "An `#error` is active for these GPUs.",
};

pub static LIMIT: Rule = Rule {
    code: "limit",
    severity: Severity::Error,
    page: "The program is past one of the [limits](limits.md), and is not compiled.",
};

pub(super) fn check(unit: &Unit) -> Vec<Diagnostic> {
    const MOST_MISSING: usize = 3;
    let expanded = &unit.expanded;
    let mut missing = 0;
    let describe = |problem: &Problem| {
        let mut range = expanded.resolve(problem.span);
        let mut place = String::new();
        if problem.span.file != FileId::MAIN && range.file.is_virtual() {
            place = format!(
                "in the option -D{}: ",
                range.file.line_text(range.line()).trim_start_matches("#define ")
            );
            range = expanded.main.range(0..0);
        }
        let at = |rule: &Rule, message: Message| rule.at(range, expanded.class, message);
        let is_absence = !matches!(
            problem.kind,
            ProblemKind::Malformed(_) | ProblemKind::ErrorDirective(_) | ProblemKind::Limit(_)
        );
        missing += usize::from(is_absence);
        let may_follow = missing > usize::from(is_absence);
        Some(match &problem.kind {
            ProblemKind::Limit(message) => at(&LIMIT, message.as_str().into()),
            ProblemKind::MissingInclude(name) if missing <= MOST_MISSING => {
                let message = Message::from(format!("cannot find the include `{name}`"));
                let mut diagnostic = at(
                    &MISSING_INCLUDE,
                    message.advise("add its folder with -I or in wavelens.toml"),
                );
                let title = format!("Ignore includes of `{name}` in wavelens.toml");
                diagnostic.fixes.push(Fix {
                    title,
                    change: Change::Setting(SettingChange::IgnoreInclude(name.clone())),
                });
                diagnostic.missing = Some(Missing::Include(name.clone()));
                diagnostic
            }
            ProblemKind::MissingPrelude(name) => {
                at(&MISSING_INCLUDE, format!("cannot find the prelude `{name}`").into())
            }
            _ if may_follow => return None,
            ProblemKind::MissingInclude(_) => return None,
            ProblemKind::UndefinedInInclude(name) => {
                let message = Message::from(format!(
                    "the include is computed by `{name}`, which is not defined"
                ));
                let mut diagnostic =
                    at(&unknown_name::MISSING_CONTEXT, message.advise(unknown_name::HOST_DEFINES));
                diagnostic.missing = Some(Missing::Name(name.text()));
                diagnostic
            }
            ProblemKind::Malformed(message) => {
                at(&syntax::SYNTAX, format!("{place}{message}").into())
            }
            ProblemKind::ErrorDirective(text) => {
                at(&ERROR_DIRECTIVE, format!("#error {text}").into())
            }
        })
    };
    expanded.problems.iter().filter_map(describe).collect()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_silent};

    #[test]
    fn a_missing_include_silences_what_follows() {
        check(
            "",
            "#include \"gone.h\"\n#if GONE(1)\n#endif\nkernel void k(real x) { y = x z; }",
            expect![[
                r#"1 «"gone.h"» Error missing-include: cannot find the include `gone.h`; add its folder with -I or in wavelens.toml"#
            ]],
        );
        check_silent(
            "",
            "#include \"a.h\"\nkernel void k(real x) {}\n//- a.h\ntypedef float real;",
        );
    }

    #[test]
    fn an_error_directive_names_its_gpus() {
        let text = "#ifndef cl_khr_fp64\n#error need doubles\n#endif";
        check(
            "cedar gfx900",
            text,
            expect![
                "2 «#error need doubles» Error error-directive: #error need doubles (on cedar)"
            ],
        );
        check_silent("gfx900", text);
    }

    #[test]
    fn runaway_programs_meet_a_limit() {
        let doubling: String =
            (1..40).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
        check(
            "",
            &format!("#define A0\n{doubling}A39"),
            expect!["41 «A39» Error limit: preprocessing takes more than 40000000 steps"],
        );
        check(
            "",
            "#include \"main.cl\"",
            expect![[r#"1 «"main.cl"» Error limit: includes are nested more than 200 deep"#]],
        );
        check(
            "",
            &format!("int f(void) {{ return {}1; }}", "(".repeat(2000)),
            expect!["1 «(» Error limit: the code is nested more than 256 deep"],
        );
        check(
            "",
            &format!("int f(int x) {{ return {}x; }}", "x+".repeat(100_000)),
            expect!["1 «x» Error limit: the expression chains more than 10000 operators"],
        );
    }
}
