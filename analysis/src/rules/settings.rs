//! Faults in how a file is built, not in its text.

use super::Rule;
use crate::diagnostic::{Diagnostic, Message, Severity};
use crate::options::Standard;
use crate::program::{Program, Unit};
use crate::text::SourceFile;

pub static BUILD_OPTION: Rule = Rule {
    code: "build-option",
    severity: Severity::Warning,
    page: "A build option was left out, because it is not on the [allow-list](configuration.md#build-options) \
           or is malformed.",
};

pub static RUNTIME_STANDARD: Rule = Rule {
    code: "runtime-standard",
    severity: Severity::Info,
    page: "clang takes this `-cl-std`, but ROCm's OpenCL runtime takes only CL1.0 to CL2.0.",
};

pub static NOT_OPENCL: Rule = Rule {
    code: "not-opencl",
    severity: Severity::Info,
    page: "The file looks like Common Lisp, which also uses `.cl`, and is left alone.",
};

/// No C file opens with a form, a Lisp comment or a reader macro.
pub fn is_lisp(file: &SourceFile) -> bool {
    let text = file.text.trim_start();
    let opens_form =
        text.strip_prefix('(').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    opens_form || [";;", "; ", "#|", "#+", "#-"].iter().any(|start| text.starts_with(start))
}

pub(super) fn check(program: &Program) -> Vec<Diagnostic> {
    let gpus = &program.profile.gpus;
    if is_lisp(&program.main) {
        return vec![NOT_OPENCL.at(
            program.start(),
            gpus.all(),
            "this looks like Common Lisp, not OpenCL C, so it is not checked",
        )];
    }
    let of_unit = |unit| check_options(program, unit);
    crate::diagnostic::merge(program.units.iter().flat_map(of_unit))
}

fn check_options(program: &Program, unit: &Unit) -> Vec<Diagnostic> {
    let (gpus, options) = (&unit.profile.gpus, &unit.profile.options);
    let refusal = |(option, reason): &(String, &str)| {
        BUILD_OPTION.at(
            program.start(),
            unit.expanded.class,
            format!("the option `{option}` is left out: {reason}"),
        )
    };
    let mut diagnostics: Vec<Diagnostic> = options.refused.iter().map(refusal).collect();
    let on_rocm = gpus.such_that(|gpu| gpu.is_amdgcn()) & unit.expanded.class;
    if options.standard > Standard::Cl20 && options.cpp_standard.is_none() && !on_rocm.is_empty() {
        let message = Message::from(format!(
            "ROCm's OpenCL runtime does not take -cl-std={}",
            options.standard
        ));
        diagnostics.push(RUNTIME_STANDARD.at(
            program.start(),
            on_rocm,
            message.advise("CL2.0 is the newest that it builds"),
        ));
    }
    diagnostics
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture::{check, check_silent};

    #[test]
    fn settings_are_reported_on_the_first_token() {
        check(
            "-cl-std=CL3.0 -fplugin=x.so",
            "// k\nkernel void k(void) {}",
            expect![[r#"
            2 «kernel» Warning build-option: the option `-fplugin=x.so` is left out: it is not one of the build options that Wavelens passes to a compiler
            2 «kernel» Info runtime-standard: ROCm's OpenCL runtime does not take -cl-std=CL3.0; CL2.0 is the newest that it builds"#]],
        );
        check_silent("-cl-std=CL2.0 -cl-mad-enable", "kernel void k(void) {}");
    }

    #[test]
    fn lisp_gets_one_notice() {
        check(
            "",
            ";;; utilities\n(defun twice (x) (* 2 x)) ; it's 'quoted\n#+sbcl (foo)",
            expect![
                "1 «;» Info not-opencl: this looks like Common Lisp, not OpenCL C, so it is not checked"
            ],
        );
    }

    #[test]
    fn cpp_is_left_to_clang() {
        check_silent("-cl-std=CLC++", "template <class T> T twice(T x) { return x + x; }");
    }
}
