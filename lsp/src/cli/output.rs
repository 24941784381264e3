//! Text for a terminal: messages, tables and progress, and the exit status.

use std::io::{ErrorKind, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use itertools::Itertools;
use serde::Serialize;
use wavelens_driver::report::text::{aligned, escape, is_active, printable};

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Clean,
    Faults,
    CouldNotRun,
}

/// Lines of text. Any other control character is spelt out, in a way that JSON reads back.
pub fn print(text: &str) -> Result<()> {
    print_styled(&escape(text, |character| is_active(character) && !"\n\t".contains(character)))
}

/// For text whose parts are `printable`. Colour is dropped unless the output is a terminal, and a
/// reader that has left is no error.
pub fn print_styled(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the output"))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

pub fn complain(level: &str, message: &str) {
    let style =
        if level == "error" { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    anstream::eprintln!("{style}{level}{style:#}: {}", printable(message));
}

/// For a command whose standard output is not ours.
pub fn remark(message: &str) {
    anstream::eprintln!("wavelens: {}", printable(message));
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn print_table(cells: &[Vec<String>], word_columns: usize) -> Result<()> {
    let (table, bold) = (aligned(cells, word_columns), Style::new().bold());
    let (heading, body) = table.split_once('\n').unwrap_or_default();
    print_styled(&format!("{bold}{heading}{bold:#}\n{body}"))
}

/// Runs `work` under a bar, which shows on a terminal once the work has taken a while.
pub fn with_progress<T>(count: usize, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {elapsed} {wide_msg}")
        .expect("the template is valid");
    let bar = ProgressBar::with_draw_target(Some(count as u64), ProgressDrawTarget::hidden())
        .with_style(style);
    let (finished, waiting) = std::sync::mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let bar = &bar;
        scope.spawn(move || {
            if waiting.recv_timeout(Duration::from_millis(400))
                == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(120));
            }
        });
        let _finished = finished;
        work(bar)
    });
    bar.finish_and_clear();
    result
}

/// "a, b, c and 2 more".
pub fn some_of(names: &[impl ToString]) -> String {
    const MOST_NAMED: usize = 4;
    let mut names = names.iter().map(ToString::to_string).unique().collect_vec();
    if names.len() > MOST_NAMED {
        let more = names.drain(MOST_NAMED - 1..).count();
        names.push(format!("{more} more"));
    }
    wavelens_analysis::support::suggest::list(&names, "and")
}
