//! How well what was typed matches a name.

/// Lower is better: a prefix, a prefix in another case, the starts of words, a substring.
pub fn match_quality(typed: &str, name: &str) -> Option<u8> {
    let (typed, bytes) = (typed.as_bytes(), name.as_bytes());
    if bytes.starts_with(typed) {
        return Some(0);
    }
    // Most names lack one of the letters, which is quick to see.
    let mut rest = bytes.iter();
    if !typed.iter().all(|letter| rest.any(|byte| byte.eq_ignore_ascii_case(letter))) {
        return None;
    }
    let contains_at = |at: usize| {
        bytes.get(at..at + typed.len()).is_some_and(|part| part.eq_ignore_ascii_case(typed))
    };
    let starts_word = |at: usize| {
        at == 0
            || bytes[at - 1] == b'_'
            || bytes[at].is_ascii_uppercase() && bytes[at - 1].is_ascii_lowercase()
    };
    let (mut matched, mut is_running) = (0, false);
    for (at, byte) in bytes.iter().enumerate() {
        is_running = typed.get(matched).is_some_and(|letter| letter.eq_ignore_ascii_case(byte))
            && (is_running || starts_word(at) || *byte == b'_');
        matched += usize::from(is_running);
    }
    let is_inside = || typed.len() > 2 && (0..bytes.len()).any(contains_at);
    [contains_at(0), matched == typed.len()]
        .iter()
        .position(|holds| *holds)
        .map(|index| index as u8 + 1)
        .or_else(|| is_inside().then_some(3))
}
