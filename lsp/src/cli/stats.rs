//! `wavelens stats`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use rayon::prelude::*;
use wavelens_analysis::ide::Markup;
use wavelens_codegen::{Detail, Kernel};

use super::Status;
use super::compile::{build_all, conclude};
use super::inputs::{Choices, Inputs};
use super::output::{self, Shown};
use crate::config::Settings;
use crate::report::baseline::Baseline;
use crate::report::{Report, Row, html, table};

#[derive(Args)]
pub struct Stats {
    /// Only this kernel
    #[arg(long, value_name = "K")]
    kernel: Option<String>,
    /// Add the live registers and the costs of each source line
    #[arg(long)]
    pressure: bool,
    /// Add each kernel's occupancy in words, its argument layout and its enqueue metadata
    #[arg(long)]
    details: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    /// A variant from wavelens.toml; give several to compare them
    #[arg(long = "variant", value_name = "NAME")]
    variants: Vec<String>,
    /// Compile once for each value of a define, as in VECT_SIZE=1,2,4
    #[arg(long, value_name = "NAME=VALUES", value_parser = sweep)]
    sweep: Vec<Sweep>,
    /// Show the change from a saved baseline
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save these figures as a baseline
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// Files, or folders to look for OpenCL files in
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    choices: Option<Choices>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

/// One define for each value.
#[derive(Clone)]
struct Sweep(Vec<String>);

fn sweep(text: &str) -> Result<Sweep, &'static str> {
    let (name, values) = text.split_once('=').ok_or("it must read like VECT_SIZE=1,2,4")?;
    Ok(Sweep(values.split(',').map(|value| format!("{name}={value}")).collect()))
}

#[derive(Default)]
struct Measured {
    /// Each with what the format says of it beyond its row.
    kernels: Vec<(Row, String)>,
    faults: Vec<Shown>,
    /// Every kernel that the file has, wanted or not.
    names: Vec<&'static str>,
}

impl Stats {
    pub(super) fn run(mut self) -> Result<Status> {
        let inputs = Inputs::new(&self.paths, self.choices.take().unwrap_or_default())?;
        inputs.require_sound_configuration()?;
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let variants = if self.variants.is_empty() {
            vec![None]
        } else {
            self.variants.iter().map(Some).collect()
        };
        let defines = self
            .sweep
            .iter()
            .map(|sweep| sweep.0.iter().cloned())
            .multi_cartesian_product()
            .collect_vec();
        let jobs = itertools::iproduct!(&inputs.files, variants, &defines).enumerate();
        // The longest first, so that no core is left with one at the end.
        let jobs = jobs
            .sorted_by_cached_key(|(_, (path, ..))| {
                std::cmp::Reverse(path.metadata().map_or(0, |own| own.len()))
            })
            .collect_vec();
        let mut measured: Vec<(usize, Measured)> = output::with_progress(jobs.len(), |bar| {
            let measure =
                |(order, (path, variant, defines)): (usize, (&PathBuf, _, &Vec<String>))| {
                    bar.set_message(output::printable(&path.to_string_lossy()));
                    self.measure(inputs, path, variant, defines)
                        .map(|measured| (order, measured))
                        .inspect(|_| bar.inc(1))
                };
            jobs.into_iter().par_bridge().map(measure).collect::<Result<_>>()
        })?;
        measured.sort_by_key(|(order, _)| *order);

        let mut all = Measured::default();
        for (_, one) in measured {
            all.kernels.extend(one.kernels);
            all.faults.extend(one.faults);
            all.names.extend(one.names);
        }
        // Each kernel's GPUs and variants stand together. A header's kernel may be found twice.
        let mut order = rustc_hash::FxHashMap::default();
        for (index, (row, _)) in all.kernels.iter().enumerate() {
            order.entry((row.file.clone(), row.kernel.clone())).or_insert(index);
        }
        let kernels = all.kernels.into_iter().unique_by(|(row, _)| {
            (row.file.clone(), row.kernel.clone(), row.gpu.clone(), row.variant.clone())
        });
        let (rows, extras): (Vec<Row>, Vec<String>) = kernels
            .sorted_by_cached_key(|(row, _)| order[&(row.file.clone(), row.kernel.clone())])
            .unzip();

        let table = table::table(&rows, baseline.as_ref());
        match self.format {
            Format::Json => output::print_json(
                &rows.iter().map(|row| with_baseline(row, baseline.as_ref())).collect_vec(),
            )?,
            Format::Html => output::print(&html::page(
                &table.cells,
                table.word_columns,
                &table::provenance(&rows),
                &extras,
            ))?,
            Format::Text if rows.is_empty() && all.names.is_empty() && all.faults.is_empty() => {
                output::print("There are no kernels.\n")?
            }
            Format::Text if rows.is_empty() => {}
            Format::Text => {
                output::print_table(&table.cells, table.word_columns)?;
                output::print(&format!("{}\n{}\n", extras.concat(), table::provenance(&rows)))?
            }
        }
        let status = conclude(inputs, &all.faults, rows.len(), self.kernel.as_deref(), &all.names)?;
        match &self.save_baseline {
            Some(path) if status == Status::Clean => Baseline::save(&rows, path)?,
            Some(path) => output::complain(
                "warning",
                &format!("{} was not written, because figures are missing", path.display()),
            ),
            None => {}
        }
        Ok(status)
    }

