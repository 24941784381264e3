//! Measurements, and the Markdown tables that they are printed as.

use itertools::Itertools;

use crate::session::Case;

pub fn percentile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

pub fn median(rounds: usize, sample: impl FnMut(usize) -> f64) -> f64 {
    percentile((0..rounds).map(sample).collect(), 0.5)
}

/// The median and the 99th percentile.
pub fn spread(samples: Vec<f64>) -> String {
    format!("{:.2} / {:.2}", percentile(samples.clone(), 0.5), percentile(samples, 0.99))
}

pub fn heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Each measure's values on each file: ours, then the peer's.
#[derive(Default)]
pub struct Table<'a>(Vec<(&'static str, &'a Case, f64, f64)>);

impl<'a> Table<'a> {
    pub fn add(&mut self, measure: &'static str, case: &'a Case, ours: f64, peers: f64) {
        eprintln!("{measure}, {}: {ours:.1} against {peers:.1}", case.file);
        self.0.push((measure, case, ours, peers));
    }

    pub fn print(&self, peer: &str) {
        heading(&[
            "Measure",
            "Wavelens",
            peer,
            "Ratio, profiled files",
            "Ratio, held-out files",
            "Worst",
        ]);
        for measure in self.0.iter().map(|row| row.0).unique() {
            let rows = self.0.iter().filter(|row| row.0 == measure).collect_vec();
            let span =
                |values: Vec<f64>| match (percentile(values.clone(), 0.0), percentile(values, 1.0))
                {
                    (least, most) if least == most => format!("{least:.1}"),
                    (least, most) => format!("{least:.1} to {most:.1}"),
                };
            let mean = |is_held_out| {
                let logs = rows
                    .iter()
                    .filter(|row| row.1.is_held_out == is_held_out)
                    .map(|row| (row.3 / row.2).ln())
                    .collect_vec();
                if logs.is_empty() {
                    String::new()
                } else {
                    format!("{:.1}x", (logs.iter().sum::<f64>() / logs.len() as f64).exp())
                }
            };
            let (ours, peers) = (
                span(rows.iter().map(|row| row.2).collect()),
                span(rows.iter().map(|row| row.3).collect()),
            );
            let worst = percentile(rows.iter().map(|row| row.3 / row.2).collect(), 0.0);
            println!(
                "| {measure} | {ours} | {peers} | {} | {} | {worst:.1}x |",
                mean(false),
                mean(true)
            );
        }
    }
}
