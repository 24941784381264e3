//! The library functions that LLVM calls in place of others, if the program happens to have them.

use std::collections::BTreeSet;

use crate::protocol::source_name;

/// Calls of the first may become calls of the second.
static REWRITES: [(&[&str], &[&str]); 2] = [
    (&["pow", "powr", "pown", "rootn"], &["powr", "pown", "sqrt", "rsqrt", "cbrt", "exp2", "log2"]),
    (&["sin", "cos"], &["sincos"]),
];

/// Those of the `defined` symbols that may be called in place of one in `reach`.
pub fn among<'a>(
    defined: impl Iterator<Item = &'a String>,
    reach: &BTreeSet<String>,
) -> BTreeSet<String> {
    let applies =
        |(rewritten, _): &&(&[&str], _)| reach.iter().any(|name| rewritten.contains(&family(name)));
    let wanted: Vec<&str> =
        REWRITES.iter().filter(applies).flat_map(|own| own.1).copied().collect();
    defined.filter(|name| wanted.contains(&family(name))).cloned().collect()
}

/// `native_powr` becomes `native_sqrt` as `powr` becomes `sqrt`.
fn family(symbol: &str) -> &str {
    source_name(symbol).trim_start_matches("native_").trim_start_matches("half_")
}