    fn measure(
        &self,
        inputs: &Inputs,
        path: &Path,
        variant: Option<&String>,
        defines: &[String],
    ) -> Result<Measured> {
        let subject = inputs
            .subject(path)?
            .with(Settings { defines: defines.to_vec(), ..Settings::default() });
        let mut analysed = inputs.analyse(&subject, variant)?;
        analysed.settings.variant = Some(analysed.settings.variant.iter().chain(defines).join(" "))
            .filter(|label| !label.is_empty());
        let detail =
            Detail { pressure: self.pressure || self.format == Format::Html, ..Detail::default() };
        let (builds, faults) = build_all(inputs, path, &analysed, self.kernel.as_deref(), detail);
        let spell = |file: &Path| inputs.spell(file, Some((path, &analysed.focus.path)));
        let mut kernels = Vec::new();
        for (gpu, build) in &builds {
            let report = Report::new(&inputs.project, &analysed, *gpu, build.libraries.as_ref());
            let is_wanted = |kernel: &Kernel, row: &Row| {
                self.kernel.as_ref().is_none_or(|name| {
                    *name == kernel.name || Some(name) == row.enqueued_by.as_ref()
                })
            };
            for kernel in build.kernels.iter().filter(|kernel| report.is_shown(kernel)) {
                let row = report.row(kernel, &spell);
                if is_wanted(kernel, &row) {
                    let extra = if self.format == Format::Html {
                        report.html_section(kernel, &row)
                    } else {
                        self.describe(&report, kernel, &row)
                    };
                    kernels.push((row, extra));
                }
            }
        }
        let unit = analysed.program.active();
        let names = unit.kernels().filter(|own| {
            analysed.is_main() || unit.name_range(own.decl).file.path == analysed.focus.path
        });
        Ok(Measured {
            kernels,
            faults,
            names: names
                .map(|own| own.decl.name_text())
                .filter(|_| !analysed.settings.is_excluded)
                .collect(),
        })
    }

    fn describe(&self, report: &Report, kernel: &Kernel, row: &Row) -> String {
        if self.format != Format::Text || !self.details && !self.pressure {
            return String::new();
        }
        let mut markup = Markup::default();
        if self.details {
            report.details(kernel, &mut markup);
        }
        let line = |own: &crate::report::lines::LineFigures| {
            let place = if own.file == row.file {
                own.line.to_string()
            } else {
                format!("{}:{}", own.range.file.name(), own.line)
            };
            let measured = |text: String| if own.is_measured() { text } else { String::new() };
            let peak = if Some(own.live_vgprs) == row.peak_live_vgprs { "▲ " } else { "" };
            let code: String = own
                .range
                .file
                .line_text(own.line - 1)
                .trim()
                .chars()
                .filter(|c| !c.is_control())
                .take(70)
                .collect();
            let costs = own.costs.iter().map(|cost| format!("  [{cost}]")).join("");
            vec![
                place,
                measured(format!("{peak}{}", own.live_vgprs)),
                measured(own.live_sgprs.to_string()),
                code + &costs,
            ]
        };
        let heading = ["Line", "Live VGPRs", "Live SGPRs", "Source"].map(String::from).to_vec();
        let lines = row.lines.as_ref().map(|lines| {
            output::table(&[heading].into_iter().chain(lines.iter().map(line)).collect_vec(), 0)
        });
        let details =
            Some(markup.to_plain_text()).filter(|text| !text.is_empty()).map(|text| text + "\n");
        format!(
            "\n{}: {}\n\n{}",
            row.kernel,
            report.lens(kernel, None),
            details.into_iter().chain(lines).join("\n")
        )
    }
}

fn with_baseline(row: &Row, baseline: Option<&Baseline>) -> serde_json::Value {
    let mut value = serde_json::json!(row);
    if let Some(baseline) = baseline {
        value["baseline"] = serde_json::json!(baseline.find(row));
    }
    value
}
