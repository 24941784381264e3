//! Which compilers the editor's user has chosen.

use wavelens_driver::compilers::ChosenCompilers;

use crate::toolchain;

/// Kept apart from `Settings`, which a project's files can give too.
#[derive(Default)]
pub struct CompilerChoices {
    pub initial: Vec<String>,
    pub configured: Vec<String>,
    pub picked: Option<String>,
    /// All that have been picked, so that a path need be typed only once.
    pub earlier: Vec<String>,
}

impl CompilerChoices {
    pub fn of_settings(&self) -> &[String] {
        if self.configured.is_empty() { &self.initial } else { &self.configured }
    }

    /// A picked one replaces a single compiler, and goes before a list.
    pub fn choose(&self) -> ChosenCompilers {
        let listed = self.of_settings();
        let listed = if self.picked.is_some() && listed.len() == 1 { &[] } else { listed };
        let chosen = toolchain::choose(&[self.picked.as_slice(), listed].concat(), None);
        // The first status would otherwise wait for a process.
        let named = chosen.clone();
        std::thread::spawn(move || named.label());
        chosen
    }
}
