//! `wavelens isa`.

use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use wavelens_codegen::{Detail, Kernel};

use super::inputs::{Choices, Inputs};
use super::output::{self, Shown};
use super::{Status, compile};
use crate::config::{GpuName, Settings};
use crate::project::{Subject, committed};
use crate::report::Report;
use crate::report::isa_document::unified_diff;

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
    /// A variant from wavelens.toml
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Show the difference from another GPU
    #[arg(long, group = "other", value_name = "G", value_parser = |name: &str| GpuName::try_from(name.to_owned()))]
    diff_gpu: Option<GpuName>,
    /// Show the difference from another variant
    #[arg(long, group = "other", value_name = "NAME")]
    diff_variant: Option<String>,
    /// Show the difference from the file in git's HEAD
    #[arg(long, group = "other")]
    diff_head: bool,
    file: PathBuf,
    #[command(flatten)]
    choices: Option<Choices>,
}

#[derive(Default)]
struct Listed {
    texts: Vec<String>,
    faults: Vec<Shown>,
    names: Vec<&'static str>,
}

impl Isa {
    pub(super) fn run(mut self) -> Result<Status> {
        let inputs =
            Inputs::new(std::slice::from_ref(&self.file), self.choices.take().unwrap_or_default())?;
        inputs.require_sound_configuration()?;
        let subject = inputs.subject(&self.file)?;
        let other = match &self.diff_gpu {
            Some(gpu) => {
                Some(subject.with(Settings { gpus: vec![gpu.clone()], ..Settings::default() }))
            }
            None if self.diff_head => {
                let focus = committed(&subject.focus.path)?;
                Some(Subject { focus, ..subject.clone() })
            }
            None => self.diff_variant.is_some().then(|| subject.clone()),
        };
        let mut own = self.list(inputs, &subject, self.variant.as_ref(), other.is_some())?;
        let mut text = own.texts.join("\n");
        if let Some(other) = other {
            let old = self.list(
                inputs,
                &other,
                self.diff_variant.as_ref().or(self.variant.as_ref()),
                true,
            )?;
            let label = self
                .diff_gpu
                .as_ref()
                .map(AsRef::as_ref)
                .or(self.diff_variant.as_deref())
                .unwrap_or("HEAD");
            text =
                unified_diff((label, &old.texts.join("\n")), (&self.file.to_string_lossy(), &text));
            own.faults.extend(old.faults);
        }
        output::print_styled(&text.lines().map(coloured).collect::<String>())?;
        compile::conclude(inputs, &own.faults, own.texts.len(), self.kernel.as_deref(), &own.names)
    }

    fn list(
        &self,
        inputs: &Inputs,
        subject: &Subject,
        variant: Option<&String>,
        is_compared: bool,
    ) -> Result<Listed> {
        let active = inputs.analyse(subject, variant)?.program.profile.gpus[0].name.clone();
        let analysed = inputs.analyse(
            &subject.with(Settings { gpus: vec![active.try_into()?], ..Settings::default() }),
            variant,
        )?;
        let detail = Detail { lines: true, ir: self.ir, pressure: false };
        let (builds, faults) = output::with_progress(1, |_| {
            compile::build_all(inputs, &self.file, &analysed, self.kernel.as_deref(), detail)
        });
        let mut texts = Vec::new();
        for (gpu, build) in &builds {
            let report = Report::new(&inputs.project, &analysed, *gpu, build.libraries.as_ref());
            let wanted = build.kernels.iter().filter(|kernel| {
                report.is_shown(kernel)
                    && self.kernel.as_ref().is_none_or(|name| *name == kernel.name)
            });
            texts.extend(wanted.map(|kernel| {
                if is_compared { report.comparable(kernel) } else { self.text(&report, kernel) }
            }));
        }
        Ok(Listed {
            texts,
            faults,
            names: analysed.program.active().kernels().map(|own| own.decl.name_text()).collect(),
        })
    }

    fn text(&self, report: &Report, kernel: &Kernel) -> String {
        let mut document =
            if self.ir { report.ir_document(kernel) } else { report.isa_document(kernel) };
        for line in
            document.lines.iter_mut().filter(|line| self.explain && line.text.starts_with(' '))
        {
            let words =
                wavelens_codegen::isa::explain(line.text.split(';').next().unwrap_or_default())
                    .into_iter()
                    .map(|own| own.description)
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
    format!("{style}{}{style:#}\n", output::printable(line))
}
