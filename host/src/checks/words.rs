//! The names in a file, which say where to look for a kernel without reading every file again.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use wavelens_analysis::rules::looks_like_macro;
use xxhash_rust::xxh3::xxh3_64;

use crate::pattern;

pub struct Words {
    hashes: Box<[u32]>,
    /// The kernels whose names are written out.
    pub kernels: Vec<String>,
    /// Whether a macro or a template may make a kernel of any name.
    pub has_made_names: bool,
}

impl Words {
    pub fn of(text: &str) -> Self {
        let words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let hashes: FxHashSet<u32> =
            words.filter(|word| !word.is_empty()).map(|word| xxh3_64(word) as u32).collect();
        let (written, made): (Vec<_>, Vec<_>) =
            heads(text).partition(|(_, is_written)| *is_written);
        Self {
            hashes: hashes.into_iter().sorted_unstable().collect(),
            kernels: written.into_iter().map(|(name, _)| name.into()).unique().collect(),
            has_made_names: !made.is_empty()
                || text.contains("##")
                    && pattern!(r"#\s*define(?:\\\r?\n|[^\n])*(?i:kernel)").is_match(text),
        }
    }

    /// The names of a text's kernels, as they are written.
    pub fn kernels_in(text: &str) -> Vec<String> {
        heads(text).map(|(name, _)| name.into()).unique().collect()
    }

    /// How many of a text's kernels have this name, or may be given it.
    pub fn heads_named(text: &str, wanted: &str) -> usize {
        heads(text).filter(|(name, is_written)| *name == wanted || !is_written).count()
    }

    /// A clash of hashes only has one more file read.
    pub fn has(&self, word: &str) -> bool {
        self.hashes.binary_search(&(xxh3_64(word.as_bytes()) as u32)).is_ok()
    }
}

/// Each kernel's name, with whether that is surely the name which it gets.
fn heads(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let head = pattern!(
        r#"(?:(?:kernel|KERNEL[0-9A-Z_]*)\s+(?:__attribute__[^;{}]*?\)\s*)?void|void\s+kernel)(?:\s|\\n|")+(?:__attribute__[^;{}]*?\)\)\s*)?([0-9A-Za-z_]*)\s*(\([^()]*\)\s*\(|.?)"#
    );
    head.captures_iter(text).map(|found| {
        let name = found.get(1).map_or("", |name| name.as_str());
        (
            name,
            &found[2] == "("
                && !looks_like_macro(name)
                && !name.contains(wavelens_analysis::text::HOLE),
        )
    })
}
