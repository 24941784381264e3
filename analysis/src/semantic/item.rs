//! Splits the program into top-level items. A function's body is only measured, by its braces.

use std::hash::Hasher;
use std::sync::{Arc, OnceLock};

use once_cell::sync::OnceCell;
use rustc_hash::{FxHashMap, FxHasher};

use super::parser::Parser;
use super::*;
use crate::preprocess::Expanded;
use crate::support::{Cancellation, Cancelled, IdRange, Memo};
use crate::text::{ExpandedPosition, ExpandedRange, ItemPosition, Token, sym};

/// Adds the items in the tokens that `globals` does not hold yet.
pub(crate) fn read_items(
    globals: &mut Globals,
    context: Context<'_>,
    cancellation: Cancellation,
) -> Result<(), Cancelled> {
    let end = context.expanded.tokens.end();
    while globals.position < end {
        let (start, index, base) = (globals.position, globals.items.end(), globals.decls.end());
        let mut parser =
            Parser::new(context, globals, ExpandedRange { start, end }, index, base, cancellation);
        // What is missing only matters from where it would have been.
        let misses_include = context.expanded.incomplete_from.is_some_and(|from| from <= start);
        parser.incomplete = misses_include || globals.incomplete;
        parser.searched = globals.searched;
        let function = parser.head();
        cancellation.check()?;
        let (body_start, was_lost) = (parser.position(), parser.lost);
        parser.at = match function {
            _ if was_lost => parser.recovery_point(),
            Some(_) => parser.body_end(),
            None => parser.at,
        };
        let tokens = ExpandedRange { start, end: parser.position().in_program(start) };
        let Parser { mut facts, tree, incomplete, searched, .. } = parser;
        globals.searched = searched;

        if globals.recovering && function.is_none() {
            facts.faults.clear();
        }
        globals.recovering = was_lost || globals.recovering && function.is_none();
        globals.incomplete = incomplete;
        let head = ExpandedRange {
            start,
            end: if function.is_some() { body_start.in_program(start) } else { tokens.end },
        };
        globals.environment =
            hash_tokens(globals.environment ^ u64::from(incomplete), context.expanded, head, start);
        globals.adopt(&mut facts);
        let uses = Scope { globals, facts: &facts, wide: context.is_wide() }.uses();
        let item = Item {
            tokens,
            head: Part { facts, uses, memo: Memo::default() },
            head_tree: tree,
            decls: IdRange { start: base, end: globals.decls.end() },
            function: function.map(|id| (id, body_start)),
            incomplete,
            environment: globals.environment,
            body: OnceCell::new(),
            token_hash: OnceLock::new(),
        };
        // Pragmas in a body hold for what follows it.
        globals.environment = hash_tokens(
            globals.environment,
            context.expanded,
            ExpandedRange { start: tokens.end, ..tokens },
            head.end,
        );
        globals.items.push(Arc::new(item));
        globals.position = tokens.end;
    }
    Ok(())
}

/// A hash of the tokens in `range`, and of the pragmas from `pragmas_from` to its end.
fn hash_tokens(
    seed: u64,
    expanded: &Expanded,
    range: ExpandedRange,
    pragmas_from: ExpandedPosition,
) -> u64 {
    let mut hasher = FxHasher::with_seed(seed as usize);
    for token in expanded.tokens.slice(range) {
        // Recovery looks at where lines start.
        hasher.write_u64(u64::from(token.symbol.id()) << 1 | u64::from(token.starts_line()));
    }
    let first = expanded.pragmas.partition_point(|pragma| pragma.position < pragmas_from);
    let pragmas = (first..expanded.pragmas.len()).map(|index| &expanded.pragmas[index]);
    for pragma in pragmas.take_while(|pragma| pragma.position <= range.end) {
        hasher.write_u64(
            pragma.hash ^ u64::from(pragma.position.get().saturating_sub(range.start.get())),
        );
    }
    hasher.finish()
}

impl Item {
    /// A hash of the item's own tokens and pragmas.
    pub fn hash(&self, expanded: &Expanded) -> u64 {
        *self.token_hash.get_or_init(|| hash_tokens(0, expanded, self.tokens, self.tokens.start))
    }
}

