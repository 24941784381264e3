//! `wavelens stats`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use wavelens_analysis::ide::Markup;
use wavelens_analysis::text::Line;
use wavelens_codegen::Detail;
use wavelens_driver::figures::KernelFigures;
use wavelens_driver::project::AnalysisRequest;
use wavelens_driver::report::baseline_file::BaselineFile;
use wavelens_driver::report::lines::LineFigures;
use wavelens_driver::report::sheet::Sheet;
use wavelens_driver::report::text::{aligned, printable};
use wavelens_driver::report::{Report, Row};
use wavelens_driver::settings::Settings;

use super::figures::{Problems, compile};
use super::inputs::{Choices, Inputs, in_parallel};
use super::jobs::Variants;
use super::output::{self, Status};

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
    #[command(flatten)]
    variants: Variants,
    /// Compile once for each value of a define, as in VECT_SIZE=1,2,4
    #[arg(long, value_name = "NAME=VALUES", value_parser = sweep)]
    sweep: Vec<Sweep>,
    /// Show the change from a saved baseline
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save these figures as a baseline
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// OpenCL files or hosts, folders to look for them in, or - for standard input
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

impl Stats {
    pub(super) fn run(mut self) -> Result<Status> {
        let inputs = Inputs::new(&self.paths, self.choices.take().unwrap_or_default())?;
        inputs.require_sound_configuration()?;
        let baseline = self.baseline.as_deref().map(BaselineFile::read).transpose()?;
        let (builds, _) = self.variants.jobs(inputs)?;
        let defines = self
            .sweep
            .iter()
            .map(|sweep| sweep.0.iter().cloned())
            .multi_cartesian_product()
            .collect_vec();
        let compilers = inputs.compilers.each().collect_vec();
        let jobs = itertools::iproduct!(&builds, &defines, &compilers).collect_vec();
        let measured = output::with_progress(jobs.len(), |bar| {
            in_parallel(
                &jobs,
                |(job, ..)| &job.file,
                |&(job, defines, compiler)| {
                    let path = &job.file;
                    bar.set_message(printable(&path.to_string_lossy()));
                    let request = inputs.request(job, compiler)?;
                    self.measure(inputs, path, &request, defines).inspect(|_| bar.inc(1))
                },
            )
        });
        let (mut sheet, mut problems) = (Sheet::default(), Problems::default());
        for file in measured {
            let (kernels, met) = file?;
            sheet.append(kernels);
            problems.append(met);
        }
        let (sheet, baseline) = (sheet.in_order(), baseline.as_ref());
        let rows = &sheet.rows;
        match self.format {
            Format::Json => output::print_json(
                &rows.iter().map(|row| with_baseline(row, baseline)).collect_vec(),
            )?,
            Format::Html => output::print(&sheet.html(baseline))?,
            Format::Text
                if sheet.is_empty() && problems.kernels.is_empty() && problems.is_empty() =>
            {
                output::print("There are no kernels.\n")?
            }
            Format::Text if sheet.is_empty() => {}
            Format::Text => {
                let table = sheet.table(baseline);
                output::print_table(&table.cells, table.word_columns)?;
                output::print(&format!("{}\n{}\n", sheet.sections.concat(), sheet.provenance()))?
            }
        }
        let status = problems.conclude(inputs, self.kernel.as_deref(), rows.len())?;
        match &self.save_baseline {
            Some(path) if status == Status::Clean => BaselineFile::save(rows, path)?,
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
        request: &AnalysisRequest,
        defines: &[String],
    ) -> Result<(Sheet, Problems)> {
        let request = request.with(Settings { defines: defines.to_vec(), ..Settings::default() });
        let has_lines = self.pressure || self.format == Format::Html;
        let detail = if has_lines { Detail::PRESSURE } else { Detail::NONE };
        let (outcome, problems) = compile(inputs, path, request, detail, self.kernel.as_deref())?;
        let focus = outcome.analysis().focus.written_path();
        let spell = |file: &Path| inputs.spell(file, Some((path, &focus)));
        let is_wanted = |kernel: &&KernelFigures| {
            let enqueuer = kernel.figures.latest().and_then(|compiled| compiled.enqueues.first());
            self.kernel.as_ref().is_none_or(|name| {
                *name == kernel.name || enqueuer.is_some_and(|call| call.caller == *name)
            })
        };
        let mut sheet = Sheet::default();
        for figures in outcome.figures.iter().filter(|_| !outcome.analysis().is_left_alone()) {
            let mut report = figures.report();
            report.swept = defines.to_vec();
            sheet.add(
                &report,
                figures.kernels.iter().filter(is_wanted),
                has_lines,
                &spell,
                |report, kernel, row| {
                    if self.format == Format::Html {
                        report.html_section(kernel, row)
                    } else {
                        self.describe(report, kernel, row)
                    }
                },
            );
        }
        Ok((sheet, problems))
    }

    fn describe(&self, report: &Report, kernel: &KernelFigures, row: &Row) -> String {
        if self.format != Format::Text || !self.details && !self.pressure {
            return String::new();
        }
        let mut markup = Markup::default();
        if let Some(compiled) = kernel.figures.current().filter(|_| self.details) {
            report.details(compiled, &mut markup);
        }
        let line = |figures: &LineFigures| {
            let place = if figures.file == row.file {
                figures.line.to_string()
            } else {
                format!("{}:{}", figures.range.file.name(), figures.line)
            };
            let measured = |text: String| if figures.is_measured() { text } else { String::new() };
            let peak = if Some(figures.live_vgprs) == row.peak_live_vgprs { "▲ " } else { "" };
            let code: String = figures
                .range
                .written()
                .file
                .line_text(Line::new(figures.line - 1))
                .trim()
                .chars()
                .filter(|c| !c.is_control())
                .take(70)
                .collect();
            let costs = figures.costs.iter().map(|cost| format!("  [{cost}]")).join("");
            vec![
                place,
                measured(format!("{peak}{}", figures.live_vgprs)),
                measured(figures.live_sgprs.to_string()),
                code + &costs,
            ]
        };
        let heading = ["Line", "Live VGPRs", "Live SGPRs", "Source"].map(String::from).to_vec();
        let lines = row.lines.as_ref().map(|lines| {
            aligned(&[heading].into_iter().chain(lines.iter().map(line)).collect_vec(), 0)
        });
        let details =
            Some(markup.to_plain_text()).filter(|text| !text.is_empty()).map(|text| text + "\n");
        format!(
            "\n{}{}: {}\n\n{}",
            row.kernel,
            report.compiler.as_ref().map(|label| format!(" with {label}")).unwrap_or_default(),
            report.lens(&kernel.figures, None),
            details.into_iter().chain(lines).join("\n")
        )
    }
}

fn with_baseline(row: &Row, baseline: Option<&BaselineFile>) -> serde_json::Value {
    let mut value = serde_json::json!(row);
    if let Some(baseline) = baseline {
        value["baseline"] = serde_json::json!(baseline.find(row));
    }
    value
}
