//! A kernel's ISA as a document: no directives, source lines in between, and a map to them.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use wavelens_analysis::source::FileRange;
use wavelens_codegen::Kernel;
use wavelens_codegen::cost::places_of;

use super::Report;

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
    fn heading(&self, kernel: &Kernel) -> String {
        format!("; {}: {}\n; {}", kernel.name, self.lens(kernel, None), self.provenance())
    }

    pub fn isa_document(&self, kernel: &Kernel) -> IsaDocument {
        const MOST_QUOTED: usize = 100;
        let mut document = IsaDocument::plain(&self.heading(kernel));
        let mut quoted = None;
        for line in &kernel.listing.lines {
            let sources = places_of(kernel, line, &self.places)
                .map(|place| self.places.range(place))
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
                    text: format!("; {}:{}  {code}", source.file.name(), source.line() + 1),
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

    pub fn ir_document(&self, kernel: &Kernel) -> IsaDocument {
        IsaDocument::plain(&format!(
            "{}\n{}",
            self.heading(kernel),
            kernel.ir.as_deref().unwrap_or_default()
        ))
    }

    /// The ISA in a form that compares well: without source lines, and with labels that do not
    /// depend on the kernel's place in the file.
    pub fn comparable(&self, kernel: &Kernel) -> String {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.LBB[0-9]+_").unwrap());
        let lines =
            kernel.listing.lines.iter().map(|line| {
                format!("{}{}\n", if line.is_label() { "" } else { "    " }, line.text)
            });
        format!(
            "; {}: {}\n{}",
            kernel.name,
            self.lens(kernel, None),
            LABEL.replace_all(&lines.collect::<String>(), ".LBB_")
        )
    }
}

pub fn unified_diff(old: (&str, &str), new: (&str, &str)) -> String {
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(old.1, new.1);
    diff.unified_diff().header(old.0, new.0).to_string()
}
