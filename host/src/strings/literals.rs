//! Decodes a host's string literals.

use std::borrow::Cow;
use std::ops::Range;

use wavelens_analysis::text::{Quoting, Style};

use super::{Part, Text};
use crate::syntax::Language;

/// A literal's contents, between its quotes.
pub struct Literal {
    pub contents: Range<u32>,
    pub quoting: Quoting,
    language: Language,
}

impl Literal {
    /// `None` if the text at `range` is no literal.
    pub fn at(host: &str, range: Range<u32>, language: Language) -> Option<Self> {
        let text = host.get(range.start as usize..range.end as usize)?;
        let opening = text.find(['"', '\'']).filter(|at| *at < 8 && !text[..*at].contains('('))?;
        let (prefix, rest) = text.split_at(opening);
        let quote = rest.chars().next()?;
        let is_triple = rest.starts_with("\"\"\"") || rest.starts_with(&"'".repeat(3));
        let (style, lead, trail) = match (language, prefix.contains(['r', 'R'])) {
            (Language::Python, is_raw) => {
                let style = match (is_raw, is_triple) {
                    (true, has_lines) => Style::Raw { quote, has_lines },
                    (false, true) => Style::Lines { quote },
                    (false, false) => Style::Line { quote, can_split: false },
                };
                if is_triple { (style, 3, 3) } else { (style, 1, 1) }
            }
            (Language::Rust, true) => {
                (Style::Raw { quote, has_lines: true }, 1, 1 + prefix.matches('#').count())
            }
            (Language::Rust, false) => (Style::Lines { quote }, 1, 1),
            (_, true) => {
                (Style::Raw { quote, has_lines: true }, rest.find('(')? + 1, rest.find('(')? + 1)
            }
            (_, false) => {
                let line = host[range.end as usize..].lines().next().unwrap_or_default();
                // In a macro's body a line break needs a backslash.
                let starts_line =
                    host[..range.start as usize].trim_end_matches([' ', '\t']).ends_with('\n');
                (
                    Style::Line {
                        quote,
                        can_split: starts_line
                            && !line.ends_with('\\')
                            && !host[..range.start as usize].trim_end().ends_with('\\'),
                    },
                    1,
                    1,
                )
            }
        };
        let start = range.start + (opening + lead) as u32;
        let contents = start..range.end.saturating_sub(trail as u32).max(start);
        host.get(contents.start as usize..contents.end as usize)?;
        let is_formatted = language == Language::Python && prefix.contains(['f', 'F']);
        Some(Self {
            contents,
            quoting: Quoting { style, doubled: if is_formatted { "{}" } else { "" } },
            language,
        })
    }

    /// The text of `range`, which is all or part of its contents.
    pub fn decode(&self, host: &str, range: Range<u32>) -> Text {
        let has_escapes = !matches!(self.quoting.style, Style::Raw { .. });
        let is_special = |c: char| c == '\\' && has_escapes || self.quoting.doubled.contains(c);
        let (mut parts, mut at) = (Vec::new(), range.start);
        while let Some(found) =
            host.get(at as usize..range.end as usize).and_then(|rest| rest.find(is_special))
        {
            let start = at + found as u32;
            parts.extend((found > 0).then(|| Part::verbatim(at..start, self.quoting)));
            let (length, text) = self.escape(&host[start as usize..range.end as usize]);
            at = start + length as u32;
            parts.push(Part::escape(start..at, self.quoting, text));
        }
        parts.extend(
            (at < range.end || parts.is_empty())
                .then(|| Part::verbatim(at..range.end.max(at), self.quoting)),
        );
        parts.into_iter().collect()
    }

    /// The length and the meaning of the escape that `text` starts with.
    fn escape(&self, text: &str) -> (usize, Cow<'static, str>) {
        let numeric = |skipped: usize, radix: u32, most: usize, trail: usize| {
            let digits = text
                .bytes()
                .skip(skipped)
                .take(most)
                .take_while(|byte| char::from(*byte).is_digit(radix))
                .count();
            let code = u32::from_str_radix(&text[skipped..skipped + digits], radix)
                .ok()
                .filter(|code| *code != 0);
            let trail = if text[skipped + digits..].starts_with('}') { trail } else { 0 };
            (
                skipped + digits + trail,
                code.and_then(char::from_u32).map(String::from).unwrap_or_default().into(),
            )
        };
        match text.as_bytes() {
            [b'{', rest @ ..] => (1 + usize::from(rest.starts_with(b"{")), "{".into()),
            [b'}', rest @ ..] => (1 + usize::from(rest.starts_with(b"}")), "}".into()),
            [_, b'n', ..] => (2, "\n".into()),
            [_, b't', ..] => (2, "\t".into()),
            [_, b'r', ..] => (2, "\r".into()),
            [_, b'f' | b'v', ..] => (2, " ".into()),
            [_, b'\\', ..] => (2, "\\".into()),
            [_, b'"', ..] => (2, "\"".into()),
            [_, b'\'', ..] => (2, "'".into()),
            [_, b'?', ..] if self.language.is_c_family() => (2, "?".into()),
            [_, b'\r' | b'\n', ..] if self.language == Language::Rust => {
                (text.len() - text[1..].trim_start().len(), "".into())
            }
            [_, b'\r', b'\n', ..] => (3, "".into()),
            [_, b'\r' | b'\n', ..] => (2, "".into()),
            [_, b'0'..=b'7', ..] => numeric(1, 8, 3, 0),
            [_, b'x', ..] => numeric(2, 16, 2, 0),
            [_, b'u', b'{', ..] => numeric(3, 16, 6, 1),
            [_, b'u', ..] => numeric(2, 16, 4, 0),
            [_, b'U', ..] => numeric(2, 16, 8, 0),
            _ => (1, "\\".into()),
        }
    }
}
