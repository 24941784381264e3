//! Figures that a user saved to compare with later. Every later release must read this format.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wavelens_analysis::gpu::Gpus;

use super::row::{Row, Saved};
use crate::disk::Stream;
use crate::disk::{read_text, replace_file};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct BaselineFile {
    wavelens_baseline: u32,
    kernels: Vec<Saved>,
}

impl BaselineFile {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let baseline: Self = serde_json::from_str(&read_text(path)?)?;
            ensure!(
                baseline.wavelens_baseline <= FORMAT,
                "its format, {}, needs a newer Wavelens",
                baseline.wavelens_baseline
            );
            Ok(baseline)
        };
        read().with_context(|| format!("cannot read the baseline {}", path.display()))
    }

    /// Replaces a file only if it is a baseline. A pipe or a terminal is written into.
    pub fn save(rows: &[Row], path: &Path) -> Result<()> {
        let stream = Stream::at(path);
        if stream.is_none() && path.metadata().is_ok_and(|old| old.len() > 0) {
            Self::read(path).with_context(|| format!("{} is not replaced", path.display()))?;
        }
        let write = || -> Result<()> {
            let kernels = rows.iter().map(Saved::from).collect();
            let text =
                serde_json::to_string_pretty(&Self { wavelens_baseline: FORMAT, kernels })? + "\n";
            match stream {
                Some(stream) => Ok(stream.write(path, &text)?),
                None => Ok(replace_file(path, &text)?),
            }
        };
        write().with_context(|| format!("cannot write the baseline {}", path.display()))
    }

    /// The same kernel, also where its file is now spelt from another folder. It is by another
    /// compiler only if the baseline has nothing by this one.
    pub fn find(&self, row: &Row) -> Option<&Saved> {
        // 0.1 named a chip, such as Polaris, by the processor that it shares with others.
        let chip = Gpus::choose(&[&row.gpu]).ok().map(|gpus| gpus.active().processor.name);
        let has_own_name = self.kernels.iter().any(|saved| saved.gpu == row.gpu);
        let gpu = chip.filter(|_| !has_own_name && !row.gpu.contains(':')).unwrap_or(&row.gpu);
        let has_compiler = self.kernels.iter().any(|saved| saved.compiler == row.compiler);
        let is_same = |saved: &&Saved| {
            (&saved.kernel, &*saved.gpu, &saved.variant) == (&row.kernel, gpu, &row.variant)
                && (saved.compiler == row.compiler || !has_compiler)
        };
        let same = || self.kernels.iter().filter(is_same);
        let name = |file: &str| Path::new(file).file_name().map(ToOwned::to_owned);
        same()
            .find(|saved| saved.file == row.file)
            .or_else(|| same().find(|saved| name(&saved.file) == name(&row.file)))
    }
}
