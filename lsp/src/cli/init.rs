//! `wavelens init`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use wavelens_driver::disk::{canonical, create_file};
use wavelens_driver::drafting::{Drafted, draft_settings};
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
        let Drafted { draft, tried, clean_before, clean } = drafted;
        let advice = match draft.guesses() {
            0 => String::new(),
            guesses => {
                format!(" Check the {} marked as guesses.", output::counted(guesses, "value"))
            }
        };
        output::print(&format!(
            "If the host program can be run, `wavelens capture --gpu G -- COMMAND` records its real build.\n\
             Wrote {}. With it, the analysis finds no errors in {clean} of {}; without it, in {clean_before}.{advice}\n",
            path.display(),
            output::counted(tried, "program"),
        ))?;
        Ok(Status::Clean)
    }
}
