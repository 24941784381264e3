//! Names and types: parses expanded tokens, one top-level item at a time.

mod call;
mod constant;
mod declaration;
mod declarator;
mod expression;
mod facts;
mod globals;
mod initialiser;
mod item;
mod layout;
mod names;
mod operators;
mod parser;
mod primary;
mod record;
mod specifiers;
mod statement;
pub mod swizzle;
mod tree;

pub use constant::Constant;
pub use facts::*;
pub use globals::{Globals, Item, ItemId, ItemSet, Part, Scope};
pub(crate) use item::{ends_between_items, parse_body, read_items};
pub use layout::Layout;
pub use parser::Context;
pub use tree::*;

use crate::types::*;
