//! Finds what a misspelt name was meant to be.

use itertools::Itertools;

/// The candidates that are a few edits from `name`, closest first. Letter case is a small edit.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let (most_edits, folded) = (most_edits(name), name.to_ascii_lowercase());
    let close = candidates.into_iter().filter(may_be_near(name));
    let scored = close.filter_map(|other| {
        let edits = strsim::osa_distance(&folded, &other.to_ascii_lowercase());
        (edits <= most_edits && other != name)
            .then(|| (edits, (!is_anagram(name, other), strsim::osa_distance(name, other)), other))
    });
    scored
        .sorted_by_key(|(edits, exact, _)| (*edits, *exact))
        .map(|(.., other)| other)
        .unique()
        .collect()
}

fn most_edits(name: &str) -> usize {
    (name.len() / 3).min(3)
}

/// A quick test that passes all that `nearest` would. One edit adds or removes one letter at most.
pub fn may_be_near(name: &str) -> impl Fn(&&str) -> bool {
    let letters = |text: &str| {
        let bytes = text.bytes().filter(u8::is_ascii);
        bytes.fold(0u128, |set, byte| set | 1 << byte.to_ascii_lowercase())
    };
    let (length, most_edits, ours) = (name.len(), most_edits(name), letters(name));
    move |other| {
        other.len().abs_diff(length) <= most_edits && {
            let theirs = letters(other);
            (ours & !theirs).count_ones().max((theirs & !ours).count_ones()) as usize <= most_edits
        }
    }
}

/// Swapped letters are a likelier slip than a wrong one.
pub fn is_anagram(a: &str, b: &str) -> bool {
    a.bytes().sorted().eq(b.bytes().sorted())
}

/// "a", "a and b", "a, b and c".
pub fn list(items: &[impl AsRef<str>], conjunction: &str) -> String {
    match items {
        [] => String::new(),
        [only] => only.as_ref().into(),
        [front @ .., last] => {
            format!(
                "{} {conjunction} {}",
                front.iter().map(AsRef::as_ref).join(", "),
                last.as_ref()
            )
        }
    }
}
