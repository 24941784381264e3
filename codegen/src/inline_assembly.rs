//! Keeps inline assembly from reading files.

use wavelens_analysis::source::FileRange;
use wavelens_analysis::symbol::{Symbol, sym};
use wavelens_analysis::token::{TokenKind, TokenRange};
use wavelens_analysis::{Unit, literal};

pub const REFUSAL: &str =
    "`.incbin`, `.include` and assembler macros are refused, since they can read files";

/// A macro counts too, because it could piece a directive together.
pub fn may_read_files(assembly: &str) -> bool {
    let text = assembly.to_ascii_lowercase();
    let has = |word: &str| {
        text.match_indices(word).any(|(at, _)| {
            !text[at + word.len()..]
                .starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '/')
        })
    };
    [".incbin", ".include", ".macro", ".irp", ".irpc"].into_iter().any(has)
}

/// Such assembly outside any function, which clang itself would assemble when it writes bitcode.
pub(crate) fn refused_at_file_scope(unit: &Unit) -> Option<FileRange> {
    let keywords = [sym::ASM, sym::ASM_, Symbol::new("asm")];
    let is_cpp = unit.profile.options.cpp_standard.is_some();
    let items = unit.globals.items.iter().filter(|item| item.function.is_none() || is_cpp);
    let mut tokens = items.flat_map(|item| {
        (item.tokens.start..).zip(unit.expanded.tokens.slice(item.tokens.start..item.tokens.end))
    });
    while let Some((at, token)) = tokens.next() {
        if keywords.contains(&token.symbol) {
            let statement =
                tokens.by_ref().map(|(_, own)| own).take_while(|own| own.symbol != sym::SEMICOLON);
            let strings = statement.filter(|own| own.kind == TokenKind::String);
            let text: Vec<u8> =
                strings.flat_map(|own| literal::contents(own.symbol.as_str())).collect();
            if may_read_files(&String::from_utf8_lossy(&text)) {
                return Some(unit.expanded.resolve(unit.expanded.written(TokenRange::at(at))?));
            }
        }
    }
    None
}
