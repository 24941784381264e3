//! Finds where the space between two written tokens is part of a program's meaning.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::builtins;
use crate::program::Program;
use crate::text::{SourceFile, Symbol, Token, TokenFlags, TokenKind, matching_close, sym};

/// What may be done to the space before a token, from the most to the least.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Freedom {
    #[default]
    Any,
    /// It may grow or shrink, but not come or go.
    Resize,
    None,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    pub freedom: Freedom,
    /// Whether a line break here would start or end a directive.
    pub touches_directive: bool,
}

/// The gap before each token of `source`, and the one after the last.
/// `related` are files that the program may include under other options.
pub(super) fn gaps(
    source: &SourceFile,
    program: &Program,
    related: &[Arc<SourceFile>],
) -> Vec<Gap> {
    let tokens = &source.lexed().tokens[..];
    let mut gaps = vec![Gap::default(); tokens.len() + 1];
    let directives = directives(tokens).collect_vec();
    for directive in &directives {
        gaps[directive.start..=directive.end]
            .iter_mut()
            .for_each(|gap| gap.touches_directive = true);
    }
    for (gap, token) in gaps.iter_mut().zip(tokens) {
        gap.touches_directive |= token.symbol == sym::HASH;
    }
    let mut restrict = |range: Range<usize>, freedom: Freedom| {
        for gap in gaps.get_mut(range).unwrap_or_default() {
            gap.freedom = gap.freedom.max(freedom);
        }
    };
    for Range { start, end } in directives {
        let freedom = match tokens[start..end].get(1).map(|name| name.symbol.text()).as_deref() {
            Some("if" | "elif") => Freedom::Any,
            Some("include" | "include_next" | "import" | "embed") => Freedom::None,
            // Any program may stringify a macro's body, and a redefinition must match its spaces.
            _ => Freedom::Resize,
        };
        restrict(start + 3..end, freedom);
    }
    for (index, pair) in tokens.windows(2).enumerate() {
        if may_be_one_token(&pair[0], &pair[1]) {
            restrict(index + 1..index + 2, Freedom::Resize);
        }
    }
    let inside = |bytes: Range<u32>| {
        tokens.partition_point(|token| token.offset <= bytes.start)
            ..tokens.partition_point(|token| token.offset < bytes.end)
    };
    raw_strings(source).for_each(|bytes| restrict(inside(bytes), Freedom::None));
    stringifying_uses(source, program).for_each(|bytes| restrict(inside(bytes), Freedom::Resize));
    for arguments in Callees::of(program, related).stringified_arguments(tokens) {
        restrict(arguments, Freedom::Resize);
    }
    gaps
}

fn directives(tokens: &[Token]) -> impl Iterator<Item = Range<usize>> {
    let line_starts = tokens.iter().positions(Token::starts_line).chain([tokens.len()]);
    let lines = line_starts.tuple_windows().map(|(start, end)| start..end);
    lines.filter(|line| tokens[line.start].symbol == sym::HASH)
}

/// Our lexer reads OpenCL C, and splits what C++ for OpenCL and clang's extensions do not.
fn may_be_one_token(first: &Token, second: &Token) -> bool {
    use TokenKind::{Character, Identifier, Invalid, Number, String};
    matches!(
        (&*first.symbol.text(), &*second.symbol.text()),
        (":", ":") | ("." | "->", "*") | ("<=", ">") | ("^", "^")
    ) || matches!(
        (first.kind, second.kind),
        (Identifier | Number, String | Character)
            | (String | Character, Identifier | Number)
            | (Invalid, _)
            | (_, Invalid)
    )
}

fn raw_strings(source: &SourceFile) -> impl Iterator<Item = Range<u32>> {
    let pairs = source.lexed().tokens.iter().tuple_windows();
    pairs.filter_map(|(prefix, quote): (&Token, &Token)| {
        if !matches!(&*prefix.symbol.text(), "R" | "LR" | "uR" | "UR" | "u8R") {
            return None;
        }
        let rest = &source.text[quote.offset as usize..];
        let (delimiter, _) = rest.strip_prefix('"')?.split_once('(')?;
        let length = rest.find(&format!("){delimiter}\"")).unwrap_or(rest.len());
        Some(prefix.offset..quote.offset + (length + delimiter.len() + 2) as u32)
    })
}

/// The uses of macros that did make a string, however indirectly.
fn stringifying_uses(source: &SourceFile, program: &Program) -> impl Iterator<Item = Range<u32>> {
    program.units.iter().flat_map(move |unit| {
        let expanded = &unit.expanded;
        let strings = expanded.tokens.iter().filter(|token| {
            token.kind == TokenKind::String && token.flags.contains(TokenFlags::SYNTHETIC)
        });
        strings
            .map(|token| expanded.site(token))
            .filter(move |site| expanded.source(site.file).path == source.path)
            .map(|site| site.start..site.end)
    })
}

/// What the names before a `(` may be, in any branch of any conditional.
#[derive(Default)]
struct Callees {
    macros: FxHashSet<Symbol>,
    stringifying: FxHashSet<Symbol>,
    declared: FxHashSet<Symbol>,
}

