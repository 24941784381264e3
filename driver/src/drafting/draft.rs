//! The settings that `init` has found so far, and their text.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use wavelens_analysis::options::Standard;

use crate::settings::Settings;

pub struct Define {
    /// `NAME=VALUE`, or a function-like form.
    pub text: String,
    /// The host's file that the value is from; `None` for a guess.
    pub origin: Option<String>,
}

/// Paths are relative to the project's folder.
#[derive(Default)]
pub struct Draft {
    pub standard: Option<Standard>,
    pub include_paths: Vec<String>,
    pub ignored_includes: Vec<String>,
    pub defines: BTreeMap<String, Define>,
    /// For each program, the files that it needs before it.
    pub preludes: BTreeMap<String, Vec<String>>,
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn list<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", texts.into_iter().map(|text| quoted(text)).join(", "))
}

impl Draft {
    pub fn guesses(&self) -> Vec<&String> {
        self.defines
            .iter()
            .filter(|(_, define)| define.origin.is_none())
            .map(|(name, _)| name)
            .collect()
    }

    pub fn settings(&self, program: &str) -> Settings {
        Settings {
            options: self.standard.iter().map(|standard| format!("-cl-std={standard}")).collect(),
            include_paths: self.include_paths.clone(),
            ignore_includes: self.ignored_includes.clone(),
            defines: self.defines.values().map(|define| define.text.clone()).collect(),
            preludes: self.preludes.get(program).cloned().unwrap_or_default(),
            ..Settings::default()
        }
    }

    pub fn to_toml(&self) -> String {
        let mut text = String::from(
            "# How the host program builds this project's OpenCL. Drafted by `wavelens init`.\n\n\
             # The GPUs that you ship to; the first is the active one. `wavelens gpus` lists them.\n\
             # gpus = [\"gfx1100\", \"gfx906\"]\n",
        );
        let mut entry = |comment: &str, key: &str, values: &[String]| {
            if !values.is_empty() {
                let _ = write!(text, "\n# {comment}\n{key} = {}\n", list(values));
            }
        };
        entry(
            "The oldest standard that has all that the kernels use.",
            "options",
            &self.settings("").options,
        );
        entry("Where the includes are.", "include_paths", &self.include_paths);
        entry(
            "These includes were not found, so the host probably strips them.",
            "ignore_includes",
            &self.ignored_includes,
        );
        entry(
            "Lenses that rest on these say so. Remove a name once its value below is right.",
            "guessed",
            &self.guesses().into_iter().cloned().collect_vec(),
        );
        if !self.defines.is_empty() {
            text += "\n# Macros that the kernels use and no file defines.\ndefines = [\n";
            for Define { text: define, origin } in self.defines.values() {
                let comment = origin.as_ref().map_or("a guess".into(), |file| {
                    format!("from {}", file.replace(char::is_control, " "))
                });
                let _ = writeln!(text, "  {}, # {comment}", quoted(define));
            }
            text += "]\n";
        }
        for (preludes, programs) in self
            .preludes
            .iter()
            .map(|(program, preludes)| (preludes, program))
            .into_group_map()
            .into_iter()
            .sorted()
        {
            let patterns = programs
                .iter()
                .map(|program| format!("./{}", globset::escape(program)))
                .collect_vec();
            let _ = write!(
                text,
                "\n# These use names from other files, which the host probably puts first.\n[[files]]\nmatch = {}\npreludes = {}\n",
                list(&patterns),
                list(preludes)
            );
        }
        text
    }
}
