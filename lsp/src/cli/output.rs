//! Text for a terminal: diagnostics with their source, tables, and progress.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use annotate_snippets::renderer::DecorStyle;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use itertools::Itertools;
use serde::Serialize;
use wavelens_analysis::diagnostic::{Diagnostic, Severity};
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::source::FileRange;

/// Whether a terminal would act on the character, or reorder the text around it.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match is_escaped(character) {
            true => escaped += &format!("\\u{:04x}", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}

/// A name or a message from the user's files, as one harmless line.
pub fn printable(text: &str) -> String {
    escape(text, is_active)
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

/// The heading first. Columns after the first `word_columns`, but for the last, are numbers.
pub fn table(cells: &[Vec<String>], word_columns: usize) -> String {
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .add_rows(cells.iter().map(|row| row.iter().map(|cell| printable(cell))));
    let count = table.column_count();
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if (word_columns..count - 1).contains(&index) {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

pub fn print_table(cells: &[Vec<String>], word_columns: usize) -> Result<()> {
    let (table, bold) = (table(cells, word_columns), Style::new().bold());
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

/// A diagnostic with its files spelt and its GPUs named, which no longer needs its program.
#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub at: Excerpt,
    pub severity: Severity,
    pub code: String,
    pub message: String,
    pub gpus: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<ShownNote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<String>,
}

#[derive(Serialize)]
pub struct ShownNote {
    #[serde(flatten)]
    pub at: Excerpt,
    pub message: String,
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Serialize)]
pub struct Excerpt {
    pub file: String,
    pub line: u32,
    pub column: usize,
    pub end_line: u32,
    pub end_column: usize,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    span: std::ops::Range<usize>,
}

impl Excerpt {
    fn new(range: &FileRange, spell: &dyn Fn(&Path) -> String) -> Self {
        // A generated file may be one endless line.
        const MOST_BYTES: usize = 2000;
        let (file, column) =
            (&range.file, |offset| range.file.line_before(offset).chars().count() + 1);
        let (line, start) = (file.line_text(range.line()), file.line_before(range.start).len());
        let text = if line.len() > MOST_BYTES { "" } else { line };
        let span = start.min(text.len())..(start + range.text().len()).min(text.len());
        let (line, end_line) = (range.line() + 1, file.line_of(range.end) + 1);
        Self {
            file: spell(&file.path),
            line,
            column: column(range.start),
            end_line,
            end_column: column(range.end),
            // The span's offsets must still hold.
            text: text
                .chars()
                .map(
                    |c| if is_active(c) && c != '\t' { "?".repeat(c.len_utf8()) } else { c.into() },
                )
                .collect(),
            span,
        }
    }

    fn snippet(&self, kind: AnnotationKind) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        Snippet::source(&self.text)
            .path(printable(&self.file))
            .line_start(self.line as usize)
            .annotation(kind.span(self.span.clone()))
    }
}

impl Shown {
    pub fn new(diagnostic: Diagnostic, gpus: &Gpus, spell: &dyn Fn(&Path) -> String) -> Self {
        Self {
            at: Excerpt::new(&diagnostic.range, spell),
            severity: diagnostic.severity,
            message: diagnostic.text(gpus),
            gpus: gpus.members(diagnostic.gpus).map(|gpu| gpu.name.clone()).collect(),
            notes: diagnostic
                .notes
                .into_iter()
                .map(|note| ShownNote {
                    at: Excerpt::new(&note.range, spell),
                    message: note.message,
                })
                .collect(),
            fixes: diagnostic.fixes.into_iter().map(|fix| fix.title).collect(),
            code: diagnostic.code.into(),
        }
    }

    pub fn render(&self) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::INFO,
            Severity::Hint => Level::HELP.with_name("hint"),
        };
        let mut main = level
            .primary_title(printable(&self.message))
            .id(printable(&self.code))
            .element(self.at.snippet(AnnotationKind::Primary));
        let settings = self.fixes.iter().filter(|title| title.contains("wavelens.toml")).take(3);
        main = main.elements(settings.map(|title| Level::HELP.message(printable(title))));
        let notes = self.notes.iter().map(|note| {
            Level::NOTE
                .primary_title(printable(&note.message))
                .element(note.at.snippet(AnnotationKind::Context))
        });
        let groups: Vec<Group> = [main].into_iter().chain(notes).collect();
        Renderer::styled().decor_style(DecorStyle::Ascii).render(&groups)
    }
}

/// "2 errors and 1 warning".
pub fn tally(shown: &[Shown]) -> String {
    let counts = shown.iter().map(|own| own.severity).sorted().dedup_with_count();
    let words = counts.map(|(count, severity)| {
        let name = if severity == Severity::Info {
            "note".into()
        } else {
            format!("{severity:?}").to_lowercase()
        };
        format!("{count} {name}{}", if count == 1 { "" } else { "s" })
    });
    Some(wavelens_analysis::suggest::list(&words.collect_vec(), "and"))
        .filter(|text| !text.is_empty())
        .unwrap_or("no faults".into())
}
