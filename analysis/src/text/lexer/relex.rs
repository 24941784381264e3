//! Lexes only the lines that an edit touched, and moves the tokens after them.

use super::{Lexed, lex};
use crate::text::{Shift, Token, TokenFlags};

/// The tokens of `text`, which `shift` made from the text that `old` is of.
pub fn relex(old: &Lexed, text: &str, shift: Shift) -> Lexed {
    // Nothing before a token that starts a line looks past it, so lexing can start or stop there.
    let before = old.tokens.partition_point(|token| token.offset < shift.start);
    let Some(first) = old.tokens[..before].iter().rposition(Token::starts_line) else {
        return lex(text);
    };
    let start = old.tokens[first].offset;
    let after = old.tokens.partition_point(|token| token.offset <= shift.old_end);
    let rejoined =
        (after..old.tokens.len()).find(|at| old.tokens[*at].starts_line()).and_then(|at| {
            let next = &old.tokens[at];
            let mut middle = lex(&text[start as usize..shift.moved(old.end_of(next)) as usize]);
            // An edit that opens or closes a comment, or joins lines, reaches further.
            let is_same = |last: &Token| {
                start + last.offset == shift.moved(next.offset) && last.flags == next.flags
            };
            let last = middle.tokens.pop().filter(is_same)?;
            middle.respelt_ends.remove(&last.offset);
            (!middle.tokens.is_empty()).then_some((middle, at))
        });
    let (mut middle, next) =
        rejoined.unwrap_or_else(|| (lex(&text[start as usize..]), old.tokens.len()));
    if let Some(token) = middle.tokens.first_mut() {
        token.flags |= old.tokens[first].flags & TokenFlags::AFTER_SPACE;
    }

    let (head, tail) = (&old.tokens[..first], &old.tokens[next..]);
    let mut tokens = Vec::with_capacity(head.len() + middle.tokens.len() + tail.len());
    tokens.extend_from_slice(head);
    tokens
        .extend(middle.tokens.iter().map(|token| Token { offset: start + token.offset, ..*token }));
    tokens.extend(tail.iter().map(|token| Token { offset: shift.moved(token.offset), ..*token }));
    let tail_start = tail.first().map_or(u32::MAX, |token| token.offset);
    let kept = old.respelt_ends.iter().filter_map(|(&offset, &end)| match offset < start {
        true => Some((offset, end)),
        false => (offset >= tail_start).then(|| (shift.moved(offset), shift.moved(end))),
    });
    let new = middle.respelt_ends.iter().map(|(offset, end)| (start + offset, start + end));
    let unterminated_comment = match tail {
        [] => middle.unterminated_comment.map(|offset| start + offset),
        _ => old.unterminated_comment.map(|offset| shift.moved(offset)),
    };
    let mut symbols = middle.symbols;
    if !old.symbols.is_empty() {
        symbols.hold(head.iter().chain(tail).map(|token| token.symbol));
    }
    Lexed { tokens, respelt_ends: kept.chain(new).collect(), unterminated_comment, symbols }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: [&str; 22] = [
        "\n", "\n", "\n", "\r", " ", "a", "L", "1e", "+", "/", "*", "/*", "*/", "\\", "\\\n", "?",
        "??/", "??=", "\"", "%:", "é", "\u{a0}",
    ];

    fn text(most: usize) -> impl Strategy<Value = Vec<&'static str>> {
        prop::collection::vec(select(&PIECES[..]), 0..most)
    }

    fn described(lexed: &Lexed) -> String {
        let ends: Vec<u32> = lexed.tokens.iter().map(|token| lexed.end_of(token)).collect();
        format!("{:?} {ends:?} {:?}", lexed.tokens, lexed.unterminated_comment)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_edit_gives_the_tokens_of_the_whole_text(mut pieces in text(40), at: Index, removed in 0..4usize, typed in text(4)) {
            let (old, start) = (pieces.concat(), at.index(pieces.len() + 1));
            pieces.splice(start..(start + removed).min(pieces.len()), typed);
            let new = pieces.concat();
            prop_assert_eq!(described(&relex(&lex(&old), &new, Shift::between(&old, &new))), described(&lex(&new)));
        }
    }
}
