//! Guesses at the value that a host gives a macro, from how the program uses it.

use itertools::Itertools;
use wavelens_analysis::gpu::macro_availability;
use wavelens_analysis::text::{Token, TokenKind, sym};

use super::Analysis;

/// The likeliest first.
pub fn likely_values(analysis: &Analysis, name: &str) -> Vec<String> {
    let has_word =
        |words: &[&str]| name.to_uppercase().split('_').any(|word| words.contains(&word));
    let uses = uses(analysis, name);
    if is_type(&uses) {
        return vec![if has_word(&["IDX", "INDEX", "INT"]) { "int" } else { "float" }.into()];
    }
    // The program says which values it is written for.
    let compared = uses
        .iter()
        .filter(|around| around[2].symbol.text() == "==" && around[3].kind == TokenKind::Number);
    let compared =
        compared.map(|around| String::from(around[3].symbol.text())).filter(|value| value != "0");
    let usual = if has_word(&["GROUP", "WORKGROUP", "LOCAL"]) { "64" } else { "1" };
    compared.unique().take(4).chain([usual.into()]).collect()
}

/// The macros that the program tests and that are not defined, each with whether it is compared with a value.
pub fn undefined_tests(analysis: &Analysis) -> impl Iterator<Item = (String, bool)> {
    let expanded = &analysis.program.active().expanded;
    let undefined =
        expanded.tests.iter().filter(|test| test.definition.is_none() && !test.is_undef);
    undefined.map(|test| {
        let site = expanded.resolve(expanded.site(&test.name));
        let is_compared = site.file.text[site.end as usize..].trim_start().starts_with("==");
        (test.name.symbol.text().into(), is_compared)
    })
}

/// The macros that would choose other code if the host defined them. A compiler's own are left out.
pub fn untold_switches(analysis: &Analysis) -> impl Iterator<Item = String> {
    let is_reserved = |name: &str| name.starts_with('_') || name.starts_with("cl_");
    let names = undefined_tests(analysis).map(|(name, _)| name).unique();
    names.filter(move |name| !is_reserved(name) && macro_availability(name) == Default::default())
}

/// Each use of `name`, with the token before it and the two after it.
pub fn uses<'a>(analysis: &'a Analysis, name: &str) -> Vec<&'a [Token]> {
    let tokens = analysis.program.files().flat_map(|file| file.lexed().tokens.windows(4));
    tokens.filter(|around| around[1].symbol.text() == name).collect()
}

/// Whether something is declared with it, and nothing is computed from it.
fn is_type(uses: &[&[Token]]) -> bool {
    let declares = |around: &&[Token]| {
        let is_qualified = around[0].symbol.is_keyword() && around[0].symbol != sym::RETURN;
        around[2].is_name() && !around[2].starts_line()
            || is_qualified && around[2].symbol == sym::STAR
    };
    let is_operand = |around: &&[Token]| {
        let is_among =
            |token: &Token, signs: &str| signs.split(' ').any(|sign| token.symbol.text() == sign);
        is_among(&around[0], "+ - * / % < <= >= == != << >> [ if elif")
            || !around[2].starts_line() && is_among(&around[2], "+ - / % < > <= >= == != << >> ]")
    };
    uses.iter().any(declares) && !uses.iter().any(is_operand)
}
