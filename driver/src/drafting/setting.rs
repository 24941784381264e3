//! One thing that `init` may write.

use wavelens_analysis::options::Standard;

use crate::settings::Settings;

/// Paths start at the project's folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Setting {
    Standard(Standard),
    IncludePath(String),
    IgnoredInclude(String),
    Define {
        /// `NAME=VALUE`, or a function-like form.
        text: String,
        /// The host's file that the value is from; `None` for a guess.
        origin: Option<String>,
    },
    Prelude(String),
}

impl Setting {
    pub fn guess(text: String) -> Self {
        Self::Define { text, origin: None }
    }

    /// The macro's name, if it is a define.
    pub fn defined(&self) -> Option<&str> {
        let Self::Define { text, .. } = self else { return None };
        text.split(['=', '(']).next()
    }

    pub fn guessed(&self) -> Option<&str> {
        self.defined().filter(|_| matches!(self, Self::Define { origin: None, .. }))
    }
}

pub fn as_settings(all: &[Setting]) -> Settings {
    let mut settings = Settings::default();
    for setting in all.iter().cloned() {
        settings.guessed.extend(setting.guessed().map(String::from));
        match setting {
            Setting::Standard(standard) => settings.options = vec![format!("-cl-std={standard}")],
            Setting::IncludePath(folder) => settings.include_paths.push(folder),
            Setting::IgnoredInclude(name) => settings.ignore_includes.push(name),
            Setting::Define { text, .. } => settings.defines.push(text),
            Setting::Prelude(file) => settings.preludes.push(file),
        }
    }
    settings
}
