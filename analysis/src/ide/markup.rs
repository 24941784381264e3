//! Rich text in which the user's own words can never be taken for formatting.

use itertools::Itertools;

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Code {
        language: &'static str,
        text: String,
    },
    /// Shown letter for letter.
    Text(String),
    /// Markdown that we wrote ourselves.
    Prose(&'static str),
    Link {
        label: &'static str,
        url: String,
    },
    /// The first row is the heading.
    Table(Vec<Vec<String>>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Markup(pub Vec<Block>);

impl Markup {
    pub fn code(&mut self, text: impl Into<String>) {
        self.0.push(Block::Code { language: "opencl", text: text.into() });
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.0.push(Block::Text(text.into()));
    }

    pub fn to_markdown(&self) -> String {
        let block = |block: &Block| match block {
            Block::Code { language, text } => {
                let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
                let fence = "`".repeat(longest_run.max(2) + 1);
                format!("{fence}{language}\n{text}\n{fence}")
            }
            Block::Text(text) => text.lines().map(escape).join("  \n"),
            Block::Prose(text) => (*text).into(),
            Block::Link { label, url } => format!("[{label}]({url})"),
            Block::Table(rows) => {
                let mut lines = aligned(rows, escape)
                    .map(|cells| format!("| {} |", cells.join(" | ")))
                    .collect_vec();
                let rule = lines.first().map(|heading| heading.replace(|c| c != '|', "-"));
                lines.splice(1.min(lines.len())..1.min(lines.len()), rule);
                lines.join("\n")
            }
        };
        self.0.iter().map(block).join("\n\n")
    }

    pub fn to_plain_text(&self) -> String {
        let block = |block: &Block| match block {
            Block::Code { text, .. } | Block::Text(text) => text.clone(),
            Block::Prose(text) => (*text).into(),
            Block::Link { label, url } => format!("{label}: {url}"),
            Block::Table(rows) => aligned(rows, str::to_owned)
                .map(|cells| cells.join("  ").trim_end().to_owned())
                .join("\n"),
        };
        self.0.iter().map(block).join("\n\n")
    }
}

/// Pads the cells, since Neovim shows a table as it is written.
fn aligned(rows: &[Vec<String>], prepare: fn(&str) -> String) -> impl Iterator<Item = Vec<String>> {
    let rows = rows
        .iter()
        .map(|row| row.iter().map(|cell| prepare(&cell.replace(['\n', '\r'], " "))).collect_vec())
        .collect_vec();
    let width = |column: usize| {
        rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max().unwrap_or(0)
    };
    let widths = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect_vec();
    rows.into_iter().map(move |row| {
        row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect()
    })
}

fn escape(line: &str) -> String {
    let line = line.trim();
    let mut escaped = String::with_capacity(line.len());
    for (at, character) in line.char_indices() {
        let (before, after) = (&line[..at], &line[at + character.len_utf8()..]);
        let is_special = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '$' => true,
            // Inside a word it cannot start emphasis.
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '#' | '-' | '+' | '=' => before.is_empty(),
            '.' | ')' => {
                !before.is_empty()
                    && before.bytes().all(|byte| byte.is_ascii_digit())
                    && !after.starts_with(char::is_numeric)
            }
            _ => false,
        };
        escaped.extend(is_special.then_some('\\'));
        escaped.push(if character == '\r' { ' ' } else { character });
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        let mut markup = Markup::default();
        markup.text("# ![a](http://b) <img> a_b _c_\n1. *d*");
        markup.code("```\n[x](y)");
        assert_eq!(
            markup.to_markdown(),
            "\\# !\\[a\\](http://b) \\<img\\> a_b \\_c\\_  \n1\\. \\*d\\*\n\n````opencl\n```\n[x](y)\n````"
        );
    }
}
