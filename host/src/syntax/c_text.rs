//! Tells the code of a C or C++ file from its comments and literals.

use std::ops::Range;

/// The same length, with comments blanked, and literals filled with `_` between their quotes.
pub fn code_only(text: &str) -> String {
    let (bytes, mut code, mut at) = (text.as_bytes(), text.as_bytes().to_vec(), 0);
    while let Some(found) =
        bytes.get(at..).and_then(|rest| memchr::memchr3(b'"', b'\'', b'/', rest))
    {
        let start = at + found;
        let until =
            |end: &str| text[start + 2..].find(end).map_or(text.len(), |found| start + 2 + found);
        let follows_digit = || {
            let word =
                text[..start].rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '\'').next();
            word.is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        };
        let (blanked, filler) = match &bytes[start..] {
            [b'/', b'/', ..] => (start..until("\n"), b' '),
            [b'/', b'*', ..] => (start..(until("*/") + 2).min(text.len()), b' '),
            [b'/', ..] => (start + 1..start + 1, b' '),
            [b'\'', ..] if follows_digit() => (start + 1..start + 1, b' '),
            _ => (start + 1..closing_quote(text, start), b'_'),
        };
        at = blanked.end + usize::from(filler == b'_');
        code[blanked].fill(filler);
    }
    String::from_utf8(code).expect("only whole characters are replaced")
}

/// The end of its line, for a literal that is left open.
fn closing_quote(text: &str, opening: usize) -> usize {
    let (bytes, mut at) = (text.as_bytes(), opening + 1);
    if bytes[opening] == b'"'
        && text[..opening].ends_with('R')
        && let Some(length) = bytes[at..].iter().take(17).position(|byte| *byte == b'(')
    {
        let end = format!("){}\"", &text[at..at + length]);
        return text[at..].find(&end).map_or(text.len(), |found| at + found + end.len() - 1);
    }
    loop {
        match &bytes[at.min(bytes.len())..] {
            [] => return text.len(),
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [byte, ..] if *byte == bytes[opening] || *byte == b'\n' => return at,
            _ => at += 1,
        }
    }
}

/// The arguments between the parenthesis at `open` in `code` and the one that closes it.
pub fn arguments(code: &str, open: usize) -> Option<Vec<Range<usize>>> {
    let (mut found, mut start, mut depth) = (Vec::new(), open + 1, 0);
    for (at, byte) in code.bytes().enumerate().skip(open) {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        if depth == 0 || depth == 1 && byte == b',' {
            found.push(std::mem::replace(&mut start, at + 1)..at);
        }
        if depth == 0 {
            return Some(found);
        }
    }
    None
}
