//! The parser's cursor and recovery. Its grammar is in the sibling modules.
//!
//! After a syntax error the cursor sees no more tokens, so every rule unwinds with what it has,
//! until a statement or an item finds its footing again.

use rustc_hash::FxHashMap;

use super::*;
use crate::gpu::{Gpu, GpuSet};
use crate::options::Standard;
use crate::preprocess::{Expanded, Profile};
use crate::support::{Cancellation, limits};
use crate::text::{
    ExpandedPosition, ExpandedRange, ItemPosition, ItemRange, Symbol, Token, TokenKind,
    matching_close, sym,
};

/// What the parser and the rules need to know beside an item: the tokens, the options and the GPUs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub profile: &'a Profile,
    pub expanded: &'a Expanded,
    /// The GPUs that rules consider: the class, and those that a later macro may yet split off.
    pub gpus: GpuSet,
}

impl<'a> Context<'a> {
    /// The GPU whose view of the builtins decides types.
    pub fn gpu(&self) -> &'a Gpu {
        &self.profile.gpus[self.gpus.first()]
    }

    pub fn standard(&self) -> Standard {
        self.profile.options.standard
    }

    pub fn is_wide(&self) -> bool {
        self.gpu().is_amdgcn()
    }

    /// The space that a pointer without one points to on `gpu`.
    pub fn unstated_space(&self, gpu: &Gpu) -> Space {
        crate::builtins::unstated_space(gpu, self.standard())
    }
}

pub(super) struct Parser<'a> {
    pub context: Context<'a>,
    pub globals: &'a Globals,
    pub tokens: &'a [Token],
    /// The index of `tokens[0]` in the program.
    pub start: ExpandedPosition,
    pub item: ItemId,
    pub at: usize,
    pub facts: Facts,
    pub tree: Tree,
    /// Whether a syntax error has hidden the rest of the tokens.
    pub lost: bool,
    /// Whether something unreadable may have declared any name.
    pub incomplete: bool,
    /// Braces of initialisers and records that are open, which recovery must close.
    pub open_braces: u32,
    /// How many constructs that are never compiled enclose the cursor.
    pub dead: u32,
    /// What the innermost block literal returns, once a `return` shows it.
    pub block_result: Option<Type>,
    /// Tokens that have been searched for closing brackets.
    pub searched: usize,
    had_syntax_error: bool,
    pub names: FxHashMap<(Symbol, bool), DeclId>,
    /// Each name that the open scopes declared, with what it hid.
    pub hidden: Vec<((Symbol, bool), Option<DeclId>)>,
    /// Where each open scope starts in `hidden`, and among the declarations; empty at file scope.
    pub scopes: Vec<(usize, DeclId)>,
    nesting: u32,
    cancellation: Cancellation<'a>,
}

impl<'a> Parser<'a> {
    pub fn new(
        context: Context<'a>,
        globals: &'a Globals,
        range: ExpandedRange,
        item: ItemId,
        base: DeclId,
        cancellation: Cancellation<'a>,
    ) -> Self {
        Self {
            context,
            globals,
            tokens: context.expanded.tokens.slice(range),
            start: range.start,
            item,
            at: 0,
            facts: Facts { base, ..Facts::default() },
            tree: Tree::default(),
            lost: false,
            incomplete: context.expanded.incomplete_from.is_some_and(|from| from < range.end),
            open_braces: 0,
            dead: 0,
            block_result: None,
            searched: 0,
            had_syntax_error: false,
            names: FxHashMap::default(),
            hidden: Vec::new(),
            scopes: Vec::new(),
            nesting: 0,
            cancellation,
        }
    }

