//! The kernels of any number of files and GPUs, for one table or one page.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::baseline_file::BaselineFile;
use super::comparison::{self, Harm};
use super::table::{Table, table};
use super::{MissingRow, Report, Row, html};
use crate::figures::KernelFigures;

#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<Row>,
    /// For each row, what the format says of its kernel beyond the table.
    pub sections: Vec<String>,
    pub missing: Vec<MissingRow>,
    /// Where several are chosen, their labels. The later ones are compared with the first.
    compilers: Vec<String>,
}

impl Sheet {
    /// Adds those of `kernels` that belong in a report on the focus. `has_lines` adds the pressure.
    pub fn add<'a>(
        &mut self,
        report: &Report,
        kernels: impl IntoIterator<Item = &'a KernelFigures>,
        has_lines: bool,
        spell: &dyn Fn(&Path) -> String,
        section: impl Fn(&Report, &KernelFigures, &Row) -> String,
    ) {
        self.compilers.extend(report.compiler.clone());
        for kernel in kernels.into_iter().filter(|kernel| report.is_shown(kernel)) {
            match report.row(kernel, has_lines, spell) {
                Ok(row) => {
                    self.sections.push(section(report, kernel, &row));
                    self.rows.push(row);
                }
                Err(missing) => self.missing.push(*missing),
            }
        }
    }

    pub fn append(&mut self, other: Self) {
        self.rows.extend(other.rows);
        self.sections.extend(other.sections);
        self.missing.extend(other.missing);
        self.compilers.extend(other.compilers);
    }

    /// Each kernel's GPUs, variants and compilers stand together, and a header's kernel stands once.
    /// The kernels that a later compiler harms most come first.
    pub fn in_order(mut self) -> Self {
        let compilers = self.compilers.into_iter().unique().collect_vec();
        if let Some(first) = compilers.first() {
            comparison::pair(&mut self.rows, &self.missing, first);
        }
        let kernel = |row: &Row| (row.file.clone(), row.kernel.clone());
        let build = |row: &Row| (kernel(row), row.gpu.clone(), row.variant.clone());
        let (mut kernels, mut builds) = (FxHashMap::default(), FxHashMap::default());
        for (index, row) in self.rows.iter().enumerate() {
            let (Reverse(worst), _) =
                kernels.entry(kernel(row)).or_insert((Reverse(Harm::default()), index));
            *worst = Harm::of(row).max(*worst);
            builds.entry(build(row)).or_insert(index);
        }
        let (rows, sections) = (self.rows.into_iter().zip(self.sections))
            .unique_by(|(row, _)| (build(row), row.compiler.clone()))
            .sorted_by_cached_key(|(row, _)| (kernels[&kernel(row)], builds[&build(row)]))
            .unzip();
        Self { rows, sections, missing: self.missing.into_iter().unique().collect(), compilers }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.missing.is_empty()
    }

    pub fn table(&self, baseline: Option<&BaselineFile>) -> Table {
        table(&self.rows, &self.missing, baseline, !self.compilers.is_empty())
    }

    /// Each distinct compiler and set of libraries behind the rows, and how they compare.
    pub fn provenance(&self) -> String {
        let each =
            self.rows.iter().map(|row| format!("{} with {}", row.compiler, row.device_libraries));
        let later = self.compilers.iter().skip(1);
        let summaries = later
            .map(|later| comparison::summary(&self.rows, &self.missing, &self.compilers[0], later));
        each.unique().chain(summaries).join("\n")
    }

    pub fn html(&self, baseline: Option<&BaselineFile>) -> String {
        let table = self.table(baseline);
        html::page(&table.cells, table.word_columns, &self.provenance(), &self.sections)
    }
}
