//! Hashes of a module's functions, which do not depend on what else is in it.

use std::hash::{Hash, Hasher};

use inkwell::module::Module;
use rustc_hash::{FxHashMap, FxHasher};

/// By name. Printing each function apart would take quadratic time.
pub fn hashes(module: &Module) -> FxHashMap<String, u64> {
    let text = module.print_to_string().to_string();
    let hash = |paragraphs: &str| {
        let (before, definition) = paragraphs.rsplit_once("\ndefine ")?;
        let attributes = before.rsplit_once('\n').and_then(|(_, line)| line.strip_prefix("; "));
        let name = definition.split_once('@')?.1.split_once('(')?.0.trim_matches('"');
        let mut hasher = FxHasher::default();
        attributes.hash(&mut hasher);
        hash_without_numbering(definition, &mut hasher);
        Some((name.to_owned(), hasher.finish()))
    };
    text.split("\n}").filter_map(hash).collect()
}

/// Attribute groups, metadata and unnamed globals are numbered across the whole module.
fn hash_without_numbering(text: &str, hasher: &mut FxHasher) {
    for piece in text.split(['#', '!']).flat_map(|piece| piece.split("@.str.")) {
        piece.trim_start_matches(|c: char| c.is_ascii_digit()).hash(hasher);
    }
}
