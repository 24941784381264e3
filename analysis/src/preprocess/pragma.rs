//! `#pragma` and `_Pragma`.

use std::hash::{Hash, Hasher};

use super::{Pragma, Preprocessor};
use crate::text::{FileId, Span, Symbol, Token, literal};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, tokens: &[Token], mut span: Span) {
        let texts: Vec<_> = tokens.iter().map(|token| token.symbol.text()).collect();
        let words: Vec<&str> = texts.iter().map(|text| &**text).collect();

        let (mut extension, mut is_for_loop) = (None, false);
        let mut meaning = tokens.to_vec();
        match words[..] {
            ["once"] if span.file != FileId::MAIN => {
                let path = self.state.expanded.source(span.file).path.clone();
                self.state.included_once.insert(path);
            }
            ["push_macro", "(", name, ")"] => {
                let name = self.quoted_name(name);
                let binding = self.state.bindings.get(&name).copied().unwrap_or_default();
                self.state.pushed_macros.entry(name).or_default().push(binding);
            }
            ["pop_macro", "(", name, ")"] => {
                let name = self.quoted_name(name);
                if let Some(binding) = self.state.pushed_macros.get_mut(&name).and_then(Vec::pop) {
                    self.bind(name, binding);
                }
            }
            ["OPENCL", "EXTENSION", _, ":", state @ ("enable" | "disable")] => {
                extension = Some((tokens[2].symbol, state == "enable"));
                let expanded = &mut self.state.expanded;
                let switch = (expanded.tokens.end(), expanded.pragmas.len(), state == "enable");
                // clang ignores `all : enable`.
                if words[2..] != ["all", ":", "enable"] {
                    expanded.switches.entry(tokens[2].symbol).or_default().push(switch);
                }
                span = self.state.expanded.site(&tokens[2]);
            }
            ["GCC" | "clang", "dependency", ..] => drop(self.look_for(&tokens[2..])),
            ["pack", ..] => self.state.expanded.packs_records = true,
            // A count may be a macro, and then decides the code as any other token does.
            ["unroll" | "nounroll", ..] | ["clang", "loop", ..] => {
                is_for_loop = true;
                meaning.clear();
                self.expand_list(tokens, &mut meaning);
            }
            _ => {}
        }
        let mut hasher = rustc_hash::FxHasher::default();
        meaning.iter().for_each(|token| token.symbol.hash(&mut hasher));
        let position = self.state.expanded.tokens.end();
        self.state.expanded.pragmas.push(Pragma {
            position,
            span,
            hash: hasher.finish(),
            is_for_loop,
            extension,
        });
    }

    fn quoted_name(&mut self, string: &str) -> Symbol {
        self.state
            .expanded
            .made_symbols
            .intern(&String::from_utf8_lossy(&literal::contents(string)))
    }
}
