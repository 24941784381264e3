//! What `check` checked and what it could not, for its last lines and its exit status.

use std::collections::BTreeMap;

use clap::ValueEnum;
use itertools::Itertools;
use wavelens_analysis::suggest::list;

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
pub enum Depth {
    Analysis,
    Frontend,
    Backend,
}

/// One file's share.
#[derive(Default)]
pub struct FileCoverage {
    pub file: String,
    /// Why it is none of our business, as when the settings exclude it.
    pub left_alone: Option<&'static str>,
    pub gpus: Vec<String>,
    pub has_budget: bool,
    /// The kernels that have figures on every GPU.
    pub kernels: usize,
    /// Whether an error that is shown stopped it short of the depth.
    pub has_stopped: bool,
    /// What else did, each with its GPU.
    pub gaps: Vec<(String, String)>,
}

/// One message for each cause.
pub fn gap_messages(files: &[FileCoverage]) -> Vec<String> {
    let mut by_cause = BTreeMap::<&str, (Vec<&str>, Vec<&str>)>::new();
    for covered in files {
        for (gpu, cause) in &covered.gaps {
            let (files, gpus) = by_cause.entry(cause).or_default();
            files.push(&covered.file);
            gpus.push(gpu);
        }
    }
    let message = |(cause, (files, gpus)): (&str, (Vec<&str>, Vec<&str>))| {
        let verb = if files.iter().all_equal() { "was" } else { "were" };
        format!("{} {verb} not fully checked on {}: {cause}", some_of(&files), some_of(&gpus))
    };
    by_cause.into_iter().map(message).collect()
}

/// "Checked 2 of 3 files and 5 kernels on gfx1100, through the back end".
pub fn summary(files: &[FileCoverage], depth: Depth, has_other_gaps: bool) -> String {
    let asked = files.iter().filter(|file| file.left_alone.is_none()).collect_vec();
    let whole = asked.iter().filter(|file| !file.has_stopped && file.gaps.is_empty()).count();
    let mut text = String::from("checked ");
    if whole < asked.len() {
        text += &format!("{whole} of ");
    }
    text += &counted(asked.len(), "file");
    if depth == Depth::Backend {
        text += &format!(" and {}", counted(asked.iter().map(|file| file.kernels).sum(), "kernel"));
    }
    let gpus = asked.iter().flat_map(|file| &file.gpus).map(String::as_str).collect_vec();
    if !gpus.is_empty() {
        text += &format!(" on {}", some_of(&gpus));
    }
    text += match depth {
        Depth::Analysis => ", to depth analysis (no compiler)",
        Depth::Frontend => ", to depth frontend (no code generation)",
        Depth::Backend => ", to depth backend",
    };
    if depth < Depth::Backend && asked.iter().any(|file| file.has_budget) {
        text += "; budgets need depth backend";
    }
    for (why, count) in files.iter().filter_map(|file| file.left_alone).counts().iter().sorted() {
        text += &format!("; {} {why}", counted(*count, "file"));
    }
    if has_other_gaps {
        text += "; not all that was asked for could be read";
    }
    text
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn some_of(names: &[&str]) -> String {
    const MOST_NAMED: usize = 4;
    let mut names = names.iter().unique().map(ToString::to_string).collect_vec();
    if names.len() > MOST_NAMED {
        let more = names.drain(MOST_NAMED - 1..).count();
        names.push(format!("{more} more"));
    }
    list(&names, "and")
}
