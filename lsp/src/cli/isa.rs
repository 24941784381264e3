//! `wavelens isa`.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;
use wavelens_codegen::Detail;
use wavelens_driver::compilers::ChosenCompilers;
use wavelens_driver::disk::Head;
use wavelens_driver::disk::builds_file::is_stored;
use wavelens_driver::figures::KernelFigures;
use wavelens_driver::pipeline::GpuFigures;
use wavelens_driver::project::AnalysisRequest;
use wavelens_driver::report::Report;
use wavelens_driver::report::isa_document::unified_diff;
use wavelens_driver::report::text::printable;
use wavelens_driver::settings::{GpuName, Settings};
use wavelens_host::checks::Words;

use super::figures::{Problems, compile};
use super::inputs::{Choices, Inputs};
use super::jobs::Job;
use super::output::{self, Status};
use crate::toolchain;

#[derive(Args)]
pub struct Isa {
    /// Only this kernel
    #[arg(long, value_name = "K")]
    kernel: Option<String>,
    /// Show the optimised LLVM IR instead
    #[arg(long, conflicts_with = "other")]
    ir: bool,
    /// Say what each instruction does
    #[arg(long, conflicts_with_all = ["other", "ir"])]
    explain: bool,
    /// A variant from wavelens.toml, or a captured build
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Show the difference from another GPU
    #[arg(long, group = "other", value_name = "G", value_parser = |name: &str| GpuName::try_from(name.to_owned()))]
    diff_gpu: Option<GpuName>,
    /// Show the difference from another variant
    #[arg(long, group = "other", value_name = "NAME")]
    diff_variant: Option<String>,
    /// Show the difference from another compiler
    #[arg(long, group = "other", value_name = "C")]
    diff_compiler: Option<String>,
    /// Show the difference from the project in git's HEAD
    #[arg(long, group = "other")]
    diff_head: bool,
    file: PathBuf,
    #[command(flatten)]
    choices: Option<Choices>,
}

impl Isa {
    pub(super) fn run(mut self) -> Result<Status> {
        let inputs =
            Inputs::new(std::slice::from_ref(&self.file), self.choices.take().unwrap_or_default())?;
        inputs.require_sound_configuration()?;
        let (mut problems, mut count) = (Problems::default(), 0);
        let (file, variants) = (
            inputs
                .files
                .first()
                .filter(|_| self.file == Path::new("-"))
                .unwrap_or(&self.file)
                .clone(),
            self.variant.iter().cloned().collect(),
        );
        let jobs = Job { is_whole: is_stored(&file), file, variants, program: None }
            .for_each_program(inputs);
        ensure!(!jobs.is_empty(), "{} has no kernel in its strings", self.file.display());
        let has_kernel = |job: &&Job| {
            job.program
                .as_ref()
                .zip(self.kernel.as_ref())
                .is_none_or(|(program, name)| Words::kernels_in(&program.focus.text).contains(name))
        };
        let wanted = Some(jobs.iter().filter(has_kernel).collect_vec())
            .filter(|jobs| !jobs.is_empty())
            .unwrap_or(jobs.iter().collect());
        for (job, compiler) in
            wanted.into_iter().cartesian_product(inputs.compilers.each().collect_vec())
        {
            count += self.show(inputs, job, &compiler, &mut problems)?;
        }
        problems.conclude(inputs, self.kernel.as_deref(), count)
    }

    /// Returns how many kernels it showed.
    fn show(
        &self,
        inputs: &Inputs,
        job: &Job,
        compiler: &ChosenCompilers,
        problems: &mut Problems,
    ) -> Result<usize> {
        let request = inputs.request(job, compiler)?;
        let active = inputs.project.analyse(&request).program.profile.gpus.active().name.clone();
        let request = request.on(active.try_into()?);
        let mut label = self.file.to_string_lossy().into_owned();
        let other = match (&self.diff_gpu, &self.diff_variant, &self.diff_compiler) {
            (Some(gpu), ..) => Some((gpu.as_ref().to_owned(), request.on(gpu.clone()))),
            (_, Some(name), _) => Some((
                name.clone(),
                request.with(Settings { variant: Some(name.clone()), ..Settings::default() }),
            )),
            (.., Some(choice)) => {
                let other = toolchain::choose_existing(
                    std::slice::from_ref(choice),
                    Some(&inputs.layer.folder),
                )?;
                label = compiler.label();
                Some((other.label(), request.by(other)))
            }
            _ if self.diff_head => Some((
                "HEAD".into(),
                inputs
                    .project
                    .committed(&request, Head::around(&request.focus.written_path())?.into())?,
            )),
            _ => None,
        };
        let detail = match () {
            _ if other.is_some() => Detail::NONE,
            _ if self.ir => Detail::IR,
            _ => Detail::LINES,
        };
        let (here, there) = output::with_progress(1, |_| {
            let there = || {
                other.map(|(label, other)| {
                    self.compile(inputs, other, detail).map(|built| (label, built))
                })
            };
            rayon::join(|| self.compile(inputs, request.clone(), detail), there)
        });
        let (figures, met) = here?;
        problems.append(met);
        let (report, kernels) = (figures.report(), self.wanted(&figures));
        let text = match there.transpose()? {
            None => kernels.iter().map(|kernel| self.text(&report, kernel)).join("\n"),
            Some((old_label, (old, met))) => {
                problems.append(met);
                let new = report.side(&label, kernels.iter().copied());
                let diff = unified_diff(&old.report().side(&old_label, self.wanted(&old)), &new);
                if diff.is_empty() {
                    output::remark("there is no difference.");
                }
                diff
            }
        };
        output::print_styled(&text.lines().map(coloured).collect::<String>())?;
        Ok(kernels.iter().filter(|kernel| kernel.figures.current().is_some()).count())
    }

    fn compile(
        &self,
        inputs: &Inputs,
        request: AnalysisRequest,
        detail: Detail,
    ) -> Result<(GpuFigures, Problems)> {
        let (mut outcome, problems) =
            compile(inputs, &self.file, request, detail, self.kernel.as_deref())?;
        Ok((outcome.figures.swap_remove(0), problems))
    }

    fn wanted<'a>(&self, figures: &'a GpuFigures) -> Vec<&'a KernelFigures> {
        let report = figures.report();
        let is_named =
            |kernel: &&KernelFigures| self.kernel.as_ref().is_none_or(|name| *name == kernel.name);
        figures.kernels.iter().filter(|kernel| report.is_shown(kernel)).filter(is_named).collect()
    }

    fn text(&self, report: &Report, kernel: &KernelFigures) -> String {
        let mut document =
            if self.ir { report.ir_document(kernel) } else { report.isa_document(kernel) };
        for line in
            document.lines.iter_mut().filter(|line| self.explain && line.text.starts_with(' '))
        {
            let words =
                wavelens_codegen::isa::explain(line.text.split(';').next().unwrap_or_default())
                    .into_iter()
                    .map(|explained| explained.description)
                    .join(" ");
            line.text = format!("{:60} ; {words}", line.text).trim_end_matches([' ', ';']).into();
        }
        document.text()
    }
}

fn coloured(line: &str) -> String {
    let style = match line.bytes().next() {
        Some(b';' | b'@') => AnsiColor::Cyan.on_default(),
        Some(b'+') => AnsiColor::Green.on_default(),
        Some(b'-') => AnsiColor::Red.on_default(),
        Some(b' ') | None => Style::new(),
        _ => Style::new().bold(),
    };
    format!("{style}{}{style:#}\n", printable(line))
}
