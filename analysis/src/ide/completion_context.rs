//! What kind of word belongs at a cursor, judged from the written text before it.

use super::FileView;
use crate::text::{Token, TokenKind, sym};

pub(super) enum Expected<'a> {
    Nothing,
    Directive,
    /// The folders typed so far, and whether the name is in quotes.
    IncludePath(&'a str, bool),
    Words(&'static [&'static str]),
    Extension,
    Macro,
    /// After the `.` or `->` at this offset.
    Member(u32),
    Attribute,
    Tag,
    Name,
}

impl<'a> FileView<'a> {
    /// What is expected at `offset`, and where the word that is being typed starts.
    pub(super) fn expected_at(&self, offset: u32) -> (Expected<'a>, u32) {
        let (source, tokens) = (self.source(), self.written_tokens());
        let line = source.line_before(offset);
        let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
        if let Some(typed) =
            directive.and_then(|line| line.strip_prefix("include")).map(str::trim_start)
            && let Some(path) =
                typed.strip_prefix(['"', '<']).filter(|path| !path.contains(['"', '>']))
        {
            let (folders, name) =
                path.split_at(path.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
            return (
                Expected::IncludePath(folders, typed.starts_with('"')),
                offset - name.len() as u32,
            );
        }
        let start = offset
            - (line.len() - line.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len())
                as u32;
        let before = &tokens[..tokens.partition_point(|token| token.offset < start)];
        let last_end = before.last().map_or(0, |last| source.lexed().end_of(last));
        let is_in_literal = last_end > start
            || before.last().is_some_and(|last| {
                matches!(last.kind, TokenKind::Invalid | TokenKind::Number) && last_end == start
            });
        let is_number =
            source.slice(start..offset).starts_with(|first: char| first.is_ascii_digit());
        if is_in_literal
            || is_number
            || is_in_comment(
                source.code().get(last_end as usize..start as usize).unwrap_or_default(),
            )
        {
            return (Expected::Nothing, start);
        }

        let words: Vec<&str> = directive
            .into_iter()
            .flat_map(|line| {
                line[..line.len().saturating_sub((offset - start) as usize)].split_whitespace()
            })
            .collect();
        let expected = match (&words[..], before) {
            ([], _) if directive.is_some() => Expected::Directive,
            (["pragma"], _) => Expected::Words(&["OPENCL", "unroll", "nounroll", "once"]),
            (["pragma", "OPENCL"], _) => Expected::Words(&["EXTENSION", "FP_CONTRACT"]),
            (["pragma", "OPENCL", "EXTENSION"], _) => Expected::Extension,
            (["pragma", "OPENCL", "EXTENSION", ..], [.., Token { symbol: sym::COLON, .. }]) => {
                Expected::Words(&["enable", "disable"])
            }
            (["if" | "ifdef" | "ifndef" | "elif" | "undef", ..], _) => Expected::Macro,
            (
                ["define"] | ["pragma" | "error" | "warning" | "include" | "else" | "endif", ..],
                _,
            ) => Expected::Nothing,
            (_, [.., dot @ Token { symbol: sym::DOT | sym::ARROW, .. }]) => {
                Expected::Member(dot.offset)
            }
            (_, [.., Token { symbol: sym::STRUCT | sym::UNION | sym::ENUM, .. }]) => Expected::Tag,
            _ if is_in_attribute_list(before) => Expected::Attribute,
            _ => Expected::Name,
        };
        (expected, start)
    }
}

/// Whether the space between two tokens ends inside a comment.
fn is_in_comment(mut gap: &str) -> bool {
    while let Some(start) = gap.find('/') {
        let end = if gap[start..].starts_with("//") { "\n" } else { "*/" };
        match gap.get(start + 2..).and_then(|rest| rest.split_once(end)) {
            Some((_, rest)) => gap = rest,
            None => return true,
        }
    }
    false
}

fn is_in_attribute_list(before: &[Token]) -> bool {
    let mut depth = 0;
    let open = before.iter().rposition(|token| {
        depth += i32::from(token.symbol == sym::R_PAREN) - i32::from(token.symbol == sym::L_PAREN);
        depth < 0 || token.symbol == sym::SEMICOLON
    });
    let opening = &before[..open.unwrap_or(0)];
    matches!(
        opening,
        [
            ..,
            Token { symbol: sym::ATTRIBUTE | sym::ATTRIBUTE_, .. },
            Token { symbol: sym::L_PAREN, .. }
        ]
    )
}
