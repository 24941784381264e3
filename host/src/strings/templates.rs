//! Finds the holes of a template, and fills those whose values are known.

use regex::Regex;
use wavelens_analysis::text::PieceKind;

use super::{Part, Text};
use crate::pattern;
use crate::syntax::c_text::code_only;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// `%d` and `%(name)s`.
    Percent,
    /// `{}` and `{name}`.
    Braces,
    /// `$name`, `${name}` and `@NAME@`, with the control lines of Mako.
    Dollar,
    /// Those, and Jinja's `{{ name }}`.
    Engine,
}

pub enum Key<'a> {
    Position(usize),
    Name(&'a str),
}

impl Syntax {
    /// Its groups are a sign that is written twice, the key, and how the value is laid out.
    fn pattern(self) -> &'static Regex {
        match self {
            Self::Percent => pattern!(
                r"%(?<twice>%)|%(?:\((?<key>\w+)\))?(?<layout>[-+#0]*[0-9*]*(?:\.[0-9*]+)?)(?:hh?|ll?|[zjt])?[a-zA-Z]"
            ),
            Self::Braces => {
                pattern!(r"\{(?<twice>\{)|\}\}|\{(?<key>[^{}:!]*)(?:!s|:[ds])?(?<layout>[^{}]*)\}")
            }
            Self::Dollar => pattern!(
                r"(?ms)[$@]\{?\s*(?<key>[A-Za-z_]\w*)(?:\s*\}|@)|\$\{[^}]*\}|\$(?<bare>[A-Za-z_]\w*)|<%.*?%>|^[ \t]*%[ \t]*(?:for|if|el|end)[^\n]*"
            ),
            Self::Engine => pattern!(
                r"(?ms)\$\{\s*(?<key>\w+)\s*\}|\$\{[^}]*\}|\$(?<bare>[A-Za-z_]\w*)|<%.*?%>|^[ \t]*%[ \t]*(?:for|if|el|end)[^\n]*|\{\{\s*(?<jinja>[A-Za-z_]\w*)\s*\}\}|\{\{\s*[A-Za-z_(][^{};]*\}\}|\{[%#].*?[%#]\}"
            ),
        }
    }

    /// That of a text which the file does not show being filled, if it can only be a template.
    pub fn of_unfilled(text: &str) -> Option<Self> {
        let code = code_only(text);
        // `i %d` is a remainder only if something else is called `d`.
        let conversions = pattern!(r"%(?:%|\(\w+\)[sdif]|[0-9.]*([A-Za-z_]\w*))");
        let is_named_elsewhere = |name: &str| {
            let words = pattern!(r"%?[0-9A-Za-z_]+").find_iter(&code);
            { words }.any(|word| word.as_str() == name)
        };
        let is_conversion = |name: &str| {
            pattern!(r"^(?:(?:ll?|z)?[diux]|[sfgc])").is_match(name) && !is_named_elsewhere(name)
        };
        if pattern!(r"\$\{|\{%|(?:[^={,\s]\s*|=[^{]*[^{\s]\s*)\{\{ *[A-Za-z_][\w.|]* *\}\}")
            .is_match(&code)
        {
            Some(Self::Engine)
        } else if Self::Dollar.pattern().is_match(&code) {
            Some(Self::Dollar)
        } else if pattern!(r"\)\s*\{\{").is_match(&code) {
            Some(Self::Braces)
        } else if pattern!(
            r"(?:[=(,;{\[]\s*|(?:char|short|int|long|half|float|double))%[sdu]|%[sd] +[A-Za-z_]"
        )
        .is_match(&code)
        {
            Some(Self::Percent)
        } else {
            let mut found = conversions.captures_iter(&code).take(100);
            found
                .any(|found| found.get(1).is_none_or(|name| is_conversion(name.as_str())))
                .then_some(Self::Percent)
        }
    }

    /// `value` gives the text for a key, and is told where the hole is written.
    pub fn fill(
        self,
        template: &Text,
        host: &str,
        value: &dyn Fn(Key, &Part) -> Option<Text>,
    ) -> Text {
        let (text, mut next) = (template.render(host), 0..);
        let found = self
            .pattern()
            .captures_iter(&text)
            .filter_map(|found| Some((found.get(0)?.range(), found)));
        let doubled = match self {
            Self::Percent => "%",
            Self::Braces => "{}",
            Self::Dollar | Self::Engine => "",
        };
        template.spliced(found, doubled, |place, found| {
            if found.name("twice").is_some() || &found[0] == "}}" {
                let sign = found[0][..1].to_owned();
                return match place.kind {
                    PieceKind::Verbatim(quoting) => Part::escape(place.written, quoting, sign),
                    _ => Part::value(place.written, sign),
                }
                .into();
            }
            let name = ["key", "bare", "jinja"]
                .iter()
                .find_map(|group| found.name(group))
                .map(|name| name.as_str());
            let key = match name.filter(|name| !name.is_empty()) {
                Some(name) => Some(name.parse().map_or(Key::Name(name), Key::Position)),
                None => next.next().filter(|_| !doubled.is_empty()).map(Key::Position),
            };
            // A float, a width or another base would not be laid out as the host does it.
            let is_plain = found.name("layout").is_none_or(|layout| layout.is_empty())
                && (self != Self::Percent || found[0].ends_with(['d', 'i', 'u', 's']));
            key.filter(|_| is_plain)
                .and_then(|key| value(key, &place))
                .unwrap_or_else(|| Part::hole(place.written).into())
        })
    }
}
