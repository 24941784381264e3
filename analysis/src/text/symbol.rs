//! Interned spellings, so that tokens are small and compare as integers.
//!
//! The first spellings that the process meets are permanent, up to a limit. The rest, and very long
//! ones, are temporary: they last while an [`OwnedSymbol`], a [`SymbolHolder`] or a copy of their
//! text does. A lexed file and a preprocessed program hold the symbols of their tokens, so a bare
//! [`Symbol`] is good for as long as the file or the program that it came from.

use std::cell::RefCell;
use std::fmt;
use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::known_symbols::{KNOWN, sym};
use crate::support::{FIRST_TEMPORARY, InternTable, Shared, limits};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(NonZeroU32);

/// The text of a symbol, which can be kept for any time.
pub type SymbolText = Shared<str>;

static TABLE: LazyLock<InternTable<str, ()>> = LazyLock::new(|| {
    let table = InternTable::new(|(), is_held| is_held);
    for text in KNOWN {
        table.intern(*text, |_| ((*text).into(), None));
    }
    table
});

/// A longer spelling is a string or a stray quote's line, of which each keystroke makes another.
const LONGEST_PERMANENT: usize = 128;

const RECENT_SLOTS: usize = 4096;

thread_local! {
    // Permanent symbols. Threads that lex at once would otherwise queue for the lock on every word.
    static RECENT: RefCell<Vec<(&'static str, Symbol)>> =
        RefCell::new(vec![("", sym::EMPTY); RECENT_SLOTS]);
}

/// `on_temporary` gets a symbol that lasts only while its text is held.
#[inline]
fn intern(text: &str, is_built_in: bool, on_temporary: impl FnOnce(Symbol, SymbolText)) -> Symbol {
    RECENT.with_borrow_mut(|recent| {
        let slot = &mut recent[FxBuildHasher.hash_one(text) as usize % RECENT_SLOTS];
        if slot.0 == text {
            return slot.1;
        }
        let (id, stored) = TABLE.intern(text, |permanent_bytes| {
            let fits =
                text.len() <= LONGEST_PERMANENT && permanent_bytes < limits::PERMANENT_SYMBOL_BYTES;
            (text.into(), (!is_built_in && !fits).then_some(()))
        });
        let symbol = Symbol::at(id);
        match stored {
            Shared::Static(text) => *slot = (text, symbol),
            temporary => on_temporary(symbol, temporary),
        }
        symbol
    })
}

impl Symbol {
    /// A spelling in Wavelens's own code or tables, which is never dropped.
    pub fn new(text: &'static str) -> Self {
        // The user's text may have brought it in first, as a temporary one.
        static KEPT: LazyLock<Mutex<SymbolHolder>> = LazyLock::new(Mutex::default);
        intern(text, true, |symbol, text| drop(KEPT.lock().0.insert(symbol, text)))
    }

    /// Panics, rather than give another text, if the symbol has outlived all that held it.
    #[inline]
    pub fn text(self) -> SymbolText {
        TABLE.get(self.id())
    }

    pub fn is_keyword(self) -> bool {
        (sym::VOID..=sym::TYPES_COMPATIBLE).contains(&self)
    }

    pub(super) const fn at(id: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(id))
    }

    pub(crate) fn id(self) -> u32 {
        self.0.get() - 1
    }

    pub(crate) fn is_temporary(self) -> bool {
        self.id() >= FIRST_TEMPORARY
    }

    /// Whether it was temporary, and is gone.
    pub(crate) fn is_dropped(self) -> bool {
        self.is_temporary() && TABLE.temporary(self.id()).is_none()
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{self}`")
    }
}

/// A symbol that holds itself, for use apart from any file or program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedSymbol {
    symbol: Symbol,
    text: SymbolText,
}

impl OwnedSymbol {
    pub fn new(text: &str) -> Self {
        let mut held = None;
        let symbol = intern(text, false, |_, text| held = Some(text));
        Self { symbol, text: held.unwrap_or_else(|| symbol.text()) }
    }

    /// Good for as long as `self` is.
    pub fn symbol(&self) -> Symbol {
        self.symbol
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for OwnedSymbol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl From<Symbol> for OwnedSymbol {
    fn from(symbol: Symbol) -> Self {
        Self { symbol, text: symbol.text() }
    }
}

/// Keeps symbols alive. It stores only the temporary ones, and so is usually empty.
#[derive(Clone, Default)]
pub struct SymbolHolder(FxHashMap<Symbol, SymbolText>);

impl SymbolHolder {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Symbol {
        intern(text, false, |symbol, text| drop(self.0.insert(symbol, text)))
    }

    pub fn hold(&mut self, symbols: impl IntoIterator<Item = Symbol>) {
        for symbol in symbols.into_iter().filter(|symbol| symbol.is_temporary()) {
            self.0.entry(symbol).or_insert_with(|| symbol.text());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub fn keywords() -> impl Iterator<Item = Symbol> {
    (sym::VOID.id()..=sym::TYPES_COMPATIBLE.id()).map(Symbol::at)
}

/// About how much memory all the symbols of the process take.
pub fn interned_symbol_bytes() -> usize {
    TABLE.bytes()
}
