//! `#pragma` and `_Pragma`.

use std::hash::{Hash, Hasher};

use super::{Pragma, Preprocessor};
use crate::literal;
use crate::symbol::Symbol;
use crate::token::{FileId, Span, Token};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, tokens: &[Token], mut span: Span) {
        let words: Vec<&str> = tokens.iter().map(|token| token.symbol.as_str()).collect();
        let quoted = |text: &str| Symbol::new(&String::from_utf8_lossy(&literal::contents(text)));
        let (mut extension, mut is_for_loop) = (None, false);
        let mut meaning = tokens.to_vec();
        match words[..] {
            ["once"] if span.file != FileId::MAIN => {
                let path = self.state.expanded.source(span.file).path.clone();
                self.state.included_once.insert(path);
            }
            ["push_macro", "(", name, ")"] => {
                let binding = self.state.bindings.get(&quoted(name)).copied().unwrap_or_default();
                self.state.pushed_macros.entry(quoted(name)).or_default().push(binding);
            }
            ["pop_macro", "(", name, ")"] => {
                if let Some(binding) =
                    self.state.pushed_macros.get_mut(&quoted(name)).and_then(Vec::pop)
                {
                    self.bind(quoted(name), binding);
                }
            }
            ["OPENCL", "EXTENSION", _, ":", state @ ("enable" | "disable")] => {
                extension = Some((tokens[2].symbol, state == "enable"));
                let expanded = &mut self.state.expanded;
                let switch = (expanded.tokens.len(), expanded.pragmas.len(), state == "enable");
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
        let position = self.state.expanded.tokens.len();
        self.state.expanded.pragmas.push(Pragma {
            position,
            span,
            hash: hasher.finish(),
            is_for_loop,
            extension,
        });
    }
}
