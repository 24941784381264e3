//! Semantic highlighting.

use std::ops::Range;

use bitflags::bitflags;

use super::FileView;
use super::meaning::{Meaning, Occurrence, Role};
use crate::semantic::*;
use crate::text::{Token, TokenKind, sym};
use crate::types::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HighlightKind {
    Function,
    Macro,
    Parameter,
    Variable,
    Field,
    Type,
    Record,
    Enum,
    Enumerator,
    Label,
    /// An address space, an access qualifier or `kernel`.
    Qualifier,
    Attribute,
    Comment,
    Keyword,
    Number,
    String,
    Operator,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct HighlightModifiers: u32 {
        const DECLARATION = 1;
        const READONLY = 1 << 1;
        const BUILTIN = 1 << 2;
        const KERNEL = 1 << 3;
        const GLOBAL = 1 << 4;
        const LOCAL = 1 << 5;
        const CONSTANT = 1 << 6;
    }
}

pub struct Highlight {
    pub range: Range<u32>,
    pub kind: HighlightKind,
    pub modifiers: HighlightModifiers,
}

impl FileView<'_> {
    /// The highlights of the names that are written within `range`, in order.
    pub fn highlights(&self, range: Range<u32>) -> Vec<Highlight> {
        let (unit, lexed, file) = (self.unit, self.source().lexed(), self.file);
        let (start, end) = (range.start, range.end);
        let is_here =
            move |token: &Token| token.file == file && (start..end).contains(&token.offset);
        let overlaps = |item: &ItemId| {
            Some(unit.item_span(*item)).is_some_and(|span| span.start < end && span.end > start)
        };
        let in_items = unit
            .items_in(file)
            .filter(overlaps)
            .chain(unit.item_around(file))
            .flat_map(|item| unit.occurrences_in(item));
        // A name in a macro's body may mean something else at each use.
        let in_place = in_items
            .filter(|occurrence| occurrence.token.origin == 0 && is_here(&occurrence.token));
        let occurrences = unit
            .macro_occurrences(is_here)
            .chain(in_place)
            .filter(|occurrence| !occurrence.is_pasted());
        let mut highlights: Vec<Highlight> = occurrences
            .map(|occurrence| {
                let (kind, modifiers) = self.classify(&occurrence);
                Highlight {
                    range: occurrence.token.offset..lexed.end_of(&occurrence.token),
                    kind,
                    modifiers,
                }
            })
            .collect();
        let written = &lexed.tokens[lexed.tokens.partition_point(|token| token.offset < start)..];
        let qualifiers = written
            .iter()
            .take_while(|token| token.offset < end)
            .filter(|token| (sym::GLOBAL..=sym::READ_WRITE_).contains(&token.symbol));
        highlights.extend(qualifiers.map(|token| Highlight {
            range: token.offset..lexed.end_of(token),
            kind: HighlightKind::Qualifier,
            modifiers: HighlightModifiers::empty(),
        }));
        highlights.sort_by_key(|highlight| highlight.range.start);
        highlights.dedup_by_key(|highlight| highlight.range.start);
        highlights
    }

    /// Those of all the text, for a program in strings, which the editor's own grammar takes for a string.
    pub fn all_highlights(&self) -> Vec<Highlight> {
        let (source, lexed) = (self.source(), self.source().lexed());
        let mut names = self.highlights(0..u32::MAX).into_iter().peekable();
        let (mut all, mut end, mut last) = (Vec::new(), 0, Token::END);
        let plain = |range, kind| Highlight { range, kind, modifiers: HighlightModifiers::empty() };
        let comment = |between: Range<u32>| {
            let text = source.slice(between.clone());
            let start = between.start + text.find('/')? as u32;
            Some(plain(start..between.start + text.trim_end().len() as u32, HighlightKind::Comment))
        };
        for token in &lexed.tokens {
            all.extend(comment(end..token.offset));
            end = lexed.end_of(token);
            let is_directive = |token: &Token| token.symbol == sym::HASH && token.starts_line();
            let kind = match token.kind {
                _ if token.symbol.is_keyword() || is_directive(token) || is_directive(&last) => {
                    HighlightKind::Keyword
                }
                TokenKind::Identifier => HighlightKind::Variable,
                TokenKind::Number => HighlightKind::Number,
                TokenKind::Character | TokenKind::String => HighlightKind::String,
                _ => HighlightKind::Operator,
            };
            let name = names.next_if(|name| name.range.start <= token.offset);
            all.push(name.unwrap_or_else(|| plain(token.offset..end, kind)));
            last = *token;
        }
        all.extend(comment(end..source.text.len() as u32));
        all
    }

    fn classify(&self, occurrence: &Occurrence) -> (HighlightKind, HighlightModifiers) {
        use HighlightKind::*;
        let mut modifiers = HighlightModifiers::empty();
        modifiers.set(HighlightModifiers::DECLARATION, !matches!(occurrence.role, Role::Use(_)));
        let kind = match occurrence.meaning {
            Meaning::MacroParameter(_) => Parameter,
            Meaning::Written(_) => Variable,
            Meaning::Macro(definition) => {
                let is_builtin = definition.is_some_and(|definition| {
                    definition.is_builtin()
                        || self.unit.expanded.path(definition.name.file).as_os_str() == "<built-in>"
                });
                modifiers.set(HighlightModifiers::BUILTIN, is_builtin);
                Macro
            }
            Meaning::Builtin(referent) => {
                modifiers |= HighlightModifiers::BUILTIN;
                match referent {
                    Referent::BuiltinType => Type,
                    Referent::BuiltinConstant => Enumerator,
                    Referent::Swizzle => Field,
                    Referent::Attribute => Attribute,
                    _ => Function,
                }
            }
            Meaning::Decl(decl, _) => {
                let (object, space) =
                    (decl.ty.innermost(), decl.ty.pointee().unwrap_or(decl.ty).innermost().space);
                modifiers.set(
                    HighlightModifiers::READONLY,
                    object.qualifiers.contains(Qualifiers::CONST)
                        || object.space == Space::Constant,
                );
                modifiers.set(HighlightModifiers::KERNEL, decl.is(DeclFlags::KERNEL));
                modifiers.set(HighlightModifiers::GLOBAL, space == Space::Global);
                modifiers.set(HighlightModifiers::LOCAL, space == Space::Local);
                modifiers.set(HighlightModifiers::CONSTANT, space == Space::Constant);
                match (decl.kind, decl.ty.kind) {
                    (DeclKind::Variable, _) => Variable,
                    (DeclKind::Parameter, _) => Parameter,
                    (DeclKind::Function, _) => Function,
                    (DeclKind::Typedef, _) => Type,
                    (DeclKind::Tag, TypeKind::Tagged(Tag::Enum, ..)) => Enum,
                    (DeclKind::Tag, _) => Record,
                    (DeclKind::Field, _) => Field,
                    (DeclKind::Enumerator, _) => Enumerator,
                    (DeclKind::Label, _) => Label,
                }
            }
        };
        (kind, modifiers)
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use itertools::Itertools;

    use crate::fixture::Fixture;

    #[test]
    fn spaces_kernels_and_builtins_stand_out() {
        let fixture = Fixture::new(
            "",
            "#define N 1\nkernel void k(local float2 *p) { p[N].x = sin(M_PI_F); }",
        );
        let line = |highlight: &super::Highlight| {
            format!(
                "{} {:?} {}",
                fixture.program.main.slice(highlight.range.clone()),
                highlight.kind,
                highlight.modifiers.iter_names().map(|(name, _)| name).join("+")
            )
        };
        expect![[r#"
            N Macro DECLARATION
            kernel Qualifier
            k Function DECLARATION+KERNEL
            local Qualifier
            float2 Type BUILTIN
            p Parameter DECLARATION+LOCAL
            p Parameter LOCAL
            N Macro
            x Field BUILTIN
            sin Function BUILTIN
            M_PI_F Macro BUILTIN"#]]
        .assert_eq(
            &fixture
                .view()
                .highlights(0..u32::MAX)
                .iter()
                .map(|highlight| line(highlight).trim().to_owned())
                .join("\n"),
        );
    }
}
