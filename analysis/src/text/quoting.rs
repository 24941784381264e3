//! How text has to be spelt to stand within one of a host program's strings.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quoting {
    pub style: Style,
    /// The characters that a template needs written twice.
    pub doubled: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// With escapes, between two of `quote`. It `can_split` where the host joins adjacent literals.
    Line {
        quote: char,
        can_split: bool,
    },
    /// With escapes, and line breaks as they are.
    Lines {
        quote: char,
    },
    Raw {
        quote: char,
        has_lines: bool,
    },
    /// An argument that a macro of the host's turns into a string.
    Stringified,
}

impl Quoting {
    /// `line_break` is the host's, and `indent` that of the line which the text goes into.
    pub fn spell(self, text: &str, line_break: &str, indent: &str) -> Option<String> {
        let mut spelt = String::new();
        for character in text.replace("\r\n", "\n").chars() {
            match (character, self.style) {
                ('#', Style::Stringified) | ('\n', Style::Raw { has_lines: false, .. }) => {
                    return None;
                }
                (_, Style::Raw { quote, .. }) if character == quote => return None,
                ('\n', Style::Line { can_split: true, .. }) => {
                    spelt.extend(["\\n\"", line_break, indent, "\""])
                }
                ('\n', Style::Line { .. }) => spelt.push_str("\\n"),
                ('\n', _) => spelt.push_str(line_break),
                (_, Style::Line { quote, .. } | Style::Lines { quote })
                    if character == quote || character == '\\' =>
                {
                    spelt.extend(['\\', character])
                }
                _ if self.doubled.contains(character) => spelt.extend([character; 2]),
                _ => spelt.push(character),
            }
        }
        Some(spelt)
    }
}
