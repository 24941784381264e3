//! Rows as a table of text, with the change from a saved baseline, or else from the first compiler.

use itertools::Itertools;

use super::baseline_file::BaselineFile;
use super::comparison::Harm;
use super::lens::change;
use super::row::{MissingRow, Row, Saved};
use crate::figures::State;

pub struct Table {
    /// The heading first.
    pub cells: Vec<Vec<String>>,
    /// How many columns at the left are words.
    pub word_columns: usize,
}

/// Columns that would say nothing are left out. The kernels without figures come last.
pub fn table(
    rows: &[Row],
    missing: &[MissingRow],
    baseline: Option<&BaselineFile>,
    has_compilers: bool,
) -> Table {
    let earlier =
        |row: &Row| baseline.map_or(row.against.as_ref(), |baseline| baseline.find(row)).cloned();
    type Column<'a> = (&'a str, bool, Box<dyn Fn(&Row) -> String + 'a>);
    let figure = |name, is_shown, now: fn(&Row) -> u32, before: fn(&Saved) -> u32| -> Column {
        let text = move |row: &Row| {
            format!("{}{}", now(row), change(now(row), earlier(row).as_ref().map(before)))
        };
        (name, is_shown || rows.iter().any(|row| now(row) > 0), Box::new(text))
    };
    let waves = |row: &Row| {
        let before = earlier(row).and_then(|earlier| earlier.occupancy);
        row.occupancy
            .zip(row.max_occupancy)
            .map_or("-".into(), |(waves, most)| format!("{waves}/{most}{}", change(waves, before)))
    };
    let note = |row: &Row| {
        let outside =
            (!row.outside_calls.is_empty()).then(|| "includes an outside call".to_owned());
        let new =
            baseline.filter(|baseline| baseline.find(row).is_none()).map(|_| "new".to_owned());
        let parent = row.enqueued_by.as_ref().map(|parent| format!("block in {parent}"));
        let provisional = (row.state == State::Provisional).then(|| "provisional".to_owned());
        let saved = baseline.and_then(|baseline| baseline.find(row));
        let other_compiler = saved.filter(|saved| saved.compiler != row.compiler);
        let other_compiler =
            other_compiler.map(|saved| format!("the baseline is by {}", saved.compiler));
        let harm = Harm::of(row).words().filter(|_| baseline.is_none()).map(String::from);
        let lost = (!row.lost_with.is_empty())
            .then(|| format!("⚠ no figures with {}", row.lost_with.join(", ")));
        let notes =
            [provisional, lost, harm, other_compiler, row.next_step.clone(), outside, parent, new]
                .into_iter()
                .flatten();
        notes.chain(row.basis.labels()).join("; ")
    };
    let words: [Column; 5] = [
        (
            "File",
            !rows
                .iter()
                .map(|row| &row.file)
                .chain(missing.iter().map(|row| &row.file))
                .all_equal(),
            Box::new(|row| row.file.clone()),
        ),
        ("Kernel", true, Box::new(|row| row.kernel.clone())),
        ("GPU", true, Box::new(|row| row.gpu.clone())),
        (
            "Variant",
            rows.iter().any(|row| row.variant.is_some())
                || missing.iter().any(|row| row.variant.is_some()),
            Box::new(|row| row.variant.clone().unwrap_or_default()),
        ),
        ("Compiler", has_compilers, Box::new(|row| row.compiler.clone())),
    ];
    let others: [Column; 10] = [
        figure("VGPRs", true, |row| row.vgprs, |saved| saved.vgprs),
        (
            "Peak live",
            rows.iter().any(|row| row.peak_live_vgprs.is_some()),
            Box::new(|row| row.peak_live_vgprs.iter().join("")),
        ),
        figure("AGPRs", false, |row| row.agprs, |saved| saved.agprs),
        figure("SGPRs", true, |row| row.sgprs, |saved| saved.sgprs),
        figure(
            "Spills",
            true,
            |row| row.vgpr_spills + row.sgpr_spills,
            |saved| saved.vgpr_spills + saved.sgpr_spills,
        ),
        figure("Scratch", true, |row| row.scratch_bytes, |saved| saved.scratch_bytes),
        figure("LDS", true, |row| row.lds_bytes, |saved| saved.lds_bytes),
        (
            "Stack",
            rows.iter().any(|row| row.stack_size.is_some()),
            Box::new(|row| row.stack_size.iter().join("")),
        ),
        ("Waves", true, Box::new(waves)),
        ("", true, Box::new(note)),
    ];
    let word_columns = words.iter().filter(|(_, is_shown, _)| *is_shown).count();
    let columns = words.iter().chain(&others).filter(|(_, is_shown, _)| *is_shown).collect_vec();
    let heading = columns.iter().map(|(name, ..)| (*name).to_owned()).collect();
    let body = rows.iter().map(|row| columns.iter().map(|(.., cell)| cell(row)).collect());
    let missing = missing.iter().map(|row| {
        let cell = |(name, ..): &&Column| match *name {
            "File" => row.file.clone(),
            "Kernel" => row.kernel.clone(),
            "GPU" => row.gpu.clone(),
            "Variant" => row.variant.clone().unwrap_or_default(),
            "Compiler" => row.compiler.clone().unwrap_or_default(),
            "" => format!("no figures: {}", row.reason),
            _ => "-".into(),
        };
        columns.iter().map(cell).collect()
    });
    Table { cells: [heading].into_iter().chain(body).chain(missing).collect(), word_columns }
}