/// Whether `tokens` stop between two items, so that more can be read apart from them.
pub(crate) fn ends_between_items(tokens: &[Token]) -> bool {
    let (mut depth, mut closes_function) = (0i64, false);
    for (index, token) in tokens.iter().enumerate() {
        if token.symbol == sym::L_BRACE && depth == 0 {
            closes_function = index > 0 && tokens[index - 1].symbol == sym::R_PAREN;
        }
        depth += i64::from(token.symbol == sym::L_BRACE) - i64::from(token.symbol == sym::R_BRACE);
    }
    let is_end = |last: &Token| {
        last.symbol == sym::SEMICOLON || last.symbol == sym::R_BRACE && closes_function
    };
    depth == 0 && tokens.last().is_none_or(is_end)
}

/// Parses the body of the function that item `index` defines.
pub(crate) fn parse_body(
    context: Context<'_>,
    globals: &Globals,
    index: ItemId,
    cancellation: Cancellation,
) -> Result<(Facts, Tree), Cancelled> {
    let item = &globals.items[index];
    let mut parser =
        Parser::new(context, globals, item.tokens, index, item.decls.end, cancellation);
    if let Some((function, body)) = item.function {
        let function = &globals.decls[function];
        parser.incomplete |= item.incomplete || function.is(DeclFlags::PARTIAL);
        parser.at = body.index();
        parser.scoped(|parser| {
            function.members.iter().for_each(|id| parser.bring_into_scope(*id));
            parser.block();
        });
        parser.resolve_labels();
    }
    cancellation.check()?;
    Ok((parser.facts, parser.tree))
}

impl Parser<'_> {
    fn head(&mut self) -> Option<DeclId> {
        if self.eat(sym::SEMICOLON) {
            return None;
        }
        if self.eat(sym::ASM) || self.eat(sym::ASM_) {
            self.skip_parentheses();
            return None;
        }
        if !self.skip_unknown_macro() {
            return self.declaration();
        }
        if self.peek() == sym::L_BRACE {
            self.at = self.body_end();
        }
        None
    }

    /// The end of the body that opens at the cursor.
    fn body_end(&mut self) -> usize {
        let close = self.closing(self.at);
        let closes_function = |token: &Token| {
            let source = self.context.expanded.source(token.file);
            token.symbol == sym::R_BRACE
                && token.origin == 0
                && source.line_before(token.offset).is_empty()
        };
        // With a brace missing, go by the layout, so that the functions that follow keep working.
        let by_layout = || {
            self.tokens[self.at..]
                .iter()
                .position(closes_function)
                .map(|distance| self.at + distance)
        };
        close.or_else(by_layout).map_or(self.tokens.len(), |close| close + 1)
    }

    /// Where the next item probably starts, after an error in this one.
    fn recovery_point(&mut self) -> usize {
        let (mut depth, mut end) = (self.open_braces, self.at);
        while let Some(token) = self.tokens.get(end) {
            if end > 0 && token.starts_line() && matches!(token.symbol, sym::KERNEL | sym::KERNEL_)
            {
                break;
            }
            end += 1;
            match token.symbol {
                sym::L_BRACE => depth += 1,
                sym::R_BRACE if depth > 1 || self.open_braces > 0 && depth == 1 => depth -= 1,
                sym::R_BRACE => break,
                sym::SEMICOLON if depth == 0 => break,
                _ => {}
            }
        }
        self.at = 0;
        self.skip_to(end);
        end
    }

    /// A label may follow its `goto`, so these are matched up last.
    fn resolve_labels(&mut self) {
        let Facts { base, decls, references, .. } = &mut self.facts;
        let labels =
            decls.iter().enumerate().rev().filter(|(_, decl)| decl.kind == DeclKind::Label);
        let labels: FxHashMap<_, _> = labels.map(|(index, decl)| (decl.name, index)).collect();
        let jumps =
            references.iter_mut().filter(|reference| reference.referent == Referent::Unknown);
        for jump in jumps.filter(|jump| {
            jump.token > ItemPosition::FIRST
                && self.tokens[jump.token.index() - 1].symbol == sym::GOTO
        }) {
            if let Some(&index) = labels.get(&Some(self.tokens[jump.token.index()].symbol)) {
                jump.referent = Referent::Decl(*base + index as u32);
            }
        }
    }
}
