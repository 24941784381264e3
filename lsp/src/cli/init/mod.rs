//! `wavelens init`.

mod draft;
mod survey;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::{Status, output};
use crate::config::FILE_NAME;
use crate::project::{canonical, create_file};

#[derive(Args)]
pub struct Init {
    /// The project's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub(super) fn run(self) -> Result<Status> {
        let path = self.folder.join(FILE_NAME);
        ensure!(self.folder.is_dir(), "{} is not a folder", self.folder.display());
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists already, and is left as it is",
            path.display()
        );
        let survey = survey::survey(&canonical(&self.folder));
        create_file(&path, &survey.draft.to_toml())
            .with_context(|| format!("cannot write {}", path.display()))?;
        let guesses = survey.draft.guesses().len();
        let advice = if guesses > 0 {
            format!(" Check the {guesses} values that are marked as guesses.")
        } else {
            String::new()
        };
        output::print(&format!(
            "Wrote {}. With it, {} of the {} programs tried have no errors.{advice}\n",
            path.display(),
            survey.clean,
            survey.tried
        ))?;
        Ok(Status::Clean)
    }
}
