//! The settings that a host's source gives a program. They are weaker than all others, and a capture replaces them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Layer, Settings, Sizes};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FromHost {
    /// The host's, which its relative paths are taken to start at.
    pub folder: PathBuf,
    pub options: Vec<String>,
    /// Macros that the host is known to define, with values that may not be its own.
    pub guesses: Vec<(String, String)>,
    /// By kernel: the size of a group, and of the whole launch.
    pub launches: BTreeMap<String, [Option<Vec<u64>>; 2]>,
    /// For a program in strings: the stored text of a captured build that is made from it.
    pub captured_as: Option<PathBuf>,
    /// For one of several in a file that have a kernel of one name: what tells it apart.
    pub label: Option<String>,
    /// What its figures rest on that the source does not show.
    pub assumed: Vec<String>,
}

impl FromHost {
    pub fn layer(&self) -> Layer {
        let launch = |(name, sizes): (&String, &[Option<Vec<u64>>; 2])| {
            let [work_group_size, global_size] = sizes.clone().map(|sizes| sizes.map(Sizes::Each));
            (name.clone(), Settings { work_group_size, global_size, ..Settings::default() })
        };
        let settings = Settings {
            options: self.options.clone(),
            defines: self.guesses.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            guessed: self.guesses.iter().map(|(name, _)| name.clone()).collect(),
            kernels: self.launches.iter().map(launch).collect(),
            ..Settings::default()
        };
        Layer { settings: Arc::new(settings), folder: self.folder.clone() }
    }
}
