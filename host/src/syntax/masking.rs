//! Rewrites what the grammars of C and C++ cannot read, with every offset kept.

use std::ops::Range;

use itertools::Itertools;
use wavelens_analysis::rules::looks_like_macro;

use super::c_text::arguments;
use super::macros::{Macro, Macros, Term, is_named_as_stringifying};
use crate::pattern;

/// `code` is `text` with its comments and literals blanked. `in_sight` are its macros, and then its headers'.
pub fn masked(text: &str, code: &str, in_sight: &[&Macros]) -> String {
    let mut code = code.as_bytes().to_vec();
    in_sight[0].directives.iter().for_each(|directive| code[directive.clone()].fill(b';'));
    let mut code = String::from_utf8(code).expect("whole lines are replaced");
    let mut masked = text.to_owned();
    // The grammars end a literal at a continued line's CR LF.
    for (at, ending) in text.match_indices("\\\r\n").filter(|(at, _)| code[*at..].starts_with('_'))
    {
        masked.replace_range(at..at + ending.len(), "___");
    }
    let as_literal = |range: Range<usize>, texts: [&mut String; 2]| {
        let literal = format!("\"{}\"", "_".repeat(range.len() - 2));
        texts.into_iter().for_each(|text| text.replace_range(range.clone(), &literal));
    };
    for range in stringifying_uses(&code, in_sight) {
        as_literal(range, [&mut masked, &mut code]);
    }
    // A text that comes from another file is a hole.
    for range in &in_sight[0].directives {
        let is_operand = code[..range.start].trim_end().ends_with(['=', '(', ',', '+', '"']);
        if is_operand && pattern!(r"\A\s*#\s*include").is_match(&text[range.clone()]) {
            as_literal(range.clone(), [&mut masked, &mut code]);
        }
    }
    // Which of the strings that a conditional chooses between is not known, so each directive is a hole.
    let conditionals =
        pattern!(r"(?m)#[ \t]*(?:if|el|endif)[^\r\n]*").find_iter(&code).map(|found| found.range());
    let is_among_strings = |at: &Range<usize>| {
        code[..at.start].trim_end().ends_with('"') || code[at.end..].trim_start().starts_with('"')
    };
    for range in conditionals.filter(is_among_strings).collect_vec() {
        as_literal(range, [&mut masked, &mut code]);
    }
    for range in uses_beside_literals(&code) {
        as_literal(range, [&mut masked, &mut code]);
    }
    // The grammar of C++ takes `CHECK((kernel = create(), error))` for a fold expression.
    for found in pattern!(r"[0-9A-Z]\(\([ 0-9A-Za-z_.>\[\]-]+=[^=]").find_iter(&code) {
        let open = found.start() + 2;
        let close = arguments(&code, open)
            .filter(|all| all.len() > 1)
            .and_then(|all| Some(all.last()?.end));
        for at in close
            .filter(|close| code[*close..].starts_with("))"))
            .into_iter()
            .flat_map(|close| [open, close])
        {
            masked.replace_range(at..=at, " ");
        }
    }
    masked
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The end of the macro's use that starts at `start`, with its arguments if it has any.
fn end_of_use(code: &str, start: usize) -> Option<usize> {
    let end = code.len() - code[start..].trim_start_matches(is_in_name).len();
    let open = code.len() - code[end..].trim_start().len();
    if code[open..].starts_with('(') {
        Some(arguments(code, open)?.last()?.end + 1)
    } else {
        Some(end)
    }
}

/// Those of the macros that make a string of their arguments, which may be a whole kernel.
fn stringifying_uses(code: &str, in_sight: &[&Macros]) -> Vec<Range<usize>> {
    let find = |name: &str| in_sight.iter().find_map(|macros| macros.get(name)).flatten();
    let makes_string = |definition: &Macro| {
        let is_string = |term: &Term| match term {
            Term::Use(name, list) => find(name).is_some_and(|inner| {
                inner.terms().is_some() && (list.is_none() || inner.body.contains('#'))
            }),
            _ => true,
        };
        definition.parameters.is_some()
            && definition.terms().is_some_and(|terms| terms.iter().all(is_string))
    };
    let defined = in_sight
        .iter()
        .flat_map(|macros| macros.all())
        .filter(|(_, definition)| makes_string(definition));
    let named = code.match_indices("STRINGI").map(|(at, _)| {
        let start = code[..at].trim_end_matches(is_in_name).len();
        &code[start..code.len() - code[at..].trim_start_matches(is_in_name).len()]
    });
    let unseen = named.filter(|name| {
        is_named_as_stringifying(name) && in_sight.iter().all(|macros| macros.get(name).is_none())
    });
    let names = defined.map(|(name, _)| name).chain(unseen).unique();
    let mut uses: Vec<Range<usize>> = Vec::new();
    for (start, name) in names.flat_map(|name| code.match_indices(name)).sorted() {
        let is_use = uses.last().is_none_or(|last| last.end <= start)
            && !code[..start].ends_with(is_in_name)
            && code[start + name.len()..].trim_start().starts_with('(');
        uses.extend(is_use.then(|| end_of_use(code, start)).flatten().map(|end| start..end));
    }
    uses
}

/// A name that stands next to a literal can only be a macro that makes a string.
fn uses_beside_literals(code: &str) -> Vec<Range<usize>> {
    let is_macro = |start: usize| {
        let name = code[start..].split(|c| !is_in_name(c)).next().unwrap_or_default();
        name.len() > 1 && looks_like_macro(name)
    };
    let mut uses: Vec<Range<usize>> = Vec::new();
    for literal in pattern!(r#"(?:(?-u:\b)(?:u8|[LuU])?R?)?"_*""#).find_iter(code) {
        let (mut start, first) = (literal.start(), uses.len());
        loop {
            let before = code[..start].trim_end();
            let open = || {
                let mut depth = 0;
                before.bytes().rev().take(200).position(|byte| {
                    depth += i32::from(byte == b')') - i32::from(byte == b'(');
                    depth == 0
                })
            };
            let named = if before.ends_with(')') {
                open().map(|length| &before[..before.len() - length - 1])
            } else {
                Some(before)
            };
            let Some(name) = named.map(|named| named.trim_end_matches(is_in_name).len()) else {
                break;
            };
            if !is_macro(name)
                || name >= before.len()
                || uses[..first].last().is_some_and(|last| last.end > name)
            {
                break;
            }
            uses.insert(first, name..before.len());
            start = name;
        }
        let mut end = literal.end();
        while let next = code.len() - code[end..].trim_start().len()
            && let Some(after) = is_macro(next).then(|| end_of_use(code, next)).flatten()
        {
            uses.push(next..after);
            end = after;
        }
    }
    uses
}
