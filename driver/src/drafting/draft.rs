//! The settings that `init` has found, and their text.

use std::fmt::Write;

use itertools::Itertools;

use super::setting::{Setting, as_settings};
use crate::settings::edit::pattern_of;

const HEADING: &str = "\
# How the host program builds this project's OpenCL, as `wavelens init` guessed it.
# If the host can be run, `wavelens capture --gpu G -- COMMAND` records the truth, with no GPU.

# The GPUs that you ship to; the first is the active one. `wavelens gpus` lists them.
# gpus = [\"gfx1100\", \"gfx906\"]
";

#[derive(Default)]
pub struct Draft {
    pub(super) shared: Vec<Setting>,
    /// Each with the programs that need it.
    pub(super) sections: Vec<(Vec<Setting>, Vec<String>)>,
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn list(texts: &[String]) -> String {
    let items = texts.iter().map(|text| quoted(text));
    match texts.iter().map(String::len).sum::<usize>() {
        ..80 => format!("[{}]", items.format(", ")),
        _ => format!("[\n{}]", items.map(|item| format!("  {item},\n")).format("")),
    }
}

impl Draft {
    pub fn guesses(&self) -> usize {
        let all = self.sections.iter().flat_map(|(settings, _)| settings).chain(&self.shared);
        all.filter_map(Setting::guessed).unique().count()
    }

    pub fn to_toml(&self) -> String {
        let mut text = format!("{HEADING}\n{}", keys(&self.shared));
        for (settings, programs) in &self.sections {
            let patterns = programs.iter().map(|program| pattern_of(program)).collect_vec();
            let _ = write!(text, "\n[[files]]\nmatch = {}\n{}", list(&patterns), keys(settings));
        }
        text.replace("\n\n\n", "\n\n").trim_end().to_owned() + "\n"
    }
}

fn keys(all: &[Setting]) -> String {
    let (settings, mut text) = (as_settings(all), String::new());
    for (key, values, comment) in [
        ("options", &settings.options, "The oldest standard that has all that is used."),
        ("include_paths", &settings.include_paths, "Where the includes are."),
        (
            "ignore_includes",
            &settings.ignore_includes,
            "Not found, so the host probably strips them.",
        ),
        (
            "preludes",
            &settings.preludes,
            "They declare what is used, so the host probably puts them first.",
        ),
        ("guessed", &settings.guessed, "Lenses say so. Remove a name once its value is right."),
    ] {
        if !values.is_empty() {
            let _ = writeln!(text, "{key} = {} # {comment}", list(values));
        }
    }
    let define = |setting: &Setting| {
        let Setting::Define { text, origin } = setting else { return None };
        let origin =
            origin.as_ref().map(|file| format!("from {}", file.replace(char::is_control, " ")));
        Some(format!("  {}, # {}\n", quoted(text), origin.as_deref().unwrap_or("a guess")))
    };
    let defines: String = all.iter().filter_map(define).collect();
    if defines.is_empty() { text } else { format!("{text}defines = [\n{defines}]\n") }
}
