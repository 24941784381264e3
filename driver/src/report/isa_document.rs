//! A kernel's ISA as a document: no directives, source lines in between, and a map to them.

use itertools::Itertools;
use wavelens_analysis::ide::{Block, Markup};
use wavelens_analysis::text::FileRange;
use wavelens_codegen::cost::places_of;
use wavelens_codegen::isa::unnumbered;

use super::{Report, provenance};
use crate::figures::KernelFigures;

#[derive(Default)]
pub struct IsaDocument {
    pub lines: Vec<IsaLine>,
}

pub struct IsaLine {
    pub text: String,
    /// Where it came from, then each call that it was inlined through.
    pub sources: Vec<FileRange>,
}

impl IsaDocument {
    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [&line.text, "\n"]).collect()
    }

    /// Text that maps to no source.
    pub fn plain(text: &str) -> Self {
        Self {
            lines: text
                .lines()
                .map(|line| IsaLine { text: line.into(), sources: Vec::new() })
                .collect(),
        }
    }
}

impl Report<'_> {
    fn title(&self, named: &KernelFigures) -> String {
        format!("; {}: {}", named.name, self.lens(&named.figures, None))
    }

    fn heading(&self, named: &KernelFigures) -> String {
        let Some(kernel) = named.figures.latest() else { return self.title(named) };
        let lack =
            if kernel.detail.lines { "" } else { "; no source lines are known for this code" };
        format!("{}\n; {}{lack}", self.title(named), provenance(kernel))
    }

    pub fn isa_document(&self, named: &KernelFigures) -> IsaDocument {
        const MOST_QUOTED: usize = 100;
        let mut document = IsaDocument::plain(&self.heading(named));
        let Some(kernel) = named.figures.latest() else { return document };
        let mut quoted = None;
        for line in &kernel.listing.lines {
            let sources = places_of(kernel, line, &self.places)
                .map(|place| self.places.range(place).written())
                .collect_vec();
            if let Some(source) = sources.first()
                && quoted.replace((source.file.hash, source.line()))
                    != Some((source.file.hash, source.line()))
            {
                let code: String = source
                    .file
                    .line_text(source.line())
                    .trim()
                    .chars()
                    .filter(|c| !c.is_control())
                    .take(MOST_QUOTED)
                    .collect();
                document.lines.push(IsaLine {
                    text: format!("; {}:{}  {code}", source.file.name(), source.line().number()),
                    sources: sources.clone(),
                });
            }
            let note = match line.in_loop {
                _ if line.is_spill => "  ; spill",
                Some(index)
                    if line.is_label()
                        && line.text.contains(&format!(
                            "{}:",
                            kernel.listing.loops[index as usize].label
                        )) =>
                {
                    "  ; loop"
                }
                _ => "",
            };
            let indent = if line.is_label() { "" } else { "    " };
            document.lines.push(IsaLine { text: format!("{indent}{}{note}", line.text), sources });
        }
        document
    }

    pub fn ir_document(&self, named: &KernelFigures) -> IsaDocument {
        let ir = named.figures.latest().and_then(|kernel| kernel.ir.as_deref());
        IsaDocument::plain(&format!("{}\n{}", self.heading(named), ir.unwrap_or_default()))
    }

    pub fn side<'k>(
        &self,
        label: &str,
        kernels: impl IntoIterator<Item = &'k KernelFigures> + Clone,
    ) -> Side {
        Side {
            label: label.into(),
            text: kernels.clone().into_iter().map(|kernel| self.comparable(kernel)).join("\n"),
            marks: kernels.into_iter().filter_map(|kernel| kernel.figures.mark()).collect(),
        }
    }

    /// The ISA in a form that compares well: without source lines, and with labels that do not
    /// depend on the kernel's place in the file.
    fn comparable(&self, named: &KernelFigures) -> String {
        let lines = named.figures.latest().into_iter().flat_map(|kernel| &kernel.listing.lines);
        let lines = lines.map(|line| {
            format!("{}{}\n", if line.is_label() { "" } else { "    " }, unnumbered(&line.text))
        });
        format!("{}\n{}", self.title(named), lines.collect::<String>())
    }
}

/// One side of a diff.
pub struct Side {
    pub label: String,
    pub text: String,
    /// The marks of its kernels that are not exact.
    pub marks: Vec<String>,
}

/// Empty only where both sides are exact, and the same.
pub fn unified_diff(old: &Side, new: &Side) -> String {
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(&old.text, &new.text);
    let hunks = diff.unified_diff().to_string();
    if hunks.is_empty() && old.marks.is_empty() && new.marks.is_empty() {
        return hunks;
    }
    let heading =
        |side: &Side| [&side.label].into_iter().chain(side.marks.iter().unique()).join(" · ");
    format!("--- {}\n+++ {}\n{hunks}", heading(old), heading(new))
}

/// What a line of an ISA document does.
pub fn explanation(line: &str) -> Markup {
    let mut markup = Markup::default();
    for explained in wavelens_codegen::isa::explain(line.split(';').next().unwrap_or_default()) {
        markup.0.push(Block::Code { language: "gcn", text: explained.mnemonic });
        markup.text(format!("{}\nRuns on the {}.", explained.description, explained.unit));
        let rows = explained
            .modifiers
            .into_iter()
            .map(|(written, meaning)| vec![written, meaning])
            .collect_vec();
        markup.0.extend((!rows.is_empty()).then(|| {
            Block::Table(
                [vec!["Modifier".into(), "Meaning".into()]].into_iter().chain(rows).collect(),
            )
        }));
    }
    markup
}
