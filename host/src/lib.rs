//! Host programs. No LSP, no LLVM.
//!
//! Each of these uses only those before it: `syntax` reads a host's file, `strings` models the texts that it
//! makes, `reading` follows its values, and `checks` compares its calls with the kernels.

pub mod capture;
pub mod checks;
pub mod matching;
pub mod reading;
mod strings;
pub mod syntax;

/// A regular expression that is compiled at its first use.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
        &*PATTERN
    }};
}
use pattern;
