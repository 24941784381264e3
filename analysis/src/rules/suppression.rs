//! Comments that silence one line.

use crate::diagnostic::Diagnostic;

pub(super) const PAGE: &str = "A comment silences its own line or, if it stands alone, the next one. \
    Without codes it silences every rule.\n\n\
    ```c\nx *= 0.1;  // wavelens: ignore accidental-double\n// wavelens: ignore slow-fma, divergent-barrier\n```";

const MARKER: &str = "wavelens: ignore";

pub fn is_suppressed(diagnostic: &Diagnostic) -> bool {
    let (file, line) = (&diagnostic.range.file, diagnostic.range.line());
    let above = line.previous().map(|above| file.line_text(above).trim_start());
    let above = above.filter(|text| ["//", "/*", "# "].iter().any(|sign| text.starts_with(sign)));
    [file.line_text(line)].into_iter().chain(above).any(|text| {
        let Some((before, codes)) = text.split_once(MARKER) else { return false };
        let codes = codes.split("*/").next().unwrap_or_default();
        let mut codes = codes.split([' ', ',', '\t']).filter(|code| !code.is_empty()).peekable();
        let is_comment =
            before.contains("//") || before.contains("/*") || before.trim_end().ends_with('#');
        is_comment && (codes.peek().is_none() || codes.any(|code| code == diagnostic.code))
    })
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    #[test]
    fn a_comment_silences_one_line() {
        let text = "void f(float x) {
            x *= 0.1; // wavelens: ignore accidental-double
            x *= 0.1;
            /* wavelens: ignore */
            x *= 0.1;
            x *= 0.1; // wavelens: ignore slow-fma
        }";
        let silenced: Vec<bool> =
            Fixture::new("", text).diagnostics().iter().map(super::is_suppressed).collect();
        assert_eq!(silenced, [true, false, true, false]);
    }
}
