//! Kernels' heads as they are written, in every branch. What a build's options could change is left unknown.

use std::sync::Arc;

use wavelens_analysis::rules::looks_like_macro;
use wavelens_analysis::text::literal::{Number, number};
use wavelens_analysis::text::{FileRange, HOLE, SourceFile, Token, matching_close, spell, sym};

use crate::reading::Shape;

pub struct Head {
    pub name: FileRange,
    /// Up to the first that a macro or a conditional leaves in doubt.
    pub parameters: Vec<Parameter>,
    /// Whether those are all.
    pub is_complete: bool,
    pub group: GroupSize,
}

pub struct Parameter {
    pub name: String,
    /// Such as `global float *pixels`.
    pub text: String,
    pub takes: Takes,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Takes {
    Memory,
    Local,
    /// Into a space that a macro names.
    Pointer,
    Sampler,
    Value(Shape),
    /// A value of a type that the program defines.
    Named,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupSize {
    Free,
    Required([u64; 3]),
    Unknown,
}

impl Head {
    /// The definitions of functions called `name` that return nothing. Empty if the file makes it otherwise.
    pub fn all(source: &Arc<SourceFile>, name: &str) -> Vec<Self> {
        let tokens = &source.lexed().tokens;
        let at_name =
            |(offset, _)| tokens.binary_search_by_key(&(offset as u32), |token| token.offset).ok();
        let named = source
            .code()
            .match_indices(name)
            .filter_map(at_name)
            .filter(|at| tokens[*at].symbol.text() == name);
        named.filter_map(|at| Self::at(source, tokens, at)).collect()
    }

    fn at(source: &Arc<SourceFile>, tokens: &[Token], at: usize) -> Option<Self> {
        let is_end =
            |token: &Token| matches!(token.symbol, sym::SEMICOLON | sym::L_BRACE | sym::R_BRACE);
        let start = tokens[..at].iter().rposition(is_end).map_or(0, |end| end + 1);
        let lines = tokens[start..at].chunk_by(|_, next| !next.starts_line());
        let (directives, code): (Vec<&[Token]>, Vec<_>) =
            lines.partition(|line| line[0].symbol == sym::HASH);
        let mut before = code.concat();
        let close = tokens
            .get(at + 1)
            .filter(|open| open.symbol == sym::L_PAREN)
            .and_then(|_| matching_close(tokens, at + 1))?;
        let body = close + 1 + tokens[close + 1..].iter().position(is_end)?;
        let is_kernel = |token: &Token| {
            matches!(token.symbol, sym::KERNEL | sym::KERNEL_)
                || token.is_name() && looks_like_macro(&token.symbol.text())
        };
        if tokens[body].symbol != sym::L_BRACE
            || !before.iter().any(is_kernel)
            || before.iter().all(|token| token.symbol != sym::VOID)
        {
            return None;
        }
        let is_conditional = |line: &&[Token]| {
            line.get(1).is_some_and(|word| matches!(word.symbol, sym::ENDIF | sym::ELSE))
                && before.first().is_some_and(|first| first.offset < line[0].offset)
        };
        let has_choice = directives.iter().any(is_conditional)
            || tokens[close..body].iter().any(|token| token.symbol == sym::HASH);
        before.extend(&tokens[close + 1..body]);

        let list = &tokens[at + 2..close];
        let written = list
            .split(|token| token.symbol == sym::COMMA)
            .filter(|tokens| !matches!(tokens, [] | [Token { symbol: sym::VOID, .. }]));
        let parameters: Vec<_> =
            written.clone().map_while(|tokens| Parameter::of(source, tokens)).collect();
        Some(Self {
            name: source.token_at(tokens[at].offset),
            is_complete: parameters.len() == written.count(),
            parameters,
            group: if has_choice { GroupSize::Unknown } else { GroupSize::of(&before) },
        })
    }

    /// Such as `kernel void scale(global float *values, float by)`.
    pub fn signature(&self) -> String {
        let texts = self
            .parameters
            .iter()
            .map(|parameter| &*parameter.text)
            .chain((!self.is_complete).then_some("..."));
        format!("kernel void {}({})", self.name.text(), texts.collect::<Vec<_>>().join(", "))
    }
}

impl GroupSize {
    fn of(around: &[Token]) -> Self {
        let size = |token: &Token| match number(&token.symbol.text())? {
            Number::Integer { value, .. } => Some(value),
            Number::Float { .. } => None,
        };
        let required = around.windows(8).find(|call| {
            call[0].symbol.text() == "reqd_work_group_size" && call[7].symbol == sym::R_PAREN
        });
        let required =
            required.and_then(|call| Some([size(&call[2])?, size(&call[4])?, size(&call[6])?]));
        match required {
            Some(sizes) => Self::Required(sizes),
            // Any name may be a macro for an attribute.
            None if around.iter().any(Token::is_name) => Self::Unknown,
            None => Self::Free,
        }
    }
}

impl Parameter {
    /// `None` where it may be any number of parameters.
    fn of(source: &SourceFile, tokens: &[Token]) -> Option<Self> {
        let has = |symbols: &[_]| tokens.iter().any(|token| symbols.contains(&token.symbol));
        let named = tokens
            .iter()
            .take_while(|token| token.symbol != sym::L_BRACKET)
            .count()
            .checked_sub(1)?;
        let (name, ty) = (tokens[named], &tokens[..named]);
        let is_open =
            |token: &Token| token.symbol.text().contains(HOLE) && token.offset == name.offset;
        let is_type_word =
            |token: &&Token| !(sym::CONST..=sym::READ_WRITE_).contains(&token.symbol);
        let words: Vec<String> =
            ty.iter().filter(is_type_word).map(|token| token.symbol.text().into()).collect();
        // A macro after a parameter's name may add more.
        let is_plain = name.is_name()
            && !ty.is_empty()
            && (name.symbol.text().len() <= 3 || !looks_like_macro(&name.symbol.text()));
        // So may one before a whole parameter, which has its own space or its own type.
        let is_macro = |token: &Token| token.is_name() && looks_like_macro(&token.symbol.text());
        let is_space = |token: &Token| (sym::GLOBAL..=sym::READ_WRITE_).contains(&token.symbol);
        let follows_macro = ty.first().is_some_and(is_macro)
            && (ty.iter().any(is_space) || words.len() > 1 && !has(&[sym::STAR]));
        if !is_plain
            || follows_macro
            || has(&[sym::HASH, sym::L_PAREN, sym::R_PAREN])
            || tokens.iter().any(is_open)
        {
            return None;
        }
        let is_redefined = |word: &String| wavelens_analysis::text::defines(source.code(), word);
        let takes = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            _ if has(&[sym::STAR, sym::L_BRACKET]) && has(&[sym::LOCAL, sym::LOCAL_]) => {
                Takes::Local
            }
            _ if has(&[sym::STAR, sym::L_BRACKET])
                && has(&[sym::GLOBAL, sym::GLOBAL_, sym::CONSTANT, sym::CONSTANT_]) =>
            {
                Takes::Memory
            }
            _ if has(&[sym::STAR, sym::L_BRACKET]) => Takes::Pointer,
            ["pipe", ..] => Takes::Memory,
            [word] if word.starts_with("image") && word.ends_with("_t") => Takes::Memory,
            ["sampler_t"] => Takes::Sampler,
            _ if words.iter().any(is_redefined) => Takes::Named,
            ["unsigned" | "signed"] => Shape::of_opencl("int").map_or(Takes::Unknown, Takes::Value),
            ["unsigned" | "signed", word]
            | [word]
            | [word @ ("long" | "short"), "int"]
            | ["unsigned", word, "int"] => {
                Shape::of_opencl(word).map_or(Takes::Named, Takes::Value)
            }
            ["struct" | "enum", _] => Takes::Named,
            _ => Takes::Unknown,
        };
        Some(Self { name: name.symbol.text().into(), text: spell(tokens), takes })
    }
}
