//! Descriptions and parameter names, from data/builtins.txt.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub struct Documentation {
    names: &'static str,
    forms: &'static str,
    /// Markdown.
    pub description: &'static str,
    pub precision: Option<&'static str>,
    page: &'static str,
}

impl Documentation {
    /// The names of the form with `count` parameters.
    pub fn parameters(&self, count: usize) -> Option<Vec<&'static str>> {
        self.forms().find(|names| names.len() == count)
    }

    pub fn forms(&self) -> impl Iterator<Item = Vec<&'static str>> + use<> {
        self.forms.split(" / ").map(|form| form.split_terminator(", ").collect())
    }

    pub fn link(&self) -> String {
        match self.page.contains(':') {
            true => self.page.into(),
            false => format!(
                "https://registry.khronos.org/OpenCL/sdk/3.0/docs/man/html/{}.html",
                self.page
            ),
        }
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == name,
        Some((start, rest)) => name.strip_prefix(start).is_some_and(|tail| {
            tail.char_indices()
                .map(|(at, _)| &tail[at..])
                .chain([""])
                .any(|ending| fits(rest, ending))
        }),
    }
}

pub fn documentation(name: &str) -> Option<&'static Documentation> {
    static ENTRIES: LazyLock<Vec<Documentation>> = LazyLock::new(|| {
        let mut page = "";
        let entry = |line: &'static str| {
            page = line.strip_prefix('[').map_or(page, |heading| heading.trim_end_matches(']'));
            let mut cells = line.split('|').map(str::trim);
            Some(Documentation {
                names: cells.next()?,
                forms: cells.next()?,
                description: cells.next()?,
                precision: cells.next(),
                page,
            })
        };
        include_str!("../../data/builtins.txt")
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(entry)
            .collect()
    });
    type Patterns = Vec<(&'static str, &'static Documentation)>;
    static INDEX: LazyLock<(FxHashMap<&str, &Documentation>, Patterns)> = LazyLock::new(|| {
        let all =
            ENTRIES.iter().flat_map(|entry| entry.names.split(' ').map(move |name| (name, entry)));
        let (patterns, plain): (Patterns, Patterns) = all.partition(|(name, _)| name.contains('*'));
        (plain.into_iter().collect(), patterns)
    });
    let (plain, patterns) = &*INDEX;
    plain.get(name).copied().or_else(|| {
        patterns.iter().find(|(pattern, _)| fits(pattern, name)).map(|(_, entry)| *entry)
    })
}

#[cfg(test)]
mod tests {
    use crate::builtins::*;

    #[test]
    fn every_overload_of_every_function_has_parameter_names() {
        for function in functions() {
            let entry =
                documentation(&function.name.text()).unwrap_or_else(|| panic!("{}", function.name));
            for overload in function.overloads(true) {
                assert!(
                    entry.parameters(overload.signature.parameters.len()).is_some(),
                    "{}",
                    function.name
                );
            }
        }
        assert!(target_builtins().iter().all(|builtin| documentation(builtin.name).is_some()));
    }
}
