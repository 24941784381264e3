//! The strings and constants that the macros of a host in C or C++ stand for.

use std::ops::Range;

use wavelens_analysis::text::literal::{Number, number};
use wavelens_analysis::text::{Quoting, Style};

use super::literals::Literal;
use super::{Part, Text};
use crate::pattern;
use crate::syntax::Language;
use crate::syntax::c_text::arguments;
use crate::syntax::macros::{Macro, Macros, Term, is_named_as_stringifying};

const MOST_DEPTH: usize = 8;

/// The macros in sight of a file: its own, and then its headers', each with the text that defines them.
pub struct MacrosInSight<'a> {
    pub files: Vec<(&'a Macros, &'a str)>,
    /// The file, with its comments and literals blanked.
    pub code: &'a str,
}

/// A stretch of the file that a macro is given, and whether the macros in it have been expanded.
type Argument = (Range<usize>, bool);

impl<'a> MacrosInSight<'a> {
    pub fn is_macro(&self, name: &str) -> bool {
        self.files.iter().any(|(macros, _)| macros.get(name).is_some())
    }

    /// With the position of the file that defines it.
    pub fn find(&self, name: &str) -> Option<(&'a Macro, usize)> {
        let mut files = self.files.iter().enumerate();
        let (definition, file) =
            files.find_map(|(file, (macros, _))| Some((macros.get(name)?, file)))?;
        Some((definition?, file))
    }

    /// The value of a number, of a macro that is one, or of a product of those.
    pub fn integer(&self, text: &str, depth: usize) -> Option<i64> {
        let text = text.trim_matches([' ', '\t', '\r', '(', ')']);
        if let Some((left, right)) = text.split_once('*').filter(|_| depth < MOST_DEPTH) {
            return self.integer(left, depth + 1)?.checked_mul(self.integer(right, depth + 1)?);
        }
        match number(text) {
            Some(Number::Integer { value, .. }) => Some(value as i64),
            _ => {
                let (definition, _) = self
                    .find(text)
                    .filter(|(it, _)| it.parameters.is_none() && depth < MOST_DEPTH)?;
                self.integer(&definition.body, depth + 1)
            }
        }
    }

    /// The string that the use of a macro at `range` makes.
    pub fn string(&self, range: Range<u32>) -> Option<Text> {
        let (start, written) =
            (range.start as usize, &self.code[range.start as usize..range.end as usize]);
        let name = written.split('(').next()?.trim_end();
        let given = written
            .find('(')
            .and_then(|open| arguments(self.code, start + open))
            .unwrap_or_default();
        let given: Vec<Argument> = given.into_iter().map(|range| (range, false)).collect();
        if let (Some(first), Some(last)) = (given.first(), given.last())
            && !self.is_macro(name)
            && is_named_as_stringifying(name)
        {
            return Some(self.stringified((first.0.start..last.0.end, true), false));
        }
        self.expand(name, &given, range.start..range.start + name.len() as u32, 0)
    }

    /// `at` is the name of the outermost macro, where it is used.
    pub fn expand(
        &self,
        name: &str,
        given: &[Argument],
        at: Range<u32>,
        depth: usize,
    ) -> Option<Text> {
        let (definition, file) = self.find(name).filter(|_| depth < MOST_DEPTH)?;
        let argument = |position: usize| {
            let is_rest = definition.parameters.as_ref()?.get(position)?.ends_with("__VA_ARGS__");
            let (first, last) =
                (given.get(position), if is_rest { given.last() } else { given.get(position) });
            let nothing = (at.end as usize..at.end as usize, false);
            Some(
                first
                    .zip(last)
                    .map_or(nothing, |(first, last)| (first.0.start..last.0.end, first.1)),
            )
        };
        let (mut texts, home) = (Vec::<Text>::new(), self.files[file].1);
        // A whole program in a macro's body is edited there. A short one, such as a line break, is a value.
        let is_edited_in_place =
            file == 0 && definition.parameters.is_none() && definition.body.len() > 40;
        for term in definition.terms()? {
            texts.push(match term {
                Term::Literal(range) => {
                    let literal =
                        Literal::at(home, range.start as u32..range.end as u32, Language::Cpp)?;
                    let text = literal.decode(home, literal.contents.clone());
                    if is_edited_in_place {
                        text
                    } else {
                        Part::value(at.clone(), text.render(home)).into()
                    }
                }
                Term::Stringified(position) => {
                    let before = Text::joined(&texts).render(self.files[0].1);
                    let is_in_directive =
                        before.rsplit('\n').next().is_some_and(|line| line.contains('#'));
                    self.stringified(argument(position)?, is_in_directive)
                }
                Term::Use(name, positions) => {
                    let passed = positions
                        .into_iter()
                        .flatten()
                        .map(|position| Some((argument(position)?.0, true)));
                    self.expand(name, &passed.collect::<Option<Vec<_>>>()?, at.clone(), depth + 1)?
                }
            });
        }
        Some(Text::joined(&texts))
    }

    /// Its lines and comments stay, which changes no token, unless it has to fit in a directive's line.
    fn stringified(&self, (range, is_expanded): Argument, is_in_directive: bool) -> Text {
        let host = self.files[0].1;
        let written = &host[range.clone()];
        let start = range.start + written.len() - written.trim_start().len();
        let range = start..start + written.trim().len();
        let whole = Text::from(Part::verbatim(
            range.start as u32..range.end as u32,
            Quoting { style: Style::Stringified, doubled: "" },
        ));
        let code = &self.code[range.clone()];
        let found = pattern!(r"(?m)^[ \t]*#.*|\\[nt]|[A-Za-z_][0-9A-Za-z_]*|[ \t]+|\s")
            .find_iter(code)
            .filter_map(|found| {
                let (word, written) = (found.as_str(), &host[range.start..][found.range()]);
                let replacement = match self
                    .find(word)
                    .filter(|(it, _)| is_expanded && it.parameters.is_none())
                {
                    // The host's own preprocessor acts on it.
                    _ if word.contains('#') => None,
                    // A backslash outside a literal is not escaped, so this is how a directive gets its own line.
                    _ if word.starts_with('\\') => {
                        Some(if word == "\\n" { "\n" } else { " " }.into())
                    }
                    _ if word.trim().is_empty() && written != " " && is_in_directive => {
                        Some(" ".into())
                    }
                    Some((definition, _)) if !definition.body.contains('"') => {
                        Some(definition.body.trim().replace('\\', " "))
                    }
                    _ if is_expanded
                        && (word == code || self.find(word).is_none() && self.is_macro(word)) =>
                    {
                        None
                    }
                    _ => return None,
                };
                Some((found.range(), replacement))
            });
        whole.spliced(found, "", |place, text| match text {
            Some(text) => Part::value(place.written, text).into(),
            None => Part::hole(place.written).into(),
        })
    }
}
