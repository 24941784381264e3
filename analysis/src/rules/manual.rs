//! Writes docs/rules.md from the rules themselves.

use std::fmt::Write;

use super::{RULES, suppression};

pub fn manual() -> String {
    let mut text = format!(
        "<!-- Generated from analysis/src/rules by `make bless`. -->\n\n# Rules\n\n\
         Each diagnostic has a stable code. Set its level in [wavelens.toml](configuration.md):\n\n\
         ```toml\n[rules]\naccidental-double = \"warning\"\nslow-fma = \"off\"\n```\n\n{}\n",
        suppression::PAGE
    );
    for rule in RULES {
        let level = format!("{:?}", rule.severity).to_lowercase();
        let _ = write!(text, "\n## {}\n\nDefault level: {level}.\n\n{}\n", rule.code, rule.page);
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_manual_is_current() {
        expect_test::expect_file!["../../../docs/rules.md"].assert_eq(&super::manual());
    }
}