    pub fn ahead(&self, distance: usize) -> &'a Token {
        self.tokens.get(self.at + distance).filter(|_| !self.lost).unwrap_or(&Token::END)
    }

    pub fn peek(&self) -> Symbol {
        self.ahead(0).symbol
    }

    pub fn at_end(&self) -> bool {
        self.ahead(0).kind == TokenKind::End
    }

    pub fn position(&self) -> ItemPosition {
        ItemPosition::new(self.at as u32)
    }

    /// The token before the cursor, or else the first.
    fn last_read(&self) -> ItemPosition {
        self.position().previous().unwrap_or_default()
    }

    pub fn range_from(&self, start: ItemPosition) -> ItemRange {
        ItemRange { start, end: self.position() }
    }

    pub fn eat(&mut self, symbol: Symbol) -> bool {
        let found = self.peek() == symbol;
        self.at += usize::from(found);
        found
    }

    /// The next token's position and spelling, if it is a name.
    pub fn eat_name(&mut self) -> Option<(ItemPosition, Symbol)> {
        let token = self.ahead(0);
        token.is_name().then(|| {
            self.at += 1;
            (self.position() - 1, token.symbol)
        })
    }

    pub fn expect(&mut self, symbol: Symbol) {
        if self.eat(symbol) || self.lost {
            return;
        }
        let fault =
            Fault { range: ItemRange::at(self.last_read()), kind: FaultKind::Missing(symbol) };
        let ends_line = self.ahead(0).starts_line() || self.peek() == sym::R_BRACE;
        if symbol == sym::SEMICOLON && ends_line && !self.had_syntax_error {
            // Safe to read on as if it were there.
            return self.report(fault.range, fault.kind);
        }
        self.lose(fault);
    }

    /// Asked at each statement, expression, declaration and element. A cancelled parse moves to
    /// the end of the tokens, so that every rule unwinds, and its result is thrown away.
    pub fn stop_if_cancelled(&mut self) {
        if self.cancellation.is_cancelled() {
            (self.at, self.lost) = (self.tokens.len(), true);
        }
    }

    /// Reports that `expected` should be next.
    pub fn fail(&mut self, expected: &str) {
        let message = match self.ahead(0) {
            Token { kind: TokenKind::End, .. } => format!("expected {expected}"),
            Token { kind: TokenKind::Invalid, symbol, .. }
                if symbol.text().contains(['"', '\'']) =>
            {
                "this quote is not closed on its line".into()
            }
            token => format!("expected {expected}, found `{}`", token.symbol),
        };
        let token = ItemPosition::new(self.at.min(self.tokens.len().saturating_sub(1)) as u32);
        self.lose(Fault { range: ItemRange::at(token), kind: FaultKind::Syntax(message) });
    }

    pub fn exceed(&mut self, message: String) {
        let range = ItemRange::at(self.last_read());
        self.had_syntax_error = false;
        self.lose(Fault { range, kind: FaultKind::Limit(message) });
        self.at = self.tokens.len();
    }

    fn lose(&mut self, fault: Fault) {
        // Later syntax errors in an item may be only the echo of the first.
        if !self.lost && !std::mem::replace(&mut self.had_syntax_error, true) {
            self.report(fault.range, fault.kind);
        }
        self.lost = true;
    }

    pub fn report(&mut self, range: ItemRange, kind: FaultKind) {
        // An unknown macro makes any text look wrong.
        let is_doubtful = self.incomplete && !matches!(kind, FaultKind::Limit(_));
        if !is_doubtful && self.facts.faults.len() < limits::PROBLEMS {
            self.facts.faults.push(Fault { range, kind });
        }
    }

    pub fn undeclared(&mut self, token: ItemPosition, role: NameRole) {
        let name = self.tokens[token.index()].symbol;
        self.refer(token, Referent::Unknown);
        let was_skipped = self.globals.doubtful.get(&name).is_some_and(|item| *item <= self.item);
        if !self.incomplete && !was_skipped && !self.facts.doubtful.contains(&name) {
            self.report(ItemRange::at(token), FaultKind::Undeclared(role));
        }
    }

    /// Moves on to `end`, past text that may have declared the names in it.
    pub fn skip_to(&mut self, end: usize) {
        let skipped = self.tokens[self.at.min(end)..end].iter().filter(|token| token.is_name());
        // Among so many, any name may be.
        self.incomplete |= self.facts.doubtful.len() > 10 * limits::PROBLEMS;
        self.facts.doubtful.extend(skipped.map(|token| token.symbol).take(limits::PROBLEMS));
        (self.at, self.lost) = (end, false);
    }

    /// The bracket that closes the one at `open`. A sound program is searched a few times over at
    /// most; one with brackets left open everywhere would be searched once for each.
    pub fn closing(&mut self, open: usize) -> Option<usize> {
        let allowed = 32 * self.context.expanded.tokens.len() as usize + 1_000_000;
        let close = (self.searched < allowed).then(|| matching_close(self.tokens, open))?;
        self.searched += close.unwrap_or(self.tokens.len()) - open;
        close
    }

    /// Reads `( ... )` with `inner`, and goes on after the `)` even if the inside is broken.
    pub fn parenthesised<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let open = (self.peek() == sym::L_PAREN).then_some(self.at);
        self.expect(sym::L_PAREN);
        let result = inner(self);
        self.expect(sym::R_PAREN);
        if self.lost
            && let Some(close) = open.and_then(|open| self.closing(open))
            && close >= self.at
            && !self.tokens[self.at..close]
                .iter()
                .any(|t| matches!(t.symbol, sym::L_BRACE | sym::R_BRACE))
        {
            self.skip_to(close + 1);
        }
        result
    }

    /// Passes over `( ... )` unread.
    pub fn skip_parentheses(&mut self) {
        match (self.peek() == sym::L_PAREN).then(|| self.closing(self.at)).flatten() {
            Some(close) => self.at = close + 1,
            None => self.fail("a matching pair of parentheses"),
        }
    }

    /// Runs a rule that may contain itself.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let is_too_deep = self.nesting >= limits::NESTING && !self.lost;
        if is_too_deep {
            // The rule may step over the token that it was chosen by, so that must still be there.
            let at = self.at;
            self.exceed(format!("the code is nested more than {} deep", limits::NESTING));
            self.at = at;
        }
        self.nesting += 1;
        let result = stacker::maybe_grow(128 << 10, 2 << 20, || rule(self));
        self.nesting -= 1;
        if is_too_deep {
            (self.at, self.lost) = (self.tokens.len(), true);
        }
        result
    }
}
