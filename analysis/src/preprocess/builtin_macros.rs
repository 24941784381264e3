//! Macros that the compiler computes: `__LINE__`, `_Pragma`, `__has_builtin` and their kin.

use super::include::COMPILER_HEADERS;
use super::substitute::escape;
use super::{Macro, Preprocessor};
use crate::builtins::target_builtin;
use crate::gpu::{Gpu, query};
use crate::support::limits;
use crate::text::{FileId, Symbol, Token, TokenFlags, TokenKind, lex, literal, sym};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BuiltinMacro {
    Line,
    File,
    FileName,
    BaseFile,
    Counter,
    IncludeLevel,
    Text(&'static str),
    Pragma,
    HasInclude,
    HasIncludeNext,
    HasEmbed,
    HasBuiltin,
    /// Answered by the generated table.
    Query,
    IsIdentifier,
    /// Whether the argument is this part of the target triple.
    IsTarget(usize),
    Constant(bool),
}

use BuiltinMacro::*;

// The analysis has no clock; only the length of a date can matter to it.
const PLAIN: [(&str, BuiltinMacro); 9] = [
    ("__LINE__", Line),
    ("__FILE__", File),
    ("__FILE_NAME__", FileName),
    ("__BASE_FILE__", BaseFile),
    ("__COUNTER__", Counter),
    ("__INCLUDE_LEVEL__", IncludeLevel),
    ("__DATE__", Text("Jan  1 1970")),
    ("__TIME__", Text("00:00:00")),
    ("__TIMESTAMP__", Text("Thu Jan  1 00:00:00 1970")),
];

const WITH_ARGUMENT: [(&str, BuiltinMacro); 20] = [
    ("_Pragma", Pragma),
    ("__has_include", HasInclude),
    ("__has_include_next", HasIncludeNext),
    ("__has_embed", HasEmbed),
    ("__has_builtin", HasBuiltin),
    ("__has_attribute", Query),
    ("__has_feature", Query),
    ("__has_extension", Query),
    ("__is_identifier", IsIdentifier),
    ("__is_target_arch", IsTarget(0)),
    ("__is_target_vendor", IsTarget(1)),
    ("__is_target_os", IsTarget(2)),
    ("__is_target_environment", IsTarget(3)),
    ("__is_target_variant_os", Constant(false)),
    ("__is_target_variant_environment", Constant(false)),
    ("__has_warning", Constant(true)),
    ("__has_c_attribute", Constant(false)),
    ("__has_declspec_attribute", Constant(false)),
    ("__has_constexpr_builtin", Constant(false)),
    ("__building_module", Constant(false)),
];

impl Preprocessor<'_> {
    pub(super) fn define_builtin_macros(&mut self) {
        let word = |text: &'static str| Token {
            symbol: Symbol::new(text),
            kind: TokenKind::Identifier,
            flags: TokenFlags::SYNTHETIC,
            ..Token::END
        };
        for (name, builtin) in PLAIN.iter().chain(&WITH_ARGUMENT) {
            let variadic = !PLAIN.contains(&(name, *builtin));
            self.add_macro(Macro {
                name: word(name),
                parameters: variadic.then(|| vec![word("__VA_ARGS__")]),
                variadic,
                body: Vec::new(),
                pieces: Vec::new(),
                builtin: Some(*builtin),
            });
        }
    }

    pub(super) fn builtin_macro(
        &mut self,
        which: BuiltinMacro,
        at: Token,
        argument: &[Token],
    ) -> Option<Token> {
        let expanded = &self.state.expanded;
        let site = expanded.site(&at);
        let marker =
            expanded.line_markers.iter().rfind(|marker| marker.directive.file == site.file);
        let number = match which {
            Line => {
                let line = expanded.source(site.file).line_of(site.end);
                marker.map_or(line.number(), |marker| {
                    marker.presumed_line.wrapping_add(line.get()).wrapping_sub(marker.line.get())
                })
            }
            Counter => {
                self.state.counter += 1;
                self.state.counter - 1
            }
            IncludeLevel => self.frames.len() as u32 - 1,
            HasEmbed => {
                self.look_for(argument).map_or(0, |file| 1 + u32::from(file.text.is_empty()))
            }
            File | FileName | BaseFile | Text(_) => {
                let file = if which == BaseFile { FileId::MAIN } else { site.file };
                let text = match (which, marker.and_then(|marker| marker.presumed_name)) {
                    (Text(text), _) => text.into(),
                    (File | FileName, Some(name)) => name.text().trim_matches('"').into(),
                    (FileName, _) => escape(&expanded.source(file).name()),
                    _ => escape(&expanded.path(file).to_string_lossy()),
                };
                self.state.expanded.depends_on_main |= file == FileId::MAIN;
                return Some(self.synthesise(at, TokenKind::String, &format!("\"{text}\"")));
            }
            Pragma => {
                self.pragma_operator(at, argument);
                return None;
            }
            _ => u32::from(self.answer(which, &at, argument)),
        };
        Some(self.synthesise(at, TokenKind::Number, &number.to_string()))
    }

    fn pragma_operator(&mut self, at: Token, argument: &[Token]) {
        let mut operand = Vec::new();
        self.expand_list(argument, &mut operand);
        let [Token { kind: TokenKind::String, symbol, .. }] = operand[..] else {
            return self.malformed(&at, "`_Pragma` takes one string");
        };
        let text = literal::contents(&symbol.text());
        let lexed = lex(&String::from_utf8_lossy(&text));
        self.state.expanded.made_symbols.hold(lexed.tokens.iter().map(|token| token.symbol));
        let placed = |t: &Token| Token {
            symbol: t.symbol,
            kind: t.kind,
            flags: TokenFlags::SYNTHETIC,
            ..at
        };
        self.pragma(
            &lexed.tokens.iter().map(placed).collect::<Vec<_>>(),
            self.state.expanded.site(&at),
        );
    }

    fn answer(&mut self, which: BuiltinMacro, at: &Token, argument: &[Token]) -> bool {
        if let HasInclude | HasIncludeNext = which {
            let Some(header) = self.header_name(argument) else { return false };
            let found = self.find(&header, which == HasIncludeNext).is_some();
            return found || COMPILER_HEADERS.contains(&header.name.as_str());
        }
        let mut operand = argument.to_vec();
        if at.symbol.text() == "__has_attribute" {
            operand.clear();
            self.expand_list(argument, &mut operand);
        }
        let is_name = operand.first().is_some_and(|token| token.kind == TokenKind::Identifier);
        let operand = operand.first().map_or(sym::EMPTY, |token| token.symbol);
        let (name, options) = (operand.text(), &self.profile.options);
        let listed = |name: &str, gpu: &Gpu| {
            query(&at.symbol.text(), name)
                .is_some_and(|on| on.under(options.standard).contains(gpu))
        };
        let question = || format!("{}({name})", at.symbol.text());
        let is_for_compiler = is_name && matches!(which, HasBuiltin | Query);
        let asked = |gpu: &Gpu| self.profile.facts_of(gpu).filter(|_| is_for_compiler);
        let mut facts = self.profile.gpus.iter().filter_map(asked);
        let open = &mut self.state.expanded.open_questions;
        if open.len() < limits::PROBLEMS && facts.any(|facts| facts.answer(&question()).is_none()) {
            open.push(question());
        }
        let holding = self.profile.gpus.such_that(|gpu| match which {
            _ if let Some(facts) = asked(gpu) => facts.answer(&question()) == Some(true),
            HasBuiltin => match target_builtin(&name) {
                Some(builtin) => builtin.missing_feature(gpu, options).is_none(),
                None => listed(&name, gpu),
            },
            Query => listed(
                name.strip_prefix("__").and_then(|n| n.strip_suffix("__")).unwrap_or(&name),
                gpu,
            ),
            IsTarget(part) => gpu.triple().split('-').nth(part).unwrap_or("unknown") == name,
            IsIdentifier => !operand.is_keyword(),
            _ => which == Constant(true),
        });
        let holds = holding.contains(self.state.expanded.class.first());
        self.narrow(if holds { holding } else { self.profile.gpus.all() - holding });
        holds
    }
}
