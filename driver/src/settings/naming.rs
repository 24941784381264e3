//! Names the builds of one file by what tells them apart.

use itertools::Itertools;

const MOST_WORDS: usize = 3;
const MOST_KEYS_TRIED: usize = 64;
const LONGEST_WORD: usize = 40;

/// `PRECISION=32` is a value of `PRECISION`.
fn key(word: &str) -> &str {
    word.split(['=', '(']).next().unwrap_or(word)
}

/// For each list of defines and options, the fewest of them by which it differs from the other lists.
pub fn distinguishing(lists: &[Vec<String>]) -> Vec<String> {
    let values = lists.iter().map(|list| list.iter().map(|word| (key(word), word)).collect());
    let values: Vec<rustc_hash::FxHashMap<&str, &String>> = values.collect();
    let labels = |keys: &[&str]| {
        let short = |word: &&String| word.chars().take(LONGEST_WORD).collect::<String>();
        let label = |list: &rustc_hash::FxHashMap<_, _>| {
            keys.iter().filter_map(|key| list.get(key)).map(short).join(" ")
        };
        values.iter().map(label).collect_vec()
    };
    let distinct = |keys: &[&str]| labels(keys).iter().unique().count();
    let counts = lists.iter().flat_map(|list| list.iter().unique()).counts();
    let differing = lists.iter().flatten().filter(|word| counts[word] < lists.len());
    let keys = differing.map(|word| key(word)).unique().take(MOST_KEYS_TRIED).collect_vec();
    let mut chosen = Vec::new();
    while chosen.len() < MOST_WORDS && distinct(&chosen) < lists.len() {
        // Of keys that tell as many apart, one that every list has gives each a name.
        let with = |key: &&&str| {
            let all_have_it = values.iter().all(|list| list.contains_key(*key));
            std::cmp::Reverse((distinct(&[&chosen[..], &[key]].concat()), all_have_it))
        };
        match keys.iter().min_by_key(with) {
            Some(best) if with(&best).0.0 > distinct(&chosen) => chosen.push(best),
            _ => break,
        }
    }
    let mut seen = rustc_hash::FxHashMap::<String, usize>::default();
    let numbered = |label: String| match *seen
        .entry(label.clone())
        .and_modify(|count| *count += 1)
        .or_insert(1)
    {
        1 => label,
        count => format!("{label} ({count})").trim_start().into(),
    };
    labels(&chosen).into_iter().map(numbered).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_fewest_words_are_used() {
        let names = |lists: &[&str]| {
            let words = |list: &&str| list.split(' ').map(String::from).collect();
            super::distinguishing(&lists.iter().map(words).collect::<Vec<_>>())
        };
        assert_eq!(names(&["A=1 P=32 W=8", "A=1 P=64 W=4"]), ["P=32", "P=64"]);
        assert_eq!(names(&["A=1 W=1", "A=1 W=2", "A=2 W=3"]), ["W=1", "W=2", "W=3"]);
        assert_eq!(names(&["A=1", "A=1 -w", "A=1"]), ["", "-w", "(2)"]);
    }
}
