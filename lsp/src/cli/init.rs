//! `wavelens init`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use wavelens_driver::disk::{canonical, create_file};
use wavelens_driver::drafting::draft_settings;
use wavelens_driver::settings::FILE_NAME;

use super::output::{self, Status};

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
        let drafted = output::with_progress(0, |bar| {
            draft_settings(&canonical(&self.folder), |done, total| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            })
        });
        create_file(&path, &drafted.draft.to_toml())
            .with_context(|| format!("cannot write {}", path.display()))?;
        let guesses = drafted.draft.guesses().len();
        let advice = if guesses > 0 {
            format!(" Check the {guesses} values that are marked as guesses.")
        } else {
            String::new()
        };
        output::print(&format!(
            "Wrote {}. With it, {} of the {} programs tried have no errors.{advice}\n",
            path.display(),
            drafted.clean,
            drafted.tried
        ))?;
        Ok(Status::Clean)
    }
}
