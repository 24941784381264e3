//! `wavelens gpus`.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use wavelens_analysis::gpu::{self, Gpu, Processor, ProcessorSet, processors};
use wavelens_analysis::options::BuildOptions;
use wavelens_analysis::support::suggest;
use wavelens_driver::report::gpus::{COLUMNS, describe, having};

use super::output::{self, Status};

#[derive(Args)]
pub struct Gpus {
    /// Only GPUs that have this: a column's name, an extension, a macro, a target feature or a builtin
    #[arg(long = "feature", value_name = "NAME")]
    features: Vec<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Only these processors, products or families
    #[arg(value_name = "G")]
    names: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Gpus {
    pub(super) fn run(self) -> Result<Status> {
        let chosen = if self.names.is_empty() {
            gpu::Gpus::choose(&["all"])
        } else {
            gpu::Gpus::choose(&self.names)
        }?;
        let mut wanted = ProcessorSet::all();
        for name in &self.features {
            let Some(members) = having(name) else {
                let features =
                    processors().iter().flat_map(Processor::features).chain(gpu::extensions());
                let nearest = suggest::nearest(
                    name,
                    COLUMNS
                        .iter()
                        .flat_map(|(column, feature)| [*column, *feature])
                        .chain(features),
                );
                let known = if nearest.is_empty() {
                    COLUMNS.map(|(column, _)| column).join(", ")
                } else {
                    nearest.iter().take(4).join(", ")
                };
                bail!("unknown feature `{name}`; try {known}");
            };
            wanted = wanted & members;
        }
        let gpus = chosen.iter().filter(|gpu| wanted.contains(gpu));
        if let Format::Json = self.format {
            return output::print_json(&gpus.map(|gpu| describe(gpu)).collect_vec())
                .map(|()| Status::Clean);
        }
        let columns = COLUMNS.map(|(column, _)| having(column).unwrap_or_default());
        let row = |gpu: &Gpu| {
            let plain = [
                gpu.processor.name.into(),
                gpu.family().name.into(),
                gpu.wave_size(&BuildOptions::default()).to_string(),
                format!("{}K", gpu.local_memory >> 10),
            ];
            let marks = columns
                .iter()
                .map(|members| if members.contains(gpu) { "yes" } else { "-" }.to_owned());
            plain
                .into_iter()
                .chain(marks)
                .chain([gpu.aliases.iter().copied().chain(gpu.products().take(3)).join(", ")])
                .collect_vec()
        };
        let heading = ["GPU", "Family", "Wave", "LDS"]
            .into_iter()
            .chain(COLUMNS.map(|(column, _)| column))
            .chain(["Also known as"])
            .map(String::from)
            .collect();
        output::print_table(&[heading].into_iter().chain(gpus.map(row)).collect_vec(), 2)?;
        Ok(Status::Clean)
    }
}
