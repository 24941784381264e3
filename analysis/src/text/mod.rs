//! Written text: files, positions in them, interned spellings, and the lexer.

pub mod incremental_tree;
mod known_symbols;
mod lexer;
pub mod literal;
pub(crate) mod nodes;
pub(crate) mod operator;
mod origin;
mod position;
mod quoting;
pub mod raw_string;
mod shift;
mod source;
mod sources;
mod symbol;
mod token;

pub use known_symbols::sym;
pub use lexer::Lexed;
pub(crate) use lexer::{lex, relex};
pub use origin::{Certainty, HOLE, Origin, Piece, PieceKind};
pub use position::{ExpandedPosition, ExpandedRange, ItemPosition, ItemRange, Line};
pub use quoting::{Quoting, Style};
pub use shift::Shift;
pub use source::{FileRange, SourceFile};
pub use sources::{MemorySources, Sources, defines};
pub use symbol::{OwnedSymbol, Symbol, SymbolHolder, SymbolText, interned_symbol_bytes, keywords};
pub use token::*;
