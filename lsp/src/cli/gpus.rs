//! `wavelens gpus`.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_analysis::gpu::{self, Gpu, Processor, ProcessorSet, macro_availability, processors};
use wavelens_analysis::options::{BuildOptions, Standard};
use wavelens_analysis::symbol::Symbol;
use wavelens_analysis::{builtins, suggest};

use super::{Status, output};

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

/// Each column's name, and the macro or target feature behind it.
const COLUMNS: [(&str, &str); 10] = [
    ("fp64", "cl_khr_fp64"),
    ("fp16", "cl_khr_fp16"),
    ("atom32", "cl_khr_global_int32_base_atomics"),
    ("atom64", "cl_khr_int64_base_atomics"),
    ("fma", "__HAS_FMAF__"),
    ("fastfma", "FP_FAST_FMAF"),
    ("subgroups", "cl_khr_subgroups"),
    ("enqueue", "__opencl_c_device_enqueue"),
    ("dpp", "dpp"),
    ("mfma", "mai-insts"),
];

/// The processors that have `name` under CL2.0, if it is anything that some may have.
fn having(name: &str) -> Option<ProcessorSet> {
    let name = COLUMNS
        .iter()
        .find(|(column, _)| column.eq_ignore_ascii_case(name))
        .map_or(name, |(_, feature)| feature);
    let builtin = || {
        builtins::target_builtin(name)
            .map(|own| ProcessorSet::such_that(|gpu| own.works_on(gpu, &BuildOptions::default())))
    };
    let function = || {
        builtins::function(Symbol::new(name)).map(|own| own.availability().under(Standard::Cl20))
    };
    let listed = macro_availability(name).under(Standard::Cl20)
        | ProcessorSet::such_that(|gpu| gpu.has_feature(name));
    let is_known = !listed.is_empty()
        || gpu::query("pragma", name).or(gpu::query("extension", name)).is_some();
    builtin().or_else(function).or(is_known.then_some(listed))
}

fn extensions(processor: &Processor) -> impl Iterator<Item = &'static str> {
    gpu::extensions().filter(|name| processor.defines(name, Standard::Cl20)).sorted()
}

/// A GPU for JSON, here and in the server's picker.
pub fn describe(gpu: &Processor) -> Value {
    json!({
        "name": gpu.name,
        "aliases": gpu.aliases,
        "family": gpu.family().name,
        "family_title": gpu.family().title,
        "products": gpu.products().collect_vec(),
        "wave_size": gpu.wave_size(&BuildOptions::default()),
        "lds_bytes": gpu.local_memory,
        "has_figures": gpu.has_back_end(),
        "extensions": extensions(gpu).collect_vec(),
        "target_features": gpu.features().collect_vec(),
    })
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
