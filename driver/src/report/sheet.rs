//! The kernels of any number of files and GPUs, for one table or one page.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::baseline_file::BaselineFile;
use super::table::{Table, table};
use super::{MissingRow, Report, Row, html};
use crate::figures::KernelFigures;

#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<Row>,
    /// For each row, what the format says of its kernel beyond the table.
    pub sections: Vec<String>,
    pub missing: Vec<MissingRow>,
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
        for kernel in kernels.into_iter().filter(|kernel| report.is_shown(kernel)) {
            match report.row(kernel, has_lines, spell) {
                Ok(row) => {
                    self.sections.push(section(report, kernel, &row));
                    self.rows.push(row);
                }
                Err(missing) => self.missing.push(missing),
            }
        }
    }

    pub fn append(&mut self, other: Self) {
        self.rows.extend(other.rows);
        self.sections.extend(other.sections);
        self.missing.extend(other.missing);
    }

    /// Each kernel's GPUs and variants stand together, and a header's kernel stands once.
    pub fn in_order(self) -> Self {
        let mut order = FxHashMap::default();
        for (index, row) in self.rows.iter().enumerate() {
            order.entry((row.file.clone(), row.kernel.clone())).or_insert(index);
        }
        let kernels = self.rows.into_iter().zip(self.sections);
        let (rows, sections) = kernels
            .unique_by(|(row, _)| {
                (row.file.clone(), row.kernel.clone(), row.gpu.clone(), row.variant.clone())
            })
            .sorted_by_cached_key(|(row, _)| order[&(row.file.clone(), row.kernel.clone())])
            .unzip();
        Self { rows, sections, missing: self.missing.into_iter().unique().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.missing.is_empty()
    }

    pub fn table(&self, baseline: Option<&BaselineFile>) -> Table {
        table(&self.rows, &self.missing, baseline)
    }

    /// Each distinct compiler and set of libraries behind the rows.
    pub fn provenance(&self) -> String {
        let each =
            self.rows.iter().map(|row| format!("{} with {}", row.compiler, row.device_libraries));
        each.unique().join("; ")
    }

    pub fn html(&self, baseline: Option<&BaselineFile>) -> String {
        let table = self.table(baseline);
        html::page(&table.cells, table.word_columns, &self.provenance(), &self.sections)
    }
}
