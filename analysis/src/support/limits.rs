//! Bounds on what one program may cost. docs/limits.md states them.

pub const FILE_BYTES: usize = 32 << 20;
pub const EXPANDED_TOKENS: u32 = 8_000_000;
/// Tokens that the preprocessor may read or copy, those that expand to nothing included.
pub const PREPROCESSOR_STEPS: usize = 40_000_000;
pub const MACRO_EXPANSIONS: u32 = 2_000_000;
pub const INCLUDE_DEPTH: usize = 200;
pub const INCLUDE_COUNT: u32 = 10_000;
/// Brackets, statements and macro arguments within each other.
pub const NESTING: u32 = 256;
/// Bytes in one token that `#` or `##` makes.
pub const TOKEN_BYTES: usize = 1 << 20;
/// Faults kept for one function or one run of the preprocessor.
pub const PROBLEMS: usize = 100;
/// Operators in one expression, which clang walks by recursion.
pub const EXPRESSION_DEPTH: u32 = 10_000;
/// Fields of one struct or union, and parameters of one macro.
pub const MEMBERS: usize = 10_000;
/// Declarations of one name at file scope, overloads included.
pub const DECLARATIONS: usize = 1000;
/// Spellings that are kept for the life of the process. Later ones go with the last text to use them.
pub const PERMANENT_SYMBOL_BYTES: usize = 16 << 20;
