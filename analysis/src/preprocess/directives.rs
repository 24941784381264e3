//! Reads a directive's line, and follows conditionals.

use super::{Binding, Conditional, LineMarker, MacroTest, Preprocessor, ProblemKind};
use crate::text::{Span, Token, TokenKind, sym};

impl Preprocessor<'_> {
    /// Carries out the directive that the file is at.
    pub(super) fn directive(&mut self) {
        let line = self.take_line();
        let whole = self.line_span(&line);
        if let [hash, name, rest @ ..] = &line[..]
            && self.spend(line.len(), hash)
        {
            match name.symbol {
                sym::DEFINE => self.define(name, rest),
                sym::UNDEF => {
                    if let Some(name) = self.macro_name(name, rest) {
                        let definition =
                            self.state.bindings.get(&name.symbol).and_then(|b| b.definition);
                        self.state.expanded.tests.push(MacroTest {
                            name,
                            definition,
                            is_undef: true,
                        });
                        self.bind(name.symbol, Binding::default());
                    }
                }
                sym::INCLUDE | sym::INCLUDE_NEXT | sym::IMPORT => self.include(name, rest, whole),
                sym::IF | sym::IFDEF | sym::IFNDEF => {
                    let taken = self.branch_holds(name, rest);
                    self.state.conditionals.push(Conditional {
                        opening: whole,
                        taken,
                        had_else: false,
                    });
                    if !taken {
                        self.skip_branches(whole);
                    }
                }
                sym::ELIF | sym::ELIFDEF | sym::ELIFNDEF | sym::ELSE | sym::ENDIF => {
                    if !self.next_branch(name, rest) {
                        self.skip_branches(whole);
                    }
                }
                sym::ERROR => {
                    let text = self.state.expanded.resolve(whole).text().to_owned();
                    let text = text.split_once("error").unwrap_or_default().1.trim();
                    self.report(whole, ProblemKind::ErrorDirective(text.into()));
                }
                sym::PRAGMA => self.pragma(rest, whole),
                sym::LINE => self.line_marker(rest, whole),
                _ if name.kind == TokenKind::Number => self.line_marker(&line[1..], whole),
                sym::WARNING => {}
                other if ["ident", "sccs"].contains(&&*other.text()) => {}
                other if other.text() == "embed" => {
                    self.look_for(rest);
                    self.lose_declarations();
                }
                other => self.malformed(name, format!("`#{other}` is not a directive")),
            }
        }
        self.spare_buffers.push(line);
    }

    fn take_line(&mut self) -> Vec<Token> {
        let mut line = self.buffer();
        if let Some(frame) = self.frames.last_mut() {
            let rest = &frame.source.lexed().tokens[frame.position..];
            let length = 1 + rest[1..].iter().take_while(|token| !token.starts_line()).count();
            line.extend(rest[..length].iter().map(|token| Token { file: frame.file, ..*token }));
            frame.position += length;
        }
        line
    }

    pub(super) fn line_span(&self, line: &[Token]) -> Span {
        let expanded = &self.state.expanded;
        expanded.site(&line[0]).to(expanded.site(&line[line.len() - 1]))
    }

    fn macro_name(&mut self, directive: &Token, rest: &[Token]) -> Option<Token> {
        let name = rest.first().filter(|name| name.kind == TokenKind::Identifier).copied();
        if name.is_none() {
            self.malformed(directive, format!("`#{}` needs the name of a macro", directive.symbol));
        }
        name
    }

    fn branch_holds(&mut self, directive: &Token, rest: &[Token]) -> bool {
        match directive.symbol {
            sym::ELSE => true,
            sym::IF | sym::ELIF => self.condition(directive, rest),
            other => self
                .macro_name(directive, rest)
                .is_some_and(|name| self.test(name) == matches!(other, sym::IFDEF | sym::ELIFDEF)),
        }
    }

    /// Whether `name` is a macro.
    pub(super) fn test(&mut self, name: Token) -> bool {
        let definition = self.lookup(name.symbol);
        self.state.expanded.tests.push(MacroTest { name, definition, is_undef: false });
        definition.is_some()
    }

    /// Handles `#elif`, `#else` or `#endif`, and returns whether the text after it is active.
    fn next_branch(&mut self, directive: &Token, rest: &[Token]) -> bool {
        let outer = self.frames.last().map_or(0, |frame| frame.outer_conditionals);
        let Some(mut conditional) = self.state.conditionals[outer..].last().copied() else {
            self.malformed(directive, format!("`#{}` has no `#if`", directive.symbol));
            return true;
        };
        self.state.conditionals.pop();
        if directive.symbol == sym::ENDIF {
            return true;
        }
        if conditional.had_else {
            self.malformed(directive, format!("`#{}` follows `#else`", directive.symbol));
        }
        let holds = !conditional.taken && self.branch_holds(directive, rest);
        conditional.taken |= holds;
        conditional.had_else |= directive.symbol == sym::ELSE;
        self.state.conditionals.push(conditional);
        holds
    }

    /// Passes over inactive text, from the directive at `after` to the next active line.
    fn skip_branches(&mut self, mut after: Span) {
        while let Some(frame) = self.frames.last_mut() {
            let rest = &frame.source.lexed().tokens[frame.position..];
            let mut depth = 0;
            let length = rest.windows(2).position(|pair| {
                if pair[0].symbol != sym::HASH || !pair[0].starts_line() || pair[1].starts_line() {
                    return false;
                }
                match pair[1].symbol {
                    sym::IF | sym::IFDEF | sym::IFNDEF => depth += 1,
                    sym::ENDIF if depth > 0 => depth -= 1,
                    sym::ELIF | sym::ELIFDEF | sym::ELIFNDEF | sym::ELSE | sym::ENDIF => {
                        return depth == 0;
                    }
                    _ => {}
                }
                false
            });
            let end = length.map_or(frame.source.text.len() as u32, |length| rest[length].offset);
            let skipped = length.unwrap_or(rest.len());
            frame.position += skipped;
            self.state.steps += skipped / 8;
            self.state.expanded.inactive.push(Span { start: after.end, end, ..after });
            if length.is_none() {
                return;
            }
            let line = self.take_line();
            after = self.line_span(&line);
            let active = self.next_branch(&line[1], &line[2..]);
            self.spare_buffers.push(line);
            if active {
                return;
            }
        }
    }

    fn line_marker(&mut self, rest: &[Token], directive: Span) {
        let mut tokens = Vec::new();
        self.expand_list(rest, &mut tokens);
        let Some(presumed_line) =
            tokens.first().and_then(|number| number.symbol.text().parse().ok())
        else {
            return self.report(directive, ProblemKind::Malformed("`#line` needs a number".into()));
        };
        let expanded = &mut self.state.expanded;
        let line = expanded.source(directive.file).line_of(directive.end) + 1;
        let earlier =
            expanded.line_markers.iter().rfind(|marker| marker.directive.file == directive.file);
        let named =
            tokens.get(1).filter(|name| name.kind == TokenKind::String).map(|name| name.symbol);
        let presumed_name = named.or(earlier.and_then(|marker| marker.presumed_name));
        expanded.line_markers.push(LineMarker { directive, line, presumed_line, presumed_name });
    }
}