impl Callees {
    fn of(program: &Program, related: &[Arc<SourceFile>]) -> Self {
        let expanded = program.units.iter().map(|unit| &unit.expanded);
        let included = expanded.flat_map(|all| all.file_ids().map(|file| all.source(file)));
        let (mut callees, mut bodies) = (Self::default(), Vec::new());
        for source in included.chain(related).unique_by(|source| source.hash) {
            let tokens = &source.lexed().tokens;
            for line in directives(tokens) {
                if let [_, Token { symbol: sym::DEFINE, .. }, name, body @ ..] = &tokens[line] {
                    callees.macros.insert(name.symbol);
                    bodies.push((name.symbol, body));
                }
            }
            // Top-level parentheses that a brace follows hold a function's parameters.
            let mut depth = 0_u32;
            for (index, token) in tokens.iter().enumerate() {
                match token.symbol {
                    sym::L_BRACE => depth += 1,
                    sym::R_BRACE => depth = depth.saturating_sub(1),
                    sym::L_PAREN if depth == 0 && index >= 2 => {
                        let (result, name) = (tokens[index - 2], tokens[index - 1]);
                        let has_type =
                            result.kind == TokenKind::Identifier || result.symbol == sym::STAR;
                        let next =
                            matching_close(tokens, index).and_then(|end| tokens.get(end + 1));
                        if has_type && next.is_some_and(|next| next.symbol == sym::L_BRACE) {
                            callees.declared.insert(name.symbol);
                        }
                    }
                    _ => {}
                }
            }
        }
        let decls = program.units.iter().flat_map(|unit| unit.globals.decls.iter());
        callees.declared.extend(decls.filter_map(|decl| decl.name));
        loop {
            let count = callees.stringifying.len();
            for (name, body) in &bodies {
                if callees.body_may_stringify(body) {
                    callees.stringifying.insert(*name);
                }
            }
            if callees.stringifying.len() == count {
                return callees;
            }
        }
    }

    /// `body` starts with the macro's parameters, if it has any.
    fn body_may_stringify(&self, body: &[Token]) -> bool {
        let has_parameters =
            body.first().is_some_and(|open| open.symbol == sym::L_PAREN && !open.follows_space());
        let parameters =
            &body[..has_parameters.then(|| matching_close(body, 0)).flatten().unwrap_or(0)];
        let is_parameter =
            |token: &Token| parameters.iter().any(|parameter| parameter.symbol == token.symbol);
        let may_paste_to = |piece: &Token, fits: fn(&str, &str) -> bool| {
            is_parameter(piece)
                || self.stringifying.iter().any(|name| fits(&name.text(), &piece.symbol.text()))
        };
        body.iter().enumerate().any(|(index, token)| match token.symbol {
            sym::HASH => true,
            sym::HASH_HASH => {
                !self.stringifying.is_empty()
                    && body[..index].last().is_some_and(|left| {
                        may_paste_to(left, |name, piece| name.starts_with(piece))
                    })
                    && body.get(index + 1).is_some_and(|right| {
                        may_paste_to(right, |name, piece| name.ends_with(piece))
                    })
            }
            name => {
                let is_pasted =
                    body[..index].last().is_some_and(|before| before.symbol == sym::HASH_HASH);
                self.stringifying.contains(&name)
                    || opens_group(body, index + 1)
                        && !is_pasted
                        && !is_parameter(token)
                        && self.is_unknown(token)
            }
        })
    }

    /// Such a name may be a macro that the host defines.
    fn is_unknown(&self, token: &Token) -> bool {
        let name = token.symbol;
        token.is_name()
            && name.text() != "defined"
            && !self.macros.contains(&name)
            && !self.declared.contains(&name)
            && !builtins::is_known(name)
            && builtins::attribute(&name.text()).is_none()
    }

    /// The gaps within the parentheses whose contents may become a string.
    fn stringified_arguments(&self, tokens: &[Token]) -> Vec<Range<usize>> {
        let (mut found, mut open_groups, mut covered) = (Vec::new(), Vec::new(), 0);
        for (index, token) in tokens.iter().enumerate() {
            let is_called = opens_group(tokens, index + 1);
            match token.symbol {
                sym::L_PAREN => open_groups.push(index),
                sym::R_PAREN => drop(open_groups.pop()),
                _ if index < covered => {}
                name if self.stringifying.contains(&name)
                    || is_called && self.is_unknown(token) =>
                {
                    // One that is passed to another macro may be called with any of its arguments.
                    let mut open =
                        open_groups.first().filter(|_| !is_called).map_or(index + 1, |open| *open);
                    // The result of a call may itself be called.
                    while opens_group(tokens, open) {
                        let close = matching_close(tokens, open).unwrap_or(tokens.len());
                        found.push(open + 1..close + 1);
                        (open, covered) = (close + 1, close);
                    }
                }
                _ => {}
            }
        }
        found
    }
}

fn opens_group(tokens: &[Token], index: usize) -> bool {
    tokens.get(index).is_some_and(|token| token.symbol == sym::L_PAREN)
}
