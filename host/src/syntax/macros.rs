//! The macros and includes of a host in C or C++, as far as they make strings and constants.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::pattern;

#[derive(Default)]
pub struct Macros {
    /// `None` for one that is defined in several ways.
    by_name: FxHashMap<Box<str>, Option<Macro>>,
    /// The names in quoted includes.
    pub includes: Vec<String>,
    /// Where each `#define`, `#include` and `#pragma` is.
    pub directives: Vec<Range<usize>>,
    /// Whether `#pragma pack` is used, whose effect is not modelled.
    pub packs: bool,
}

pub struct Macro {
    /// The last is `__VA_ARGS__` if it takes any number.
    pub parameters: Option<Vec<Box<str>>>,
    /// With its comments and literals blanked.
    pub body: Box<str>,
    pub body_start: usize,
}

/// One of the adjacent strings that a macro's body is.
pub enum Term<'a> {
    /// With its quotes, in the file that defines the macro.
    Literal(Range<usize>),
    Stringified(usize),
    /// Another macro, and the positions of the parameters that it is given.
    Use(&'a str, Option<Vec<usize>>),
}

impl Macros {
    pub fn of(text: &str, code: &str) -> Self {
        let directive =
            pattern!(r"(?m)^[ \t]*#[ \t]*(define|include|pragma)[ \t]*((?:\\\r?\n|[^\n])*)");
        let mut macros = Self::default();
        for found in directive.captures_iter(code) {
            let rest = found.get(2).expect("the group is not optional");
            macros.directives.push(found.get_match().range());
            match &found[1] {
                "define" => macros.define(text, rest.as_str(), rest.start()),
                "include" => macros.includes.extend(
                    text[rest.range()]
                        .strip_prefix('"')
                        .and_then(|name| Some(name.split_once('"')?.0.into())),
                ),
                _ => macros.packs |= rest.as_str().starts_with("pack"),
            }
        }
        macros
    }

    fn define(&mut self, text: &str, line: &str, start: usize) {
        let Some(head) = pattern!(r"^([0-9A-Za-z_]+)(?:\(([^)]*)\))?").captures(line) else {
            return;
        };
        let parameter = |name: &str| {
            name.trim_matches([' ', '\t', '\\', '\r', '\n']).replace("...", "__VA_ARGS__").into()
        };
        let parameters = head.get(2).map(|list| list.as_str().split(',').map(parameter).collect());
        let length = head[0].len();
        let new = Macro { parameters, body: line[length..].into(), body_start: start + length };
        let written = |of: &Macro| text[of.body_start..][..of.body.len()].trim();
        match self.by_name.get_mut(&head[1]) {
            Some(known) => drop(known.take_if(|old| written(old) != written(&new))),
            None => drop(self.by_name.insert(head[1].into(), Some(new))),
        }
    }

    /// The outer `None` is for a name that is no macro here.
    pub fn get(&self, name: &str) -> Option<Option<&Macro>> {
        self.by_name.get(name).map(Option::as_ref)
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &Macro)> {
        self.by_name.iter().filter_map(|(name, definition)| Some((&**name, definition.as_ref()?)))
    }
}

/// Whether a macro that is out of sight can be taken to make a string of its arguments.
pub fn is_named_as_stringifying(name: &str) -> bool {
    pattern!("STRINGI(?:FY|ZE)").is_match(name)
}

impl Macro {
    /// `None` if the body is anything but strings.
    pub fn terms(&self) -> Option<Vec<Term<'_>>> {
        let term = pattern!(
            r##"^[\s\\]*(?:(R?"_*")|#\s*([0-9A-Za-z_]+)|([A-Za-z_][0-9A-Za-z_]*)(?:\(([0-9A-Za-z_\s,]*)\))?|$)"##
        );
        let position =
            |name: &str| self.parameters.as_ref()?.iter().position(|own| **own == *name.trim());
        let (mut terms, mut at) = (Vec::new(), 0);
        loop {
            let found = term.captures(&self.body[at..])?;
            let start = self.body_start + at;
            terms.push(match (found.get(1), found.get(2), found.get(3), found.get(4)) {
                (Some(literal), ..) => {
                    Term::Literal(start + literal.start()..start + literal.end())
                }
                (_, Some(name), ..) => Term::Stringified(position(name.as_str())?),
                (.., Some(name), None) if position(name.as_str()).is_none() => {
                    Term::Use(name.as_str(), None)
                }
                (.., Some(name), Some(list)) => Term::Use(
                    name.as_str(),
                    Some(list.as_str().split(',').map(position).collect::<Option<_>>()?),
                ),
                (.., Some(_), None) => return None,
                _ => return Some(terms).filter(|terms| !terms.is_empty()),
            });
            at += found[0].len();
        }
    }
}
